import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { invalidArgument, messageOf, TillerError } from '../core/errors.ts';
import type { Span } from '../core/redaction/index.ts';
import { withinTime } from '../core/time-limit.ts';
import { lineEnd } from './output/excerpt.ts';
import { type Sieve, TURN_MS } from './output/scan.ts';
import { sieveFor } from './output/sieve.ts';

/** The longest that one match may hold up the runtime, unless the machine is busy. */
const MATCH_LIMIT_MS = 250;

/** A search looks at the clock after about this many characters. */
const SLICE_LENGTH = 2048;

/** A search is refused once its steps that each took this long add up to `MATCH_LIMIT_MS`. */
const LONG_STEP_MS = 10;

/** It changes nothing about which lines match, and makes the time quadratic in their length. */
const LEADING_WILDCARD = /^\.\*\??/;

/** Errs towards yes. Any other pattern can be run over many lines at once, which is faster. */
const MAY_MATCH_LINE_FEED = /\\[sDWnxuc\d]|\[\^|\\[tb]-|[\0-\n]/;

/** V8's own limit is reached by ordinary patterns on a large text, and its other engine is far slower for them. */
const MOST_BACKTRACKS = 3_000_000;

let hasFallback = false;

/** A caller's regular expression, which can't hang the runtime. `^` and `$` match at each line. */
export class Pattern {
  readonly #regex: RegExp;
  #longStepsMs = 0;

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

  /** The first match in each line that has one, from an index in the first. No match spans lines. */
  async findInLines(text: string, from: number): Promise<Span[]> {
    const regex = new RegExp(this.#regex.source.replace(LEADING_WILDCARD, ''), `${this.#regex.flags}g`);
    const reach = MAY_MATCH_LINE_FEED.test(regex.source) ? 0 : SLICE_LENGTH;
    const last = text.endsWith('\n') ? text.length - 1 : text.length;
    const step = (start: number) => {
      const spans: Span[] = [];
      const until = performance.now() + TURN_MS;
      let index = start;
      do {
        const base = index > from ? index : 0;
        const end = lineEnd(text, Math.min(index + reach, last));
        regex.lastIndex = index - base;
        const match = regex.exec(text.slice(base, end));
        if (match) spans.push([base + match.index, base + regex.lastIndex]);
        index = (match ? lineEnd(text, base + match.index) : end) + 1;
      } while (index < text.length && performance.now() < until);
      return { spans, index };
    };

    const found: Span[][] = [];
    for (let next = from; next < text.length; ) {
      if (next > from) await setImmediate();
      const { spans, index } = this.#budgeted(() => step(next));
      found.push(spans);
      next = index;
    }
    return found.flat();
  }

  sieve(): Sieve {
    return sieveFor(this.#regex);
  }

  #budgeted<T>(work: () => T): T {
    const [start, usage] = [performance.now(), process.cpuUsage()];
    const result = this.#limited(work);
    const took = Math.min(performance.now() - start, process.cpuUsage(usage).user / 1000);
    if (took > LONG_STEP_MS) this.#longStepsMs += took;
    if (this.#longStepsMs > MATCH_LIMIT_MS) throw this.#tooSlow();
    return result;
  }

  #tooSlow(): TillerError {
    const { field } = this;
    const message = `${field} took more than ${MATCH_LIMIT_MS} ms on this output. Remove nested or leading repeats such as (a+)+ or .* from it.`;
    return new TillerError('pattern_too_slow', message, { field });
  }

  #limited<T>(work: () => T): T {
    for (let tries = 1; ; tries++) {
      const before = process.cpuUsage();
      try {
        return withinTime(MATCH_LIMIT_MS * tries ** 2, work, () => this.#tooSlow());
      } catch (error) {
        // On a busy machine, the time may have gone to other programs, and the next try needs longer.
        if (tries === 3 || process.cpuUsage(before).user / 1000 > MATCH_LIMIT_MS * 0.75) throw error;
      }
    }
  }
}
