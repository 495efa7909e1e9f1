import { z } from 'zod';
import type { Origin } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import { invalidArgument } from '../../core/errors.ts';
import type { CommandRecord } from '../history.ts';
import { watchAfterEcho } from '../input/answer.ts';
import { SETTLE_MS } from '../live-shell.ts';
import { characterStart } from '../output/bytes.ts';
import { matchFields, outputFields, PAGE_BYTES, readFields } from '../output-fields.ts';
import { waitPatiently } from '../patience.ts';
import { Pattern } from '../pattern.ts';
import { OUTPUT_FIELDS, Reader } from '../reader.ts';
import { endingOf, waitUntilDone } from '../readiness.ts';
import { latestCommand, pageFields, progressFields } from '../replies.ts';
import { searchFields, tailFields } from '../search-fields.ts';
import type { Session } from '../session.ts';
import { type Match, sinceLatestInput, waitForMatch, watchScreen, watchText } from '../until.ts';
import { waitFor } from '../wait.ts';
import {
  cursorOf,
  DEFAULT_WAIT_MS,
  defaultWaitMs,
  define,
  maxBytes,
  sessionFirst,
  sessionFor,
  since,
  target,
  toolNamed,
  untilPattern,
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
      'while has_more. partial is an unfinished line, such as a prompt. until_done waits for the end; until, a regex, ' +
      'for a match; wait_ms alone for any new output. ' +
      'search, a regex, gives matching lines, with context lines around; tail gives the last N lines. ' +
      `max_bytes defaults to ${PAGE_BYTES}. format screen shows vim or top.`,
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
      .describe(
        `Wait this long for new output. Default 0, ${DEFAULT_WAIT_MS} with until, and no limit with until_done.`,
      ),
    until_done: z.boolean().optional().describe('Wait until the command ends or asks a question; see done.'),
    until: untilPattern.describe(
      'A regular expression. Waits until it matches, or the command ends or needs input; see matched.',
    ),
    search: untilPattern.describe('A regular expression. Gives the lines that match, with line numbers and cursors.'),
    context: z.int().min(0).max(100).optional().describe('How many lines to give on each side of a match. Default 0.'),
    tail: z.int().min(1).optional().describe('Give only this many of the last lines.'),
    command_id: z.string().max(200).optional().describe("Read only this command's output."),
    format: z
      .enum(['text', 'raw', 'screen'])
      .default('text')
      .describe('text has no escape sequences, raw has them, and screen is what vim or top shows now.'),
  },
  cli: {
    ...sessionFirst,
    details:
      'Prints all that is there, or with --max-bytes one page. Exits with 1 when --until or --search matches nothing. ' +
      'With --until-done it exits with the code of the command.',
    examples: [
      'tiller session read s1',
      "tiller session read s1 --until 'listening on' --wait-ms 20000",
      'tiller session read s1 --until-done',
      "tiller session read s1 --search '(?i)error' --context 2",
      'tiller session read s1 --tail 20',
      'tiller session read s1 --format screen',
    ],
  },
  policy: { maskedFields: OUTPUT_FIELDS },
  async handle(args, context) {
    const session = sessionFor(args, context);
    checkCombination(args);
    const until = args.until === undefined ? undefined : new Pattern(args.until, 'until');
    const search = args.search === undefined ? undefined : new Pattern(args.search, 'search');
    const command = args.command_id === undefined ? undefined : session.findCommand(args.command_id);
    const { format, max_bytes = PAGE_BYTES } = args;
    const { origin } = context.caller;
    const waitMs = args.wait_ms ?? (until || args.until_done ? defaultWaitMs(args) : 0);
    const cursor = cursorOf(args) ?? (until && sinceLatestInput(session, command));
    const seq = cursor?.seq ?? 0;
    const readerOf = (part?: CommandRecord) => new Reader(session, format === 'raw' ? 'raw' : 'text', part, origin);
    let reader = readerOf(command);
    // This also refuses a bad cursor before any waiting.
    const hasOutput = reader.page(cursor, 1).output !== '';
    const isOver = () => (command ? command.end !== null : hasEndedSince(session, seq)) || session.shell?.hasNewWait;

    let match: Match | undefined;
    const ending = await waitPatiently(session, context, waitMs, async (wait) => {
      if (until) {
        const isAfterInput = format === 'text' && !command && args.since_seq === undefined;
        const watch =
          (isAfterInput && cursor && watchAfterEcho(session, cursor, until, origin)) ||
          (format === 'screen' ? watchScreen(session, until, origin) : watchText(reader, cursor, until));
        match = await waitForMatch(session, wait, watch, args.until_done ? () => endingOf(session, command) : isOver);
      } else if (!args.until_done) {
        const { log } = session.transcript;
        const seenUpTo = format === 'screen' ? seq : log.end;
        const isNew = () =>
          log.end > seenUpTo ? format !== 'text' || showsMore(session, seenUpTo) : hasOutput && format !== 'screen';
        await waitFor(session, wait, () => isNew() || isOver(), { onOutput: true });
        const { shell } = session;
        const isFlooding = shell?.state === 'running' && shell.pty.flooding && log.end - seq < max_bytes;
        if (isFlooding && !wait.expired) await wait.next([shell.onChange], GATHER_MS);
      }
      return args.until_done ? waitUntilDone(session, command, wait, match) : undefined;
    });
    if (ending && !cursor) reader = readerOf(command ?? latestCommand(session));

    // A command may end while its output is being summed up, and the reply must not claim to have all of that.
    const progress = progressFields(session, command);
    session.shell?.acknowledgeWait();
    const request = { cursor, maxBytes: args.max_bytes, match };
    const fields = () => {
      if (format === 'screen') return screenFields(session, max_bytes, origin, context.deadline.within(waitMs), match);
      if (search) return searchFields(reader, context, search, args.context ?? 0, request);
      if (args.tail) return tailFields(reader, context.caller, args.tail, request);
      return (until || ending ? outputFields : readFields)(reader, context.caller, request);
    };
    return {
      ...(await fields()),
      ...progress,
      done: ending?.done,
      reason: progress.reason ?? ending?.reason,
      matched: until && match !== undefined,
      ...context.supervisor.progressOf(args.goal_id),
    };
  },
});

type Choices = Partial<Record<'since_seq' | 'since_offset' | 'search' | 'context' | 'tail' | 'format', unknown>>;

function checkCombination({ since_seq, since_offset, search, context, tail, format }: Choices): void {
  if (since_offset && since_seq === undefined) throw invalidArgument('since_offset', 'needs since_seq too.');
  if (context && !search) throw invalidArgument('context', 'needs search too.');
  if (search && tail) throw invalidArgument('tail', "can't be used with search. To search a part, give since_seq.");
  if ((search || tail) && format !== 'text')
    throw invalidArgument(search ? 'search' : 'tail', `needs format text, not ${format}.`);
}

/** Escape sequences alone are not news to a reader of text. */
function showsMore(session: Session, position: number): boolean {
  const { output, partial } = new Reader(session, 'text', undefined, 'person').page({ seq: position, offset: 0 }, 1);
  return output !== '' || partial !== '';
}

/** Whether the last command ended at this position or later, so that a reader who stands there hasn't seen it end. */
function hasEndedSince(session: Session, position: number): boolean {
  const end = session.transcript.history.latest?.end;
  const isIdle = session.state === 'idle' && !session.shell?.front.typedAhead;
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
