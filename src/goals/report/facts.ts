// What a reviewer is told of a goal. The Markdown, the HTML and the window's goals view are all made from this.
import { basename } from 'node:path';
import { isTestPath } from '../../checks/suites/conventions.ts';
import type { Origin } from '../../core/caller.ts';
import { rawName, someNames } from '../../project/names.ts';
import type { Change } from '../entries.ts';
import type { Criterion, CriterionVersion, Goal, TrackedCheck } from '../goal.ts';
import { type CriterionState, changesOf, criteriaOf, damageOf, staleness, weakestProof } from '../proof.ts';
import { type FileDiff, isCapture } from '../trees/records.ts';

export type Outcome = 'passed' | 'failed' | 'unknown' | 'not run';

/** Something that the verdict alone would hide. */
export interface Remark {
  kind: 'stale' | 'passed' | 'uncommitted' | 'uncompared' | 'unseen' | 'damaged';
  subject?: string | undefined;
}

/** A file that a check rests on and that has changed, or a change that no one file is to blame for. */
export interface Altered {
  path: string | undefined;
  whys: string[];
  reasons: string[];
  diff: FileDiff | undefined;
}

export type Report = ReturnType<typeof reportOf>;
export type CriterionReport = ReturnType<typeof criterionReport>;

export function reportOf(goal: Goal) {
  const { start, end, checked } = goal;
  const states = criteriaOf(goal);
  const criteria = goal.criteria.flatMap((criterion, index) => {
    const state = states[index];
    return state ? criterionReport(criterion, state) : [];
  });
  const { diffs = [], ...diffstat } = checked?.diff ?? { files: 0, added: 0, removed: 0, stats: [] };
  return {
    id: goal.id,
    objective: start.objective,
    proof: weakestProof(states),
    status: goal.status,
    reason: end?.reason ?? null,
    nextAction: end ? null : goal.nextAction,
    autonomy: start.autonomy,
    maxSteps: start.maxSteps,
    tookMs: (end?.at ?? Date.now()) - start.at,
    source: sourceOf(goal),
    remarks: remarksOn(goal, criteria),
    altered: alteredOf(changesOf(states), diffs),
    criteria,
    allowed: start.allow,
    approvals: goal.approvals,
    /** A sentence, for checks that ran before the last steps. */
    outdated: staleness(goal),
    diffstat: diffstat.files > 0 ? diffstat : undefined,
    steps: goal.steps.map(({ input, result }, index) => ({
      step: index + 1,
      input,
      exitCode: result?.exitCode ?? null,
    })),
  };
}

/** The files that were checked, or until then those that the goal began with. */
function sourceOf({ start, checked, end, committedAs }: Goal) {
  const captured = checked ? checked.tree : start.tree;
  const tree = isCapture(captured) ? captured : undefined;
  const folder = start.root ?? start.cwd;
  return {
    folder,
    // The home folder's name is the person's.
    project: folder === process.env.HOME ? undefined : basename(folder),
    branch: tree?.branch,
    commit: (committedAs ?? tree?.commit)?.slice(0, 7),
    isUncommitted: !committedAs && Boolean(tree?.uncommitted.length),
    isChecked: checked !== undefined,
    at: checked?.at ?? end?.at ?? start.at,
  };
}

function criterionReport(criterion: Criterion, { text, proof, detail, baseline }: CriterionState) {
  const { check, evidence, earlier } = criterion;
  const versions = [...earlier, criterion];
  const trial = check?.result?.withoutChange;
  const after = outcomeOf(check?.result) ?? 'not run';
  return {
    text,
    proof,
    detail,
    check,
    evidence,
    outcomes: check && ([baseline ?? 'unknown', after] satisfies [Outcome, Outcome]),
    trial,
    without:
      trial && (trial.fails === null ? ('unknown' as const) : trial.fails ? ('fails' as const) : ('passes' as const)),
    amendments: versions.flatMap((version, index) => amendmentOf(version, versions[index - 1]) ?? []),
  };
}

const outcomeOf = (run: { problem: string | null } | undefined): Outcome | undefined =>
  run && (run.problem ? 'failed' : 'passed');

export const nameOf = ({ spec }: TrackedCheck) => ('script' in spec ? `Script ${spec.name}` : spec.command);

interface Amendment {
  by: Origin;
  reason: string;
  /** Absent for a criterion that was added. */
  replaced: { text: string; check: string | undefined; outcome: Outcome | undefined } | undefined;
}

function amendmentOf({ amended, setBy }: CriterionVersion, old: CriterionVersion | undefined): Amendment | undefined {
  const check = old?.check;
  const replaced = old && {
    text: old.text,
    check: check && nameOf(check),
    outcome: outcomeOf(check?.result ?? check?.baseline),
  };
  return amended && { by: setBy, reason: amended.reason, replaced };
}

function alteredOf(changes: readonly Change[], diffs: readonly FileDiff[]): Altered[] {
  const groups = new Map<unknown, Altered>();
  for (const change of changes) {
    const { path, why, reason } = change;
    const group = groups.get(path ?? change) ?? {
      path,
      whys: [],
      reasons: [],
      diff: diffs.find((diff) => diff.path === path),
    };
    groups.set(path ?? change, group);
    group.whys.push(why);
    if (reason !== undefined && !group.reasons.includes(reason)) group.reasons.push(reason);
  }
  return [...groups.values()];
}

function remarksOn(goal: Goal, criteria: readonly CriterionReport[]): Remark[] {
  const captures = [goal.start.tree, goal.checked?.tree];
  const about = (kind: Remark['kind'], names: readonly string[]): Remark[] =>
    names.length > 0 ? [{ kind, subject: someNames([...new Set(names)].map(rawName), 5) }] : [];
  const problem = captures.find((each) => each && 'problem' in each);
  const [start] = captures.filter(isCapture);
  const damage = damageOf(goal);
  return [
    ...(goal.stale ? [{ kind: 'stale' } as const] : []),
    ...(damage ? [{ kind: 'damaged', subject: damage } as const] : []),
    ...(problem && 'problem' in problem ? [{ kind: 'uncompared', subject: problem.problem } as const] : []),
    ...about(
      'passed',
      criteria.flatMap(({ text, outcomes, without }) =>
        outcomes?.[0] === 'passed' && without !== 'fails' ? text : [],
      ),
    ),
    ...about('uncommitted', (goal.checks.length > 0 && start?.uncommitted.filter(isTestPath)) || []),
    ...about(
      'unseen',
      captures.filter(isCapture).flatMap(({ leftOut }) => leftOut),
    ),
  ];
}
