import { setFlagsFromString } from 'node:v8';
import { invalidArgument, messageOf, TillerError } from '../core/errors.ts';
import type { Span } from '../core/redaction/index.ts';
import { withinTime } from '../core/time-limit.ts';
import { lineEnd } from './output/excerpt.ts';
import type { Sieve } from './output/scan.ts';
import { sieveFor } from './output/sieve.ts';

/** The longest that one match may hold up the runtime. */
const MATCH_LIMIT_MS = 250;

/** Errs towards yes. Any other pattern can be run over many lines at once, which is faster. */
const MAY_MATCH_LINE_FEED = /\\[sDWnxuc\d]|\[\^|\\[tb]-|[\0-\n]/;

/** V8's own limit is reached by ordinary patterns on a large text, and its other engine is far slower for them. */
const MOST_BACKTRACKS = 3_000_000;

let hasFallback = false;

/** A caller's regular expression, which can't hang the runtime. `^` and `$` match at each line. */
export class Pattern {
  readonly #regex: RegExp;

  constructor(
    source: string,
    private readonly field: string,
  ) {
    // With this, V8 finishes most patterns that backtrack badly on its linear-time engine.
    if (!hasFallback) {
      setFlagsFromString('--enable-experimental-regexp-engine-on-excessive-backtracks');
      setFlagsFromString(`--regexp-backtracks-before-fallback=${MOST_BACKTRACKS}`);
    }
    hasFallback = true;
    try {
      this.#regex = source.startsWith('(?i)') ? new RegExp(source.slice(4), 'mi') : new RegExp(source, 'm');
    } catch (error) {
      throw invalidArgument(field, `${messageOf(error)}. It must be a JavaScript regular expression.`);
    }
  }

  test(text: string): boolean {
    return this.find(text) !== undefined;
  }

  /** Where the first match starts and ends. */
  find(text: string): Span | undefined {
    const match = this.#limited(() => this.#regex.exec(text));
    return match ? [match.index, match.index + match[0].length] : undefined;
  }

  /** The first match in each line that has one, from an index on. No match spans lines. */
  findInLines(text: string, from: number): Span[] {
    const regex = new RegExp(this.#regex, `${this.#regex.flags}g`);
    const byLine = MAY_MATCH_LINE_FEED.test(regex.source);
    return this.#limited(() => {
      const spans: Span[] = [];
      for (let index = from; index < text.length; ) {
        const base = byLine && index > from ? index : 0;
        regex.lastIndex = index - base;
        const match = regex.exec(byLine ? text.slice(base, lineEnd(text, index)) : text);
        if (!match && !byLine) break;
        const start = match ? base + match.index : index;
        if (match && (start < text.length || !text.endsWith('\n'))) spans.push([start, start + match[0].length]);
        index = lineEnd(text, start) + 1;
      }
      return spans;
    });
  }

  sieve(): Sieve {
    return sieveFor(this.#regex);
  }

  #limited<T>(work: () => T): T {
    const { field } = this;
    const message = `${field} took more than ${MATCH_LIMIT_MS} ms on this output. Remove nested or leading repeats such as (a+)+ or .* from it.`;
    for (let tries = 1; ; tries++) {
      const before = process.cpuUsage();
      try {
        return withinTime(MATCH_LIMIT_MS, work, () => new TillerError('pattern_too_slow', message, { field }));
      } catch (error) {
        // On a busy machine, the time may have gone to other programs.
        if (tries === 3 || process.cpuUsage(before).user / 1000 > MATCH_LIMIT_MS / 4) throw error;
      }
    }
  }
}
