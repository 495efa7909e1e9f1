import { z } from 'zod';
import type { Declaration } from '../../command/command.ts';
import { sendInput } from '../input/typing.ts';
import { MaskedOutput, maskInPlace } from '../output/masked.ts';
import { withoutQueries } from '../output/sequence.ts';
import { define, senderOf, sessionFor, size, standIns, target } from './shared.ts';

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
    standIns,
    examples: ['tiller session attach s1', 'tiller session attach web --detach-key ctrl+q'],
  },
};

export const watch = define({
  name: 'session.watch',
  summary: "Wait for the bytes that keep another terminal in step with a session's screen.",
  effect: 'reads',
  maskedFields: ['data'],
  input: z.strictObject({ ...target, position: z.int().min(0).optional() }),
  async handle({ position, ...args }, context) {
    const { deadline } = context;
    const session = sessionFor(args, context);
    const { log, onGrowth } = session.transcript;
    if (position === undefined) session.requireShell();
    while (session.shell && position === log.end && !deadline.expired)
      await deadline.next([onGrowth, session.shell.onChange]);

    const inStep = position !== undefined && position >= log.start && log.end - position <= MAX_LAG_BYTES;
    const drawn = inStep ? undefined : await session.withScreen((screen) => screen.snapshot());
    const isAgent = context.caller.origin === 'agent';
    const source = isAgent ? new MaskedOutput(log, { start: 0, end: undefined }) : log;
    const bytes = drawn ? Buffer.from(drawn.drawing) : withoutQueries(source.read(position ?? 0, log.end));
    if (drawn && isAgent) maskInPlace(bytes);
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
  async handle(args, context) {
    const session = sessionFor(args, context);
    const keys = Buffer.from(args.data, 'base64');
    if (context.caller.origin === 'person') session.requireShell().type(keys, 'person');
    else
      await sendInput(
        session,
        { text: keys.toString(), enter: false },
        senderOf('attach', {}, context),
        context.deadline,
      );
    return {};
  },
});

export const resize = define({
  name: 'session.resize',
  summary: "Change a session's size.",
  effect: 'changes',
  input: z.strictObject({ ...target, ...size }),
  async handle({ cols, rows, ...args }, context) {
    await sessionFor(args, context).resize({ cols, rows });
    return {};
  },
});
