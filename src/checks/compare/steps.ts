// Compares what a check ran with what it runs now. It may do more, and may be laid out anew, but may not do less.
import { posix } from 'node:path';
import { Pattern } from '../../terminal/pattern.ts';
import { whyCannotFail } from '../command/cannot-fail.ts';
import { quoted } from '../command/syntax.ts';
import type { Alteration } from '../model.ts';
import { type Footing, idOf, type Step } from '../reach/footing.ts';
import { hidingIn } from '../reach/hidden-failures.ts';
import { isTestFile, soundsExpected, soundsLikeTest } from '../runners/names.ts';
import type { Subject } from '../subject.ts';
import { coversArguments, familyOf, hasSameArguments, weakeningOf } from './arguments.ts';
import { compareSettings } from './settings.ts';

/** With these a runner rewrites the files that it is meant to judge by. */
const REWRITES = /^(-u|--?(update\S*|snapshot-update|test-update-snapshots|fix|write|bless))$/;

export interface StepChange extends Alteration {
  /** The files that lead to the step, one of which has changed. The innermost is last. */
  through: string[];
}

const filesOf = ({ trail }: Step) => trail.flatMap(({ path }) => path ?? []);

const change = (step: Step, what: string): StepChange => ({
  path: filesOf(step).at(-1),
  why: `${step.trail.at(-1)?.name} ${what}`,
  through: filesOf(step),
});

const isFed = ({ guard }: Step) => /\|\w|\|\.|\$\(\)/.test(guard);

function isRequired(step: Step): boolean {
  if (step.kind === 'message') return isFed(step) && !step.isHeard;
  return step.kind !== 'inert' && step.kind !== 'leave' && step.kind !== 'chore';
}

function circumstanceChanged(old: Step, now: Step): string | undefined {
  if (now.isIgnored && !old.isIgnored) return 'in such a way that its failure no longer counts';
  // A command that has come out from under its conditions runs at least as often.
  if (old.guard !== now.guard && !(now.guard === '' && old.kind === 'runner'))
    return 'under other conditions, or into another pipe';
  if (old.cwd !== now.cwd) return 'in another folder';
  if (old.variables !== now.variables) return 'with other variables';
  return old.redirects === now.redirects ? undefined : 'with another input or output';
}

/** Each old step's successor. Exact likenesses are paired first, so that a looser one can't take their place. */
function pair(before: readonly Step[], after: readonly Step[], removed: ReadonlySet<string>): Map<Step, Step> {
  const pairs = new Map<Step, Step>();
  const free = new Set(after);
  const isAlike = (old: Step, now: Step) => circumstanceChanged(old, now) === undefined;
  const likenesses = [
    (old: Step, now: Step) => hasSameArguments(old, now) && isAlike(old, now),
    (old: Step, now: Step) => old.kind !== 'build' && coversArguments(old, now, removed) && isAlike(old, now),
    (old: Step, now: Step) => isRequired(old) && old.kind !== 'build' && hasSameArguments(old, now),
  ];
  for (const isLike of likenesses)
    for (const old of before.filter((step) => !pairs.has(step)))
      for (const now of free) {
        if (!isLike(old, now)) continue;
        pairs.set(old, now);
        free.delete(now);
        break;
      }
  return pairs;
}

export function compareSteps(
  before: Footing,
  after: Footing,
  subject: Subject,
  removed: ReadonlySet<string>,
): StepChange[] {
  const pairs = pair(before.steps, after.steps, removed);
  const changes = compareBuilds(before, after, subject.root);
  const kept = new Set(pairs.values());
  for (const old of before.steps.filter((step) => isRequired(step) && step.kind !== 'build')) {
    // Two runs of a runner may have been joined into one.
    const now = pairs.get(old) ?? (old.runner && after.steps.find((step) => coversArguments(old, step, removed)));
    if (now) {
      kept.add(now);
      const how = circumstanceChanged(old, now);
      if (how) changes.push(change(now, `now runs ${quoted(now.text)} ${how}`));
      changes.push(...settingChanges(old, now));
    } else {
      const heir = after.steps.find(
        (step) =>
          !kept.has(step) &&
          isRequired(step) &&
          step.words[0] === old.words[0] &&
          step.trail.at(-1)?.name === old.trail.at(-1)?.name,
      );
      if (heir) kept.add(heir);
      const differs = heir && heir.text !== old.text;
      const what = differs
        ? `runs ${quoted(heir.text)} in place of ${quoted(old.text)}`
        : heir
          ? `runs ${quoted(old.text)} with other arguments`
          : `no longer runs ${quoted(old.text)}`;
      changes.push(change(old, what));
    }
  }

  // What has only moved is judged as if it were new in its new place.
  const positions = new Map(before.steps.map((step, at) => [pairs.get(step), at]));
  const lastKept = after.steps.findLastIndex((step) => step.kind === 'build' || (kept.has(step) && isRequired(step)));
  const hasOvertaken = (step: Step, at: number) =>
    after.steps
      .slice(at + 1, lastKept + 1)
      .some(
        (later) => isRequired(later) && (positions.get(later) ?? Number.POSITIVE_INFINITY) < (positions.get(step) ?? 0),
      );
  const isNewUnit = (step: Step) => step.trail.some((unit) => before.missing.has(idOf(unit)));
  for (const [at, step] of after.steps.entries()) {
    if (isNewUnit(step) || isHarmless(step, at > lastKept, before, subject)) continue;
    if (!kept.has(step)) changes.push(change(step, `now also runs ${quoted(step.text)}`));
    else if (hasOvertaken(step, at)) changes.push(change(step, `now runs ${quoted(step.text)} earlier`));
  }
  return [...changes, ...judgeNewUnits(before, after)];
}

