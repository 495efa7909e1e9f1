import { z } from 'zod';
import type { Workspace } from '../model/workspace.ts';
import type { MenuItem } from '../protocol/scene.ts';
import { NAME } from '../settings/preferences.ts';
import { type ActionResult, define, takesText, unavailable, type WindowCall } from './action.ts';
import { closeOrAsk } from './confirmation.ts';

const MAIN_MENU: MenuItem[] = [
  { action: 'tab.new' },
  { action: 'block.split' },
  { action: 'block.split-down' },
  { action: 'file.open', asks: true, apart: true },
  { action: 'page.open', asks: true },
  { action: 'workspace.open', asks: true },
  { action: 'view.toggle:files', apart: true },
  { action: 'view.toggle:review' },
  { action: 'view.toggle:goals' },
  { action: 'view.toggle:monitor' },
  { action: 'view.toggle:settings' },
  { action: 'agents.list', apart: true },
  { action: 'copy.new' },
  { action: 'snapshots.list' },
  { action: 'project.pack' },
  { action: 'palette.open', apart: true },
  { action: 'window.quit' },
];

export const workspaceName = z
  .string()
  .refine(
    (name) => NAME.test(name) && !/^page \d+$/.test(name),
    'a workspace is named by up to 60 letters, digits, spaces and . _ -, and not like a path',
  );

/** A workspace that isn't there yet is made, in `folder`. */
export async function openWorkspace({ workspace, workspaces, deadline }: WindowCall, name: string, folder: string) {
  const isNew = !workspaces.names.includes(name);
  const { window, env } = workspace;
  await workspaces.show(name, { fallback: folder, headless: window?.headless ?? true, env }, deadline);
  return { note: isNew ? `There was no workspace ${name}, so it was made, in ${folder}.` : undefined };
}

/** What quitting would close. Agents' sessions go on. */
export const blocksToQuit = (workspaces: readonly Workspace[]) =>
  workspaces.flatMap(({ ownTabs }) => ownTabs.flatMap(({ blocks }) => blocks));

export function quitOrAsk(call: WindowCall): Promise<ActionResult> {
  const { workspaces } = call;
  const blocks = () => blocksToQuit(workspaces.loaded);
  return closeOrAsk(call, { action: 'window.quit', blocks, close: () => workspaces.stop() });
}

export const windowActions = [
  define({
    name: 'menu.open',
    summary: 'Open the main menu.',
    policy: {},
    handle: (_, call) => call.workspace.show({ id: 'menu', anchor: 'menu.open', block: undefined, offers: MAIN_MENU }),
  }),
  define({
    name: 'panel.close',
    summary: 'Close the palette, menu or question that is open.',
    unlisted: true,
    policy: {},
    handle: (_, { workspace }) => workspace.show(null),
  }),
  define({
    name: 'notice.close',
    summary: 'Take away the notice of a refusal.',
    unlisted: true,
    policy: {},
    handle(_, { workspace }) {
      workspace.notice = undefined;
    },
  }),
  define({
    name: 'signal.jump',
    summary: 'Go to a block that is waiting, or else to one that is done.',
    policy: {},
    handle(_, { workspace, workspaces, deadline }) {
      const blocks = [workspace, ...workspaces.open].flatMap((each) => each.blocks);
      // An agent whose badge was cleared by a glance is still waiting.
      const stillWaiting = blocks.filter(
        (block) => block.watch?.agent.status === 'waiting' && block !== workspace.activeTab?.active,
      );
      const marked = (wanted: string) => blocks.filter(({ signal }) => signal === wanted);
      const [block] = [...marked('waiting'), ...stillWaiting, ...marked('done')];
      if (!block) throw unavailable('No block is waiting or done.');
      return workspaces.goTo(block, deadline);
    },
  }),
  define({
    name: 'workspace.open',
    summary: "Open a workspace's window, making the workspace if need be.",
    choices: ({ workspace, workspaces }) => workspaces.names.filter((name) => name !== workspace.name),
    suggestion: () => '',
    ...takesText('name', workspaceName),
    handle: ({ name }, call) => openWorkspace(call, name, call.base),
  }),
  define({
    name: 'window.focus-tabs',
    summary: 'Move the keyboard to the tabs, from where Tab reaches every control.',
    policy: {},
    handle: (_, { workspace, deadline }) => deadline.race(workspace.ui.ask('focusTabs')),
  }),
  define({
    name: 'window.quit',
    summary: 'Close every window and end its shells. It asks first if something is running.',
    policy: {},
    handle: (_, call) => quitOrAsk(call),
  }),
];
