import type { Span } from '../../core/redaction/index.ts';
import { countLines, excerpt, lineEnd, lineStart, linesAfter, linesBefore } from './excerpt.ts';
import type { Cursor } from './page.ts';
import type { Block, Scan, Sieve } from './scan.ts';

export interface LinePattern {
  sieve(): Sieve;
  /** The first match in each line that has one, from an index on. */
  findInLines(text: string, from: number): Promise<Span[]>;
}

export interface Found {
  /** From 1. */
  line: number;
  text: string;
  /** Where the line starts. */
  cursor: Cursor;
  /** The lines around it, less those that the match before or after it has. */
  before: string[];
  after: string[];
}

interface Limits {
  context: number;
  /** Says of each match in turn whether there is room for it. */
  fits(found: Found): boolean;
  /** Time is up. */
  stop(): boolean;
}

/** The lines that match. A search from `next` gives the rest. */
export async function search(scan: Scan, pattern: LinePattern, { context, fits, stop }: Limits) {
  const matches: Found[] = [];
  let lineCursor = scan.cursor;
  const sieve = pattern.sieve();
  for await (const block of scan.blocks(sieve, stop)) {
    const { text } = block;
    if (!block.continues) lineCursor = block.start;
    // A key may be what passed the sieve. If the pattern ran then, `pattern_too_slow` would confirm a guess at the key.
    if (!sieve(Buffer.from(text))) continue;
    let [index, line, cursor] = [0, block.line + 1, block.start];
    // The edge of a piece must not pass for the edge of its line. The overlap has what is passed over here.
    for (const [start, end] of await pattern.findInLines(text, block.continues ? 1 : 0)) {
      if (block.goesOn && end === text.length && end - start < MOST_DEFERRED) continue;
      const first = lineStart(text, start);
      const passed = Buffer.from(text.slice(index, first));
      [index, line, cursor] = [first, line + countLines(passed), scan.cursorAfter(cursor, passed.length)];
      const previous = matches.at(-1);
      if (previous?.line === line) continue;

      previous?.after.splice(line - previous.line - 1);
      const unseen = previous ? line - 1 - previous.line - previous.after.length : context;
      const before = linesBefore(block, first, Math.min(context, unseen));
      const last = lineEnd(text, start);
      const found = {
        line,
        text: excerpt(text.slice(first, last), start - first, end - first),
        cursor: first === 0 ? lineCursor : cursor,
        before: before.map((whole) => excerpt(whole)),
        after: linesAfter(block, last, context).map((whole) => excerpt(whole)),
      };
      if (!fits(found)) {
        const next = before.length > 0 ? startOf(scan, block, first, before) : found.cursor;
        return { matches, next, nextLine: line - 1 - before.length, hasMore: true, truncated: true };
      }
      matches.push(found);
    }
  }
  return { matches, next: scan.cursor, nextLine: scan.line, hasMore: !scan.isComplete, truncated: false };
}

/** A longer match wouldn't be found again in the overlap. */
const MOST_DEFERRED = 4000;

/** The cursor of the lines that come just before an index. */
function startOf(scan: Scan, block: Block, index: number, lines: string[]): Cursor {
  const bytes = Buffer.byteLength(block.text.slice(0, index)) - Buffer.byteLength(`${lines.join('\n')}\n`);
  if (bytes >= 0) return scan.cursorAfter(block.start, bytes);
  const { start, text } = block.before();
  return scan.cursorAfter(start, Buffer.byteLength(text) + bytes);
}
