import { LF, lastBytes } from './bytes.ts';
import type { Page } from './page.ts';
import { type Range, takingTurns } from './scan.ts';
import { readText } from './text-page.ts';

const STEP_BYTES = 32 * 1024;

/** How far back the output is read, however little text comes of it. */
const REACH_BYTES = 16 * 1024 * 1024;

/** How far back a run of identical lines is counted. */
const RUN_REACH_BYTES = 2 * 1024 * 1024;

/** A shorter run of identical lines isn't folded. */
export const LONG_RUN = 5;

interface Stretch extends Pick<Page, 'partial' | 'next'> {
  /** Each with its line feed, which only the last of the output may lack. */
  lines: string[];
  /** Nothing comes before it. */
  isFirst: boolean;
}

/** The output's lines in stretches, from its end back. */
async function* backwards(range: Range, reach: number): AsyncGenerator<Stretch> {
  const { log, cursor: first } = range;
  const turn = takingTurns();
  const floor = Math.max(first.seq, range.end - reach);
  for (let end = range.end, isLast = true; isLast || end > floor; isLast = false) {
    // Rendering keeps no state past a line feed.
    let seq = end;
    for (let feed = -1, to = end - 1; feed === -1 && seq > floor; to = seq) {
      seq = Math.max(floor, to - STEP_BYTES);
      feed = log.read(seq, to).indexOf(LF);
      if (seq > floor) seq += feed + 1;
    }
    if (seq < log.start) return;
    const isFirst = seq === first.seq;
    let [text, cursor] = ['', isFirst ? first : { seq, offset: 0 }];
    for (;;) {
      const size = STEP_BYTES * 4;
      const { output, partial, next, hasMore } = readText({
        ...range,
        cursor,
        end,
        maxBytes: size,
        maxScanBytes: size,
      });
      [text, cursor] = [text + output, next];
      await turn();
      if (hasMore) continue;
      const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
      // Where the reach ends, the first line may be only a part of one.
      if (seq === floor && !isFirst && (lines.length > 1 || !isLast)) lines.shift();
      yield { lines, partial, next, isFirst };
      break;
    }
    end = seq;
  }
}

/** The last finished lines, or as many of them as `maxBytes` holds. */
export async function lastLines(range: Range, count: number, maxBytes: number): Promise<Page> {
  const kept: string[] = [];
  let room = maxBytes;
  let last: Stretch | undefined;
  const page = (truncated: boolean) => {
    const { partial = '', next = range.cursor } = last ?? {};
    return { output: kept.reverse().join(''), partial: lastBytes(partial, maxBytes), next, hasMore: false, truncated };
  };
  for await (const stretch of backwards(range, REACH_BYTES)) {
    last ??= stretch;
    for (const line of stretch.lines.reverse()) {
      room -= Buffer.byteLength(line);
      if (room >= 0 || kept.length === 0) kept.push(lastBytes(line, maxBytes));
      if (room < 0 || kept.length === count) return page(room < 0);
    }
    if (stretch.isFirst) return page(false);
  }
  return page(true);
}

/** A line, and how many times it comes in a row. */
export interface Run {
  line: string;
  count: number;
  /** The run may go back further than was read. */
  isOpen?: boolean;
}

/** The runs that end the output, last first: enough of them to fill `maxBytes` when they are folded. */
export async function lastRuns(range: Range, maxBytes: number): Promise<Run[]> {
  const runs: Run[] = [];
  let size = 0;
  for await (const { lines, partial, isFirst } of backwards(range, RUN_REACH_BYTES)) {
    for (const line of (partial ? [...lines, partial] : lines).reverse()) {
      const run = runs.at(-1);
      if (run?.line === line) run.count++;
      else {
        size += run ? fold(run).length : 0;
        if (size > maxBytes) return runs;
        runs.push({ line, count: 1 });
      }
    }
    if (isFirst) return runs;
  }
  return runs.map((run, index) => ({ ...run, isOpen: index === runs.length - 1 }));
}

export function fold({ line, count, isOpen }: Run): string {
  const note = `[repeated ${isOpen ? 'at least ' : ''}${count - 1} more times]\n`;
  return count >= LONG_RUN && line.length * (count - 1) > note.length ? line + note : line.repeat(count);
}

/** The end of the output within `maxBytes`, and how many whole lines that stands for. */
export function foldedTail(runs: readonly Run[], maxBytes: number): { text: string; lines: number } {
  let [text, lines, room] = ['', 0, maxBytes];
  for (const run of runs) {
    const folded = fold(run);
    room -= Buffer.byteLength(folded);
    if (room < 0) return { text: text.trim() ? text : lastBytes(run.line + text, maxBytes), lines };
    text = folded + text;
    if (run.line.endsWith('\n')) lines += run.count;
  }
  return { text, lines };
}
