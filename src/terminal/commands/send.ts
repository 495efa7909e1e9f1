import { z } from 'zod';
import { confirm } from '../../command/fields.ts';
import { presentNothing } from '../../command/present.ts';
import { TillerError } from '../../core/errors.ts';
import { sendInput } from '../input/typing.ts';
import { cursorFields } from '../replies.ts';
import { define, inputTarget, sessionFirst, sessionFor, toolNamed, withinInputLimit } from './shared.ts';

export const send = define({
  name: 'session.send',
  ...toolNamed(
    'os_send_input',
    'Type in a session, for prompts, REPLs and full-screen programs: text, Enter unless enter:false, then keys, as ' +
      '["ctrl+c"] or ["Down","Enter"]. The reply never means done: pass its cursor to os_read_output.',
  ),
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
