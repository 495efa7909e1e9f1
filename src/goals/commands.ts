import { z } from 'zod';
import type { Call } from '../command/call.ts';
import { commandsOf } from '../command/command.ts';
import { clientId, confirm } from '../command/fields.ts';
import { type Deadline, MAX_WAIT_MS } from '../core/deadline.ts';
import { TillerError } from '../core/errors.ts';
import { maskSecrets } from '../core/redaction/index.ts';
import { toolNamed } from '../terminal/commands/shared.ts';
import type { Sessions } from '../terminal/sessions.ts';
import { criterion, evidenceInput, fixCriterion, prose } from './criteria.ts';
import { FINAL_STATUSES } from './entries.ts';
import type { Goal } from './goal.ts';
import type { Goals } from './goals.ts';
import { unprovenCriteria } from './proof.ts';
import { goalFields, listFields, presentCriteria, presentGoal, presentGoalList, stepFields } from './replies.ts';
import { goalReport } from './report.ts';
import { observeEvidence } from './work.ts';

const define = commandsOf<{ goals: Goals; sessions: Sessions }>();

const GOALS_IN_A_LIST = 100;

const goalId = z.string().min(1).max(200).describe("The goal's id.");
const waitMs = z.int().min(0).default(MAX_WAIT_MS).describe('How long to wait for running checks.');

/** The session that a new goal was given, if any, and where its checks will run. */
async function locateGoal(
  { session_id, client_id }: { session_id?: string | undefined; client_id?: string | undefined },
  { sessions, caller }: Call & { sessions: Sessions },
) {
  const given = session_id === undefined ? undefined : sessions.use({ session_id, client_id }, caller);
  await given?.requireShell().refreshCwd();
  return { given, shellContext: given?.shellContext ?? sessions.shellContextFor({}, caller) };
}

const start = define({
  name: 'goal.start',
  ...toolNamed('os_goal_start'),
  summary: 'Begin a goal that Tiller itself verifies, with limits on steps and time.',
  details:
    'Use it when asked to work until something is done. Pass goal_id with each os_run or os_send_input, and end it with ' +
    'os_goal_update. Give a criterion a check wherever a command can prove it; checks are fixed from now on.',
  startsProcess: { unless: 'session_id' },
  input: {
    objective: prose.describe('What is to be achieved.'),
    acceptance_criteria: z
      .array(criterion)
      .min(1, 'needs at least one criterion')
      .max(50)
      .describe(
        'Each is a string, or {text, check} where check.command must exit with exit_code and print output_matches, or the Script spec check.script must pass all its assertions.',
      ),
    autonomy: z
      .enum(['supervised', 'autonomous'])
      .default('supervised')
      .describe('autonomous skips confirmations. Use it only when the person asked for unattended work.'),
    max_steps: z.int().min(1).max(10_000).default(50).describe('How many inputs it may send.'),
    timeout_seconds: z.int().min(1).max(604_800).default(1800).describe('How long it may take.'),
    session_id: z.string().min(1).max(200).optional().describe('The session to work in. Default: a new one.'),
    confirm,
    client_id: clientId,
  },
  cli: {
    positionals: ['objective'],
    details:
      "Prints the goal's id. Pass it as --goal-id with each command, and end with `tiller goal update --status completed`. " +
      'Checks are fixed from now on.',
    shorthands: [
      {
        name: 'criterion',
        argument: 'acceptance_criteria',
        item: '$',
        description: 'Adds a criterion that takes evidence.',
      },
      {
        name: 'check',
        argument: 'acceptance_criteria',
        item: { text: '$', check: { command: '$' } },
        description: 'Adds a command that must succeed.',
      },
    ],
    examples: [
      "tiller goal start 'Fix the cart total' --check 'npm test' --criterion 'The changelog says so' --autonomy autonomous",
      `tiller goal start 'Serve /health' --acceptance-criteria '{"text":"It answers","check":{"command":"curl -s localhost:3000/health","output_matches":"ok"}}'`,
    ],
  },
  policy: {
    shell: ['acceptance_criteria.check.command'],
    stored: ['acceptance_criteria.check.output_matches'],
    reads: ['acceptance_criteria.check.script.sourcePath'],
    shellContext: async (args, context) => (await locateGoal(args, context)).shellContext,
    isConfirmed: ({ autonomy }) => autonomy === 'autonomous',
  },
  async handle(args, context) {
    const { goals, sessions, caller } = context;
    const { client_id, autonomy } = args;
    const { given, shellContext } = await locateGoal(args, context);
    const criteria = [];
    for (const [index, each] of args.acceptance_criteria.entries()) {
      const field = `acceptance_criteria.${index}.check`;
      criteria.push(await fixCriterion(each, field, { shellContext, caller, apps: goals.apps }));
    }

    const session = given ?? sessions.open({ client_id }, caller, (left) => goals.ownSessions.isLeftOver(left));
    const at = Date.now();
    const goal = goals.create(
      {
        type: 'start',
        at,
        objective: maskSecrets(args.objective),
        criteria,
        origin: caller.origin,
        autonomy,
        maxSteps: args.max_steps,
        deadlineAt: at + args.timeout_seconds * 1000,
        clientId: client_id ?? session.record.clientId,
        sessionId: session.id,
        shell: session.record.shell,
        cwd: shellContext.cwd,
        startedIn: shellContext.startedIn,
        protect: [],
        lastEarlierCommand: session.transcript.history.latest?.number ?? 0,
      },
      session.shellContext.env,
    );
    if (!given) await goals.ownSessions.add(session);
    return goalFields(goal);
  },
  present: ({ goal_id, session_id }) => ({
    text: `${goal_id}\n`,
    note: `Goal ${goal_id} works in session ${session_id}.`,
  }),
});

