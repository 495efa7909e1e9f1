// Which point `tiller undo` goes back to, and what that takes. Nothing here changes the project.
import { readdirSync } from 'node:fs';
import { quietly } from '../../core/files.ts';
import { covering, foldersAbove, pathOfRaw, type RawName } from '../names.ts';
import { sizesOf } from '../snapshots/objects.ts';
import type { History } from './history.ts';
import { authorsOf, lastActive, outcomeOf } from './outcome.ts';
import type { Change, Outcome, Point } from './records.ts';
import { isFolder, isSame, realStatAt, type Version, versionAt } from './versions.ts';

/** One name to set back, from what is there now. */
export interface Step {
  name: RawName;
  now: Version | undefined;
  wanted: Version | undefined;
}

export interface Plan {
  point: Point;
  outcome: Outcome;
  /** Folders come before what is in them. */
  steps: Step[];
  /** The agent changed these, and so did somebody else. */
  conflicts: RawName[];
  /** Only somebody else changed these meanwhile. */
  others: RawName[];
  /** The agent changed these, and no snapshot has them. */
  unsaved: RawName[];
}

/** The latest point that is neither undone nor without effect. One that is still open counts from its start. */
export async function planLatest(history: History): Promise<Plan | undefined> {
  const timeOf = ({ outcome, from }: Point) => outcome?.at ?? from;
  const points = history.pointsAfter().filter(({ kind }) => kind !== 'undo');
  // A turn ends with its last command, and goes first.
  for (const point of points.sort((a, b) => timeOf(b) - timeOf(a) || a.from - b.from)) {
    const active = point.outcome?.at ?? lastActive(authorsOf(history, point));
    if (active === undefined || (point.undoneAt ?? 0) >= active) continue;
    const plan = await planUndo(history, point);
    const { steps, conflicts, unsaved, outcome } = plan;
    const losses = point.kind === 'command' ? unsaved.length + outcome.gitNotes.length : 0;
    if (steps.length + conflicts.length + losses > 0) return plan;
  }
  return undefined;
}

/** With `paths`, only those are put back, whoever has changed them. */
export async function planUndo(history: History, point: Point, paths?: readonly RawName[]): Promise<Plan> {
  const outcome = point.outcome ?? (await outcomeOf(history, point));
  const plan: Plan = { point, outcome, steps: [], conflicts: [], others: [], unsaved: [...outcome.unsaved] };
  const isAsked = paths && (paths.includes('') ? () => true : covering(paths));
  const holdsAsked = (name: RawName) => paths?.some((path) => foldersAbove(path).includes(name));
  const wasPutBack = versionsPutBack(history, point, outcome);
  for (const change of outcome.changes.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const { name, before: wanted, after, by } = change;
    if (isAsked && !isAsked(name) && !holdsAsked(name)) continue;
    const now = await versionAt(point.project, name);
    const isAlike = (version: Version | undefined) =>
      isSame(now, version) || (isFolder(now) && isFolder(version) && !(isFolder(wanted) && isFolder(after)));
    if (isAlike(wanted)) continue;
    const isUntouched = isAlike(after) || wasPutBack.get(name)?.some((each) => isAlike(each.before));
    if (isAsked || (by === 'agent' && isUntouched)) plan.steps.push({ name, now, wanted });
    else if (!isFolder(wanted ?? now)) (by === 'other' ? plan.others : plan.conflicts).push(name);
  }
  await dropLost(history, plan);
  dropBlocked(plan);
  return plan;
}

/** A point that began within this one and has been undone has left files as they were halfway through this one. */
function versionsPutBack(history: History, { id }: Point, { at }: Outcome): Map<RawName, Change[]> {
  const undone = history.pointsAfter(id).filter(({ from, undoneAt }) => undoneAt !== undefined && from <= at);
  const byName = new Map<RawName, Change[]>();
  for (const change of undone.flatMap(({ outcome }) => outcome?.changes ?? []))
    byName.set(change.name, [...(byName.get(change.name) ?? []), change]);
  return byName;
}

async function dropLost(history: History, plan: Plan): Promise<void> {
  const files = plan.steps.filter(({ wanted }) => wanted?.blob);
  const blobs = files.map(({ wanted }) => wanted?.blob ?? '');
  const sizes = files.length > 0 ? await sizesOf(history.storeOf(plan.point).git, blobs) : [];
  const lost = new Set(files.filter((_, at) => Number.isNaN(sizes[at])));
  plan.steps = plan.steps.filter((step) => !lost.has(step));
  for (const { name } of lost) plan.unsaved.push(name);
}

/** A folder stays while anything in it does, and nothing is written through a file or link that stays. */
function dropBlocked(plan: Plan): void {
  const { project } = plan.point;
  const steps = new Map(plan.steps.map((step) => [step.name, step]));
  const block = ({ name, wanted }: Step) => {
    steps.delete(name);
    if (wanted && !isFolder(wanted)) plan.conflicts.push(name);
  };
  for (const step of plan.steps.toReversed()) {
    if (!isFolder(step.now) || isFolder(step.wanted)) continue;
    const inner = quietly(() => readdirSync(pathOfRaw(project, step.name), 'latin1'));
    if (!inner?.every((part) => steps.has(`${step.name}/${part}`))) block(step);
  }
  const willBeFolder = (name: RawName) =>
    steps.has(name) ? isFolder(steps.get(name)?.wanted) : realStatAt(project, name)?.isDirectory() !== false;
  for (const step of steps.values()) if (step.wanted && !foldersAbove(step.name).every(willBeFolder)) block(step);
  plan.steps = [...steps.values()];
}
