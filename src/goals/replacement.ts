import { sortedJson } from '../core/json.ts';
import type { Change, Check } from './entries.ts';
import type { Criterion, TrackedCheck } from './goal.ts';

/** A check that an agent took away, and the reason that it gave. */
export interface Replaced {
  check: TrackedCheck;
  reason: string;
}

/** More time makes no other test of it. */
function essenceOf(check: Check): string {
  if ('command' in check) return sortedJson({ ...check, timeoutSeconds: undefined });
  return sortedJson({ ...check.script, policy: { ...Object(check.script.policy), timeoutMs: undefined } });
}

/** The checks that agents took from a criterion and didn't bring back. What the person set starts afresh. */
export function replacedChecks(criterion: Criterion): Replaced[] {
  const versions = [...criterion.earlier, criterion];
  const since = versions.findLastIndex(({ setBy }) => setBy === 'person');
  const present = criterion.check && essenceOf(criterion.check.spec);
  return versions.flatMap(({ check }, index) => {
    const next = versions[index + 1];
    if (index < since || !check || !next?.amended || next.check === check) return [];
    return essenceOf(check.spec) === present ? [] : [{ check, reason: next.amended.reason }];
  });
}

/** A check that was put aside and brought back is judged from when it was first set. */
export function firstOfItsKind(criterion: Criterion, check: TrackedCheck): TrackedCheck {
  const isSame = (other: TrackedCheck | undefined) => other && essenceOf(other.spec) === essenceOf(check.spec);
  return criterion.earlier.find((version) => isSame(version.check))?.check ?? check;
}

/** A check that can't start has tested nothing, unless it could at first. */
export function ranAndFailed({ baseline, failures }: TrackedCheck): boolean {
  if (baseline && !baseline.cannotStart) return baseline.problem !== null || failures.length > 0;
  return failures.some(({ result }) => !result.cannotStart);
}

export function shortNameOf(check: Check): string {
  if ('script' in check) return `the Script \`${check.name}\``;
  return `the check \`${check.command.length > 80 ? `${check.command.slice(0, 80)}…` : check.command}\``;
}

/** The checks that failed, and that an agent then replaced or dropped. */
export function abandonedChecks(criterion: Criterion): Change[] {
  const fate = criterion.check ? 'replaced' : 'dropped';
  return replacedChecks(criterion)
    .filter(({ check }) => ranAndFailed(check))
    .map(({ check, reason }) => ({ why: `${shortNameOf(check.spec)} failed, and was then ${fate}`, reason }));
}
