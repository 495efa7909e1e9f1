import { z } from 'zod';
import type { Workspace } from '../model/workspace.ts';
import type { MenuItem } from '../protocol/scene.ts';
import { NAME } from '../settings/preferences.ts';
import { type ActionResult, action, unavailable, unlisted, type WindowCall } from './action.ts';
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
export async function openWorkspace(call: WindowCall, name: string, folder: string) {
  const { workspace, workspaces, caller, deadline } = call;
  const isNew = !workspaces.names.includes(name);
  const { window, env } = workspace;
  const isPersons = caller.origin === 'person';
  await workspaces.show(name, { fallback: folder, headless: window?.headless ?? true, isPersons, env }, deadline);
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
  action('menu.open', 'Open the main menu.', ({ workspace }) =>
    workspace.show({ id: 'menu', anchor: 'menu.open', block: undefined, offers: MAIN_MENU }),
  ),
  unlisted('panel.close', 'Close the palette, menu or question that is open.', ({ workspace }) => workspace.show(null)),
  unlisted('notice.close', 'Take away the notice of a refusal.', ({ workspace }) => {
    workspace.notice = undefined;
  }),
  action('signal.jump', 'Go to a block that is waiting, or else to one that is done.', (call) => {
    const { workspace, workspaces, deadline } = call;
    const blocks = [workspace, ...workspaces.open].flatMap((each) => each.blocks);
    const block =
      blocks.find(({ signal }) => signal === 'waiting') ??
      // An agent whose badge was cleared by a glance is still waiting.
      blocks.find((other) => other.watch?.agent.status === 'waiting' && other !== workspace.activeTab?.active) ??
      blocks.find(({ signal }) => signal === 'done');
    if (!block) throw unavailable('No block is waiting or done.');
    return workspaces.goTo(block, deadline);
  }),
  action('workspace.open:name', "Open a workspace's window, making the workspace if need be.", {
    schema: workspaceName,
    choices: ({ workspace, workspaces }) => workspaces.names.filter((name) => name !== workspace.name),
    suggestion: () => '',
    run: (call, name) => openWorkspace(call, name, call.base),
  }),
  action('window.focus-tabs', 'Move the keyboard to the tabs, from where Tab reaches every control.', (call) =>
    call.deadline.race(call.workspace.ui.ask('focusTabs')),
  ),
  action('window.quit', 'Close every window and end its shells. It asks first if something is running.', quitOrAsk),
];
