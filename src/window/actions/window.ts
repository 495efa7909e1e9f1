import { invalidArgument } from '../../core/errors.ts';
import type { MenuItem } from '../protocol/scene.ts';
import { NAME } from '../settings/preferences.ts';
import { type Action, type ActionResult, type Actor, unavailable } from './action.ts';
import { closeOrAsk } from './asking.ts';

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

export function checkWorkspaceName(name: string): string {
  if (NAME.test(name) && !/^page \d+$/.test(name)) return name;
  throw invalidArgument(
    'name',
    'a workspace is named by up to 60 letters, digits, spaces and . _ -, and not like a path.',
  );
}

/** A workspace that isn't there yet is made, in `folder`. */
export async function openWorkspace(
  { workspace, all, deadline }: Actor,
  name: string,
  folder: string,
): Promise<ActionResult> {
  const isNew = !all.names.includes(checkWorkspaceName(name));
  await all.show(
    name,
    { fallback: folder, headless: workspace.window?.headless ?? true, env: workspace.env },
    deadline,
  );
  return { note: isNew ? `There was no workspace ${name}, so it was made, in ${folder}.` : undefined };
}

export function quitOrAsk(actor: Actor): Promise<ActionResult> {
  const { all } = actor;
  const blocks = () => all.loaded.flatMap(({ tabs }) => tabs.flatMap((tab) => (tab.isAgents ? [] : tab.blocks)));
  return closeOrAsk(actor, { action: 'window.quit', blocks, close: () => all.stop() });
}

export const windowActions: Action[] = [
  {
    name: 'menu.open',
    summary: 'Open the main menu.',
    run: ({ workspace }) => workspace.show({ id: 'menu', anchor: 'menu.open', block: undefined, offers: MAIN_MENU }),
  },
  {
    name: 'panel.close',
    summary: 'Close the palette, menu or question that is open.',
    unlisted: true,
    run: ({ workspace }) => workspace.show(null),
  },
  {
    name: 'notice.close',
    summary: 'Take away the notice of a refusal.',
    unlisted: true,
    run({ workspace }) {
      workspace.notice = undefined;
    },
  },
  {
    name: 'signal.jump',
    summary: 'Go to a block that is waiting, or else to one that is done.',
    run({ workspace, all, deadline }) {
      const blocks = [workspace, ...all.open].flatMap((each) => each.blocks);
      // An agent whose badge was cleared by a glance is still waiting.
      const stillWaiting = blocks.filter(
        (block) => block.watch?.agent.status === 'waiting' && block !== workspace.activeTab?.active,
      );
      const marked = (wanted: string) => blocks.filter(({ signal }) => signal === wanted);
      const [block] = [...marked('waiting'), ...stillWaiting, ...marked('done')];
      if (!block) throw unavailable('No block is waiting or done.');
      return all.goTo(block, deadline);
    },
  },
  {
    name: 'workspace.open',
    summary: "Open a workspace's window, making the workspace if need be.",
    argument: 'name',
    choices: (workspace, all) => all.names.filter((name) => name !== workspace.name),
    suggestion: () => '',
    run: (act, name) => openWorkspace(act, name, act.base),
  },
  {
    name: 'window.focus-tabs',
    summary: 'Move the keyboard to the tabs, from where Tab reaches every control.',
    run: ({ workspace, deadline }) => deadline.race(workspace.surface.ask('focusTabs')),
  },
  {
    name: 'window.quit',
    summary: 'Close every window and end its shells. It asks first if something is running.',
    run: quitOrAsk,
  },
];
