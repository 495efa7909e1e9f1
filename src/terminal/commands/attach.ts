import { z } from 'zod';
import { declare } from '../../command/command.ts';
import { sendInput } from '../input/typing.ts';
import { maskedOutput, maskInPlace } from '../output/masked.ts';
import { withoutQueries } from '../output/sequence.ts';
import { define, sessionFirst, sessionFor, size, target } from './shared.ts';

/** A watcher further behind than this gets a fresh screen instead, so that Ctrl+C shows at once in a flood. */
const MAX_LAG_BYTES = 256 * 1024;

export const attach = declare({
  name: 'session.attach',
  summary: 'Put this terminal on a session, live, to watch or to type.',
  details: "The session takes this terminal's size. Detaching leaves everything running.",
  input: {
    ...target,
    detach_key: z.string().default('ctrl+]').describe('The key that detaches: ctrl+ and a letter, or one of ] \\ ^ _.'),
  },
  cli: {
    ...sessionFirst,
    examples: ['tiller session attach s1', 'tiller session attach web --detach-key ctrl+q'],
  },
});

export const watch = define({
  name: 'session.watch',
  summary: "Wait for the bytes that keep another terminal in step with a session's screen.",
  effect: 'reads',
  input: { ...target, position: z.int().min(0).optional() },
  policy: { maskedFields: ['data'] },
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
    const source = isAgent ? maskedOutput(log, { start: 0 }) : log;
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
  input: { ...target, data: z.base64() },
  policy: { typed: ['data'] },
  async handle(args, context) {
    const session = sessionFor(args, context);
    const keys = Buffer.from(args.data, 'base64');
    // A goal only names the session here. Keystrokes are not its steps, and don't have its consent.
    const call = { ...context, tool: 'attach', goalId: undefined, confirmed: false };
    if (context.caller.origin === 'person') session.requireShell().type(keys, 'person');
    else await sendInput(session, { text: keys.toString(), enter: false }, call);
  },
});

export const resize = define({
  name: 'session.resize',
  summary: "Change a session's size.",
  input: { ...target, ...size },
  policy: {},
  async handle({ cols, rows, ...args }, context) {
    await sessionFor(args, context).resize({ cols, rows });
  },
});
