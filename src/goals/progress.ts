import type { Goal } from './goal.ts';
import { criteriaOf } from './proof.ts';
import { type Captured, isCapture } from './trees/records.ts';

/** An agent is sent back this often without progress, and no more. */
export const MAX_IDLE_RETURNS = 3;

/**
 * Tells whether sending an agent back still does any good. Progress is whatever hasn't been seen before: files with
 * other content, whichever tool wrote them, a step with another outcome, or a criterion with another proof.
 */
export class Progress {
  readonly #seen = new Set<string>();
  #idleReturns = 0;

  /** Takes in how things stand as the agent stops. `files` is absent when no snapshot could be had. */
  isWorthAnotherReturn(goal: Goal, files: Captured | undefined): boolean {
    const known = this.#seen.size;
    if (isCapture(files)) this.#seen.add(`files ${files.tree}`);
    for (const { input, result } of goal.steps) this.#seen.add(`step ${result?.fingerprint ?? input}`);
    for (const [index, { proof }] of criteriaOf(goal).entries()) this.#seen.add(`criterion ${index} ${proof}`);
    this.#idleReturns = this.#seen.size > known ? 0 : this.#idleReturns + 1;
    return this.#idleReturns < MAX_IDLE_RETURNS;
  }
}
