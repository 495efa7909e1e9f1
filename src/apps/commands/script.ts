import { z } from 'zod';
import { type ArgsOf, commandsOf } from '../../command/command.ts';
import { filePath } from '../../command/fields.ts';
import type { Caller } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import { invalidArgument, TillerError, toFailure } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { listRoom } from '../../core/reply-size.ts';
import { findPython } from '../operations/code.ts';
import { operationId, record, recordingDir } from '../operations/evidence/operations.ts';
import { digestOf } from '../operations/evidence/record.ts';
import type { ScriptRecord } from '../operations/script/record.ts';
import { ScriptRun } from '../operations/script/run.ts';
import type { Scripts } from '../operations/script/scripts.ts';
import { freeze, scriptSpec } from '../operations/script/spec.ts';
import { type AppFacts, operationsOf } from './define.ts';

interface Services {
  scripts: Scripts;
  /** The commands that each permission opens to `ctx.call`. */
  scriptCatalog(): Record<string, string[]>;
}

type Context = Services & { caller: Caller; deadline: Deadline };

const define = commandsOf<Services, AppFacts>();

const paging = {
  afterSequence: z.int().min(0).optional().describe('Give the events after this eventSequence.'),
  limit: z.int().min(1).max(1000).optional(),
  eventLimit: z.int().min(1).max(1000).optional(),
  includeCatalog: z.boolean().optional().describe('Add the commands that each permission opens.'),
};

const waitMs = z.int().min(0).max(60_000);
const thenWait = waitMs.optional().describe('Wait this long for its end or its next question, and give its result.');

type View = ArgsOf<typeof paging> & { afterSequence: number; waitMs?: number; withHistory?: boolean };

/** With no cursor to go by, a reply has the last few events. */
const latest = ({ log }: ScriptRecord) => Math.max(0, log.sequence - 10);

/** Waits for its end, or else by default for a question or a pause. */
async function waitOn(
  script: ScriptRecord,
  waitMs: number | undefined,
  deadline: Deadline,
  isOver = () => script.isWaiting,
) {
  if (waitMs === undefined) return {};
  const hasCome = await deadline.within(waitMs).until(script.changed.subscribe, () => script.hasEnded || isOver());
  return { timedOut: !hasCome, waitMs };
}

function reply(
  script: ScriptRecord,
  view: View,
  { scriptCatalog, caller }: Context,
  more: JsonObject = {},
): JsonObject {
  const isInline = script.status === 'completed' && view.waitMs !== undefined;
  const { afterSequence, limit, eventLimit = limit } = view;
  const room = listRoom(caller.replyBytes);
  return {
    ...script.snapshot(afterSequence, eventLimit, room),
    // The events say the same, so its items come only from status, or when they are asked for by number.
    history: view.withHistory || limit ? script.log.history(afterSequence, limit, room) : undefined,
    ...(isInline && { result: script.result(), persisted: true }),
    catalog: view.includeCatalog ? scriptCatalog() : undefined,
    ...more,
  };
}

/** Runs an operation on a Script. Its reply is the snapshot whether it worked or not, so the caller can always go on. */
async function onScript(
  args: Partial<View> & { operationId: string },
  context: Context,
  work: (script: ScriptRecord) => unknown,
): Promise<JsonObject> {
  const { scripts } = context;
  const before = scripts.get(args.operationId);
  const view = { afterSequence: before.log.sequence, ...args };
  try {
    await work(before);
  } catch (error) {
    if (!(error instanceof TillerError)) throw error;
    return reply(before, view, context, { ...toFailure(error) });
  }
  const script = scripts.live.get(args.operationId) ?? before;
  return reply(script, view, context, await waitOn(script, args.waitMs, context.deadline));
}

function live(script: ScriptRecord): ScriptRun {
  if (script instanceof ScriptRun) return script;
  throw new TillerError('operation_stopped', `The Script is ${script.status}, and nothing was done.`);
}

const start = define({
  name: 'start',
  summary: 'Run it. With waitMs the result comes inline when it ends in time.',
  startsProcess: true,
  input: {
    script: scriptSpec,
    operationId: operationId.optional(),
    waitMs: thenWait,
    recordingDir,
    record,
    pythonPath: filePath.optional(),
  },
  policy: { reads: ['script.sourcePath', 'script.cwd', 'script.target.adb', 'pythonPath'], writes: ['recordingDir'] },
  async handle({ script: spec, pythonPath, waitMs, ...options }, context) {
    if (pythonPath !== undefined && spec.language !== 'python')
      throw invalidArgument('pythonPath', 'is for a Python Script.');
    const { scripts, caller, deadline } = context;
    const script = scripts.start({ ...freeze(spec, caller.cwd, 'script'), pythonPath }, caller, options);
    const waited = await waitOn(script, waitMs, deadline);
    return reply(script, { afterSequence: latest(script), waitMs }, context, waited);
  },
});

