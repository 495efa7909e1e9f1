import { z } from 'zod';
import type { Deadline } from '../../core/deadline.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { invalidArgument, missingArgument, TillerError, toFailure } from '../../core/errors.ts';
import { isRecord, type JsonObject } from '../../core/json.ts';
import { language } from '../envelope/extract-schema.ts';
import { NARROWING } from '../model/selector-schema.ts';
import { target } from '../model/target.ts';
import { operationId } from '../operations/evidence/operations.ts';
import { budget } from '../operations/intent/autopilot.ts';
import { requirement } from '../operations/intent/captures.ts';
import { decision } from '../operations/intent/decision.ts';
import { exportScript } from '../operations/intent/export.ts';
import { Intent } from '../operations/intent/intent.ts';
import { VIEWPOINT } from '../operations/intent/observation-target.ts';
import { type AppCommand, type AppContext, operation } from './define.ts';
import { inputPath, outputPath } from './paths.ts';

/** Runs an operation on a live Intent. Its reply is the snapshot whether it worked or not, so the caller can always go on. */
async function onIntent(
  id: string,
  { apps }: AppContext,
  stopped: ErrorCode,
  work: (intent: Intent) => unknown,
): Promise<JsonObject> {
  const intent = apps.intents.get(id);
  const since = intent.log.sequence;
  try {
    if (!(intent instanceof Intent))
      throw new TillerError(stopped, `The Intent is ${intent.state.status}, which is final. Nothing was done.`);
    const outcome = await work(intent);
    return intent.reply(since, isRecord(outcome) ? outcome : {});
  } catch (error) {
    // An action may have been taken before its receipt failed to be stored.
    const wasSent =
      intent.log.records.slice(since).some(({ kind }) => kind === 'dispatch-marker') &&
      intent.state.status === 'blocked_evidence_store';
    return intent.reply(since, { dispatched: wasSent ? null : false, ambiguous: wasSent, ...toFailure(error) });
  }
}

/** Waits until an autonomous Intent has ended or needs someone, and any Intent until its action is over. */
async function attention(intent: Intent, { apps }: AppContext, deadline: Deadline): Promise<JsonObject> {
  if (intent.managed) return { timedOut: !(await intent.managed.review(deadline)) };
  const autopilot = apps.intents.autopilots.get(intent);
  const isStill = () =>
    intent.state.hasEnded ||
    intent.state.status === 'paused' ||
    (!autopilot?.isFlying && !intent.isEnding && intent.state.status.startsWith('waiting'));
  const timedOut = !(await deadline.until(intent.changed.subscribe, isStill));
  const failed =
    intent.state.error === 'agent_adapter_failed' &&
    intent.log.records.findLast(({ type }) => type === 'agent_adapter_failed');
  return { timedOut, ...(failed && { message: `The agent module failed: ${failed.facts.message}` }) };
}

const start = operation({
  summary: 'Begin, and give the first observation. A supervised Intent does nothing until you decide.',
  mutation: true,
  startsProcess: true,
  input: {
    goal: z.string().trim().min(1).max(4000),
    target,
    ...VIEWPOINT,
    operationId: operationId.optional(),
    timeoutMs: z.int().min(1).max(86_400_000).default(300_000).describe('Its whole life, pauses included.'),
    require: requirement.optional().describe('Streams to add to each observation.'),
    recordingDir: outputPath
      .optional()
      .describe('A new folder that gets every record, and a screenshot of every step.'),
    mode: z.enum(['supervised', 'autonomous']).default('supervised'),
    agentModule: inputPath
      .optional()
      .describe('For autonomous: a JavaScript file whose decide({goal, revision, summary}) returns each decision.'),
    budget: budget.optional(),
  },
  async handle({ mode, agentModule, budget: limits, ...request }, context) {
    if (mode === 'autonomous' && agentModule === undefined) throw missingArgument('agentModule');
    if (mode === 'supervised' && (agentModule || limits))
      throw invalidArgument(agentModule ? 'agentModule' : 'budget', 'needs mode "autonomous".');
    const autonomy = agentModule === undefined ? undefined : { agentModule, budget: limits ?? budget.parse({}) };
    const intent = await context.apps.intents.create({ ...request, autonomy }, context.caller);
    const failure = await intent.observe({});
    if (failure || !autonomy) return intent.reply(0, failure);
    context.apps.intents.autopilots.get(intent)?.fly();
    return intent.reply(0, await attention(intent, context, context.deadline));
  },
});

