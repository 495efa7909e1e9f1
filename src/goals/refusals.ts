import { TillerError } from '../core/errors.ts';
import { criteriaNamed } from './advice.ts';
import type { Goal } from './goal.ts';
import { unexplainedChanges, unprovenCriteria } from './proof.ts';
import { goalFields, presentCriteria } from './replies.ts';

/** The results that the goal holds are from before the run that was asked for. */
export function assertFinishedChecks(goal: Goal): void {
  if (goal.unfinishedChecks === undefined) return;
  const message = `The checks of goal ${goal.id} were interrupted before their verdict. Try again. If the goal neither ended nor lost its runtime, \`tiller log\` has the cause.`;
  throw new TillerError('cancelled', message, { goal_id: goal.id });
}

/** Says why a goal whose checks have run for its completion is not completed. */
export function assertCompleted(goal: Goal): void {
  if (goal.status === 'completed') return;
  goal.assertActive();
  assertFinishedChecks(goal);
  const fields = goalFields(goal);
  const shown = presentCriteria(fields.criteria);
  const unproven = unprovenCriteria(goal);
  const [first, ...others] = unexplainedChanges(goal);
  if (unproven.length > 0 || !first) {
    const message = `Goal ${goal.id} stays active: ${criteriaNamed(unproven)} (counting from 0) ${unproven.length === 1 ? 'is' : 'are'} not proven. Mend what failed or add the evidence, then try again.`;
    throw new TillerError('criteria_unproven', message, { ...fields, unproven }, shown);
  }
  const what = `${first.path ? `${first.path}: ` : ''}${first.why}${others.length > 0 ? `, and ${others.length} more` : ''}`;
  const message =
    `Goal ${goal.id} stays active: its checks pass, but what they rest on has changed (${what}). Undo that and complete again. ` +
    'If the change is right, complete with a reason: the proof is then altered, and the report shows the diff beside it.';
  throw new TillerError('checks_altered', message, { ...fields, note: undefined }, shown);
}
