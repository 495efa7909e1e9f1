import { presentFields, presentTable } from '../command/present.ts';
import type { Presentation } from '../command/reply.ts';
import { fitsIn, listRoom } from '../core/reply-size.ts';
import { adviceOn } from './advice.ts';
import type { Change } from './entries.ts';
import type { Goal } from './goal.ts';
import { changesOf, criteriaOf, damageOf, weakestProof } from './proof.ts';
import { isCapture } from './trees/records.ts';

const STEPS_IN_A_REPLY = 100;
const APPROVALS_IN_A_REPLY = 8;
const CHANGES_IN_A_REPLY = 20;

/** What a step's reply says of its goal. */
export function budgetFields(goal: Goal) {
  const stalled = (!goal.end && goal.stalled) || undefined;
  return {
    steps_used: goal.steps.length,
    max_steps: goal.start.maxSteps,
    seconds_left: Math.max(0, Math.ceil((goal.start.deadlineAt - (goal.end?.at ?? Date.now())) / 1000)),
    stalled,
    advice: stalled && 'The same failure came three times running. Change your approach, or set the goal to blocked.',
  };
}

/** The proof comes first, so that nobody reads `completed` without seeing how well. */
function goalSummary(goal: Goal) {
  return {
    proof: weakestProof(criteriaOf(goal)),
    stale: goal.stale || undefined,
    goal_id: goal.id,
    session_id: goal.sessionId,
    status: goal.status,
    reason: goal.end?.reason ?? null,
    objective: goal.start.objective,
    autonomy: goal.start.autonomy,
    ...budgetFields(goal),
    next_action: goal.nextAction,
    warning: damageOf(goal),
  };
}

/** Those that still need a reason come first. */
function changedFields(changes: readonly Change[]) {
  const sorted = changes.toSorted((a, b) => Number(Boolean(a.reason)) - Number(Boolean(b.reason)));
  const changed = sorted.slice(0, CHANGES_IN_A_REPLY).map(({ path, why }) => ({ path, why }));
  return {
    changed: changed.length > 0 ? changed : undefined,
    more_changed: changes.length - changed.length || undefined,
  };
}

export function goalFields(goal: Goal) {
  const states = criteriaOf(goal);
  const { tree } = goal.checked ?? {};
  return {
    ...goalSummary(goal),
    checking: goal.isChecking || undefined,
    commit: isCapture(tree) ? tree.commit : undefined,
    tree: isCapture(tree) ? tree.tree : undefined,
    ...changedFields(changesOf(states)),
    criteria: states.map(({ text, proof, detail, baseline, changed, failsWithoutChange }) => ({
      text,
      proof,
      baseline,
      detail,
      ...changedFields(changed),
      fails_without_change: failsWithoutChange,
    })),
    note: adviceOn(goal),
  };
}

type GoalFields = ReturnType<typeof goalFields> & { passed?: boolean | undefined };

/** The command line waits for checks, and so needs these beside the text. */
const progressOf = ({ goal_id, checking, passed }: GoalFields) => ({ goal_id, checking, passed });

export function approvalFields({ start, approvals }: Goal) {
  const latest = approvals
    .slice(-APPROVALS_IN_A_REPLY)
    .map(({ command, kind, approvedBy }) => ({ command, kind, approved_by: approvedBy }));
  return { allow: start.allow.length > 0 ? start.allow : undefined, approvals: latest.length > 0 ? latest : undefined };
}

export function stepFields(goal: Goal, afterStep: number, replyBytes: number | undefined) {
  const steps = goal.steps
    .slice(afterStep, afterStep + STEPS_IN_A_REPLY)
    .map(({ at, input, result }, index) => ({
      step: afterStep + index + 1,
      at,
      input,
      command_id: result?.commandId ?? null,
      exit_code: result?.exitCode ?? null,
    }))
    .filter(fitsIn(listRoom(replyBytes)));
  return { steps, has_more: afterStep + steps.length < goal.steps.length };
}

