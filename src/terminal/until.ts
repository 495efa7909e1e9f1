import type { Origin } from '../core/caller.ts';
import { Deadline } from '../core/deadline.ts';
import type { CommandRecord } from './history.ts';
import { excerpt, lineEnd, lineStart } from './output/excerpt.ts';
import type { Cursor } from './output/page.ts';
import type { Pattern } from './pattern.ts';
import type { Reader } from './reader.ts';
import type { Session } from './session.ts';
import { waitFor } from './wait.ts';

const PAGE_BYTES = 256 * 1024;

/** How far a match may reach back into text that was searched before. */
const OVERLAP = 4096;

/** A flood is searched in batches this far apart, not at every chunk. */
const GAP_MS = 2;

/** Output that is already there is searched for this long, however short the wait. */
const BACKLOG_MS = 1000;

export interface Match {
  /** The lines that hold it. */
  text: string;
  /** Where they start. A screen has no such place. */
  cursor?: Cursor;
}

/** Looks at what is new. Without a match, it says whether there is more to look at straight away. */
export type Watch = () => Promise<Match | 'more' | 'none'>;

/** Where an `until` without a cursor starts, so that older output can't satisfy it. */
export function sinceLatestInput({ transcript }: Session, command?: CommandRecord): Cursor | undefined {
  const seq = transcript.inputStart ?? transcript.history.latest?.start ?? 0;
  return seq < (command?.end ?? Infinity) ? { seq, offset: 0 } : undefined;
}

export function watchText(reader: Reader, start: Cursor | undefined, pattern: Pattern): Watch {
  let cursor = start;
  let earlier = '';
  /** The pages that `earlier` comes from, each with the bytes from its start to the cursor. */
  let pages: { start: Cursor | undefined; bytes: number }[] = [];
  return async () => {
    const { output, partial, next, hasMore } = reader.page(cursor, PAGE_BYTES);
    const text = earlier + output;
    if (output) pages.push({ start: cursor, bytes: 0 });
    for (const page of pages) page.bytes += Buffer.byteLength(output);
    cursor = next;

    const found = matchIn(text + partial, pattern);
    if (found) {
      const back = Buffer.byteLength(text.slice(found.index));
      const page = pages.findLast(({ bytes }) => bytes >= back);
      return { text: found.text, cursor: page ? reader.cursorAfter(page.start, page.bytes - back) : next };
    }
    const overlap = text.slice(-OVERLAP);
    earlier = overlap.length < text.length ? overlap.slice(overlap.indexOf('\n') + 1) : overlap;
    earlier = earlier.replace(/^[\udc00-\udfff]/, '');
    const kept = Buffer.byteLength(earlier);
    pages = pages.filter((_, index) => (pages[index + 1]?.bytes ?? 0) < kept);
    return hasMore ? 'more' : 'none';
  };
}

export function watchScreen(session: Session, pattern: Pattern, origin: Origin): Watch {
  return async () => matchIn((await session.readScreen(origin)).text, pattern) ?? 'none';
}

function matchIn(text: string, pattern: Pattern): { text: string; index: number } | undefined {
  const found = pattern.find(text);
  if (!found) return undefined;
  const [start, end] = found;
  const index = lineStart(text, start);
  const lines = text.slice(index, lineEnd(text, Math.max(start, end - 1)) + 1);
  return { text: excerpt(lines, start - index, end - index), index };
}

/** Gives undefined at the deadline, or once `isOver` holds and the output up to then has no match. */
export async function waitForMatch(
  session: Session,
  wait: Deadline,
  watch: Watch,
  isOver: () => unknown,
): Promise<Match | undefined> {
  const { log } = session.transcript;
  const backlog = new Deadline(BACKLOG_MS);
  for (let over = false; ; ) {
    const searchedUpTo = log.end;
    const result = await watch();
    if (typeof result === 'object') return result;
    if (result === 'none' ? over || wait.expired : wait.expired && backlog.expired) return undefined;
    await wait.sleep(result === 'more' ? 0 : GAP_MS);
    if (result === 'more') continue;
    const outcome = () => (isOver() ? 'over' : log.end > searchedUpTo ? 'grew' : undefined);
    over = (await waitFor(session, wait, outcome, { onOutput: true })) !== 'grew';
  }
}
