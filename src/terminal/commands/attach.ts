import { z } from 'zod';
import type { Declaration } from '../../core/command.ts';
import { assertPersonIsNotTyping } from '../input/unsent-line.ts';
import { withoutQueries } from '../output/sequence.ts';
import { define, size, target } from './shared.ts';

/** A watcher further behind than this gets a fresh screen instead, so that Ctrl+C shows at once in a flood. */
const MAX_LAG_BYTES = 256 * 1024;

export const attach: Declaration = {
  name: 'session.attach',
  summary: 'Put this terminal on a session, live, to watch or to type.',
  details: "The session takes this terminal's size. Detaching leaves everything running.",
  effect: 'changes',
  input: z.strictObject({
    ...target,
    detach_key: z.string().default('ctrl+]').describe('The key that detaches: ctrl+ and a letter, or one of ] \\ ^ _.'),
  }),
  cli: {
    positionals: ['session_id'],
    examples: ['tiller session attach s1', 'tiller session attach web --detach-key ctrl+q'],
  },
};

export const watch = define({
  name: 'session.watch',
  summary: "Wait for the bytes that keep another terminal in step with a session's screen.",
  effect: 'reads',
  input: z.strictObject({ ...target, position: z.int().min(0).optional() }),
  async handle({ position, ...args }, { terminals, caller, deadline }) {
    const session = terminals.sessions.use(args, caller);
    const { log, onGrowth } = session.transcript;
    if (position === undefined) session.requireShell();
    while (session.shell && position === log.end && !deadline.expired)
      await deadline.next([onGrowth, session.shell.onChange]);

    const inStep = position !== undefined && position >= log.start && log.end - position <= MAX_LAG_BYTES;
    const drawn = inStep ? undefined : await session.withScreen((screen) => screen.snapshot());
    const bytes = drawn ? Buffer.from(drawn.drawing) : withoutQueries(log.read(position ?? 0, log.end));
    const next = drawn?.position ?? log.end;
    return {
      session_id: session.id,
      redraw: !inStep,
      data: bytes.toString('base64'),
      position: next,
      exit_code: next === log.end ? session.record.exit?.code : undefined,
    };
  },
});

export const keystrokes = define({
  name: 'session.keystrokes',
  summary: 'Pass on the bytes from an attached keyboard.',
  effect: 'destroys',
  input: z.strictObject({ ...target, data: z.base64() }),
  handle(args, { terminals, caller }) {
    const session = terminals.sessions.use(args, caller);
    assertPersonIsNotTyping(session, caller.origin);
    session.requireShell().type(Buffer.from(args.data, 'base64'), caller.origin);
    return {};
  },
});

export const resize = define({
  name: 'session.resize',
  summary: "Change a session's size.",
  effect: 'changes',
  input: z.strictObject({ ...target, ...size }),
  async handle({ cols, rows, ...args }, { terminals, caller }) {
    await terminals.sessions.use(args, caller).resize({ cols, rows });
    return {};
  },
});
