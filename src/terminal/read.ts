import type { Origin } from '../core/caller.ts';
import type { Deadline } from '../core/deadline.ts';
import type { CommandRecord } from './history.ts';
import { SETTLE_MS } from './live-shell.ts';
import { characterStart } from './output/bytes.ts';
import { maskScreen } from './output/masked-screen.ts';
import type { Cursor } from './output/page.ts';
import type { Pattern } from './pattern.ts';
import { Reader } from './reader.ts';
import { pageFields, progressFields } from './replies.ts';
import type { Session } from './session.ts';
import { waitFor } from './wait.ts';

const SEARCH_PAGE_BYTES = 256 * 1024;

/** How far a match may reach back into text that was searched before. */
const SEARCH_OVERLAP = 4096;

/** A flood is searched in batches this far apart, not at every chunk. */
const SEARCH_GAP_MS = 2;

/** In a flood a waiting read gathers this much longer, since many small replies would slow the program down. */
const GATHER_MS = 8;

/** How long a screen that is still being drawn is given to settle. */
const REDRAW_MS = 100;

interface ReadRequest {
  cursor: Cursor | undefined;
  command: CommandRecord | undefined;
  format: 'text' | 'raw' | 'screen';
  maxBytes: number;
  until: Pattern | undefined;
  origin: Origin;
}

/** Reads a session's output, after waiting within `wait` for something worth returning. */
export async function readOutput(session: Session, request: ReadRequest, wait: Deadline) {
  const { cursor, command, format, maxBytes, until, origin } = request;
  const reader = new Reader(session, format === 'raw' ? 'raw' : 'text', command, origin);
  // This also refuses a bad cursor before any waiting.
  const hasOutput = reader.page(cursor, 1).output !== '';
  const { log } = session.transcript;
  const seenUpTo = format === 'screen' ? (cursor?.seq ?? 0) : log.end;
  const isOver = () => hasEnded(session, request) || session.shell?.hasNewWait === true;

  let matched: boolean | undefined;
  if (until) {
    const search = format === 'screen' ? screenSearch(session, until, origin) : textSearch(reader, cursor, until);
    matched = await waitForMatch(session, wait, search, isOver);
  } else {
    const isNew = () =>
      log.end > seenUpTo ? format !== 'text' || showsMore(session, seenUpTo) : hasOutput && format !== 'screen';
    await waitFor(session, wait, () => isNew() || isOver(), { onOutput: true });
    const { shell } = session;
    const isFlooding = shell?.state === 'running' && shell.pty.flooding && log.end - (cursor?.seq ?? 0) < maxBytes;
    if (isFlooding && !wait.expired) await wait.next([shell.onChange], GATHER_MS);
  }

  const fields =
    format === 'screen' ? await readScreen(session, request, wait) : pageFields(reader.page(cursor, maxBytes));
  session.shell?.acknowledgeWait();
  return { ...fields, ...progressFields(session, command), matched };
}

/** Escape sequences alone are not news to a reader of text. */
function showsMore(session: Session, position: number): boolean {
  const { output, partial } = new Reader(session, 'text', undefined, 'person').page({ seq: position, offset: 0 }, 1);
  return output !== '' || partial !== '';
}

/** Whether the command that the reader is following has ended, and the reader hasn't seen that yet. */
function hasEnded(session: Session, { command, cursor }: ReadRequest): boolean {
  if (command) return command.end !== null;
  const end = session.transcript.history.latest?.end;
  const isIdle = session.state === 'idle' && !session.shell?.tracker.typedAhead;
  return isIdle && typeof end === 'number' && end >= (cursor?.seq ?? 0);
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

/** What a session's screen shows. Only the person sees keys. */
export async function screenOf(session: Session, origin: Origin) {
  const screen = await session.withScreen((drawn) => drawn.read());
  return origin === 'person' ? screen : { ...screen, text: maskScreen(screen, session.transcript.log) };
}

function screenSearch(session: Session, pattern: Pattern, origin: Origin): Search {
  return async () => (pattern.test((await screenOf(session, origin)).text) ? 'found' : 'none');
}

async function waitForMatch(session: Session, wait: Deadline, search: Search, isOver: () => boolean): Promise<boolean> {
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

async function readScreen(session: Session, { maxBytes, origin }: ReadRequest, wait: Deadline) {
  const redraw = wait.within(REDRAW_MS);
  while (!redraw.expired && (session.shell?.silentMs ?? SETTLE_MS) < SETTLE_MS) await redraw.sleep(SETTLE_MS);
  const { text, cursor, position } = await screenOf(session, origin);
  session.transcript.flush();
  const bytes = Buffer.from(text);
  const truncated = bytes.length > maxBytes;
  const output = truncated ? bytes.toString('utf8', 0, characterStart(bytes, maxBytes)) : text;
  const page = { output, partial: '', next: { seq: position, offset: 0 }, hasMore: false, truncated, dropped: 0 };
  return { ...pageFields(page), cursor, full_screen: session.shell?.modes.fullScreen ?? false };
}
