import { z } from 'zod';
import type { Call } from '../../command/call.ts';
import type { ArgsOf } from '../../command/command.ts';
import { clientId, confirm, filePath } from '../../command/fields.ts';
import { maskSecrets } from '../../core/redaction/index.ts';
import { toolNamed } from '../../terminal/commands/shared.ts';
import type { Session } from '../../terminal/session.ts';
import { criterion, fixCriterion, prose, withSurvey } from '../criteria.ts';
import type { GoalStart } from '../entries.ts';
import { findHeadStart } from '../head-start.ts';
import { carryOn, locateGoal } from '../place.ts';
import { goalFields, presentStart } from '../replies.ts';
import { subjectOf } from '../runs/context.ts';
import { isCapture } from '../trees/records.ts';
import { allow, define, type Services, waitMs } from './shared.ts';

/** A project whose first snapshot takes longer goes without, so that the reply comes before a client gives up. */
const SNAPSHOT_MS = 35_000;

const input = {
  objective: prose,
  acceptance_criteria: z
    .array(criterion)
    .min(1, 'needs at least one criterion')
    .max(50)
    .describe('Strings, or {text, check}. A check is a command that must pass, or a Script spec.'),
  autonomy: z
    .enum(['supervised', 'autonomous'])
    .default('supervised')
    .describe('autonomous asks only for the irreversible: use it if the person wants unattended work.'),
  max_steps: z.int().min(1).max(10_000).default(50),
  timeout_seconds: z.int().min(1).max(604_800).default(1800),
  session_id: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe("Default: a new one, with your default session's folder and exports."),
  cwd: filePath.optional().describe('Where checks run.'),
  protect: z.array(filePath).max(100).optional().describe('Paths or globs that must not change.'),
  allow,
  wait_ms: waitMs,
  confirm,
  client_id: clientId,
};

export const start = define({
  name: 'goal.start',
  ...toolNamed('os_goal_start'),
  personsArguments: ['allow'],
  summary: 'Begin a goal that Tiller itself verifies, with limits on steps and time.',
  details:
    'Call it before you edit, when asked to work until done. Give a criterion a check wherever a command ' +
    'can prove it. Checks run now for a baseline. Pass goal_id with each os_run, and end with os_goal_update.',
  startsProcess: { unless: 'session_id' },
  input,
  cli: {
    positionals: ['objective'],
    details:
      "Prints the goal's id. Pass it as --goal-id with each command, and end with `tiller goal update --status completed`. " +
      'The checks run once now, and it waits for that baseline unless --wait-ms is given.',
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
    shellRepeats: true,
    stored: ['acceptance_criteria.check.output_matches'],
    reads: ['acceptance_criteria.check.script.sourcePath', 'cwd', 'protect'],
    shellContext: async (args, context) => (await locateGoal(args, context)).shellContext,
    isAutonomous: ({ autonomy }) => autonomy === 'autonomous',
  },
  async handle(args, context) {
    const { goals, sessions, caller, deadline } = context;
    const place = await locateGoal(args, context);
    const { given, shellContext } = place;
    const criteria: GoalStart['criteria'] = [];
    for (const [index, each] of args.acceptance_criteria.entries()) {
      const field = `acceptance_criteria.${index}.check`;
      criteria.push(await fixCriterion(each, field, { shellContext, caller, apps: goals.apps }));
    }

    const { cwd, startedIn } = shellContext;
    const options = { client_id: args.client_id, cwd, startedIn };
    const session = given ?? sessions.open(options, caller, (left) => goals.ownSessions.isLeftOver(left));
    const create = () => createGoal(args, criteria, session, { cwd, startedIn }, carryOn(session, place), context);
    const goal = await (given ? create() : goals.ownSessions.addFor(session, create));
    goals.runs.baseline(goal, goal.checks, caller);
    await goals.runs.wait(goal, args.wait_ms, deadline);
    return { ...goalFields(goal), cwd };
  },
  present: presentStart,
});

/** The goal exists only once its snapshot does, so that no edit can come before that. */
async function createGoal(
  args: ArgsOf<typeof input>,
  criteria: GoalStart['criteria'],
  session: Session,
  { cwd, startedIn }: Pick<GoalStart, 'cwd' | 'startedIn'>,
  env: Record<string, string>,
  { goals, caller, deadline }: Call & Services,
) {
  const root = goals.trees.rootOf(cwd, startedIn);
  const limitMs = args.timeout_seconds * 1000;
  const capturing = goals.trees.capture(root, 'Start of a goal', Date.now() + SNAPSHOT_MS + limitMs);
  const refs = await goals.trees.refsOf(root);
  const tree = (await deadline.tryWithin(SNAPSHOT_MS, capturing)) ?? { problem: 'The snapshot took too long.' };
  const project = { root, cwd, tree, protect: args.protect ?? [] };
  const surveyed = await Promise.all(criteria.map((each) => withSurvey(each, project, env)));
  const subjects = criteria.flatMap(({ check }) => (check ? subjectOf(check, project, env) : []));
  const headStart =
    caller.origin === 'agent' && isCapture(tree) ? await findHeadStart(tree, subjects, goals) : undefined;
  deadline.throwIfCancelled();
  const at = Date.now();
  const start: GoalStart = {
    type: 'start',
    at,
    objective: maskSecrets(args.objective),
    criteria: surveyed,
    origin: caller.origin,
    autonomy: args.autonomy,
    allow: args.allow ?? [],
    maxSteps: args.max_steps,
    deadlineAt: at + limitMs,
    clientId: args.client_id ?? session.record.clientId,
    sessionId: session.id,
    shell: session.record.shell,
    startedIn,
    lastEarlierCommand: session.transcript.history.latest?.number ?? 0,
    ...project,
    headStart,
  };
  const goal = goals.create(start, env);
  const agent = { goal: goal.id, conversation: caller.conversation, pid: caller.process?.pid };
  if (isCapture(tree)) goals.trees.beginUndo(tree, { label: goal.start.objective, agent, refs });
  return goal;
}
