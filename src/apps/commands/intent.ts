import { z } from 'zod';
import type { Call } from '../../command/call.ts';
import { type ArgsOf, commandsOf } from '../../command/command.ts';
import { filePath } from '../../command/fields.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { invalidArgument, missingArgument, TillerError, toFailure } from '../../core/errors.ts';
import { isRecord, type JsonObject } from '../../core/json.ts';
import { listRoom } from '../../core/reply-size.ts';
import { NARROWING } from '../model/selector-schema.ts';
import { target } from '../model/target.ts';
import { language } from '../operations/code.ts';
import { operationId, record, recordingDir } from '../operations/evidence/operations.ts';
import { budget } from '../operations/intent/agent-loop.ts';
import { DECISION_POLICY, decision } from '../operations/intent/decision.ts';
import { exportScript } from '../operations/intent/export.ts';
import { Intent } from '../operations/intent/intent.ts';
import type { Intents } from '../operations/intent/intents.ts';
import { OBSERVATION_TARGET, requirement } from '../operations/intent/observation.ts';
import { PassiveIntent } from '../operations/intent/passive.ts';
import type { IntentRecord } from '../operations/intent/record.ts';
import { type AppFacts, operationsOf } from './define.ts';

const define = commandsOf<{ intents: Intents }, AppFacts>();

/** Runs an operation on a live Intent. Its reply is the snapshot whether it worked or not, so the caller can always go on. */
async function onLive(
  intent: IntentRecord,
  work: (intent: Intent) => unknown,
  stopped: ErrorCode = 'operation_stopped',
) {
  const since = intent.log.sequence;
  try {
    if (intent instanceof PassiveIntent)
      throw new TillerError(stopped, 'This Intent only records what its caller does. Act with act, or cancel it.');
    if (!(intent instanceof Intent))
      throw new TillerError(stopped, `The Intent is ${intent.status}, which is final. Nothing was done.`);
    const outcome = await work(intent);
    return intent.reply(since, isRecord(outcome) ? outcome : {});
  } catch (error) {
    // An action may have been taken before its receipt failed to be stored.
    const wasSent =
      intent.log.records.slice(since).some(({ kind }) => kind === 'dispatch-marker') &&
      intent.status === 'blocked_evidence_store';
    return intent.reply(since, { dispatched: wasSent ? null : false, ambiguous: wasSent, ...toFailure(error) });
  }
}

const start = define({
  name: 'start',
  summary: 'Begin, and give the first observation. A supervised Intent does nothing until you decide.',
  startsProcess: true,
  input: {
    goal: z.string().trim().min(1).max(4000),
    target,
    ...OBSERVATION_TARGET,
    operationId: operationId.optional(),
    timeoutMs: z.int().min(1).max(86_400_000).default(300_000).describe('Its whole life, pauses included.'),
    require: requirement.optional().describe('Streams to add to each observation.'),
    recordingDir,
    record,
    mode: z.enum(['supervised', 'autonomous']).default('supervised'),
    agentModule: filePath
      .optional()
      .describe('For autonomous: a JavaScript file whose decide({goal, revision, summary}) returns each decision.'),
    budget: budget.optional(),
  },
  policy: { reads: ['agentModule', 'target.adb'], writes: ['recordingDir'] },
  async handle({ mode, agentModule, budget: limits, ...request }, context) {
    if (mode === 'autonomous' && agentModule === undefined) throw missingArgument('agentModule');
    if (mode === 'supervised' && (agentModule || limits))
      throw invalidArgument(agentModule ? 'agentModule' : 'budget', 'needs mode "autonomous".');
    const autonomy = agentModule === undefined ? undefined : { agentModule, budget: limits ?? budget.parse({}) };
    const intent = await context.intents.create({ ...request, autonomy }, context);
    const failure = await intent.observe({});
    if (failure || !autonomy) return intent.reply(0, failure);
    intent.options.agent?.run(intent);
    return intent.reply(0, await intent.untilIdle(context.deadline));
  },
});

const decide = define({
  name: 'decide',
  summary: 'Act on the current observation and get the next, or end the Intent.',
  input: { operationId, decision },
  policy: { ...DECISION_POLICY, folder: ({ operationId }, { intents }) => intents.live.get(operationId)?.options.cwd },
  handle({ operationId, decision }, { intents, deadline }) {
    const work = async (intent: Intent) => {
      const outcome = await intent.execute(decision, intent.validate(decision, 'waiting_for_decision'));
      await intent.manager?.review(outcome.dispatched ? deadline : undefined);
      return outcome;
    };
    return onLive(intents.get(operationId), work, 'not_waiting_for_decision');
  },
});

