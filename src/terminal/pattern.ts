import { setFlagsFromString } from 'node:v8';
import { invalidArgument, messageOf, TillerError } from '../core/errors.ts';
import type { Span } from '../core/redaction/index.ts';
import { withinTime } from '../core/time-limit.ts';

/** The longest that one match may hold up the runtime. */
const MATCH_LIMIT_MS = 250;

let hasFallback = false;

/** A caller's regular expression, which can't hang the runtime. `^` and `$` match at each line. */
export class Pattern {
  readonly #regex: RegExp;

  constructor(
    source: string,
    private readonly field: string,
  ) {
    // With this, V8 finishes most patterns that backtrack badly on its linear-time engine.
    if (!hasFallback) setFlagsFromString('--enable-experimental-regexp-engine-on-excessive-backtracks');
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
    const { field } = this;
    const message = `${field} took more than ${MATCH_LIMIT_MS} ms on this output. Remove nested or leading repeats such as (a+)+ or .* from it.`;
    const tooSlow = () => new TillerError('pattern_too_slow', message, { field });
    const match = withinTime(MATCH_LIMIT_MS, () => this.#regex.exec(text), tooSlow);
    return match ? [match.index, match.index + match[0].length] : undefined;
  }
}
