import { z } from 'zod';
import { REPORT_KINDS } from '../../agents/report.ts';
import { presentTable } from '../../command/present.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { commandText } from '../../terminal/commands/exec.ts';
import { requireView } from '../actions/action.ts';
import { agentFor } from '../actions/agents.ts';
import { tellAgent } from '../actions/message-typer.ts';
import { askWhere } from '../actions/pages.ts';
import { agentsIn } from '../model/agents.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import { blockHolding, blockOfTurn } from '../model/conversations.ts';
import { anchorOf, asTool, blockFor, blockId, commandsUsing, refuseOwnBlock, windowCommandsUsing } from './shared.ts';

const POLL_MS = 100;

const define = windowCommandsUsing();
const defineAnywhere = commandsUsing<'events'>();

const text = z.string().max(5000).optional();
const number = z.number().optional();

export const report = defineAnywhere({
  name: 'agent.report',
  summary: "Take in what a hook says of its block's agent.",
  input: {
    kind: z.enum(REPORT_KINDS),
    ...{ session: text, helper: text, tool: text, text, refusal: text, model: text },
    contextPercent: number,
    costUsd: number,
    limits: z
      .record(z.string(), z.strictObject({ usedPercent: z.number(), resetsAt: z.number().nullable() }))
      .optional(),
  },
  policy: {},
  handle(given, { workspaces, events, caller }) {
    const block = workspaces.findBlock(caller.block);
    const signal = block?.watch?.agent.take(given);
    events.collect();
    if (signal) block?.workspace.signal(block, signal, [given.tool, given.text].filter(Boolean).join(': '));
    block?.workspace.changed();
  },
});

export const locate = defineAnywhere({
  name: 'agent.locate',
  summary: "Find the block of a conversation whose hooks run in Codex's daemon.",
  input: { session: z.string().max(5000), beginsTurn: z.boolean(), cwd: text, prompt: text },
  policy: {},
  async handle({ session, beginsTurn, cwd, prompt }, { workspaces: { blocks }, caller, deadline }) {
    const block = beginsTurn
      ? await blockOfTurn(session, { cwd: cwd ?? caller.cwd, prompt }, blocks, deadline)
      : blockHolding(session, blocks);
    return { block: block?.id };
  },
});

export const ask = define({
  name: 'ask.show',
  summary: 'Ask the person where a page should open.',
  input: { url: z.string().min(1).max(8192) },
  // A local server's address may hold its token, and this one is only shown to the person.
  policy: {},
  async handle({ url }, call) {
    askWhere({ workspace: call.workspace, block: anchorOf(call) }, url);
    await call.workspace.settle(call.deadline);
    return {};
  },
});

export const agents = define({
  name: 'agents',
  summary: 'List the agents of every window, those that wait first.',
  effect: 'reads',
  cli: { examples: ['tiller agents'] },
  policy: {},
  async handle(_, call) {
    const { loaded, blocks } = call.workspaces;
    await ShellWatch.observe(blocks);
    return { agents: agentsIn(loaded) };
  },
  present({ agents: all }) {
    const rows = all.map((one) => [String(one.block), one.agent, one.signal ?? one.status, one.title ?? '', one.cwd]);
    return rows.length > 0
      ? { text: presentTable([['BLOCK', 'AGENT', 'STATUS', 'TAB', 'FOLDER'], ...rows]) }
      : { text: '', note: 'No agent is running in a block.' };
  },
});

/** Waits for the end of the turn after `turn`, or with `orQuestion`, for a question too. */
async function awaitTurn(block: TerminalBlock, turn: number, limit: Deadline, orQuestion: boolean) {
  for (; ; await limit.next([block.workspace.onChange], POLL_MS)) {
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

export const prompt = define({
  name: 'prompt',
  ...asTool('prompt', "Prompt another block's agent, and wait for its turn."),
  summary: "Send a prompt to a block's agent, and wait for that turn to end.",
  details:
    "It prints the agent's last message, and exits with 1 when the turn failed or was interrupted. A busy agent is refused.",
  effect: 'destroys',
  input: {
    text: commandText.describe('The prompt.'),
    block: blockId.describe("The agent's block. Default: the active one, or the only agent of its project."),
    timeout: z.number().min(0).optional().describe('In seconds. On the command line there is none by default.'),
  },
  cli: { positionals: ['text'], examples: ["tiller prompt 'Run the tests, and mend what fails' --block 2"] },
  policy: { typed: ['text'] },
  async handle({ text: message, block: id, timeout = 30 }, call) {
    const named = blockFor(call, id);
    refuseOwnBlock(id, call);
    const block =
      id === undefined
        ? await agentFor(call, call.workspaces.findBlock(call.caller.block) ?? named)
        : requireView(named, 'terminal');
    await ShellWatch.observe([block]);
    const state = block.watch?.agent;
    const busy = `The agent in block ${block.id} is in a turn, so the prompt was not sent. \`tiller wait agentBusy false\` waits for its end.`;
    if (state?.status === 'working' && state.hasHooks) throw new TillerError('agent_busy', busy);
    const turn = await tellAgent(call, block, message);
    return awaitTurn(block, turn, call.deadline.within(timeout * 1000), true);
  },
});

export const followPrompt = defineAnywhere({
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
