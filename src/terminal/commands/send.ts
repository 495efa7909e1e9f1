import { z } from 'zod';
import { confirm } from '../../command/fields.ts';
import { TillerError } from '../../core/errors.ts';
import { Answer } from '../input/answer.ts';
import { sendInput } from '../input/typing.ts';
import { ownerOf } from '../notices.ts';
import { outputFields } from '../output-fields.ts';
import { waitPatiently } from '../patience.ts';
import { Pattern } from '../pattern.ts';
import { acknowledgeQuestion } from '../question.ts';
import { OUTPUT_FIELDS, Reader } from '../reader.ts';
import { cursorFields, progressFields } from '../replies.ts';
import { restoreIfEnded, takeRestorationNote } from '../restore.ts';
import {
  DEFAULT_WAIT_MS,
  define,
  inputTarget,
  sessionFirst,
  sessionFor,
  toolNamed,
  untilPattern,
  withinInputLimit,
} from './shared.ts';

export const send = define({
  name: 'session.send',
  ...toolNamed(
    'os_send_input',
    'Type in a session, for prompts, REPLs and full-screen programs: text, Enter unless enter:false, then keys, as ' +
      '["ctrl+c"] or ["Down","Enter"]. wait_ms returns the answer once the program waits again; until, a regex, once ' +
      'it matches. Without them, pass the cursor to os_read_output.',
  ),
  summary: 'Type text or press keys in a session, for prompts, REPLs and full-screen programs.',
  details:
    'With wait_ms or until, it returns what came. Otherwise it returns at once, with the cursor from before the ' +
    'input, for os_read_output. Never type passwords, keys or tokens.',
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
    wait_ms: z.int().min(0).optional().describe('Return the answer once the program waits again, or after this long.'),
    until: untilPattern.describe(
      `A regular expression, which the echo can't match. Waits ${DEFAULT_WAIT_MS} ms by default.`,
    ),
    confirm,
  },
  cli: {
    ...sessionFirst,
    positionals: ['session_id', 'text'],
    examples: [
      "tiller session send s1 'npm run dev'",
      'tiller session send s1 --keys ctrl+c',
      "tiller session send s1 'echo $((6 * 7))' --wait-ms 5000",
      'tiller session send s1 ihello --no-enter --keys Escape',
    ],
  },
  policy: { typed: ['text'], maskedFields: OUTPUT_FIELDS },
  async handle(args, context) {
    if (args.text === undefined && !args.keys?.length && !args.enter) {
      throw new TillerError('missing_argument', 'There is nothing to type. Give text or keys.', { field: 'text' });
    }
    const { terminals, supervisor, caller } = context;
    const pattern = args.until === undefined ? undefined : new Pattern(args.until, 'until');
    const session = await restoreIfEnded(sessionFor(args, context, { forStep: true }), 'keys', context);
    const answer = new Answer(session, args, caller.origin);
    const { history } = session.transcript;
    const startsJob = args.text?.trim() && (session.state === 'idle' || session.state === 'starting');
    const jobNumber = (history.latest?.number ?? 0) + 1;
    const cursor = { seq: await sendInput(session, args, context), offset: 0 };
    answer.noteTyped(cursor);
    const note = takeRestorationNote(session);
    const leave = () => startsJob && terminals.notices.watch(ownerOf(args.client_id, context), session, jobNumber);
    if (!pattern && args.wait_ms === undefined) {
      leave();
      return { session_id: session.id, ...cursorFields(cursor.seq), note, ...supervisor.progressOf(args.goal_id) };
    }

    const { match, inTime } = await waitPatiently(session, context, args.wait_ms ?? DEFAULT_WAIT_MS, (wait) =>
      answer.waitFor(cursor, wait, pattern),
    ).finally(leave);
    if (session.shell) acknowledgeQuestion(session.shell);
    const progress = progressFields(session);
    const shown = session.shell?.modes.fullScreen
      ? await session
          .readScreen(caller.origin)
          .then(({ text, position }) => ({ screen: text, ...cursorFields(position) }))
      : await outputFields(new Reader(session, 'text', undefined, caller.origin), caller, { cursor, match });
    return {
      session_id: session.id,
      ...progress,
      reason: progress.reason ?? (inTime ? undefined : 'timeout'),
      ...shown,
      matched: pattern && match !== undefined,
      note,
      ...supervisor.progressOf(args.goal_id),
    };
  },
});
