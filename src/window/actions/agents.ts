import { z } from 'zod';
import { CLIENTS, setUp } from '../../agents/setup/index.ts';
import { TillerError } from '../../core/errors.ts';
import { projectAt } from '../../core/project-folders.ts';
import { agentsIn } from '../model/agents.ts';
import type { Block } from '../model/blocks/block.ts';
import { ShellWatch } from '../model/blocks/shell-watch.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import { actionsUsing, requireBlock, showList, type WindowCall } from './action.ts';

const { action, unlisted } = actionsUsing<'config' | 'setupOffers'>();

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
  const none = `No agent is running${project ? ` in ${project}` : ''}. The action agent.claude or agent.codex starts one.`;
  if (!agent) throw new TillerError('agent_not_found', none);
  if (!second) return agent;
  const both = `Blocks ${agent.id} and ${second.id} both have an agent in ${project}. Use \`tiller prompt --block\`.`;
  throw new TillerError('agent_ambiguous', both);
}

const SET_UP = `Register Tiller with an agent's client, as \`tiller setup\` does: ${CLIENTS.join(', ')}.`;

export const agentActions = [
  action('agents.list', 'List the agents of every window, those that wait first.', (call) => {
    const offers = agentsIn(call.workspaces.open).map(({ block, name, title, window, status, signal }) => ({
      action: `agents.go:${block}`,
      title: [name, title, window !== call.workspace.name && window].filter(Boolean).join(' · '),
      status: signal ?? status,
    }));
    showList({ ...call, block: undefined }, 'agents.list', offers, 'No agent is running in a block.');
  }),
  unlisted('agents.go:id', 'Go to a block in any window.', ({ workspaces, deadline }, id) =>
    workspaces.goTo(requireBlock(workspaces.findBlock(Number(id))), deadline),
  ),
  unlisted('setup.run:client', SET_UP, {
    schema: z.enum(CLIENTS),
    consent: (_, name) => ({ kind: 'install', what: `setup ${name}`, cost: `This changes the settings of ${name}` }),
    run({ env, config, setupOffers }, client) {
      const { notes } = setUp({ client, config, dist: __dirname, env, dryRun: false, remove: false });
      setupOffers.answered(client);
      return { note: notes.join(' ') };
    },
  }),
  unlisted('setup.dismiss:client', 'Stop offering the set-up of a client.', {
    schema: z.enum(CLIENTS),
    run: ({ setupOffers }, client) => setupOffers.answered(client),
  }),
  unlisted('refusal.dismiss', "Take away the block's line about what the guard refused.", ({ block }) => {
    const { watch } = requireBlock(block);
    if (watch) watch.agent.refusal = null;
  }),
];
