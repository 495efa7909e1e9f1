import type { Goal, TrackedCheck } from './goal.ts';
import { unexplainedChanges } from './proof.ts';

export const criteriaNamed = (indexes: readonly number[]) =>
  `${indexes.length === 1 ? 'criterion' : 'criteria'} ${indexes.join(', ')}`;

/** What whoever works on an active goal should know before the next step. */
export function adviceOn(goal: Goal): string | undefined {
  if (goal.end) return undefined;
  if (goal.isChecking) {
    if (goal.runs.some(({ purpose }) => purpose !== 'baseline')) return 'Wait for the verdict with os_goal_status.';
    return 'The baseline is running. Wait with os_goal_status: editing files now makes it unknown.';
  }
  const about = (isMeant: (check: TrackedCheck) => unknown, remark: string) => {
    const indexes = goal.checks.filter(isMeant).map(({ criterion }) => criterion);
    return indexes.length > 0 && `For ${criteriaNamed(indexes)}, ${remark}`;
  };
  const remarks = [
    about(
      ({ baseline, result }) => baseline?.cannotStart && (result?.cannotStart ?? !result),
      "the check can't start. Unless its program is what you are to build, install that, or amend the check with os_goal_update.",
    ),
    about(
      ({ baseline, result }) => baseline?.problem === null && !baseline.disturbed && !result && goal.steps.length === 0,
      'the check passes already, so it shows only that nothing breaks. For new behaviour, add a test that fails without it.',
    ),
    about(({ result }) => result?.withoutChange?.fails === false, 'the added tests pass on the starting code too.'),
  ];
  const isAltered =
    unexplainedChanges(goal).length > 0 && 'What is in changed must be undone, or needs a reason when you complete.';
  return [...remarks, isAltered].filter(Boolean).join(' ') || undefined;
}
