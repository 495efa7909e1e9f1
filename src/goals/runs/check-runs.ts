import type { Caller } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { Logger } from '../../core/logger.ts';
import type { Goal, QueuedRun, TrackedCheck } from '../goal.ts';
import type { PrivateStore } from '../private-store.ts';
import { unexplainedChanges, unprovenCriteria } from '../proof.ts';
import { runBaseline } from './baseline.ts';
import type { RunContext } from './context.ts';
import { verify } from './verification.ts';

interface Services extends Pick<RunContext, 'apps' | 'trees'> {
  privateStore: PrivateStore;
  logger: Logger;
  /** Ends the goal, and so cancels its runs, if its deadline has passed. */
  refresh(goal: Goal): void;
  complete(goal: Goal): void;
}

/** Runs each goal's checks, one run after another. A run doesn't depend on its caller staying. */
export class CheckRuns {
  constructor(private readonly services: Services) {}

  baseline(goal: Goal, checks: readonly TrackedCheck[], caller: Caller): void {
    if (checks.length === 0) return;
    this.#queue(goal, { purpose: 'baseline' }, caller, async (context, run) => {
      const entry = await runBaseline(checks, () => run.isAwaited, context);
      context.signal.throwIfAborted();
      goal.record(entry);
    });
  }

  /** Runs every check afresh. For a `completion`, the goal is then completed if nothing stands in the way. */
  verify(goal: Goal, purpose: 'check' | 'completion', caller: Caller, reason?: string): void {
    const isSame = (run: QueuedRun) => run.purpose === purpose && run.reason === reason && !run.cancel.signal.aborted;
    if (goal.runs.some(isSame)) return;
    const request = { by: caller.origin, at: Date.now(), reason };
    this.#queue(goal, { purpose, reason }, caller, async (context) => {
      const entry = await verify(request, context);
      this.services.refresh(goal);
      context.signal.throwIfAborted();
      goal.record(entry);
      const isProven = unprovenCriteria(goal).length === 0 && unexplainedChanges(goal).length === 0;
      if (purpose === 'completion' && isProven) this.services.complete(goal);
    });
  }

  async wait(goal: Goal, ms: number, deadline: Deadline): Promise<void> {
    const last = goal.isChecking ? goal.runs.at(-1) : undefined;
    if (last) await deadline.tryWithin(ms, last.done);
    // The caller is free to edit files from here on.
    for (const run of goal.runs) run.isAwaited = false;
  }

  #queue(
    goal: Goal,
    facts: Pick<QueuedRun, 'purpose' | 'reason'>,
    caller: Caller,
    work: (context: RunContext, run: QueuedRun) => Promise<void>,
  ): void {
    const { privateStore, apps, trees, logger } = this.services;
    const cancel = new AbortController();
    const { signal } = cancel;
    const done = (goal.runs.at(-1)?.done ?? Promise.resolve())
      .then(() => {
        signal.throwIfAborted();
        const marker = crypto.randomUUID();
        // Only for a goal that is noted there does the next runtime look for checks that were left running.
        privateStore.adopt(goal.id);
        goal.record({ type: 'checking', marker });
        return work({ ...privateStore.load(goal.id, caller), goal, apps, trees, marker, signal }, run);
      })
      .catch((error) => void (signal.aborted || logger.error(`checking goal ${goal.id}`, error)))
      .finally(() => {
        goal.runs.shift();
        if (goal.end) privateStore.forget(goal.id);
      });
    const run: QueuedRun = { ...facts, cancel, done, isAwaited: true };
    goal.runs.push(run);
  }
}
