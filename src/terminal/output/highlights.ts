import { createHash } from 'node:crypto';
import { escapedSize } from '../../core/reply-size.ts';
import { LF } from './bytes.ts';
import { countLines, excerpt, lineEnd, linesAfter, linesBefore } from './excerpt.ts';
import {
  FAILURES,
  type FailurePattern,
  KINDS,
  LIBRARY,
  LOCATION,
  MESSAGE,
  PASSED,
  PREFIX,
} from './failure-patterns.ts';
import type { Cursor } from './page.ts';
import { type Block, type Range, Scan } from './scan.ts';
import { fold } from './tail.ts';

/** This much of the output's start is looked at, and then as many bytes of its end. */
const END_BYTES = 16 * 1024 * 1024;
const END_LINES = 500_000;

const KEPT_OF_A_KIND = 30;
const KEPT_OF_A_LESSER_KIND = 3;
const MOST_REMEMBERED = 20_000;

/** How far below its first line a test's message and location may be. */
const REPORT_LINES = 200;
const LINE_LENGTH = 240;
const MOST_CORE_LINES = 12;

/** What a highlight takes in a reply besides its text. */
const CURSOR_BYTES = 64;

interface Line {
  /** How many lines came before it. */
  number: number;
  text: string;
  /** It starts this many bytes of text after this cursor. */
  from: Cursor;
  bytes: number;
}

interface Report {
  /** The line that was recognised, then the message and the location. */
  core: Line[];
  /** The nearest first. */
  context: Line[];
}

export interface Highlight {
  text: string;
  cursor: Cursor;
}

/** A line that a pattern matched. */
interface Hit {
  row: FailurePattern;
  /** Which of the patterns that is. */
  position: number;
  text: string;
  index: number;
  report(): Report;
}

type Patterns = ReturnType<typeof compile>;

let known: Patterns | undefined;

function compile(patterns: FailurePattern[]) {
  const atStart = (source: string) => `^(?:${PREFIX.source})?[ \\t]{0,40}(?:${source})`;
  const rows = patterns.map((row) => ({ ...row, line: new RegExp(atStart(row.line.source), 'my') }));
  return { rows, any: new RegExp(atStart(patterns.map(({ line }) => line.source).join('|')), 'gm') };
}

const LEADING_PREFIX = new RegExp(`^(?:${PREFIX.source})`);
const bare = (line: string) => line.replace(LEADING_PREFIX, '');

/** The reports of failures in some output, and the choice of what to show of them. */
export class Failures {
  /** Output in the middle that wasn't looked at. */
  skippedBytes = 0;
  readonly #kinds = KINDS.map(() => ({ reports: [] as Report[], count: 0 }));
  readonly #seen = new Set<string>();
  #lines = 0;

  private constructor(
    private readonly range: Range,
    private readonly patterns: Patterns,
  ) {}

  static async in(range: Range): Promise<Failures> {
    known ??= compile(FAILURES);
    const failures = new Failures(range, known);
    await failures.#collect();
    return failures;
  }

  get isEmpty(): boolean {
    return this.#kinds.every(({ count }) => count === 0);
  }

