import { presentFields, presentTable } from '../command/present.ts';
import type { Presentation } from '../command/reply.ts';
import type { Goal } from './goal.ts';
import { criteriaOf, damageOf, weakestProof } from './proof.ts';

const STEPS_IN_A_REPLY = 100;

/** What a step's reply says of its goal. */
export function budgetFields(goal: Goal) {
  return {
    steps_used: goal.steps.length,
    max_steps: goal.start.maxSteps,
    seconds_left: Math.max(0, Math.ceil((goal.start.deadlineAt - (goal.end?.at ?? Date.now())) / 1000)),
    stalled: (!goal.end && goal.stalled) || undefined,
  };
}

/** The proof comes first, so that nobody reads `completed` without seeing how well. */
function goalSummary(goal: Goal) {
  return {
    proof: weakestProof(criteriaOf(goal)),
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

export function goalFields(goal: Goal) {
  return { ...goalSummary(goal), checking: goal.isChecking || undefined, criteria: criteriaOf(goal) };
}

export function stepFields(goal: Goal, afterStep: number) {
  const steps = goal.steps.slice(afterStep, afterStep + STEPS_IN_A_REPLY).map(({ at, input, result }, index) => ({
    step: afterStep + index + 1,
    at,
    input,
    command_id: result?.commandId ?? null,
    exit_code: result?.exitCode ?? null,
  }));
  return { steps, has_more: afterStep + steps.length < goal.steps.length };
}

export function presentCriteria(criteria: ReturnType<typeof criteriaOf>): string {
  const detailLines = (detail: string) =>
    detail.split('\n').map((line) => ['', '', `  ${line.replaceAll('\t', '  ')}`]);
  return presentTable(
    criteria.flatMap(({ text, proof, detail }, index) => [[`${index}.`, proof, text], ...detailLines(detail)]),
  );
}

export function presentGoal(
  reply: ReturnType<typeof goalFields> & Partial<ReturnType<typeof stepFields>>,
): Presentation {
  const { criteria, steps = [], has_more, ...fields } = reply;
  const rows = steps.map(({ step, exit_code, input }) => [
    `${step}.`,
    exit_code === null ? '-' : `exit ${exit_code}`,
    input,
  ]);
  const stepsText = rows.length > 0 ? `\nSteps:\n${presentTable(rows)}` : '';
  const note = has_more ? `There are more steps: --after-step ${steps.at(-1)?.step}` : undefined;
  return { text: `${presentFields(fields).text}\nCriteria:\n${presentCriteria(criteria)}${stepsText}`, note };
}

export function listFields({ goals, unreadable }: { goals: Goal[]; unreadable: string[] }) {
  return { goals: goals.map(goalSummary), unreadable: unreadable.length > 0 ? unreadable : undefined };
}

export function presentGoalList({ goals, unreadable }: ReturnType<typeof listFields>): Presentation {
  const note = unreadable && `These goals can't be read: ${unreadable.join(', ')}. \`tiller goal status ID\` says why.`;
  if (goals.length === 0) return { text: '', note: note ?? 'No goals. `tiller goal start` begins one.' };
  const rows = goals.map((goal) => [
    goal.goal_id,
    goal.proof,
    goal.status,
    `${goal.steps_used}/${goal.max_steps}`,
    goal.objective,
  ]);
  return { text: presentTable([['ID', 'PROOF', 'STATUS', 'STEPS', 'OBJECTIVE'], ...rows]), note };
}