export function presentCriteria(criteria: GoalFields['criteria']): string {
  return presentTable(
    criteria.flatMap(({ text, proof, detail, baseline, changed = [], more_changed, fails_without_change }, index) => {
      const lines = [
        baseline && baseline !== 'unknown' && `At the start it ${baseline}.`,
        ...detail.split('\n'),
        fails_without_change !== undefined &&
          `The added tests ${fails_without_change ? 'fail' : 'pass'} on the starting code.`,
        ...changed.map(({ path, why }) => `Changed: ${path ? `${path}: ` : ''}${why}`),
        more_changed !== undefined && `There are ${more_changed} more changes.`,
      ].filter((line) => typeof line === 'string');
      return [[`${index}.`, proof, text], ...lines.map((line) => ['', '', `  ${line.replaceAll('\t', '  ')}`])];
    }),
  );
}

/** Only the id is output, for a shell to take. */
export function presentStart(reply: GoalFields): Presentation {
  const { goal_id, session_id, criteria, note } = reply;
  const unstarted = criteria.filter(({ detail }) => detail.includes('could not start'));
  const shown = presentTable(unstarted.flatMap(({ detail }) => detail.split('\n').map((line) => [line]))).trimEnd();
  const lines = [`Goal ${goal_id} works in session ${session_id}.`, shown, note];
  return { ...progressOf(reply), text: `${goal_id}\n`, note: lines.filter(Boolean).join('\n') };
}

export function presentGoal(reply: GoalFields & Partial<ReturnType<typeof stepFields>>): Presentation {
  const { criteria, steps = [], has_more, ...fields } = reply;
  // The criteria show what has changed, and the report has the hashes.
  const shown = { ...fields, changed: undefined, more_changed: undefined, commit: undefined, tree: undefined };
  const rows = steps.map(({ step, exit_code, input }) => [
    `${step}.`,
    exit_code === null ? '-' : `exit ${exit_code}`,
    input,
  ]);
  const stepsText = rows.length > 0 ? `\nSteps:\n${presentTable(rows)}` : '';
  const note = has_more ? `There are more steps: --after-step ${steps.at(-1)?.step}` : undefined;
  return {
    ...progressOf(reply),
    text: `${presentFields(shown).text}\nCriteria:\n${presentCriteria(criteria)}${stepsText}`,
    note,
  };
}

/** Only of the goals in `looked` is it known whether they are stale now. */
export function listFields(
  { goals, unreadable }: { goals: Goal[]; unreadable: string[] },
  looked: readonly Goal[],
  replyBytes?: number,
) {
  const summaries = goals.map((goal) => ({
    ...goalSummary(goal),
    ...(!looked.includes(goal) && { stale: undefined }),
  }));
  // A client with a limit gets the active ones, and then the newest.
  const byNeed = summaries.toSorted((a, b) => Number(a.status === 'active') - Number(b.status === 'active')).reverse();
  const shown = byNeed.filter(fitsIn(listRoom(replyBytes)));
  return {
    goals: summaries.filter((summary) => shown.includes(summary)),
    more_goals: summaries.length - shown.length || undefined,
    unreadable: unreadable.length > 0 ? unreadable : undefined,
  };
}

export function presentGoalList({ goals, unreadable }: ReturnType<typeof listFields>): Presentation {
  const note = unreadable && `These goals can't be read: ${unreadable.join(', ')}. \`tiller goal status ID\` says why.`;
  if (goals.length === 0) return { text: '', note: note ?? 'No goals. `tiller goal start` begins one.' };
  const rows = goals.map((goal) => [
    goal.goal_id,
    goal.stale ? `${goal.proof} (stale)` : goal.proof,
    goal.status,
    `${goal.steps_used}/${goal.max_steps}`,
    goal.objective,
  ]);
  return { text: presentTable([['ID', 'PROOF', 'STATUS', 'STEPS', 'OBJECTIVE'], ...rows]), note };
}
