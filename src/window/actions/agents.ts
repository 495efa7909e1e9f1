import { CLIENTS, setUp } from '../../agents/setup/index.ts';
import { requireConsent } from '../../command/consent.ts';
import { spawnWithoutTerminals } from '../../process/descriptors.ts';
import { findProgram } from '../../process/programs.ts';
import { agentsIn } from '../model/agents.ts';
import { addressOf, PageBlock } from '../model/blocks/page.ts';
import {
  type Act,
  type Action,
  type ActionResult,
  folderOf,
  oneOf,
  place,
  requireBlock,
  unavailable,
} from './action.ts';

const PLACES = ['page.open', 'page.open-tab', 'page.open-window', 'page.open-browser'];

export function askWhere({ workspace, block }: Pick<Act, 'workspace' | 'block'>, typed: string): void {
  const url = addressOf(typed);
  workspace.show({ id: 'ask', url, block: block?.id, offers: PLACES.map((name) => ({ action: `${name}:${url}` })) });
}

async function openApart(act: Act, typed: string, inWindow: boolean): Promise<ActionResult> {
  const url = addressOf(typed);
  const page = new PageBlock(act.workspace, { folder: folderOf(act), url });
  const made = place(act, page, { beside: undefined, focus: !inWindow });
  if (inWindow) await act.all.popOut(page, act.deadline);
  return { ...made, tab: page.workspace.tabOf(page)?.id, note: await page.go(url, act.deadline) };
}

export const agentActions: Action[] = [
  {
    name: 'agents.list',
    summary: 'List the agents of every window, those that wait first.',
    run({ workspace, all }) {
      const offers = agentsIn(all.open).map(({ block, name, title, window, status, signal }) => ({
        action: `agents.go:${block}`,
        title: [name, title, window !== workspace.name && window].filter(Boolean).join(' · '),
        status: signal ?? status,
      }));
      if (offers.length === 0) throw unavailable('No agent is running in a block.');
      workspace.show({ id: 'list', title: 'agents.list', block: undefined, offers });
    },
  },
  {
    name: 'agents.go',
    summary: 'Go to a block in any window.',
    argument: 'id',
    unlisted: true,
    async run({ all, deadline }, id) {
      const block = requireBlock({ block: all.findBlock(Number(id)) });
      await all.goTo(block, deadline);
    },
  },
  {
    name: 'setup.run',
    summary: `Register Tiller with an agent's client, as \`tiller setup\` does: ${CLIENTS.join(', ')}.`,
    argument: 'client',
    unlisted: true,
    run(act, name) {
      const client = oneOf(CLIENTS, name, 'client');
      const { env, services } = act.workspace;
      requireConsent(act, { kind: 'install', what: `setup ${client}`, cost: `This changes the settings of ${client}` });
      const { notes } = setUp({
        client,
        config: services.config,
        dist: __dirname,
        env,
        dryRun: false,
        remove: false,
      });
      services.offers.settle(client);
      return { note: notes.join(' ') };
    },
  },
  {
    name: 'setup.dismiss',
    summary: 'Stop offering the set-up of a client.',
    argument: 'client',
    unlisted: true,
    run: ({ workspace }, name) => workspace.services.offers.settle(oneOf(CLIENTS, name, 'client')),
  },
  {
    name: 'refusal.dismiss',
    summary: "Take away the block's line about what the guard refused.",
    unlisted: true,
    run(act) {
      const { watch } = requireBlock(act);
      if (watch) watch.agent.refusal = null;
    },
  },
  { name: 'page.ask', summary: 'Ask where a page should open.', argument: 'url', unlisted: true, run: askWhere },
  {
    name: 'page.open-tab',
    summary: 'Open a page in a new tab.',
    argument: 'url',
    unlisted: true,
    run: (act, url) => openApart(act, url, false),
  },
  {
    name: 'page.open-window',
    summary: 'Open a page in a window of its own.',
    argument: 'url',
    unlisted: true,
    run: (act, url) => openApart(act, url, true),
  },
  {
    name: 'page.open-browser',
    summary: "Open a page in the system's browser.",
    argument: 'url',
    unlisted: true,
    run({ workspace: { env } }, typed) {
      const url = addressOf(typed);
      const name = process.platform === 'darwin' ? 'open' : 'xdg-open';
      const opener = findProgram(name, env, '/');
      if (!opener) throw unavailable(`${name} is not installed, so the system's browser can't be asked.`);
      spawnWithoutTerminals(opener, [url], { env, detached: true, stdio: ['ignore', 'ignore', 'ignore'] })
        .on('error', () => {})
        .unref();
    },
  },
];
