// An agent can weaken the tests first and start a goal afterwards. So its goal also answers for what it had just done.
import { judgeChanges, type Subject } from '../checks/index.ts';
import type { GoalStart } from './entries.ts';
import type { Goal } from './goal.ts';
import type { Goals } from './goals.ts';
import { type Capture, isCapture } from './trees/records.ts';

/** After longer than this, the person may well have been at work. */
const RECENT_MS = 60 * 60 * 1000;
const RECENT_GOALS = 20;

type HeadStart = NonNullable<GoalStart['headStart']>;

/**
 * The files as they were when the agent's present stretch of work began. That is its turn, where a hook saw one begin,
 * and otherwise the first goal that it left unfinished. A goal that completed has accounted for all before it.
 */
function originOf(start: Capture, goals: readonly Goal[], turn: Capture | undefined) {
  const recent = goals.filter(
    (goal) => goal.start.root === start.root && (goal.end?.at ?? start.at) > start.at - RECENT_MS,
  );
  const completed = recent
    .flatMap(({ status, checked }) => (status === 'completed' && isCapture(checked?.tree) ? checked.tree : []))
    .sort((a, b) => a.at - b.at)
    .at(-1);
  if (turn && turn.at > start.at - RECENT_MS) return completed && completed.at > turn.at ? completed : turn;
  return recent
    .filter((goal) => goal.status !== 'completed' && (goal.start.origin === 'agent' || !goal.end))
    .flatMap((goal) => (isCapture(goal.start.tree) ? goal.start.tree : []))
    .find(({ at }) => at > (completed?.at ?? 0));
}

/** The files behind a new goal's checks that its agent has altered already, and the tree from before that. */
export async function findHeadStart(
  start: Capture,
  subjects: readonly Subject[],
  goals: Goals,
): Promise<HeadStart | undefined> {
  const { trees } = goals;
  const tree = originOf(start, goals.list(RECENT_GOALS).goals, trees.lastTurn(start.root));
  if (!tree || (tree.tree === start.tree && tree.ignoredTree === start.ignoredTree)) return undefined;
  // The snapshot may have been dropped.
  const comparison = await trees.compare(tree, start).catch(() => undefined);
  if (!comparison) return undefined;
  const altered = await Promise.all(subjects.map((subject) => judgeChanges(subject, {}, comparison))).then(
    (verdicts) => new Set(verdicts.flatMap(({ alterations }) => alterations.flatMap(({ path }) => path ?? []))),
    // What can't be judged is never cleared.
    () => new Set(comparison.files.map(({ path }) => path)),
  );
  if (altered.size === 0) return undefined;
  const foreign = await trees.checkedOutBetween(tree, start);
  const paths = [...altered].filter((path) => !foreign.includes(path));
  return paths.length > 0 ? { tree, paths } : undefined;
}
