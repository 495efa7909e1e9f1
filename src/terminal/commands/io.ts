import { z } from 'zod';
import { confirm } from '../../command/fields.ts';
import { presentNothing } from '../../command/present.ts';
import { MAX_WAIT_MS } from '../../core/deadline.ts';
import { invalidArgument, TillerError } from '../../core/errors.ts';
import { sendInput } from '../input/typing.ts';
import { Pattern } from '../pattern.ts';
import { readOutput } from '../read.ts';
import { OUTPUT_FIELDS } from '../reader.ts';
import { cursorFields } from '../replies.ts';
import {
  cursorOf,
  DEFAULT_WAIT_MS,
  define,
  inputTarget,
  maxBytes,
  sessionFirst,
  sessionFor,
  since,
  target,
  toolNamed,
  withinInputLimit,
} from './shared.ts';

export const send = define({
  name: 'session.send',
  ...toolNamed('os_send_input'),
  summary: 'Type text or press keys in a session, for prompts, REPLs and full-screen programs.',
  details:
    'Returns the cursor from before the input, and never means that anything finished: pass the cursor to ' +
    'os_read_output. Never type passwords, keys or tokens.',
  effect: 'destroys',
  startsProcess: { unless: 'session_id' },
  input: {
    ...inputTarget,
    text: z
      .string()
      .refine(...withinInputLimit)
      .optional()
      .describe('Text to type. Enter follows it.'),
    enter: z.boolean().optional().describe('False leaves out the Enter after text.'),
    keys: z
      .array(z.string().max(40))
      .max(500)
      .optional()
      .describe('Keys to press after any text: ["ctrl+c"], ["Down","Enter"].'),
    confirm,
  },
  cli: {
    ...sessionFirst,
    positionals: ['session_id', 'text'],
    examples: [
      "tiller session send s1 'npm run dev'",
      'tiller session send s1 --keys ctrl+c',
      'tiller session send s1 ihello --no-enter --keys Escape',
    ],
  },
  policy: { typed: ['text'] },
  async handle(args, context) {
    if (args.text === undefined && !args.keys?.length && !args.enter) {
      throw new TillerError('missing_argument', 'There is nothing to type. Give text or keys.', { field: 'text' });
    }
    const session = sessionFor(args, context, { forStep: true });
    const position = await sendInput(session, args, context);
    return { session_id: session.id, ...cursorFields(position), ...context.supervisor.progressOf(args.goal_id) };
  },
  present: presentNothing,
});

export const read = define({
  name: 'session.read',
  ...toolNamed('os_read_output'),
  summary: "Read a session's output from a cursor, and optionally wait for more.",
  details:
    'output holds finished lines, and partial the unfinished one, such as a prompt. While has_more is true, read on ' +
    'from next_seq and next_offset. exit_code is null until the command has ended. Reading consumes nothing.',
  effect: 'reads',
  input: {
    ...target,
    ...since,
    max_bytes: maxBytes,
    wait_ms: z
      .int()
      .min(0)
      .optional()
      .describe(`Wait this long for new output, ${MAX_WAIT_MS} at most. Default 0, or ${DEFAULT_WAIT_MS} with until.`),
    until: z
      .string()
      .min(1)
      .max(2048)
      .optional()
      .describe('A regular expression. Waits until it matches, or the command ends or needs input; see matched.'),
    command_id: z.string().max(200).optional().describe("Read only this command's output."),
    format: z
      .enum(['text', 'raw', 'screen'])
      .default('text')
      .describe('text has no escape sequences, raw has them, and screen is what vim or top shows now.'),
  },
  cli: {
    ...sessionFirst,
    details: 'Prints all that is there, or with --max-bytes one page. Exits with 1 when --until matches nothing.',
    examples: [
      'tiller session read s1',
      "tiller session read s1 --until 'listening on' --wait-ms 20000",
      'tiller session read s1 --format screen',
    ],
  },
  policy: { maskedFields: OUTPUT_FIELDS },
  async handle(args, context) {
    const session = sessionFor(args, context);
    if (args.since_offset && args.since_seq === undefined)
      throw invalidArgument('since_offset', 'needs since_seq too.');
    const until = args.until === undefined ? undefined : new Pattern(args.until, 'until');
    const command = args.command_id === undefined ? undefined : session.findCommand(args.command_id);
    const { origin } = context.caller;
    const request = { cursor: cursorOf(args), command, format: args.format, maxBytes: args.max_bytes, until, origin };
    const wait = context.deadline.within(args.wait_ms ?? (until ? DEFAULT_WAIT_MS : 0));
    return { ...(await readOutput(session, request, wait)), ...context.supervisor.progressOf(args.goal_id) };
  },
});
