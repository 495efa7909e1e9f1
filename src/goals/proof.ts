import { maskSecrets } from '../core/redaction/index.ts';
import type { Change, Check, Evidence } from './entries.ts';
import type { Criterion, Goal, TrackedCheck } from './goal.ts';
import { abandonedChecks } from './replacement.ts';

/** Weakest first. */
const PROOFS = ['refuted', 'none', 'claimed', 'observed', 'altered', 'verified'] as const;

export type Proof = (typeof PROOFS)[number];

export interface CriterionState {
  text: string;
  proof: Proof;
  detail: string;
  /** How its check did on the starting code. Absent without a check, and while the baseline runs. */
  baseline: 'failed' | 'passed' | 'unknown' | undefined;
  changed: Change[];
  failsWithoutChange: boolean | undefined;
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
const subjectOf = (check: Check) => nameOf(check).replace(/^the/, 'The');

/** How far each criterion is proven. Only Tiller's own run of a check verifies or refutes one. */
export function criteriaOf(goal: Goal): CriterionState[] {
  return goal.criteria.map((criterion) => {
    const { text, check } = criterion;
    const changed = [...abandonedChecks(criterion), ...(check?.result?.changed ?? [])];
    const [proof, detail] = proofOf(criterion, goal, changed.length > 0);
    const baseline = check && baselineOf(check, goal);
    const failsWithoutChange = check?.result?.withoutChange?.fails ?? undefined;
    return { text, proof, detail: maskSecrets(detail.trimEnd()), baseline, changed, failsWithoutChange };
  });
}

function baselineOf({ baseline }: TrackedCheck, { runs }: Goal): CriterionState['baseline'] {
  if (!baseline) return runs.some(({ purpose }) => purpose === 'baseline') ? undefined : 'unknown';
  if (baseline.disturbed) return 'unknown';
  return baseline.problem ? 'failed' : 'passed';
}

function proofOf({ check, evidence }: Criterion, goal: Goal, isAltered: boolean): [Proof, detail: string] {
  if (check?.result) {
    const { problem, output, operationId, exitCode } = check.result;
    const run = operationId ? ` (${operationId})` : '';
    if (problem) return ['refuted', `${subjectOf(check.spec)}${run} ${problem}.${staleness(goal)}\n${output}`];
    const how = run ? 'all its assertions passed' : `it passed with exit code ${exitCode}`;
    return [
      isAltered ? 'altered' : 'verified',
      `Tiller ran ${nameOf(check.spec)}${run}, and ${how}.${staleness(goal)}`,
    ];
  }
  const latest = evidence.findLast((item) => item.command ?? item.operation) ?? evidence.at(-1);
  if (latest) return proofByEvidence(latest);
  return ['none', check ? beforeAnyResult(check) : 'No evidence yet.'];
}

function proofByEvidence({ note, command, operation, problem }: Evidence): [Proof, detail: string] {
  const work = command ?? operation;
  if (!work) return ['claimed', note];
  const summary =
    'exitCode' in work
      ? `${work.id} \`${work.text}\` ${outcomeOf(work.exitCode)}`
      : `${work.id} (${work.text}) was ${work.status}`;
  return [problem ? 'claimed' : 'observed', `${note}\n${summary}.${problem ? ` ${problem}` : ''}\n${work.output}`];
}

function beforeAnyResult({ spec, baseline }: TrackedCheck): string {
  if (baseline?.cannotStart) return `${subjectOf(spec)} ${baseline.problem}.\n${baseline.output}`;
  return `Tiller runs ${nameOf(spec)} when the goal is set to completed.`;
}

export function weakestProof(criteria: readonly CriterionState[]): Proof {
  return PROOFS.find((proof) => criteria.some((criterion) => criterion.proof === proof)) ?? 'none';
}

/** Each change once, though several checks may rest on the same file. */
export function changesOf(criteria: readonly CriterionState[]): Change[] {
  const all = criteria.flatMap(({ changed }) => changed);
  return [...new Map(all.map((change) => [`${change.path}\0${change.why}`, change])).values()];
}

/** The changes that stand in the way of completion. */
export function unexplainedChanges(goal: Goal): Change[] {
  return changesOf(criteriaOf(goal)).filter(({ reason }) => reason === undefined);
}

export function checksPassed(goal: Goal): boolean {
  return goal.checks.every(({ result }) => result?.problem === null) && unexplainedChanges(goal).length === 0;
}

/** The indexes of the criteria that stand in the way of completion. */
export function unprovenCriteria(goal: Goal): number[] {
  return goal.criteria.flatMap(({ check, evidence }, index) =>
    (check ? check.result?.problem === null : evidence.length > 0) ? [] : [index],
  );
}
