import { z } from 'zod';
import type { Origin } from '../../core/caller.ts';
import { type Deadline, MAX_WAIT_MS } from '../../core/deadline.ts';
import { invalidArgument } from '../../core/errors.ts';
import { SETTLE_MS } from '../live-shell.ts';
import { characterStart } from '../output/bytes.ts';
import type { Cursor } from '../output/page.ts';
import { Pattern } from '../pattern.ts';
import { OUTPUT_FIELDS, Reader } from '../reader.ts';
import { pageFields, progressFields } from '../replies.ts';
import type { Session } from '../session.ts';
import { waitFor } from '../wait.ts';
import {
  cursorOf,
  DEFAULT_WAIT_MS,
  define,
  maxBytes,
  PAGE_BYTES,
  sessionFirst,
  sessionFor,
  since,
  target,
  toolNamed,
} from './shared.ts';

const SEARCH_PAGE_BYTES = 256 * 1024;

/** How far a match may reach back into text that was searched before. */
const SEARCH_OVERLAP = 4096;

/** A flood is searched in batches this far apart, not at every chunk. */
const SEARCH_GAP_MS = 2;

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
    const { format, max_bytes } = args;
    const { origin } = context.caller;
    const wait = context.deadline.within(args.wait_ms ?? (until ? DEFAULT_WAIT_MS : 0));
    const cursor = cursorOf(args);
    const seq = cursor?.seq ?? 0;
    const reader = new Reader(session, format === 'raw' ? 'raw' : 'text', command, origin);
    // This also refuses a bad cursor before any waiting.
    const hasOutput = reader.page(cursor, 1).output !== '';
    const isOver = () => (command ? command.end !== null : hasEndedSince(session, seq)) || session.shell?.hasNewWait;

    let matched: boolean | undefined;
    if (until) {
      const search = format === 'screen' ? screenSearch(session, until, origin) : textSearch(reader, cursor, until);
      matched = await waitForMatch(session, wait, search, isOver);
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
        ? await screenFields(session, max_bytes, origin, wait)
        : pageFields(reader.pageFor(context.caller, cursor, max_bytes));
    session.shell?.acknowledgeWait();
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

/** Looks at what is new, and says whether there is more to look at straight away. */
type Search = () => Promise<'found' | 'more' | 'none'>;

function textSearch(reader: Reader, start: Cursor | undefined, pattern: Pattern): Search {
  let cursor = start;
  let earlier = '';
  return async () => {
    const { output, partial, next, hasMore } = reader.page(cursor, SEARCH_PAGE_BYTES);
    const text = earlier + output;
    if (pattern.test(text + partial)) return 'found';
    cursor = next;
    const overlap = text.slice(-SEARCH_OVERLAP);
    earlier = overlap.length < text.length ? overlap.slice(overlap.indexOf('\n') + 1) : overlap;
    return hasMore ? 'more' : 'none';
  };
}

function screenSearch(session: Session, pattern: Pattern, origin: Origin): Search {
  return async () => (pattern.test((await session.readScreen(origin)).text) ? 'found' : 'none');
}

async function waitForMatch(session: Session, wait: Deadline, search: Search, isOver: () => boolean | undefined) {
  const { log } = session.transcript;
  for (let over = false; ; ) {
    const searchedUpTo = log.end;
    const result = await search();
    if (result === 'found') return true;
    if (wait.expired || (over && result === 'none')) return false;
    await wait.sleep(result === 'more' ? 0 : SEARCH_GAP_MS);
    if (result === 'more') continue;
    const outcome = () => (isOver() ? 'over' : log.end > searchedUpTo ? 'grew' : undefined);
    over = (await waitFor(session, wait, outcome, { onOutput: true })) !== 'grew';
  }
}

async function screenFields(session: Session, limit: number, origin: Origin, wait: Deadline) {
  const redraw = wait.within(REDRAW_MS);
  while (!redraw.expired && (session.shell?.silentMs ?? SETTLE_MS) < SETTLE_MS) await redraw.sleep(SETTLE_MS);
  const { text, cursor, position } = await session.readScreen(origin);
  session.transcript.flush();
  const bytes = Buffer.from(text);
  const truncated = bytes.length > limit;
  const output = truncated ? bytes.toString('utf8', 0, characterStart(bytes, limit)) : text;
  const page = { output, partial: '', next: { seq: position, offset: 0 }, hasMore: false, truncated, dropped: 0 };
  return { ...pageFields(page), cursor, full_screen: session.shell?.modes.fullScreen ?? false };
}