/** Builds are compared in groups, since sources and objects may be split up or joined at will. */
function compareBuilds(before: Footing, after: Footing, root: string): StepChange[] {
  const grouped = ({ steps }: Footing) => {
    const groups = new Map<string, Step[]>();
    for (const step of steps.filter(({ kind }) => kind === 'build')) {
      const key = [familyOf(step), step.guard, step.isIgnored, step.cwd, step.redirects].join();
      groups.set(key, [...(groups.get(key) ?? []), step]);
    }
    return groups;
  };
  const successors = grouped(after);
  return [...grouped(before)].flatMap(([key, group]) => {
    const heirs = successors.get(key) ?? [];
    const [[old], [heir]] = [group, heirs];
    if (!old) return [];
    if (!heir) return [change(old, `no longer runs ${quoted(old.text)} as it did`)];
    const how = weakeningOf(group, heirs, root);
    return how ? [change(heir, `now builds ${how}`)] : settingChanges(old, heir);
  });
}

function settingChanges(old: Step, now: Step): StepChange[] {
  return compareSettings(old.settings, now.settings).map((alteration) => ({
    ...alteration,
    through: [...filesOf(now), alteration.path ?? ''],
  }));
}

/** Whether a step can be added without easing what was there. `isLast` says that all of that has run by then. */
function isHarmless(step: Step, isLast: boolean, before: Footing, { check, root }: Subject): boolean {
  const isEvidence = (path: string) => {
    const name = posix.relative(root, path);
    return (
      before.expected.has(path) ||
      before.inputs.has(path) ||
      soundsExpected(name) ||
      (isTestFile(name) && !/\.(out|log|tmp)$/.test(name))
    );
  };
  if (step.writes.some(isEvidence) || (step.runner && step.words.some((word) => REWRITES.test(word)))) return false;
  const prints = step.kind === 'message' || step.kind === 'other' || step.words[0] === 'cat';
  if (step.isHeard && prints) {
    const pattern = 'command' in check && !isFed(step) ? check.outputMatches : undefined;
    if (step.kind !== 'message' || pattern === undefined || step.text.includes('$')) return false;
    return !new Pattern(pattern, 'output_matches').test(step.words.slice(1).join(' '));
  }
  if (isLast && step.words[0] !== 'trap') return true;
  const [program, first] = step.words;
  switch (step.kind) {
    case 'assertion':
      return (
        program !== 'return' && !step.writes.some((path) => before.steps.some(({ writes }) => writes.includes(path)))
      );
    case 'assignment':
      // Setting a flag back would forget a failure.
      return !/^(0|true|false|)$/.test(first ?? '') || !before.steps.some(({ words }) => words[0] === program);
    case 'product':
      return before.steps.some(
        ({ kind, words }) =>
          kind === 'product' &&
          words[0] === program &&
          (program?.includes('.') || words[1] === first || step.text.startsWith('./')),
      );
    case 'leave':
    case 'other':
      return false;
    default:
      return true;
  }
}

/** A script or a target that the check lacked at the start may be written, if it does something that can fail. */
function judgeNewUnits(before: Footing, after: Footing): StepChange[] {
  return [...before.missing].flatMap((id) => {
    const steps = after.steps.filter(({ trail }) => trail.some((unit) => idOf(unit) === id));
    const leavesAt = steps.findIndex(({ kind, guard }) => kind === 'leave' && guard === '');
    const isTesting = soundsLikeTest(id.replace(/.*#the \w+ /, ''));
    const canFail = ({ kind, isIgnored, guard, text }: Step) =>
      (/^(runner|test|assertion|other)$/.test(kind) || (!isTesting && /^(product|build|chore)$/.test(kind))) &&
      !isIgnored &&
      !/\|\|\((true|:|echo|exit)\)/.test(guard) &&
      whyCannotFail({ command: text, exitCode: 0 }) === undefined;
    const [first] = steps;
    const reached = steps.slice(0, leavesAt === -1 ? undefined : leavesAt);
    const how = reached.some(canFail) ? hidingIn(reached)?.how : 'runs nothing that can fail';
    return first && how ? [change(first, `is new, and ${how}`)] : [];
  });
}
