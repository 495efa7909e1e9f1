import { z } from 'zod';
import { checkFolder } from '../../terminal/shell/locate.ts';
import { type ActionCall, action, addBlock, newTerminal, pathOf, requireTab, unlisted, withId } from './action.ts';
import { closeOrAsk } from './confirmation.ts';

const MENU = [
  { action: 'tab.rename', asks: true },
  { action: 'tab.move-left' },
  { action: 'tab.move-right' },
  { action: 'tab.close', apart: true },
];

const position = z.int().min(1).max(9999);

const tabFor = (call: ActionCall, id: string) => (id ? withId(call.workspace.tabs, id, 'tab') : requireTab(call));

const indexOf = (call: ActionCall) => call.workspace.tabs.indexOf(requireTab(call));

function step(call: ActionCall, by: number): void {
  const { tabs } = call.workspace;
  const next = tabs.at((indexOf(call) + by) % tabs.length);
  if (next) call.workspace.focus(next.active);
}

function move(call: ActionCall, to: number): void {
  const { tabs } = call.workspace;
  tabs.splice(Math.max(0, to), 0, ...tabs.splice(indexOf(call), 1));
  tabs.sort((a, b) => Number(a.isAgents) - Number(b.isAgents));
}

export const tabActions = [
  action('tab.new[:path]', "Open a tab with a terminal, in this folder or the active block's.", {
    takes: 'path',
    run: (call, path) =>
      addBlock(call, newTerminal(call, path ? checkFolder(pathOf(call, path)) : undefined), { beside: undefined }),
  }),
  action('tab.close[:id]', 'Close a tab and end its shells. It asks first if something is running.', (call, id) => {
    const tab = tabFor(call, id);
    const blocks = () => (call.workspace.tabs.includes(tab) ? tab.blocks : []);
    return closeOrAsk(call, { action: 'tab.close', blocks, close: () => call.workspace.closeTab(tab, 'tab') });
  }),
  action('tab.next', 'Go to the next tab.', (call) => step(call, 1)),
  action('tab.prev', 'Go to the previous tab.', (call) => step(call, -1)),
  unlisted('tab.select:id', 'Go to a tab.', (call, id) => call.workspace.focus(tabFor(call, id).active)),
  action('tab.rename:name', "Name the tab. An empty name gives it its folder's again.", {
    schema: z.string().max(200),
    suggestion: (call) => requireTab(call).title,
    run(call, name) {
      requireTab(call).name = name.trim() || undefined;
    },
  }),
  action('tab.move-left', 'Move the tab one place to the left.', (call) => move(call, indexOf(call) - 1)),
  action('tab.move-right', 'Move the tab one place to the right.', (call) => move(call, indexOf(call) + 1)),
  unlisted('tab.move:place', 'Move the tab to a place, counted from 1.', {
    schema: position,
    run: (call, place) => move(call, place - 1),
  }),
  unlisted('tab.go:place', 'Go to the tab in a place, counted from 1, or else to the last.', {
    schema: position,
    run({ workspace }, place) {
      const tab = workspace.tabs[place - 1] ?? workspace.tabs.at(-1);
      if (tab) workspace.focus(tab.active);
    },
  }),
  unlisted('tab.menu[:id]', "Open a tab's menu.", (call, id) => {
    const tab = tabFor(call, id);
    call.workspace.show({ id: 'menu', anchor: `tab.select:${tab.id}`, block: tab.active.id, offers: MENU });
  }),
];