const wait = define({
  name: 'wait',
  summary: 'Wait for the next event after afterSequence. Without one, wait for its end, a question or a pause.',
  effect: 'reads',
  input: { operationId, waitMs: waitMs.default(30_000), until: z.enum(['event', 'attention']).optional(), ...paging },
  policy: {},
  async handle(args, context) {
    const script = context.scripts.get(args.operationId);
    const { afterSequence = 0, until = args.afterSequence === undefined ? 'attention' : 'event' } = args;
    const isOver = () => (until === 'event' ? script.log.sequence > afterSequence : script.isWaiting);
    const waited = await waitOn(script, args.waitMs, context.deadline, isOver);
    const from = args.afterSequence ?? (until === 'event' ? 0 : latest(script));
    return reply(script, { ...args, afterSequence: from }, context, waited);
  },
});

const decide = define({
  name: 'decide',
  summary: 'Answer its pendingQuestion. The same answer may be sent twice.',
  input: {
    operationId,
    requestId: z.string().max(100),
    revision: z.int().min(1),
    decision: z.json(),
    waitMs: thenWait,
    ...paging,
  },
  policy: {},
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
      if (answered?.facts.decisionSha256 === digestOf(decision)) return;
      if (answered) throw invalidArgument('decision', `${requestId} has been answered, and differently.`);
      live(script).answer(requestId, decision);
    }),
});

const status = define({
  name: 'status',
  summary: 'Give its state and its events.',
  effect: 'reads',
  input: { operationId, ...paging },
  policy: {},
  handle: (args, context) =>
    reply(context.scripts.get(args.operationId), { afterSequence: 0, ...args, withHistory: true }, context),
});

const result = define({
  name: 'result',
  summary: 'Give what it returned, also after a restart of the runtime.',
  effect: 'reads',
  input: { operationId },
  policy: {},
  handle({ operationId }, { scripts }) {
    const script = scripts.get(operationId);
    const { status, resultRef } = script;
    return { command: 'script', operationId, status, result: script.result(), resultRef, persisted: true };
  },
});

const control = (name: string, summary: string, work: (script: ScriptRecord) => unknown) =>
  define({
    name,
    summary,
    effect: 'reads',
    input: { operationId, ...paging },
    policy: {},
    handle: (args, context) => onScript(args, context, work),
  });

const pause = control('pause', 'Hold it at its next use of ctx. Its time goes on running.', (it) => live(it).pause());

const cancel = control('cancel', 'End its process. An action under way is waited for, and nothing is undone.', (it) =>
  it.cancel(),
);

const resume = define({
  name: 'resume',
  summary: 'Let it go on, or restart one that crashed from its checkpoint.',
  startsProcess: true,
  input: { operationId, waitMs: thenWait, ...paging },
  policy: {},
  handle: (args, context) =>
    onScript(args, context, (script) =>
      script instanceof ScriptRun ? script.resume() : context.scripts.restart(script, context.caller),
    ),
});

const list = define({
  name: 'list',
  summary: 'List the running Scripts.',
  effect: 'reads',
  policy: {},
  handle: (_, { scripts }) => ({
    operations: [...scripts.live].map(([operationId, { status, start }]) => ({
      operationId,
      status,
      name: start.name,
    })),
  }),
});

const runtimeStatus = define({
  name: 'runtime-status',
  summary: 'Say which languages this machine can run.',
  effect: 'reads',
  startsProcess: true,
  policy: {},
  handle(_, { caller }) {
    const javascript = { available: true, executable: process.execPath, version: process.version };
    let python: JsonObject;
    try {
      python = { available: true, executable: findPython(caller) };
    } catch (error) {
      python = { available: false, message: toFailure(error).message };
    }
    return { command: 'script', runtimes: { javascript, python } };
  },
});

export const scriptCommands = operationsOf(
  {
    name: 'script',
    summary: 'Run your own JavaScript or Python, whose main(ctx) drives apps and terminals with ctx.call.',
    details:
      'ctx has inputs, target, call(command, args), assert({name, condition, evidence}) (assert_ in Python), progress, checkpoint, resume, controlPoint and askAgent. ' +
      "A call gives {ok, result, evidence} and doesn't throw. The status completed says nothing about assertions: see rollingSummary.",
    platform: 'multi',
    role: 'execution',
  },
  [start, status, wait, decide, result, pause, resume, cancel, list, runtimeStatus],
);
