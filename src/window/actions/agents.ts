import { z } from 'zod';
import { CLIENTS, setUp } from '../../agents/setup/index.ts';
import { agentsIn } from '../model/agents.ts';
import { actionsUsing, requireBlock, takesText, unavailable } from './action.ts';

const define = actionsUsing<'config' | 'setupOffers'>();

const client = z.enum(CLIENTS);

export const agentActions = [
  define({
    name: 'agents.list',
    summary: 'List the agents of every window, those that wait first.',
    policy: {},
    handle(_, { workspace, workspaces }) {
      const offers = agentsIn(workspaces.open).map(({ block, name, title, window, status, signal }) => ({
        action: `agents.go:${block}`,
        title: [name, title, window !== workspace.name && window].filter(Boolean).join(' · '),
        status: signal ?? status,
      }));
      if (offers.length === 0) throw unavailable('No agent is running in a block.');
      workspace.show({ id: 'list', title: 'agents.list', block: undefined, offers });
    },
  }),
  define({
    name: 'agents.go',
    summary: 'Go to a block in any window.',
    unlisted: true,
    ...takesText('id'),
    handle: ({ id }, { workspaces, deadline }) =>
      workspaces.goTo(requireBlock(workspaces.findBlock(Number(id))), deadline),
  }),
  define({
    name: 'setup.run',
    summary: `Register Tiller with an agent's client, as \`tiller setup\` does: ${CLIENTS.join(', ')}.`,
    unlisted: true,
    input: { client },
    policy: {
      consent: ({ client }) => ({
        kind: 'install',
        what: `setup ${client}`,
        cost: `This changes the settings of ${client}`,
      }),
    },
    handle({ client }, { workspace: { env }, config, setupOffers }) {
      const { notes } = setUp({ client, config, dist: __dirname, env, dryRun: false, remove: false });
      setupOffers.answered(client);
      return { note: notes.join(' ') };
    },
  }),
  define({
    name: 'setup.dismiss',
    summary: 'Stop offering the set-up of a client.',
    unlisted: true,
    input: { client },
    policy: {},
    handle: ({ client }, { setupOffers }) => setupOffers.answered(client),
  }),
  define({
    name: 'refusal.dismiss',
    summary: "Take away the block's line about what the guard refused.",
    unlisted: true,
    policy: {},
    handle(_, { block }) {
      const { watch } = requireBlock(block);
      if (watch) watch.agent.refusal = null;
    },
  }),
];
