import { z } from 'zod';
import { REPORT_KINDS } from '../../agents/report.ts';
import { confirm } from '../../command/fields.ts';
import { presentJson, presentTable } from '../../command/present.ts';
import type { Presentation } from '../../command/reply.ts';
import { currentEnvironment } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import { invalidArgument, missingArgument, TillerError } from '../../core/errors.ts';
import { rawName, someNames } from '../../project/names.ts';
import { commandText } from '../../terminal/commands/exec.ts';
import { requireView } from '../actions/action.ts';
import { askWhere } from '../actions/agents.ts';
import { agentFor, LOOK_AGAIN_MS, tellAgent } from '../actions/send-prompt.ts';
import { agentsIn, blockOfReport } from '../model/agents.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import { listSnapshots, restoreProject, saveProject } from '../model/snapshots.ts';
import { ownBlock } from './controls.ts';
import { actorOf, asTool, blockFor, blockId, define } from './shared.ts';

const text = z.string().max(5000).optional();
const number = z.number().optional();

const report = define({
  name: 'agent.report',
  summary: "Take in what a hook says of its block's agent.",
  input: {
    kind: z.enum(REPORT_KINDS),
    ...{
      session: text,
      cwd: text,
      helper: text,
      tool: text,
      text,
      refusal: text,
      model: text,
      contextPercent: number,
      costUsd: number,
    },
    limits: z
      .record(z.string(), z.strictObject({ usedPercent: z.number(), resetsAt: z.number().nullable() }))
      .optional(),
  },
  policy: {},
  handle(given, { workspaces, caller }) {
    const own = workspaces.findBlock(caller.block);
    const block =
      own &&
      blockOfReport(
        given,
        own,
        workspaces.loaded.flatMap(({ blocks }) => blocks),
      );
    const signal = block?.watch?.agent.take(given);
    workspaces.services.events.collect();
    if (block && signal === 'clear') block.workspace.clearSignals([block]);
    else if (block && signal && signal !== 'clear')
      block.workspace.signal(block, signal, [given.tool, given.text].filter(Boolean).join(': '));
    block?.workspace.changed();
    return {};
  },
});

const ask = define({
  name: 'ask.show',
  summary: 'Ask the person where a page should open.',
  needsWindow: true,
  input: { url: z.string().min(1).max(8192) },
  policy: {},
  async handle({ url }, context) {
    const { workspace, all, caller, deadline } = actorOf(context);
    const own = all.findBlock(caller.block);
    askWhere({ workspace, block: own?.workspace === workspace ? own : workspace.activeTab?.active }, url);
    await workspace.settle(deadline);
    return {};
  },
});

const agents = define({
  name: 'agents',
  summary: 'List the agents of every window, those that wait first.',
  effect: 'reads',
  needsWindow: true,
  cli: { examples: ['tiller agents'] },
  policy: {},
  async handle(_, context) {
    const { loaded } = actorOf(context).all;
    await ShellWatch.observe(loaded.flatMap(({ blocks }) => blocks));
    return { agents: agentsIn(loaded) };
  },
  present({ agents: all }) {
    const rows = all.map(({ block, agent, status, signal, title = '', cwd }) => [
      String(block),
      agent,
      signal ?? status,
      title,
      cwd,
    ]);
    return rows.length > 0
      ? { text: presentTable([['BLOCK', 'AGENT', 'STATUS', 'TAB', 'FOLDER'], ...rows]) }
      : { text: '', note: 'No agent is running in a block.' };
  },
});

/** Waits for the end of the turn after `turn`, or with `orQuestion`, for a question too. */
async function awaitTurn(block: TerminalBlock, turn: number, limit: Deadline, orQuestion: boolean) {
  for (; ; await limit.next([block.workspace.onChange], LOOK_AGAIN_MS)) {
    await ShellWatch.observe([block]);
    const state = block.watch?.agent;
    const status = state?.status;
    const isGone = !block.jobs.agent || !block.workspace.tabOf(block);
    if (state && state.ends.count > turn)
      return { block: block.id, turn, done: true, status: state.ends.how, message: state.ends.message };
    if (isGone) return { block: block.id, turn, done: true, status: 'exited' };
    if (limit.remaining < 1 || (orQuestion && status === 'waiting'))
      return { block: block.id, turn, done: false, status };
  }
}

