import { briefFor } from '../agents/hooks/brief.ts';
import { HookPayload } from '../agents/hooks/payload.ts';
import { endsCall, noteToolHook, ownerOf, toolCallOf } from '../agents/hooks/tool-call.ts';
import type { NOTE_KINDS, Report } from '../agents/report.ts';
import { blockOf } from '../core/caller.ts';
import { hasCode, missingArgument } from '../core/errors.ts';
import { quietly } from '../core/files.ts';
import { Logger } from '../core/logger.ts';
import { holdsKey } from '../core/redaction/index.ts';
import { findRuntime } from '../mailbox/launch.ts';
import { loadBundle } from './bundles.ts';
import type { CliContext, CliDriver } from './context.ts';
import { noteForGoal, notePrompt, restateGoal } from './goal-hooks.ts';
import { decide, noteToolRan, reopenRefusals } from './hook-approval.ts';
import { correctBlock } from './hook-block.ts';
import { print, printJson, tell } from './print.ts';

/** An agent waits for its hooks, and must not wait long for a runtime that hangs. */
const REPORT_MS = 2000;

/** A hook that gave up on a busy client's input would let a call or a key through. Clients give a hook 10 s. */
const LATE_INPUT_MS = 7000;

/** A client goes by a hook's decision only if the hook has ended in time. */
const EXIT_BY_MS = 8500;

const ownBlock = ({ config }: CliContext) => blockOf(process.env, config.path);

async function readPayload(context: CliContext, silenceMs?: number): Promise<HookPayload> {
  const payload = await HookPayload.read(silenceMs);
  await correctBlock(payload, context, REPORT_MS);
  return payload;
}

/** Outside a block there is nobody to tell, and no failure here is the agent's concern. */
async function tellBlock(context: CliContext, report: Report): Promise<void> {
  try {
    if (ownBlock(context) && findRuntime(context.config))
      await context.call('agent.report', { ...report }, { signal: AbortSignal.timeout(REPORT_MS) });
  } catch {
    // The block catches up with the next report.
  }
}

const brief: CliDriver = async (_, context) => {
  const payload = await HookPayload.read();
  const isDaemons = await correctBlock(payload, context, REPORT_MS);
  const answer = payload.dialect.context(briefFor(ownBlock(context)) + (await restateGoal(context, payload)));
  if (typeof answer === 'string') print(answer);
  else printJson(answer);
  // The prompt's hook comes next, and has more to tell the block by.
  if (isDaemons) return 0;
  // A compaction starts the session afresh in the middle of a turn.
  await tellBlock(context, payload.report(payload.text('source') === 'compact' ? 'numbers' : 'start'));
  return 0;
};

const note: CliDriver = async ({ kind: given }, context) => {
  // The parser has checked it.
  const kind = given as (typeof NOTE_KINDS)[number];
  const texts = [
    'new_cwd',
    'tool_input.file_path',
    'tool_input.notebook_path',
    'tool_input.command',
    'error',
    'message',
    'last_assistant_message',
    'agent_type',
  ];
  const payload = await readPayload(context);
  const happened = kind === 'done' ? payload.ending : kind;
  if (kind === 'tool' && endsCall(context.config, payload))
    await loadBundle(context.dist, 'snapshot').toolEnded(context.config, toolCallOf(payload));
  if (kind === 'tool') await noteToolRan(context, payload);
  const isSentBack = await noteForGoal(context, payload, happened);
  await tellBlock(context, payload.report(isSentBack ? 'numbers' : happened, ...texts));
  if (!isSentBack && ['done', 'failure', 'interrupted'].includes(happened))
    await loadBundle(context.dist, 'snapshot').turnEnded(context.config, ownerOf(payload));
  return 0;
};

