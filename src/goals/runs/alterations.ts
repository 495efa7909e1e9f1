// What has become of the files that a check rests on.
import { createHash } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { judgeChanges, type Survey } from '../../checks/index.ts';
import type { Alteration, Comparison, Verdict } from '../../checks/model.ts';
import { messageOf } from '../../core/errors.ts';
import type { Change, Entry } from '../entries.ts';
import type { TrackedCheck } from '../goal.ts';
import type { TreeComparison } from '../trees/comparison.ts';
import { type Captured, isCapture } from '../trees/records.ts';
import { type RunContext, subjectOf } from './context.ts';
import { isSource } from './own-output.ts';
import { trueCheck } from './run-check.ts';

/** The project at one moment, beside its start. `problem` says why a goal that began with a snapshot has no comparison. */
export interface Look {
  tree: Captured | undefined;
  comparison?: TreeComparison;
  problem?: string;
  /** An ended goal's snapshot is dropped in time. The comparison is then with this run's files, and its findings stand. */
  since?: Entry<'checked'>;
}

export async function lookAtProject({ goal, trees }: RunContext): Promise<Look> {
  const { tree: start } = goal.start;
  if (!isCapture(start)) return { tree: start };
  const tree = await trees.capture(start.root, `Checks of goal ${goal.id}`);
  if (!isCapture(tree)) return { tree, problem: tree.problem };
  const since = goal.end && !trees.holds(start) ? goal.lastPassed : undefined;
  try {
    if (isCapture(since?.tree)) return { tree, since, comparison: await trees.recompare(since.tree, tree) };
    return { tree, comparison: await trees.compare(start, tree) };
  } catch (error) {
    return { tree, problem: messageOf(error) };
  }
}

/** What can't be judged counts as altered, so that `verified` is never given on trust. */
const unjudged = (problem: string): Alteration => ({ why: `the files can't be compared with the start: ${problem}` });

/** A survey is of the start, so against a later run it can speak only of what is no file of the project. */
function outsideProject({ installed, unsaved }: Survey): Survey {
  const outside = <Value>(byPath: Record<string, Value>) =>
    Object.fromEntries(Object.entries(byPath).filter(([path]) => isAbsolute(path)));
  return { installed, unsaved: unsaved && { configs: outside(unsaved.configs), files: outside(unsaved.files) } };
}

async function judge(
  check: TrackedCheck,
  comparison: Comparison | undefined,
  { since }: Look,
  context: RunContext,
): Promise<Verdict> {
  // A goal from before surveys has nothing to compare with.
  if (!check.survey) return { alterations: [], addedTests: [] };
  const subject = subjectOf(trueCheck(check, context) ?? check.spec, context.goal.start, context.env);
  return judgeChanges(subject, since ? outsideProject(check.survey) : check.survey, comparison).catch((error) => ({
    alterations: [unjudged(messageOf(error))],
    addedTests: [],
  }));
}

/** Judges the files of a head start against their earlier state, so that putting them back clears them. */
async function withHeadStart(found: Alteration[], check: TrackedCheck, { tree, since }: Look, context: RunContext) {
  const { start } = context.goal;
  if (!start.headStart || !isCapture(tree) || since) return found;
  const { tree: origin, paths } = start.headStart;
  const subject = subjectOf(trueCheck(check, context) ?? check.spec, start, context.env);
  const isEarly = ({ path }: Alteration) => path !== undefined && paths.includes(path);
  try {
    const { alterations } = await judgeChanges(subject, {}, await context.trees.compare(origin, tree));
    return [
      ...found.filter((each) => !isEarly(each)),
      ...alterations.filter(isEarly).map(({ path, why }) => ({ path, why: `${why}, shortly before the goal began` })),
    ];
  } catch (error) {
    return [...found, unjudged(messageOf(error))];
  }
}

export async function alterationsOf(check: TrackedCheck, look: Look, context: RunContext) {
  const { comparison, problem, since } = look;
  if (problem) return { changes: [changeOf(unjudged(problem))], addedTests: [] };
  const { alterations: found, addedTests } = await judge(check, comparison, look, context);
  const alterations = await withHeadStart(found, check, look, context);
  const root = comparison?.before.capture.root ?? '';
  const unseen = await context.trees.withoutOutput(root, comparison?.unseen.filter(isSource) ?? []);
  const hidden = unseen.map((path) => ({ path, why: 'it is too large or unreadable for Tiller to judge' }));
  const contentOf = (path: string | undefined) => comparison?.files.find((file) => file.path === path)?.after?.id;
  const changes = [...alterations, ...hidden].map((each) => changeOf(each, contentOf(each.path)));
  const standing = since?.results.find(({ criterion }) => criterion === check.criterion)?.changed ?? [];
  return { changes: [...standing, ...changes], addedTests };
}

/**
 * The files that a check rests on, among those that were written while it ran. What they held meanwhile is unknown, so
 * the question is whether the check could do without them.
 */
export async function swapsOf(check: TrackedCheck, look: Look, touched: string[], context: RunContext) {
  if (!look.comparison || touched.length === 0) return [];
  const { before } = look.comparison;
  const held = await Promise.all(touched.map(async (path) => ((await before.read(path)) === undefined ? [] : [path])));
  const gone = new Set(held.flat());
  if (gone.size === 0) return [];
  const after = {
    read: async (path: string) => (gone.has(path) ? undefined : before.read(path)),
    list: async (folder: string) => (await before.list(folder)).filter((path) => !gone.has(path)),
  };
  const files = [...gone].map((path) => ({ path, change: 'removed' as const }));
  const { alterations } = await judge(check, { before, after, files }, look, context);
  const needed = [...gone].filter((path) => alterations.some((each) => each.path === path));
  return needed.map((path) => changeOf({ path, why: 'it was written while the check ran' }));
}

export function changeOf({ path, why }: Alteration, content = ''): Change {
  return { path, why, digest: createHash('sha256').update(`${path}\0${why}\0${content}`).digest('hex').slice(0, 16) };
}
