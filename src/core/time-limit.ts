import { type Context, createContext, Script } from 'node:vm';
import { isRecord } from './json.ts';

let runner: { context: Context; script: Script } | undefined;

/** Runs synchronous work, and throws `tooSlow()` once it has taken `ms`. Only a script's timeout can interrupt a match. */
export function withinTime<Result>(ms: number, work: () => Result, tooSlow: () => Error): Result {
  runner ??= { context: createContext({}), script: new Script('work()') };
  const { context, script } = runner;
  context.work = work;
  try {
    return script.runInContext(context, { timeout: ms });
  } catch (error) {
    throw isRecord(error) && error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? tooSlow() : error;
  } finally {
    context.work = undefined;
  }
}
