import { z } from 'zod';
import { clientId } from '../../command/fields.ts';
import { toolNamed } from '../../terminal/commands/shared.ts';
import type { Goals } from '../goals.ts';
import { approvalFields, goalFields, listFields, presentGoal, presentGoalList, stepFields } from '../replies.ts';
import { FORMATS, goalReport } from '../report/report.ts';
import { define, goalId, waitMs } from './shared.ts';

const GOALS_IN_A_LIST = 100;

/** Each costs about as much as `git status`. */
const STALE_IN_A_LIST = 3;

async function listOf(goals: Goals, clientId: string | undefined, replyBytes?: number) {
  const listed = goals.list(GOALS_IN_A_LIST, clientId);
  const looked = listed.goals.filter(({ checked }) => checked).slice(-STALE_IN_A_LIST);
  await Promise.all(looked.map((goal) => goals.refreshStale(goal)));
  return listFields(listed, looked, replyBytes);
}

export const status = define({
  name: 'goal.status',
  ...toolNamed('os_goal_status'),
  summary: "Show a goal's proof and steps, or without goal_id, list the goals.",
  details: 'It waits for running checks.',
  effect: 'reads',
  input: {
    goal_id: goalId.optional(),
    after_step: z.int().min(0).default(0).describe('Leave out the steps up to this one.'),
    wait_ms: waitMs,
    client_id: clientId,
  },
  cli: { positionals: ['goal_id'], examples: ['tiller goal status g1'] },
  policy: {},
  async handle({ goal_id, after_step, wait_ms, client_id }, { goals, caller, deadline }) {
    if (goal_id === undefined) return listOf(goals, client_id, caller.replyBytes);
    const goal = goals.get(goal_id, client_id);
    await goals.runs.wait(goal, wait_ms, deadline);
    await goals.refreshStale(goal);
    return { ...goalFields(goal), ...approvalFields(goal), ...stepFields(goal, after_step, caller.replyBytes) };
  },
  present: (reply) => ('goals' in reply ? presentGoalList(reply) : presentGoal(reply)),
});

export const list = define({
  name: 'goal.list',
  summary: `List the active goals and the last ${GOALS_IN_A_LIST} that have ended, with their proof and status.`,
  effect: 'reads',
  input: { client_id: clientId },
  cli: { examples: ['tiller goal list'] },
  policy: {},
  handle: ({ client_id }, { goals }) => listOf(goals, client_id),
  present: presentGoalList,
});

export const report = define({
  name: 'goal.report',
  summary: 'Print what was asked, proven and done, as Markdown for a pull request.',
  effect: 'reads',
  input: {
    goal_id: goalId,
    format: z.enum(FORMATS).default('markdown').describe("html is one file, with a Script's screenshots."),
    client_id: clientId,
  },
  cli: { positionals: ['goal_id'], examples: ['tiller goal report g1', 'tiller goal report g1 --format html'] },
  policy: {},
  async handle({ goal_id, format, client_id }, { goals }) {
    return { goal_id, report: await goalReport(goals, goals.get(goal_id, client_id), format) };
  },
  present: ({ report }) => ({ text: report }),
});