const snapshot: CliDriver = async (_, context) => {
  const payload = await readPayload(context, LATE_INPUT_MS);
  const prompt = payload.text('prompt') ?? '';
  if (holdsKey(prompt)) {
    const reason =
      'Tiller stopped this prompt, because it holds what looks like a key or token. Put the key in an ignored file such as .env, and refer to it by name.';
    printJson(payload.dialect.stopPrompt(reason));
    await tellBlock(context, { ...payload.report('prompt-stopped'), refusal: 'a prompt that holds a key' });
    return 0;
  }
  const told = Promise.all([
    tellBlock(context, payload.report('prompt')),
    notePrompt(context, payload),
    reopenRefusals(context, payload),
  ]);
  const { snapshotHook } = loadBundle(context.dist, 'snapshot');
  const turn = { owner: ownerOf(payload), conversation: payload.text('session_id') };
  const message = await snapshotHook(context.config, payload.text('cwd'), prompt, turn);
  if (message !== undefined) {
    tell(message);
    new Logger(context.config.log).info(`snapshot: ${message}`);
    await tellBlock(context, { ...payload.report('skipped'), text: message });
  }
  await told;
  return 0;
};

const checkCommand: CliDriver = async ({ command }, context) => {
  if (typeof command !== 'string') throw missingArgument('command');
  const { fields, text } = await loadBundle(context.dist, 'guard').checkCommand(command, context.config);
  if (!context.json) for (const problem of fields.problems) tell(problem);
  return context.succeed(fields, text);
};

const guard: CliDriver = async (args, context) => {
  if (Object.keys(args).length > 0) return checkCommand(args, context);
  const payload = await readPayload(context, LATE_INPUT_MS);
  const { guardHook } = loadBundle(context.dist, 'guard');
  quietly(() => noteToolHook(context.config));
  const protectAndDecide: Parameters<typeof guardHook>[2]['decide'] = async ({ isInert, ...action }) => {
    const tool = toolCallOf(payload);
    const { command, cwd, project } = action;
    let decision: { refusal?: string; ask?: string } = {};
    if (isInert && !tool.isRelay) return decision;
    await loadBundle(context.dist, 'snapshot').protectTool(context.config, tool, action, async (risks) => {
      if (risks.length > 0) decision = await decide(context, payload, { command, cwd, project, risks });
      return decision.refusal === undefined;
    });
    return decision;
  };
  const canAsk = () => payload.dialect.canAsk((path) => payload.text(path));
  const { refusal, ask, warning } = await guardHook(payload.raw, context.config, { canAsk, decide: protectAndDecide });
  const { helpersInput } = payload;
  const changed = helpersInput && payload.dialect.changeInput?.(helpersInput);
  // An "allow" would skip the client's own permission question, so with no objection there is no decision.
  if (refusal) printJson(payload.dialect.denyTool(refusal, payload.text('hook_event_name')));
  else if (ask) printJson(payload.dialect.askTool([ask, warning].filter(Boolean).join('\n')));
  else if (warning || changed) printJson({ ...changed, systemMessage: warning && `Tiller: ${warning}` });
  setTimeout(() => process.exit(0), Math.max(1, EXIT_BY_MS - performance.now())).unref();
  await tellBlock(context, { ...payload.report('before-tool'), refusal });
  return 0;
};

const ask: CliDriver = async (args, context) => {
  const url = args.url ?? (await HookPayload.read()).text('url', 'tool_input.url');
  if (url === undefined) throw missingArgument('url');
  try {
    await context.call('ask.show', { url });
  } catch (error) {
    if (!hasCode(error, 'no_window')) throw error;
    tell(`No window is open, so nobody was asked. The page is ${url}`);
  }
  return 0;
};

const statusline: CliDriver = async ({ then: own }, context) => {
  const payload = await HookPayload.read();
  const report = payload.report('numbers');
  const { model, contextPercent, costUsd } = report;
  const told = tellBlock(context, report);
  const parts = [
    model,
    contextPercent !== undefined && `${Math.round(contextPercent)}% of context`,
    costUsd !== undefined && `$${costUsd.toFixed(2)}`,
  ];
  if (typeof own === 'string')
    process
      .getBuiltinModule('node:child_process')
      .spawnSync('/bin/sh', ['-c', own], { input: payload.raw, stdio: ['pipe', 'inherit', 'inherit'] });
  else print(`${parts.filter(Boolean).join(' · ')}\n`);
  await told;
  return 0;
};

export const hookDrivers = { brief, note, snapshot, guard, ask, statusline };