/** An operation on one Intent that leaves the app as it is, and takes no file and no secret. */
const onIntent = <Shape extends z.ZodRawShape = Record<never, never>>(definition: {
  name: string;
  summary: string;
  input?: Shape;
  handle(intent: IntentRecord, args: ArgsOf<Shape>, call: Call): object | Promise<object>;
}) =>
  define({
    ...definition,
    effect: 'reads',
    input: { operationId, ...(definition.input as z.ZodRawShape) },
    policy: {},
    handle: (args, call) =>
      definition.handle(call.intents.get(args.operationId), args as JsonObject as ArgsOf<Shape>, call),
  });

const observe = onIntent({
  name: 'observe',
  summary: 'Look again, search the whole page, or switch tab, app or provider. It makes a new revision.',
  input: { ...OBSERVATION_TARGET, ...NARROWING, basedOnRevision: z.int().min(1).optional() },
  handle: (found, request) =>
    onLive(found, async (intent) => {
      const failure = await intent.observe(request);
      await intent.manager?.review();
      return failure;
    }),
});

const status = onIntent({
  name: 'status',
  summary: 'Give its state and a page of its history.',
  input: {
    afterSequence: z.int().min(0).default(0).describe('history.lastSequence of the page before.'),
    limit: z.int().min(1).max(1000).optional(),
  },
  handle(intent, { afterSequence, limit }, { caller }) {
    const history = intent.log.history(afterSequence, limit, listRoom(caller.replyBytes));
    return { ...intent.reply(), goal: intent.start.goal, history };
  },
});

const wait = onIntent({
  name: 'wait',
  summary: 'Wait until it has ended or needs a decision.',
  input: { waitMs: z.int().min(0).max(60_000).default(30_000) },
  async handle(intent, { waitMs }, { deadline }) {
    const outcome = intent instanceof Intent ? await intent.untilIdle(deadline.within(waitMs)) : { timedOut: false };
    return intent.reply(undefined, outcome);
  },
});

const pause = onIntent({
  name: 'pause',
  summary: 'Refuse decisions until resume. Its time goes on running.',
  handle: (found) => onLive(found, (intent) => intent.pause()),
});

const resume = onIntent({
  name: 'resume',
  summary: 'Take decisions again. An autonomous Intent goes on by itself.',
  handle: (found) => onLive(found, (intent) => intent.resume()),
});

const cancel = onIntent({
  name: 'cancel',
  summary: 'End it. An action under way is waited for, and nothing is undone.',
  handle(found) {
    if (found instanceof PassiveIntent) found.end('cancelled');
    return found instanceof Intent ? onLive(found, (intent) => intent.cancel()) : found.reply();
  },
});

const intervene = onIntent({
  name: 'intervene',
  summary: 'End it as intervention_required, because a person must take over.',
  input: { reason: z.string().trim().min(1).max(500) },
  handle: (found, { reason }) => onLive(found, (intent) => intent.end('intervention_required', null, reason)),
});

const exportIntent = onIntent({
  name: 'export',
  summary: 'Give its actions as a Script, with stable selectors and waits, that runs again with no model.',
  input: { language: language.default('javascript') },
  handle(intent, { language }, { caller }) {
    const exported = exportScript(intent, language, caller.cwd);
    return { command: 'intent', operationId: intent.id, status: intent.status, ...exported };
  },
});

const list = define({
  name: 'list',
  summary: 'List the live Intents.',
  effect: 'reads',
  policy: {},
  handle: (_, { intents }) => ({
    operations: [...intents.live].map(([operationId, { status, state, start }]) => {
      return { operationId, status, revision: state.revision, goal: start.goal.slice(0, 200), target: start.target };
    }),
  }),
});

export const intentCommands = operationsOf(
  {
    name: 'intent',
    summary:
      'Work towards a goal step by step: observe, decide, act. Each decision is bound to the observation that it saw.',
    details: 'It outlives its client, keeps evidence, and can be exported as a Script.',
    platform: 'multi',
    role: 'execution',
  },
  [start, decide, observe, status, wait, pause, resume, cancel, intervene, exportIntent, list],
);
