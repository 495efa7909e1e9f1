import { z } from 'zod';
import { commandsOf, type Declaration } from '../core/command.ts';
import type { Events } from './events.ts';

const define = commandsOf<{ events: Events }>();

const events: Declaration = {
  name: 'events',
  summary: 'Print events as they happen, one JSON object a line.',
  details: 'When events that were asked for are no longer kept, a line of kind gap comes first.',
  effect: 'reads',
  input: z.strictObject({
    since: z.int().min(0).optional().describe('First print the events after this seq.'),
    follow: z.boolean().optional().describe('False prints what is kept, and ends.'),
  }),
  cli: { examples: ['tiller events', 'tiller events --since 120 --no-follow'] },
};

const collect = define({
  name: 'events.collect',
  summary: 'Number the events that hooks have left.',
  effect: 'changes',
  input: z.strictObject({}),
  handle(_, { events }) {
    events.collect();
    return {};
  },
});

export const eventCommands = [events, collect];
