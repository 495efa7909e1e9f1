import { maskSecrets } from '../core/redaction/index.ts';
import type { Check, Goal } from './goal.ts';

/** Weakest first. */
const PROOFS = ['refuted', 'none', 'claimed', 'observed', 'verified'] as const;

export type Proof = (typeof PROOFS)[number];

export interface CriterionState {
  text: string;
  proof: Proof;
  detail: string;
}

/** A sentence, with a leading space, that warns of a check's result being older than the work. */
export function staleness({ steps, checkedAtStep }: Goal): string {
  return steps.length > checkedAtStep
    ? ` That was before step ${checkedAtStep + 1}, and it has not been run since.`
    : '';
}

/** A sentence that warns of a record with parts missing. */
export function damageOf({ damagedLines }: Goal): string | undefined {
  if (damagedLines.length === 0) return undefined;
  return `This goal's file is damaged, and what it held on line ${damagedLines.slice(0, 10).join(', ')} is missing.`;
}

export const outcomeOf = (code: number | null) => (code === null ? 'had not ended' : `ended with exit code ${code}`);

const nameOf = (check: Check) => ('script' in check ? `the Script \`${check.name}\`` : `\`${check.command}\``);

/** How far each criterion is proven. Only Tiller's own run of a check verifies or refutes one. */
export function criteriaOf(goal: Goal): CriterionState[] {
  return goal.start.criteria.map(({ text, check }, index): CriterionState => {
    const state = (proof: Proof, detail: string) => ({ text, proof, detail: maskSecrets(detail.trimEnd()) });
    const result = goal.checks.get(index);
    if (check && result) {
      const run = result.operationId ? ` (${result.operationId})` : '';
      const failure = `${nameOf(check).replace(/^the/, 'The')}${run} ${result.problem}.${staleness(goal)}`;
      if (result.problem) return state('refuted', `${failure}\n${result.output}`);
      const how = run ? 'all its assertions passed' : `it passed with exit code ${result.exitCode}`;
      return state('verified', `Tiller ran ${nameOf(check)}${run}, and ${how}.${staleness(goal)}`);
    }

    const evidence = goal.evidence.filter(({ criterion }) => criterion === index);
    const { note, command, operation } =
      evidence.findLast((item) => item.command ?? item.operation) ?? evidence.at(-1) ?? {};
    const observed = (summary: string, output: string) => state('observed', `${note}\n${summary}.\n${output}`);
    if (command) return observed(`${command.id} \`${command.text}\` ${outcomeOf(command.exitCode)}`, command.output);
    if (operation) return observed(`${operation.id} (${operation.text}) was ${operation.status}`, operation.output);
    if (note !== undefined) return state('claimed', note);
    if (check) return state('none', `Tiller runs ${nameOf(check)} when the goal is set to completed.`);
    return state('none', 'No evidence yet.');
  });
}

export function weakestProof(criteria: readonly CriterionState[]): Proof {
  return PROOFS.find((proof) => criteria.some((criterion) => criterion.proof === proof)) ?? 'none';
}

/** The indexes of the criteria that stand in the way of completion. */
export function unprovenCriteria(goal: Goal): number[] {
  return criteriaOf(goal).flatMap(({ proof }, index) =>
    (goal.start.criteria[index]?.check ? proof === 'verified' : proof !== 'none') ? [] : [index],
  );
}
