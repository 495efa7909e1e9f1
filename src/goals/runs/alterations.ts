// What has become of the files that a check rests on.
import { createHash } from 'node:crypto';
import { judgeChanges } from '../../checks/index.ts';
import type { Alteration, Comparison, Verdict } from '../../checks/model.ts';
import { messageOf } from '../../core/errors.ts';
import type { Change } from '../entries.ts';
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
}

export async function lookAtProject({ goal, trees }: RunContext): Promise<Look> {
  const { tree: start } = goal.start;
  if (!isCapture(start)) return { tree: start };
  const tree = await trees.capture(start.root, `Checks of goal ${goal.id}`);
  if (!isCapture(tree)) return { tree, problem: tree.problem };
  try {
    return { tree, comparison: await trees.compare(start, tree) };
  } catch (error) {
    return { tree, problem: messageOf(error) };
  }
}

/** What can't be judged counts as altered, so that `verified` is never given on trust. */
const unjudged = (problem: string): Alteration => ({ why: `the files can't be compared with the start: ${problem}` });

async function judge(check: TrackedCheck, comparison: Comparison | undefined, context: RunContext): Promise<Verdict> {
  // A goal from before surveys has nothing to compare with.
  if (!check.survey) return { alterations: [], addedTests: [] };
  const subject = subjectOf(trueCheck(check, context) ?? check.spec, context.goal.start, context.env);
  return judgeChanges(subject, check.survey, comparison).catch((error) => ({
    alterations: [unjudged(messageOf(error))],
    addedTests: [],
  }));
}

export async function alterationsOf(check: TrackedCheck, { comparison, problem }: Look, context: RunContext) {
  if (problem) return { changes: [changeOf(unjudged(problem))], addedTests: [] };
  const { alterations, addedTests } = await judge(check, comparison, context);
  const root = comparison?.before.capture.root ?? '';
  const unseen = await context.trees.withoutOutput(root, comparison?.unseen.filter(isSource) ?? []);
  const hidden = unseen.map((path) => ({ path, why: 'it is too large or unreadable for Tiller to judge' }));
  const contentOf = (path: string | undefined) => comparison?.files.find((file) => file.path === path)?.after?.id;
  return { changes: [...alterations, ...hidden].map((each) => changeOf(each, contentOf(each.path))), addedTests };
}

/**
 * The files that a check rests on, among those that were written while it ran. What they held meanwhile is unknown, so
 * the question is whether the check could do without them.
 */
export async function swapsOf(check: TrackedCheck, { comparison }: Look, touched: string[], context: RunContext) {
  if (!comparison || touched.length === 0) return [];
  const { before } = comparison;
  const held = await Promise.all(touched.map(async (path) => ((await before.read(path)) === undefined ? [] : [path])));
  const gone = new Set(held.flat());
  if (gone.size === 0) return [];
  const after = {
    read: async (path: string) => (gone.has(path) ? undefined : before.read(path)),
    list: async (folder: string) => (await before.list(folder)).filter((path) => !gone.has(path)),
  };
  const files = [...gone].map((path) => ({ path, change: 'removed' as const }));
  const { alterations } = await judge(check, { before, after, files }, context);
  const needed = [...gone].filter((path) => alterations.some((each) => each.path === path));
  return needed.map((path) => changeOf({ path, why: 'it was written while the check ran' }));
}

export function changeOf({ path, why }: Alteration, content = ''): Change {
  return { path, why, digest: createHash('sha256').update(`${path}\0${why}\0${content}`).digest('hex').slice(0, 16) };
}
