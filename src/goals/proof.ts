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

const nameOf = (check: Check) => ('script' in check ? `the Script \`${check.name}\`` : `\`${check.command}\``);

/** How far each criterion is proven. Only Tiller's own run of a check verifies or refutes one. */
export function criteriaOf(goal: Goal): CriterionState[] {
  return goal.start.criteria.map(({ text, check }, index): CriterionState => {
    const state = (proof: Proof, detail: string) => ({ text, proof, detail: maskSecrets(detail.trimEnd()) });
    const result = goal.checks.get(index);
    if (check && result) {
      const run = result.operationId ? ` (${result.operationId})` : '';
      if (result.problem)
        return state(
          'refuted',
          `${nameOf(check).replace(/^the/, 'The')}${run} ${result.problem}.${staleness(goal)}\n${result.output}`,
        );
      const how = run ? 'all its assertions passed' : `it passed with exit code ${result.exitCode}`;
      return state('verified', `Tiller ran ${nameOf(check)}${run}, and ${how}.${staleness(goal)}`);
    }

    const evidence = goal.evidence.filter(({ criterion }) => criterion === index);
    const { note, command, operation } =
      evidence.findLast((item) => item.command ?? item.operation) ?? evidence.at(-1) ?? {};
    if (operation && !command) {
      return state(
        'observed',
        `${note}\n${operation.id} (${operation.text}) was ${operation.status}.\n${operation.output}`,
      );
    }
    if (command) {
      const outcome = command.exitCode === null ? 'had not ended' : `ended with exit code ${command.exitCode}`;
      return state('observed', `${note}\n${command.id} \`${command.text}\` ${outcome}.\n${command.output}`);
    }
    if (note !== undefined) return state('claimed', note);
    return state(
      'none',
      check ? `Tiller runs ${nameOf(check)} when the goal is set to completed.` : 'No evidence yet.',
    );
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
