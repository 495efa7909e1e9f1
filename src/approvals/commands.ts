import { z } from 'zod';
import { commandsOf } from '../command/command.ts';
import { RISK_KINDS } from '../command/consent.ts';
import { presentTable } from '../command/present.ts';
import type { Caller } from '../core/caller.ts';
import { missingArgument, TillerError } from '../core/errors.ts';
import type { Goals } from '../goals/goals.ts';
import { type Approval, approvalFields, SCOPES, scopesOf } from './approval.ts';
import { type Approvals, isGoalIn } from './approvals.ts';

const define = commandsOf<{ approvals: Approvals; goals: Goals }>();

const id = z.string().min(1).max(40).describe('The request, as `tiller approvals` lists it.');
const reason = z.string().max(2000).optional().describe('Words for the agent.');

export function assertIsPerson({ origin }: Caller): void {
  if (origin === 'person') return;
  const message =
    "Only the person answers a request for approval, and this call is an agent's. Nothing was changed. They answer in " +
    'the window, or in a terminal of their own.';
  throw new TillerError('guard_refused', message, { kind: 'outside', what: 'answering an approval' });
}

type Listed = ReturnType<typeof approvalFields>;

function presentOne({ approval_id, status, for: scope, command, cwd, cost, goal_id }: Listed): string {
  const state = scope && scope !== 'once' ? `${status} for the ${scope}` : status;
  return presentTable([
    [approval_id, `${state}, in ${cwd}${goal_id ? `, goal ${goal_id}` : ''}`],
    ...command.split('\n').map((line, index) => ['', `${index === 0 ? '$' : ' '} ${line}`]),
    ['', `${cost}.`],
  ]);
}

const list = define({
  name: 'approvals',
  summary: 'List what agents wait for your consent to, and your answers that still hold. forget takes one back.',
  input: { operation: z.enum(['list', 'forget']).default('list').describe('What to do.'), id: id.optional() },
  cli: { positionals: ['operation', 'id'], examples: ['tiller approvals', 'tiller approvals forget a1'] },
  policy: {},
  handle({ operation, id }, { approvals: { queue }, goals, caller }) {
    if (operation === 'forget') {
      assertIsPerson(caller);
      if (id === undefined) throw missingArgument('id');
      queue.remove(queue.get(id));
    }
    const holds = ({ answer, goalId }: Approval) =>
      !answer?.isSpent && (answer?.scope !== 'goal' || goals.active.some((goal) => goal.id === goalId));
    return { approvals: queue.all.filter(holds).map(approvalFields) };
  },
  present: ({ approvals }) => ({ text: approvals.map(presentOne).join('\n') || 'Nothing waits for you.\n' }),
});

const approve = define({
  name: 'approve',
  summary: "Let an agent's waiting command run.",
  input: {
    id,
    for: z
      .enum(SCOPES)
      .default('once')
      .describe('Allow this command once, for the rest of its goal, or for the project.'),
  },
  cli: { positionals: ['id'], examples: ['tiller approve a1', 'tiller approve a1 --for project'] },
  policy: {},
  handle(args, { approvals, caller }) {
    assertIsPerson(caller);
    return approvalFields(approvals.queue.answer(args.id, { approved: true, scope: args.for }));
  },
  present: (approval) => ({ text: presentOne(approval) }),
});

const refuse = define({
  name: 'refuse',
  summary: "Refuse an agent's waiting command.",
  input: { id, reason },
  cli: { positionals: ['id', 'reason'], examples: ["tiller refuse a1 'Open a pull request instead'"] },
  policy: {},
  handle(args, { approvals, caller }) {
    assertIsPerson(caller);
    return approvalFields(approvals.queue.answer(args.id, { approved: false, words: args.reason }));
  },
  present: (approval) => ({ text: presentOne(approval) }),
});

const wait = define({
  name: 'approval.wait',
  summary: 'Give a request, once it is answered or the time has passed. The MCP server asks its client with this.',
  effect: 'reads',
  input: { id, wait_ms: z.int().min(0).default(0) },
  policy: {},
  async handle({ id, wait_ms }, { approvals: { queue }, deadline }) {
    await deadline.within(wait_ms).until(queue.onChange, () => !queue.pending.some((each) => each.id === id));
    const approval = queue.get(id);
    return { ...approvalFields(approval), scopes: scopesOf(approval) };
  },
});

const unseen = define({
  name: 'approval.unseen',
  summary: 'Say that a client dismissed a request without showing it.',
  input: { id },
  policy: {},
  handle({ id }, { approvals, caller }) {
    assertIsPerson(caller);
    const approval = approvals.queue.find(id);
    if (approval) approvals.queue.update(approval, { wasShown: false });
  },
});

const request = define({
  name: 'approval.request',
  summary: "Get consent for a call of the client's own tool, or fail as a risky call of Tiller's would.",
  input: {
    command: z.string(),
    cwd: z.string(),
    project: z.string(),
    risks: z.array(
      z.strictObject({
        kind: z.enum(RISK_KINDS),
        what: z.string(),
        cost: z.string().optional(),
        paths: z.array(z.string()).optional(),
        isUnsaved: z.boolean().optional(),
      }),
    ),
    conversation: z.string().optional(),
    tool: z.string(),
    client: z.enum(['asks', 'approved']).optional().describe('The client will ask by itself, or has got a yes.'),
    wait_ms: z.int().min(0).default(0),
  },
  policy: {},
  async handle({ conversation, tool, client, wait_ms: _, ...question }, context) {
    const goals = context.goals.active.filter((each) => isGoalIn(each, question.project));
    // A goal that the person started has no owner until an agent makes a step of it.
    const goal =
      goals.findLast(({ owner }) => conversation !== undefined && owner === conversation) ??
      goals.findLast(({ owner }) => owner === undefined);
    // The client's own permissions cover ordinary risks, as an autonomous goal's do.
    const call = { ...context, tool, goalId: goal?.id, autonomous: true };
    const { approvals } = context;
    if (client === 'asks') return { is_open: !approvals.isSettled(question, call) };
    if (client === 'approved') approvals.approvedInClient(question, call);
    else await approvals.require(question, call);
    return { is_open: false };
  },
});

const prompted = define({
  name: 'approval.prompted',
  summary: 'Say that the person has sent an agent a prompt, after which what they refused may be asked again.',
  input: { project: z.string() },
  policy: {},
  handle: ({ project }, { approvals }) => approvals.prompted(project),
});

export const approvalCommands = [list, approve, refuse, wait, unseen, request, prompted];