const prompt = define({
  name: 'prompt',
  ...asTool('prompt', "Prompt another block's agent, and wait for its turn."),
  summary: "Send a prompt to a block's agent, and wait for that turn to end.",
  details:
    "It prints the agent's last message, and exits with 1 when the turn failed or was interrupted. A busy agent is refused.",
  effect: 'destroys',
  needsWindow: true,
  input: {
    text: commandText.describe('The prompt.'),
    block: blockId.describe("The agent's block. Default: the active one, or the only agent of its project."),
    timeout: z.number().min(0).optional().describe('In seconds. On the command line there is none by default.'),
  },
  cli: { positionals: ['text'], examples: ["tiller prompt 'Run the tests, and mend what fails' --block 2"] },
  policy: { typed: ['text'] },
  async handle({ text: message, block: id, timeout = 30 }, context) {
    const actor = actorOf(context);
    const named = blockFor(actor, id);
    if (id !== undefined && id === actor.caller.block) throw ownBlock(id);
    const block =
      id === undefined
        ? await agentFor(actor, actor.all.findBlock(actor.caller.block) ?? named)
        : requireView({ block: named }, TerminalBlock, 'an agent');
    await ShellWatch.observe([block]);
    const state = block.watch?.agent;
    if (state?.status === 'working' && state.hasHooks)
      throw new TillerError(
        'agent_busy',
        `The agent in block ${block.id} is in a turn, so the prompt was not sent. \`tiller wait agentBusy false\` waits for its end.`,
      );
    const turn = await tellAgent(actor, block, message);
    return awaitTurn(block, turn, actor.deadline.within(timeout * 1000), true);
  },
});

const followPrompt = define({
  name: 'prompt.follow',
  summary: 'Go on waiting for a turn.',
  effect: 'reads',
  input: { block: z.int(), turn: z.int(), timeout: z.number().min(0), orQuestion: z.boolean() },
  policy: {},
  handle({ block: id, turn, timeout, orQuestion }, { workspaces, deadline }) {
    const block = workspaces.findBlock(id);
    return block instanceof TerminalBlock
      ? awaitTurn(block, turn, deadline.within(timeout * 1000), orQuestion)
      : { block: id, turn, done: true, status: 'exited' };
  },
});

const snapshots = define({
  name: 'snapshots',
  ...asTool('snapshots', 'Project files before each turn.'),
  summary: "List the snapshots of this folder's project, newest first, take one, or restore one.",
  details:
    'Restoring first saves the present. It brings back ignored files that are missing, and replaces changed ones only when their paths are given. It needs no window.',
  effect: 'destroys',
  startsProcess: true,
  input: {
    operation: z.enum(['list', 'take', 'restore']).describe('What to do.'),
    id: z.string().min(1).max(200).optional().describe('The snapshot to restore.'),
    paths: z
      .array(z.string().min(1).max(4096))
      .min(1)
      .max(1000)
      .optional()
      .describe('Restore only these files or folders, ignored ones too.'),
    confirm,
  },
  cli: {
    positionals: ['operation', 'id', 'paths'],
    examples: ['tiller snapshots list', 'tiller snapshots restore mfy3k2a1', 'tiller snapshots restore mfy3k2a1 .env'],
  },
  policy: {},
  async handle({ operation, id, paths }, context) {
    const {
      workspaces: { services },
      caller,
    } = context;
    const env = caller.env ?? currentEnvironment();
    if (paths && operation !== 'restore') throw invalidArgument('paths', 'only a restore takes paths.');
    if (operation === 'list') return { snapshots: listSnapshots(services, caller.cwd) };
    if (operation === 'take') return saveProject(services, caller.cwd, env, 'Saved by hand');
    if (id === undefined) throw missingArgument('id');
    return restoreProject(services, caller.cwd, env, id, context, paths);
  },
  present(reply): Presentation {
    if ('snapshots' in reply) return presentJson(reply.snapshots);
    if (!('undo' in reply)) return { text: `${reply.id}\n`, ...(reply.warning && { note: reply.warning }) };
    const { written, deleted, files, note } = reply;
    const line = (verb: string) => (name: string) => `${verb} ${someNames([rawName(name)])}\n`;
    const more = files - written.length - deleted.length;
    const lines = [
      ...written.map(line('wrote')),
      ...deleted.map(line('deleted')),
      more > 0 ? `and ${more} more\n` : '',
    ];
    return { text: `${note}\n${lines.join('')}` };
  },
});

export const agentCommands = [agents, prompt, followPrompt, snapshots, report, ask];
