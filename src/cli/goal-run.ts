import { TillerError } from '../core/errors.ts';
import { isRecord, type JsonObject } from '../core/json.ts';
import type { CliDriver } from './context.ts';
import { print, printAside, printJson, tell } from './print.ts';

/** A shell's code for a program that Ctrl+C ended. */
const INTERRUPTED = 130;

const LIMITS: Record<string, string> = {
  timeout: 'it reached --timeout-seconds',
  max_steps: 'it reached --max-steps',
  max_rounds: 'it reached --max-rounds',
};

function verdictOf({ verified, goal_id, status, proof, reason, rounds }: JsonObject): string {
  const after = `after ${rounds} ${rounds === 1 ? 'round' : 'rounds'}`;
  if (verified) return `Goal ${goal_id} is verified, ${after}.`;
  const why = reason ? `: ${LIMITS[String(reason)] ?? JSON.stringify(reason)}` : `, with the proof ${proof}`;
  return `Goal ${goal_id} is not verified. It is ${status} ${after}${why}.`;
}

function present(outcome: JsonObject): void {
  const { report, copy, failure, goal_id } = outcome;
  if (report) print(String(report));
  if (!failure) tell(goal_id ? verdictOf(outcome) : 'The run was stopped before the agent began.');
  if (isRecord(copy))
    tell(
      `The work is committed on the branch ${copy.branch}.\n  To review it: ${copy.review}\n  To take it:   ${copy.take}`,
    );
}

/** Shows a run's progress, and stays through Ctrl+C until the agent is gone and its work is saved. */
export const goalRun: CliDriver = async (args, context) => {
  const starting = context.call('goal.run', args);
  let isInterrupted = false;
  const stop = () => {
    isInterrupted = true;
    starting.then(({ run_id }) => context.call('goal.follow', { run_id, stop: true })).catch(() => {});
  };
  // A second Ctrl+C finds no listener. The runtime then clears up alone.
  process.once('SIGINT', stop);
  const { run_id } = await starting;
  const holding = context.call('goal.hold', { run_id }).catch(() => {});
  for (;;) {
    const { shown, outcome } = await context.call('goal.follow', { run_id });
    printAside(String(shown));
    if (!isRecord(outcome)) continue;
    await holding;
    const { failure, ...fields } = outcome;
    if (!context.json) present(outcome);
    if (isRecord(failure)) throw TillerError.from({ ...fields, ...failure });
    if (context.json) printJson({ ok: true, ...fields });
    return outcome.verified ? 0 : isInterrupted ? INTERRUPTED : 1;
  }
};