const decide = operation({
  summary: 'Act on the current observation and get the next, or end the Intent.',
  mutation: true,
  input: { operationId, decision },
  folderOf: ({ operationId }, { intents }) => intents.live.get(String(operationId))?.folder,
  handle: ({ operationId, decision }, context) =>
    onIntent(operationId, context, 'not_waiting_for_decision', async (intent) => {
      const outcome = await intent.carryOut(decision, intent.vet(decision, 'waiting_for_decision'));
      await intent.managed?.review(outcome.dispatched ? context.deadline : undefined);
      return outcome;
    }),
});

const observe = operation({
  summary: 'Look again, search the whole page, or switch tab, app or provider. It makes a new revision.',
  input: { operationId, ...VIEWPOINT, ...NARROWING, basedOnRevision: z.int().min(1).optional() },
  handle: ({ operationId, ...request }, context) =>
    onIntent(operationId, context, 'operation_stopped', async (intent) => {
      const failure = await intent.observe(request);
      await intent.managed?.review();
      return failure;
    }),
});

const status = operation({
  summary: 'Give its state and a page of its history.',
  input: {
    operationId,
    afterSequence: z.int().min(0).default(0).describe('history.lastSequence of the page before.'),
    limit: z.int().min(1).max(1000).optional(),
  },
  handle({ operationId, afterSequence, limit }, { apps }) {
    const intent = apps.intents.get(operationId);
    const { goal, target } = intent.state.start;
    return { ...intent.reply(), goal, history: intent.log.history(target, afterSequence, limit) };
  },
});

const wait = operation({
  summary: 'Wait until it has ended or needs a decision.',
  input: { operationId, waitMs: z.int().min(0).max(60_000).default(30_000) },
  async handle({ operationId, waitMs }, context) {
    const intent = context.apps.intents.get(operationId);
    const outcome =
      intent instanceof Intent
        ? await attention(intent, context, context.deadline.within(waitMs))
        : { timedOut: false };
    return intent.reply(undefined, outcome);
  },
});

const control = (summary: string, work: (intent: Intent, context: AppContext) => Promise<void> | void) =>
  operation({
    summary,
    input: { operationId },
    handle: ({ operationId }, context) =>
      onIntent(operationId, context, 'operation_stopped', (intent) => work(intent, context)),
  });

export const intent: AppCommand = {
  name: 'intent',
  domain: 'execution',
  role: 'execution',
  platform: 'multi',
  summary:
    'Work towards a goal step by step: observe, decide, act. Each decision is bound to the observation that it saw.',
  details: 'It outlives its client, keeps evidence, and can be exported as a Script.',
  operations: {
    start,
    decide,
    observe,
    status,
    wait,
    pause: control('Refuse decisions until resume. Its time goes on running.', (intent) => intent.pause()),
    resume: control('Take decisions again. An autonomous Intent goes on by itself.', (intent, { apps }) => {
      intent.resume();
      apps.intents.autopilots.get(intent)?.fly();
    }),
    cancel: operation({
      summary: 'End it. An action under way is waited for, and nothing is undone.',
      input: { operationId },
      async handle({ operationId }, { apps }) {
        const found = apps.intents.get(operationId);
        const since = found.log.sequence;
        if (found instanceof Intent) await found.cancel();
        return found.reply(since);
      },
    }),
    intervene: operation({
      summary: 'End it as intervention_required, because a person must take over.',
      input: { operationId, reason: z.string().trim().min(1).max(500) },
      handle: ({ operationId, reason }, context) =>
        onIntent(operationId, context, 'operation_stopped', (intent) => intent.end('intervention_required', reason)),
    }),
    export: operation({
      summary: 'Give its actions as a Script, with stable selectors and waits, that runs again with no model.',
      input: { operationId, language: language.default('javascript') },
      handle({ operationId, language }, { apps }) {
        const { log, state } = apps.intents.get(operationId);
        return {
          command: 'intent',
          operationId,
          status: state.status,
          ...exportScript(log.read(), state.start, language),
        };
      },
    }),
    list: operation({
      summary: 'List the live Intents.',
      input: {},
      handle: (_, { apps }) => ({
        operations: [...apps.intents.live].map(([operationId, { state }]) => ({
          operationId,
          status: state.status,
          revision: state.revision,
          goal: state.start.goal.slice(0, 200),
          target: state.start.target,
        })),
      }),
    }),
  },
};
