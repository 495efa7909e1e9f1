import { z } from 'zod';
import { commandsOf, declare } from '../command/command.ts';
import { fitsIn, listRoom } from '../core/reply-size.ts';
import type { Events } from './events.ts';
import { gapBefore } from './read.ts';

const define = commandsOf<{ events: Events }>();

const events = declare({
  name: 'events',
  summary: 'Print events as they happen, one JSON object a line.',
  details: 'When events that were asked for are no longer kept, a line of kind gap comes first.',
  effect: 'reads',
  input: {
    since: z.int().min(0).optional().describe('First print the events after this seq.'),
    follow: z.boolean().optional().describe('False prints what is kept, and ends.'),
  },
  cli: { examples: ['tiller events', 'tiller events --since 120 --no-follow'] },
});

const MAX_EVENTS_A_REPLY = 100;

const read = define({
  name: 'events.read',
  tool: {
    name: 'window_events',
    family: 'window',
    brief: 'Events after seq since. Pass next back as since.',
    unlisted: true,
  },
  permission: 'window.control',
  summary: 'Give the events after a seq, waiting for one if asked to.',
  effect: 'reads',
  input: {
    since: z.int().min(0).optional().describe('Without it, the latest events.'),
    wait_ms: z.int().min(0).default(0).describe('How long to wait when there is none.'),
  },
  policy: {},
  async handle({ since, wait_ms }, { events, caller, deadline }) {
    events.collect();
    await deadline.within(wait_ms).until(events.onEvent, () => events.after(since ?? 0).length > 0);
    const all = events.after(since ?? 0);
    const wanted = since === undefined ? all.slice(-MAX_EVENTS_A_REPLY) : all.slice(0, MAX_EVENTS_A_REPLY);
    const page = wanted.filter(fitsIn(listRoom(caller.replyBytes)));
    const gap = page[0] && since !== undefined ? gapBefore(page[0], since) : undefined;
    return {
      events: gap ? [gap, ...page] : page,
      next: page.at(-1)?.seq ?? since ?? 0,
      has_more: page.at(-1) !== all.at(-1),
    };
  },
});

const collect = define({
  name: 'events.collect',
  summary: 'Number the events that hooks have left.',
  policy: {},
  handle: (_, { events }) => events.collect(),
});

export const eventCommands = [events, read, collect];
