import { TillerError } from '../core/errors.ts';
import { projectAt } from '../core/project-folders.ts';
import { encodePaste } from '../terminal/input/typing.ts';
import { type Actor, senderOf } from './actions/action.ts';
import type { Block } from './blocks/block.ts';
import { ShellWatch } from './blocks/shell-watch.ts';
import { TerminalBlock } from './blocks/terminal.ts';

/** An Enter that comes with a paste is taken for part of it, so it waits until the text has been drawn. */
const ENTER_GAP = { silenceMs: 120, mostMs: 1500 };

export const LOOK_AGAIN_MS = 100;

/** An agent with hooks says at once that it has a prompt. */
const TAKEN_MS = 10_000;

/** The agent that is meant from a block: that block's own, or the one in its tab or window that works on its project. */
export async function agentFor({ workspace, caller }: Actor, from: Block | undefined): Promise<TerminalBlock> {
  await ShellWatch.observe(workspace.blocks);
  const agents = workspace.blocks
    .filter((block) => block instanceof TerminalBlock)
    .filter(({ jobs, id }) => jobs.agent && id !== caller.block);
  const project = from && projectAt(from.folder, {});
  const colleagues = agents.filter(({ folder }) => projectAt(folder, {}) === project);
  const groups = [
    agents.filter((block) => block === from),
    colleagues.filter((block) => from && workspace.tabOf(from)?.has(block)),
    colleagues,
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

/** Puts a prompt to an agent as one message, whatever lines it has. Resolves once its turn has begun. */
export async function tellAgent(actor: Actor, block: TerminalBlock, text: string): Promise<void> {
  const shell = block.requireSession().requireShell();
  const assertListening = async () => {
    await ShellWatch.observe([block]);
    // In a shell the text would run, and at a permission question it would be the answer.
    if (!block.jobs.agent)
      throw new TillerError('agent_not_found', `No agent is running in block ${block.id}, so the prompt was not sent.`);
    if (block.watch?.agent.status === 'waiting')
      throw new TillerError(
        'agent_waiting',
        `The agent in block ${block.id} is waiting for an answer, so the prompt was not sent.`,
      );
  };
  await assertListening();
  await block.type(
    encodePaste(shell, shell.modes.bracketedPaste ? text : text.replace(/\s*[\r\n]\s*/g, ' ')),
    senderOf(actor),
    actor.deadline,
  );
  const limit = actor.deadline.within(ENTER_GAP.mostMs);
  do await limit.sleep(ENTER_GAP.silenceMs);
  while (shell.silentMs < ENTER_GAP.silenceMs && !limit.expired);
  await assertListening();
  const state = block.watch?.agent;
  const turn = state?.ends.count;
  await block.type('\r', senderOf(actor), actor.deadline);
  const taking = actor.deadline.within(TAKEN_MS);
  while (state?.hasHooks && !state.busy && state.ends.count === turn && block.jobs.agent) {
    if (taking.expired)
      throw new TillerError(
        'prompt_not_taken',
        `The prompt was typed in block ${block.id}, and the agent began no turn. \`tiller read --screen --block ${block.id}\` shows why.`,
      );
    await taking.next([block.workspace.onChange], LOOK_AGAIN_MS);
  }
}
