import { isTestPath } from '../../checks/suites/conventions.ts';
import type { Entry } from '../entries.ts';
import type { TrackedCheck } from '../goal.ts';
import { type Capture, isCapture } from '../trees/records.ts';
import type { RunContext } from './context.ts';
import { editsIn, MAX_WRITTEN, wasWrittenAfter } from './own-output.ts';
import { runCheck } from './run-check.ts';

/** Runs new checks once, to see how they do before the work. `isAwaited` says that the caller has waited all along. */
export async function runBaseline(
  checks: readonly TrackedCheck[],
  isAwaited: () => boolean,
  context: RunContext,
): Promise<Entry<'baseline'>> {
  const { goal } = context;
  const [startedAt, steps] = [Date.now(), goal.steps.length];
  const runs = [];
  for (const check of checks) runs.push(await runCheck(check, context));

  const wasAlone = isAwaited() && goal.steps.length === steps;
  const { tree } = goal.start;
  const isAmended = checks.some(({ version, criterion }) => version > 0 || criterion >= goal.start.criteria.length);
  const seen = isCapture(tree) ? await lookAtFiles(tree, wasAlone ? startedAt : undefined, context) : undefined;
  // Without a snapshot, the files are known to be the starting ones only while the agent has had no turn.
  const disturbed = seen?.disturbed ?? (!wasAlone || isAmended);
  // A later check must not make it usual for an earlier one's tests to be rewritten.
  const written = seen?.written.filter((path) => !isAmended || !isTestPath(path)) ?? [];
  return { type: 'baseline', at: Date.now(), results: runs.map((run) => ({ ...run, disturbed })), written };
}

/** Undefined when the snapshots can't tell. */
async function lookAtFiles(start: Capture, aloneSince: number | undefined, context: RunContext) {
  const { trees, goal, signal } = context;
  try {
    const touched = await trees.touchedSince(start);
    if (touched.length === 0) return { disturbed: false, written: [] };
    const now = await trees.capture(start.root, `Baseline of goal ${goal.id}`);
    if (!isCapture(now)) return undefined;
    const edits = await editsIn(await trees.compare(start, now), aloneSince, context);
    const written = touched.filter((path) => aloneSince !== undefined && wasWrittenAfter(start.root, path, aloneSince));
    return { disturbed: edits.length > 0, written: written.slice(0, MAX_WRITTEN) };
  } catch {
    signal.throwIfAborted();
    return undefined;
  }
}
