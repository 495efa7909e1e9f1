import { setFlagsFromString } from 'node:v8';
import { type Context, createContext, Script } from 'node:vm';
import { invalidArgument, messageOf, TillerError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';

/** The longest that one match may hold up the runtime. */
const MATCH_LIMIT_MS = 250;

let runner: { context: Context; script: Script } | undefined;

/** A script's timeout is the only way to interrupt a match. */
function createRunner() {
  // With this, V8 finishes most patterns that backtrack badly on its linear-time engine.
  setFlagsFromString('--enable-experimental-regexp-engine-on-excessive-backtracks');
  return { context: createContext({}), script: new Script('regex.test(text)') };
}

/** A caller's regular expression, which can't hang the runtime. `^` and `$` match at each line. */
export class Pattern {
  readonly #runner;
  readonly #regex: RegExp;

  constructor(
    source: string,
    private readonly field: string,
  ) {
    runner ??= createRunner();
    this.#runner = runner;
    try {
      this.#regex = source.startsWith('(?i)') ? new RegExp(source.slice(4), 'mi') : new RegExp(source, 'm');
    } catch (error) {
      throw invalidArgument(field, `${messageOf(error)}. It must be a JavaScript regular expression.`);
    }
  }

  test(text: string): boolean {
    const { context, script } = this.#runner;
    Object.assign(context, { regex: this.#regex, text });
    try {
      return script.runInContext(context, { timeout: MATCH_LIMIT_MS }) === true;
    } catch (error) {
      if (!isRecord(error) || error.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      const message = `${this.field} took more than ${MATCH_LIMIT_MS} ms on this output. Remove nested or leading repeats such as (a+)+ or .* from it.`;
      throw new TillerError('pattern_too_slow', message, { field: this.field });
    } finally {
      context.text = '';
    }
  }
}