  get hasFailedTest(): boolean {
    return Boolean(this.#kinds[KINDS.indexOf('test')]?.count);
  }

  /**
   * What fits in `room`, without the lines that the reply has at its head and its tail. `omitted` counts the reports
   * of the surest kind that the reply shows nowhere.
   */
  choose(room: number, shown: { head: number; tail: number }): { highlights: Highlight[]; omitted: number } {
    const [best, ...lesser] = this.#kinds.filter(({ count }) => count > 0);
    if (!best) return { highlights: [], omitted: 0 };
    const chosen = new Map<number, Line>();
    const isShown = ({ number }: Line) =>
      number < shown.head || number >= this.#lines - shown.tail || chosen.has(number);
    let left = room;
    const take = (lines: Line[], keep = 0) =>
      lines.every((line) => {
        if (isShown(line)) return true;
        const neighbours = Number(chosen.has(line.number - 1)) + Number(chosen.has(line.number + 1));
        const isRepeat = [1, 2, 3, 4, 5].every((back) => chosen.get(line.number - back)?.text === line.text);
        const size = (isRepeat ? 1 : escapedSize(line.text) - 3) + CURSOR_BYTES * (1 - neighbours);
        if (size > left - keep) return false;
        left -= size;
        return chosen.set(line.number, line);
      });

    const first = best.reports.slice(0, 3);
    const others = lesser.flatMap(({ reports }) => reports.slice(0, KEPT_OF_A_LESSER_KIND));
    for (const { core } of first) take(core);
    for (const { context } of first) take(context.slice(0, 6), room / 4);
    best.reports.every(({ core }) => take(core));
    for (const { context } of first) take(context, others.length > 0 ? room / 4 : 0);
    for (const { core } of others) take(core);
    for (const { core, context } of [...best.reports, ...others]) if (core.every(isShown)) take(context.slice(0, 4));
    const omitted = best.count - best.reports.filter(({ core }) => core.some(isShown)).length;
    return { highlights: this.#join(chosen), omitted };
  }

  #join(chosen: Map<number, Line>): Highlight[] {
    const scan = new Scan(this.range);
    const starts = [...chosen.values()].filter(({ number }) => !chosen.has(number - 1));
    return starts
      .sort((a, b) => a.number - b.number)
      .map(({ number, from, bytes }) => {
        const runs: { line: string; count: number }[] = [];
        for (let line = chosen.get(number); line; line = chosen.get(line.number + 1)) {
          const run = runs.at(-1);
          if (run?.line === `${line.text}\n`) run.count++;
          else runs.push({ line: `${line.text}\n`, count: 1 });
        }
        return { text: runs.map(fold).join(''), cursor: scan.cursorAfter(from, bytes) };
      })
      .filter(({ text }) => text.trim());
  }

  async #collect(): Promise<void> {
    const verdicts: { report: Report; messages: FailurePattern }[] = [];
    await this.#lookAtEnds(this.patterns, (hit) => {
      const { row, text, index } = hit;
      const kind = this.#kinds[KINDS.indexOf(row.kind)];
      if (!kind || !this.#isNew(row, text, index) || ++kind.count > KEPT_OF_A_KIND) return;
      const report = hit.report();
      kind.reports.push(report);
      const messages = row.messages?.(text.slice(index, Math.min(lineEnd(text, index), index + 1000)));
      if (messages) verdicts.push({ report, messages });
    });
    if (verdicts.length === 0) return;
    await this.#lookAtEnds(compile(verdicts.map(({ messages }) => messages)), (hit) => {
      const core = verdicts[hit.position]?.report.core;
      if (!core || core.length > MOST_CORE_LINES) return;
      const messages = hit.report();
      core.push(...messages.core, ...messages.context);
    });
  }

  async #lookAtEnds(patterns: Patterns, onHit: (hit: Hit) => void): Promise<void> {
    const { log, cursor, end } = this.range;
    this.#lines = 0;
    const isEnough = (scan: Scan) => scan.cursor.seq - cursor.seq >= END_BYTES || scan.line >= END_LINES;
    const stop = await this.#look(patterns, onHit, cursor, isEnough);
    if (!stop) return;
    const from = Math.max(log.start, end - (stop.seq - cursor.seq));
    const lineAfter = () => Math.min(end, from + log.read(from, Math.min(end, from + 4096)).indexOf(LF) + 1);
    const next = from <= stop.seq ? stop : { seq: lineAfter(), offset: 0 };
    this.skippedBytes = next.seq - stop.seq;
    await this.#look(patterns, onHit, next, () => false);
  }

  /** Gives the place where it stopped, if that isn't the end. */
  async #look({ any, rows }: Patterns, onHit: (hit: Hit) => void, cursor: Cursor, isEnough: (scan: Scan) => boolean) {
    const scan = new Scan({ ...this.range, cursor });
    scan.line = this.#lines;
    const sieve = (bytes: Buffer) => bytes.toString().search(any) !== -1;
    for await (const block of scan.blocks(sieve, () => isEnough(scan))) {
      const { text } = block;
      for (const { index } of block.continues ? [] : text.matchAll(any)) {
        const position = rows.findIndex(({ line }) => Object.assign(line, { lastIndex: index }).test(text));
        const row = rows[position];
        if (row) onHit({ row, position, text, index, report: () => this.#report(row, block, index) });
      }
      if (isEnough(scan)) break;
    }
    this.#lines = scan.line;
    return scan.isComplete ? undefined : scan.cursor;
  }

  /** Runners repeat their reports at the end, and a log repeats its lines with other numbers. */
  #isNew({ kind }: FailurePattern, text: string, index: number): boolean {
    const end = lineEnd(text, index);
    const line = text.slice(index, Math.min(end, index + 1000));
    if (PASSED.test(bare(line))) return false;
    const next = text.slice(end, Math.min(lineEnd(text, end + 1), end + 200));
    const isLog = kind === 'exception' || kind === 'other';
    const key = createHash('md5')
      .update(isLog ? line.replace(/\d+/g, '') : line.trim() + next.trim())
      .digest('base64');
    if (this.#seen.has(key)) return false;
    if (this.#seen.size < MOST_REMEMBERED) this.#seen.add(key);
    return true;
  }

  #report({ kind, before = 0, after = 0 }: FailurePattern, block: Block, index: number): Report {
    const number = block.line + countLines(Buffer.from(block.text.slice(0, index)));
    const end = lineEnd(block.text, index);
    const above = linesBefore(block, index, before);
    const texts = [
      ...above,
      block.text.slice(index, end),
      ...linesAfter(block, end, kind === 'test' ? REPORT_LINES : after),
    ];
    let bytes =
      Buffer.byteLength(block.text.slice(0, index)) - Buffer.byteLength(above.map((text) => `${text}\n`).join(''));
    let from = block.start;
    if (bytes < 0) [from, bytes] = [block.before().start, bytes + Buffer.byteLength(block.before().text)];
    const lines = texts.map((text, at): Line => {
      const line = { number: number - above.length + at, text: excerpt(text, 0, 0, LINE_LENGTH), from, bytes };
      bytes += Buffer.byteLength(text) + 1;
      return line;
    });

    const sameKind = this.patterns.rows.filter((row) => row.kind === kind || row.kind === 'test');
    const isAnother = (line: Line) => {
      const at = lines.indexOf(line);
      const text = lines
        .slice(at, at + 6)
        .map((next) => next.text)
        .join('\n');
      return PASSED.test(bare(line.text)) || sameKind.some((row) => text.search(row.line) === 0);
    };
    const earlier = upTo(lines.slice(0, above.length).reverse(), isAnother);
    const later = upTo(lines.slice(above.length + 1), isAnother);

    const message = later.findIndex(({ text }) => MESSAGE.test(bare(text)));
    const isOwn = ({ text }: Line) => LOCATION.test(text) && !LIBRARY.test(text);
    // A traceback of Python's ends at the place, and any other begins there.
    const frames = later.filter(({ text }) => /^\s*File "/.test(text));
    const location = frames.findLast(isOwn) ?? later.find(isOwn) ?? earlier.find(isOwn);
    const said = message === -1 ? later.slice(0, Math.min(after, 1)) : later.slice(message, message + 3);
    const isNoise = ({ text }: Line) => LIBRARY.test(text);
    const core = [
      ...lines.slice(above.length, above.length + 1),
      ...upTo(said, isNoise),
      ...(location ? [location] : []),
    ];
    const nearest = (a: Line, b: Line) => Math.abs(a.number - number) - Math.abs(b.number - number);
    return { core, context: [...earlier, ...upTo(later.slice(0, after), isNoise)].sort(nearest) };
  }
}

function upTo<T>(items: T[], ends: (item: T) => boolean): T[] {
  const end = items.findIndex(ends);
  return end === -1 ? items : items.slice(0, end);
}