const update = define({
  name: 'goal.update',
  ...toolNamed('os_goal_update'),
  summary: "Record a goal's evidence and next action, or end it.",
  details:
    'status completed runs every check, and is refused unless all pass and every other criterion has evidence. ' +
    'On checking:true, wait with os_goal_status.',
  startsProcess: true,
  input: {
    goal_id: goalId,
    evidence: z
      .array(evidenceInput)
      .max(100)
      .optional()
      .describe('criterion counts from 0. A command_id or operation_id from this goal attaches its real result.'),
    next_action: prose.optional().describe('What you will do next.'),
    status: z
      .enum(['active', ...FINAL_STATUSES])
      .optional()
      .describe('Any but active is final.'),
    reason: prose.optional().describe('Why. blocked and failed need one.'),
    wait_ms: waitMs,
    client_id: clientId,
  },
  cli: {
    positionals: ['goal_id'],
    examples: [
      `tiller goal update g1 --evidence '{"criterion":1,"note":"Added the entry","command_id":"s1.c4"}'`,
      'tiller goal update g1 --status completed',
      "tiller goal update g2 --status blocked --reason 'The database is down'",
    ],
  },
  policy: {},
  async handle(args, { goals, sessions, caller, deadline }) {
    const goal = goals.get(args.goal_id, args.client_id);
    goal.assertActive();
    const { status = 'active', reason, next_action } = args;
    if ((status === 'blocked' || status === 'failed') && !reason) {
      throw new TillerError('missing_argument', `A goal that is ${status} needs a reason.`, { field: 'reason' });
    }
    const evidence = (args.evidence ?? []).map((given, index) =>
      observeEvidence(goal, given, `evidence.${index}`, { sessions, apps: goals.apps }),
    );

    if (evidence.length > 0 || next_action) {
      goal.record({ type: 'update', at: Date.now(), evidence, nextAction: next_action && maskSecrets(next_action) });
    }
    if (status === 'completed') {
      goals.beginChecks(goal, caller);
      await waitForVerdict(goal, args.wait_ms, deadline);
      if (goal.status !== 'completed' && !goal.isChecking) {
        goal.assertActive();
        throw criteriaUnproven(goal);
      }
    } else if (status !== 'active') {
      goals.finish(goal, status, reason ? maskSecrets(reason) : null);
    }
    if (goal.end) await goals.ownSessions.closeIdle();
    return goalFields(goal);
  },
  present: presentGoal,
});

async function waitForVerdict({ isChecking, checkRun }: Goal, ms: number, deadline: Deadline): Promise<void> {
  if (isChecking && checkRun) await deadline.tryWithin(ms, checkRun.done);
}

function criteriaUnproven(goal: Goal): TillerError {
  const unproven = unprovenCriteria(goal);
  const [noun, verb] = unproven.length === 1 ? ['criterion', 'is'] : ['criteria', 'are'];
  const message = `Goal ${goal.id} stays active: ${noun} ${unproven.join(', ')} (counting from 0) ${verb} not proven. Mend what failed or add the evidence, then try again.`;
  const details = { ...goalFields(goal), unproven };
  return new TillerError('criteria_unproven', message, details, presentCriteria(details.criteria));
}

const listOf = (goals: Goals, clientId: string | undefined) => listFields(goals.list(GOALS_IN_A_LIST, clientId));

const status = define({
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
  async handle({ goal_id, after_step, wait_ms, client_id }, { goals, deadline }) {
    if (goal_id === undefined) return listOf(goals, client_id);
    const goal = goals.get(goal_id, client_id);
    await waitForVerdict(goal, wait_ms, deadline);
    return { ...goalFields(goal), ...stepFields(goal, after_step) };
  },
  present: (reply) => ('goals' in reply ? presentGoalList(reply) : presentGoal(reply)),
});

const list = define({
  name: 'goal.list',
  summary: `List the active goals and the last ${GOALS_IN_A_LIST} that have ended, with their proof and status.`,
  effect: 'reads',
  input: { client_id: clientId },
  cli: { examples: ['tiller goal list'] },
  policy: {},
  handle: ({ client_id }, { goals }) => listOf(goals, client_id),
  present: presentGoalList,
});

const report = define({
  name: 'goal.report',
  summary: 'Print what was asked, proven and done, as Markdown for a pull request.',
  effect: 'reads',
  input: { goal_id: goalId, client_id: clientId },
  cli: { positionals: ['goal_id'], examples: ['tiller goal report g1'] },
  policy: {},
  handle: ({ goal_id, client_id }, { goals }) => ({ goal_id, report: goalReport(goals.get(goal_id, client_id)) }),
  present: ({ report }) => ({ text: report }),
});

export const goalCommands = [start, update, status, list, report];
