import { TillerError } from '../../core/errors.ts';
import { projectAt } from '../../core/project-folders.ts';
import type { SupervisedCall } from '../../terminal/supervisor.ts';
import type { Block } from '../model/blocks/block.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import type { WindowCall } from './action.ts';
import { MessageTyper } from './message-typer.ts';

export const POLL_MS = 100;

/** An agent with hooks says at once that it has a prompt. */
const TAKEN_MS = 10_000;

const MAX_ENTERS = 3;

/** Two prompts that were typed at once would be sent as one. */
const beingTold = new WeakSet<TerminalBlock>();

/** The agent that is meant from a block: that block's own, or the one in its tab or window that works on its project. */
export async function agentFor({ workspace, caller }: WindowCall, from: Block | undefined): Promise<TerminalBlock> {
  await ShellWatch.observe(workspace.blocks);
  const agents = workspace.blocks
    .filter((block) => block instanceof TerminalBlock)
    .filter(({ jobs, id }) => jobs.agent && id !== caller.block);
  const project = from && projectAt(from.folder, {});
  const inProject = agents.filter(({ folder }) => projectAt(folder, {}) === project);
  const groups = [
    agents.filter((block) => block === from),
    inProject.filter((block) => from && workspace.tabOf(from)?.has(block)),
    inProject,
  ];
  const [agent, second] = groups.find(({ length }) => length > 0) ?? [];
  if (!agent)
    throw new TillerError(
      'agent_not_found',
      `No agent is running${project ? ` in ${project}` : ''}. The action agent.claude or agent.codex starts one.`,
    );
  if (second)
    throw new TillerError(
      'agent_ambiguous',
      `Blocks ${agent.id} and ${second.id} both have an agent in ${project}. Use \`tiller prompt --block\`.`,
    );
  return agent;
}

/** Puts a prompt to an agent as one message, whatever lines it has. Gives its turn's number once that has begun. */
export async function tellAgent(call: SupervisedCall, block: TerminalBlock, text: string): Promise<number> {
  if (beingTold.has(block))
    throw new TillerError(
      'agent_busy',
      `Another prompt is being typed in block ${block.id}, so this one was not sent.`,
    );
  beingTold.add(block);
  try {
    const typer = new MessageTyper(call, block);
    await typer.type(text);
    return await submit(call, block, typer);
  } finally {
    beingTold.delete(block);
  }
}

async function submit(call: SupervisedCall, block: TerminalBlock, typer: MessageTyper): Promise<number> {
  const state = block.watch?.agent;
  const turn = state?.ends.count ?? 0;
  let enters = 0;
  const enter = () => {
    enters++;
    return block.type('\r', call);
  };
  await enter();
  const taking = call.deadline.within(TAKEN_MS);
  const isUntaken = () => (state?.hasHooks ? !state.busy && state.ends.count === turn : typer.isStillThere());
  while (block.jobs.agent && (await isUntaken())) {
    if (taking.expired)
      throw new TillerError(
        'prompt_not_taken',
        `The prompt was typed in block ${block.id}, and the agent began no turn. \`tiller read --screen --block ${block.id}\` shows why.`,
      );
    if (enters < MAX_ENTERS && (await typer.endsInNewLine())) await enter();
    await taking.next([block.workspace.onChange], POLL_MS);
  }
  return turn;
}
