import { z } from 'zod';
import type { Deadline } from '../../core/deadline.ts';
import { invalidArgument, TillerError, toFailure } from '../../core/errors.ts';
import { type JsonObject, sortedJson } from '../../core/json.ts';
import { findPython } from '../operations/code/runner.ts';
import { operationId } from '../operations/evidence/operations.ts';
import { sha256 } from '../operations/evidence/record.ts';
import type { Paging, ScriptRecord } from '../operations/script/record.ts';
import { ScriptRun } from '../operations/script/run.ts';
import { freeze, scriptSpec } from '../operations/script/spec.ts';
import { type AppCommand, type AppContext, operation } from './define.ts';
import { inputPath, outputPath } from './paths.ts';

const paging = {
  afterSequence: z.int().min(0).optional().describe('Give the events after this eventSequence.'),
  limit: z.int().min(1).max(1000).optional(),
  eventLimit: z.int().min(1).max(1000).optional(),
  includeCatalog: z.boolean().optional().describe('Add the commands that each permission opens.'),
};

const waitMs = z.int().min(0).max(60_000);
const thenWait = waitMs.optional().describe('Wait this long for its end or its next question, and give its result.');

type View = Paging & { includeCatalog?: boolean; waitMs?: number; withHistory?: boolean };

/** With no cursor to go by, a reply has the last few events. */
const latest = ({ log }: ScriptRecord) => Math.max(0, log.sequence - 10);

const needsAttention = (script: ScriptRecord) =>
  script.hasEnded || script.status === 'waiting_for_agent' || script.status.startsWith('paused');

async function waitOn(
  script: ScriptRecord,
  condition: () => boolean,
  ms: number,
  deadline: Deadline,
): Promise<JsonObject> {
  const timedOut =
    script instanceof ScriptRun && !(await deadline.within(ms).until(script.changed.subscribe, condition));
  return { timedOut, waitMs: ms };
}

function reply(script: ScriptRecord, view: View, { apps }: AppContext, more: JsonObject = {}): JsonObject {
  const isInline = script.status === 'completed' && view.waitMs !== undefined;
  const { afterSequence = script.log.sequence, limit } = view;
  return {
    ...script.snapshot(view),
    // The events say the same, so its items come only from status, or when they are asked for by number.
    history:
      limit === undefined && !view.withHistory
        ? undefined
        : script.log.history(script.start.target, afterSequence, limit),
    ...(isInline && { result: script.result(), persisted: true }),
    catalog: view.includeCatalog ? apps.scriptCatalog() : undefined,
    ...more,
  };
}

/** Runs an operation on a Script. Its reply is the snapshot whether it worked or not, so the caller can always go on. */
async function onScript(
  args: View & { operationId: string },
  context: AppContext,
  work: (script: ScriptRecord) => unknown,
): Promise<JsonObject> {
  const { scripts } = context.apps;
  const before = scripts.get(args.operationId);
  const view = { afterSequence: before.log.sequence, ...args };
  try {
    await work(before);
  } catch (error) {
    if (!(error instanceof TillerError)) throw error;
    return reply(before, view, context, { ...toFailure(error) });
  }
  const script = scripts.live.get(args.operationId) ?? before;
  const waited =
    args.waitMs === undefined ? {} : await waitOn(script, () => needsAttention(script), args.waitMs, context.deadline);
  return reply(script, view, context, waited);
}

function assertLive(script: ScriptRecord): asserts script is ScriptRun {
  if (!(script instanceof ScriptRun))
    throw new TillerError('operation_stopped', `The Script is ${script.status}, and nothing was done.`);
}

const start = operation({
  summary: 'Run it. With waitMs the result comes inline when it ends in time.',
  mutation: true,
  startsProcess: true,
  input: {
    script: scriptSpec,
    operationId: operationId.optional(),
    waitMs: thenWait,
    recordingDir: outputPath
      .optional()
      .describe('A new folder that gets every record, and a screenshot of every step.'),
    pythonPath: inputPath.optional(),
  },
  async handle({ script: spec, pythonPath, waitMs, ...options }, context) {
    if (pythonPath !== undefined && spec.language !== 'python')
      throw invalidArgument('pythonPath', 'is for a Python Script.');
    const { apps, caller, deadline } = context;
    const script = apps.scripts.start({ ...freeze(spec, caller.cwd, 'script'), pythonPath }, caller, options);
    const waited = waitMs === undefined ? {} : await waitOn(script, () => needsAttention(script), waitMs, deadline);
    return reply(script, { afterSequence: latest(script), waitMs }, context, waited);
  },
});

