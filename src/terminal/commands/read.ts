import { z } from 'zod';
import type { Origin } from '../../core/caller.ts';
import { type Deadline, MAX_WAIT_MS } from '../../core/deadline.ts';
import { invalidArgument } from '../../core/errors.ts';
import { SETTLE_MS } from '../live-shell.ts';
import { characterStart } from '../output/bytes.ts';
import { matchFields, outputFields, PAGE_BYTES } from '../output-fields.ts';
import { Pattern } from '../pattern.ts';
import { OUTPUT_FIELDS, Reader } from '../reader.ts';
import { pageFields, progressFields } from '../replies.ts';
import type { Session } from '../session.ts';
import { type Match, sinceLatestInput, waitForMatch, watchScreen, watchText } from '../until.ts';
import { waitFor } from '../wait.ts';
import {
  cursorOf,
  DEFAULT_WAIT_MS,
  define,
  maxBytes,
  sessionFirst,
  sessionFor,
  since,
  target,
  toolNamed,
} from './shared.ts';

/** In a flood a waiting read gathers this much longer, since many small replies would slow the program down. */
const GATHER_MS = 8;

/** How long a screen that is still being drawn is given to settle. */
const REDRAW_MS = 100;

export const read = define({
  name: 'session.read',
  ...toolNamed(
    'os_read_output',
    "Read a session's output, or only command_id's. Pass next_seq and next_offset back as since_seq and since_offset " +
      'while has_more. partial is an unfinished line, such as a prompt. exit_code is null until the command ends. ' +
      `wait_ms (default 0, at most ${MAX_WAIT_MS}) waits for new output; until, a regex, waits ${DEFAULT_WAIT_MS} ms for a match. ` +
      `max_bytes defaults to ${PAGE_BYTES}. format is text by default; screen shows vim or top.`,
  ),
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
    const { format, max_bytes = PAGE_BYTES } = args;
    const { origin } = context.caller;
    const wait = context.deadline.within(args.wait_ms ?? (until ? DEFAULT_WAIT_MS : 0));
    const cursor = cursorOf(args) ?? (until && sinceLatestInput(session, command));
    const seq = cursor?.seq ?? 0;
    const reader = new Reader(session, format === 'raw' ? 'raw' : 'text', command, origin);
    // This also refuses a bad cursor before any waiting.
    const hasOutput = reader.page(cursor, 1).output !== '';
    const isOver = () => (command ? command.end !== null : hasEndedSince(session, seq)) || session.shell?.hasNewWait;

    let match: Match | undefined;
    if (until) {
      const watch = format === 'screen' ? watchScreen(session, until, origin) : watchText(reader, cursor, until);
      match = await waitForMatch(session, wait, watch, isOver);
    } else {
      const { log } = session.transcript;
      const seenUpTo = format === 'screen' ? seq : log.end;
      const isNew = () =>
        log.end > seenUpTo ? format !== 'text' || showsMore(session, seenUpTo) : hasOutput && format !== 'screen';
      await waitFor(session, wait, () => isNew() || isOver(), { onOutput: true });
      const { shell } = session;
      const isFlooding = shell?.state === 'running' && shell.pty.flooding && log.end - seq < max_bytes;
      if (isFlooding && !wait.expired) await wait.next([shell.onChange], GATHER_MS);
    }

    const fields =
      format === 'screen'
        ? await screenFields(session, max_bytes, origin, wait, match)
        : until
          ? await outputFields(reader, context.caller, { cursor, maxBytes: args.max_bytes, match })
          : pageFields(reader.pageFor(context.caller, cursor, max_bytes));
    session.shell?.acknowledgeWait();
    const matched = until && match !== undefined;
    return { ...fields, ...progressFields(session, command), matched, ...context.supervisor.progressOf(args.goal_id) };
  },
});

/** Escape sequences alone are not news to a reader of text. */
function showsMore(session: Session, position: number): boolean {
  const { output, partial } = new Reader(session, 'text', undefined, 'person').page({ seq: position, offset: 0 }, 1);
  return output !== '' || partial !== '';
}

/** Whether the last command ended at this position or later, so that a reader who stands there hasn't seen it end. */
function hasEndedSince(session: Session, position: number): boolean {
  const end = session.transcript.history.latest?.end;
  const isIdle = session.state === 'idle' && !session.shell?.tracker.typedAhead;
  return isIdle && typeof end === 'number' && end >= position;
}

async function screenFields(session: Session, limit: number, origin: Origin, wait: Deadline, match?: Match) {
  const redraw = wait.within(REDRAW_MS);
  while (!redraw.expired && (session.shell?.silentMs ?? SETTLE_MS) < SETTLE_MS) await redraw.sleep(SETTLE_MS);
  const { text, cursor, position } = await session.readScreen(origin);
  session.transcript.flush();
  const bytes = Buffer.from(text);
  const truncated = bytes.length > limit;
  const output = truncated ? bytes.toString('utf8', 0, characterStart(bytes, limit)) : text;
  const page = { output, partial: '', next: { seq: position, offset: 0 }, hasMore: false, truncated, dropped: 0 };
  return {
    ...pageFields(page),
    ...matchFields(page, match),
    cursor,
    full_screen: session.shell?.modes.fullScreen ?? false,
  };
}