const wait = operation({
  summary: 'Wait for the next event after afterSequence. Without one, wait for its end, a question or a pause.',
  input: { operationId, waitMs: waitMs.default(30_000), until: z.enum(['event', 'attention']).optional(), ...paging },
  async handle(args, context) {
    const script = context.apps.scripts.get(args.operationId);
    const { afterSequence = 0, until = args.afterSequence === undefined ? 'attention' : 'event' } = args;
    const isOver = () =>
      until === 'event' ? script.hasEnded || script.log.sequence > afterSequence : needsAttention(script);
    const waited = await waitOn(script, isOver, args.waitMs, context.deadline);
    const from = args.afterSequence ?? (until === 'event' ? 0 : latest(script));
    return reply(script, { ...args, afterSequence: from }, context, waited);
  },
});

const decide = operation({
  summary: 'Answer its pendingQuestion. The same answer may be sent twice.',
  mutation: true,
  input: {
    operationId,
    requestId: z.string().max(100),
    revision: z.int().min(1),
    decision: z.json(),
    waitMs: thenWait,
    ...paging,
  },
  handle: ({ requestId, revision, decision, ...args }, context) =>
    onScript(args, context, (script) => {
      const { question, log } = script;
      const answered = log.records.find(
        ({ type, facts }) => type === 'agent_decision' && facts.requestId === requestId,
      );
      if (requestId !== `ask-${revision}` || (!answered && question?.requestId !== requestId)) {
        const open = question
          ? `Its question is ${question.requestId}, at revision ${question.revision}.`
          : 'It has no open question.';
        throw new TillerError('stale_decide', `That answers nothing that the Script is asking. ${open}`);
      }
      if (answered?.facts.decisionSha256 === sha256(sortedJson(decision))) return;
      if (answered) throw invalidArgument('decision', `${requestId} has been answered, and differently.`);
      assertLive(script);
      script.answer(requestId, decision);
    }),
});

export const script: AppCommand = {
  name: 'script',
  domain: 'execution',
  role: 'execution',
  platform: 'multi',
  summary: 'Run your own JavaScript or Python, whose main(ctx) drives apps and terminals with ctx.call.',
  details:
    'ctx has inputs, target, call(command, args), assert({name, condition, evidence}) (assert_ in Python), progress, checkpoint, resume, controlPoint and askAgent. ' +
    "A call gives {ok, result, evidence} and doesn't throw. The status completed says nothing about assertions: see rollingSummary.",
  operations: {
    start,
    status: operation({
      summary: 'Give its state and its events.',
      input: { operationId, ...paging },
      handle: (args, context) =>
        reply(
          context.apps.scripts.get(args.operationId),
          { ...args, afterSequence: args.afterSequence ?? 0, withHistory: true },
          context,
        ),
    }),
    wait,
    decide,
    result: operation({
      summary: 'Give what it returned, also after a restart of the runtime.',
      input: { operationId },
      handle({ operationId }, { apps }) {
        const found = apps.scripts.get(operationId);
        return {
          command: 'script',
          operationId,
          status: found.status,
          result: found.result(),
          resultRef: found.resultRef,
          persisted: true,
        };
      },
    }),
    pause: operation({
      summary: 'Hold it at its next use of ctx. Its time goes on running.',
      input: { operationId, ...paging },
      handle: (args, context) =>
        onScript(args, context, (found) => {
          assertLive(found);
          found.pause();
        }),
    }),
    resume: operation({
      summary: 'Let it go on, or restart one that crashed from its checkpoint.',
      mutation: true,
      startsProcess: true,
      input: { operationId, waitMs: thenWait, ...paging },
      handle: (args, context) =>
        onScript(args, context, (found) =>
          found instanceof ScriptRun ? found.resume() : context.apps.scripts.restart(found, context.caller),
        ),
    }),
    cancel: operation({
      summary: 'End its process. An action under way is waited for, and nothing is undone.',
      input: { operationId, ...paging },
      handle: (args, context) => onScript(args, context, (found) => context.apps.scripts.cancel(found)),
    }),
    list: operation({
      summary: 'List the running Scripts.',
      input: {},
      handle: (_, { apps }) => ({
        operations: [...apps.scripts.live].map(([operationId, { status, start }]) => ({
          operationId,
          status,
          name: start.name,
        })),
      }),
    }),
    'runtime-status': operation({
      summary: 'Say which languages this machine can run.',
      startsProcess: true,
      input: {},
      handle(_, { caller }) {
        const python = () => {
          try {
            return { available: true, executable: findPython(caller) };
          } catch (error) {
            return { available: false, message: toFailure(error).message };
          }
        };
        return {
          command: 'script',
          runtimes: {
            javascript: { available: true, executable: process.execPath, version: process.version },
            python: python(),
          },
        };
      },
    }),
  },
};
