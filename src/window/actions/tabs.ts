import { z } from 'zod';
import { systemText } from '../../command/fields.ts';
import { checkFolder } from '../../terminal/shell/locate.ts';
import {
  type ActionCall,
  addBlock,
  define,
  newTerminal,
  optionalText,
  pathOf,
  requireTab,
  takesText,
  withId,
} from './action.ts';
import { closeOrAsk } from './confirmation.ts';

const MENU = [
  { action: 'tab.rename', asks: true },
  { action: 'tab.move-left' },
  { action: 'tab.move-right' },
  { action: 'tab.close', apart: true },
];

const place = z.int().min(1).max(9999);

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

const shift = (side: 'left' | 'right', by: number) =>
  define({
    name: `tab.move-${side}`,
    summary: `Move the tab one place to the ${side}.`,
    policy: {},
    handle: (_, call) => move(call, indexOf(call) + by),
  });

export const tabActions = [
  define({
    name: 'tab.new',
    summary: "Open a tab with a terminal, in this folder or the active block's.",
    input: { path: systemText.optional() },
    policy: { reads: ['path'], stored: ['path'] },
    handle: ({ path }, call) =>
      addBlock(call, newTerminal(call, path ? checkFolder(pathOf(call, path)) : undefined), { beside: undefined }),
  }),
  define({
    name: 'tab.close',
    summary: 'Close a tab and end its shells. It asks first if something is running.',
    ...takesText('id', optionalText),
    handle({ id }, call) {
      const tab = tabFor(call, id);
      const blocks = () => (call.workspace.tabs.includes(tab) ? tab.blocks : []);
      return closeOrAsk(call, { action: 'tab.close', blocks, close: () => call.workspace.closeTab(tab, 'tab') });
    },
  }),
  define({ name: 'tab.next', summary: 'Go to the next tab.', policy: {}, handle: (_, call) => step(call, 1) }),
  define({ name: 'tab.prev', summary: 'Go to the previous tab.', policy: {}, handle: (_, call) => step(call, -1) }),
  define({
    name: 'tab.select',
    summary: 'Go to a tab.',
    unlisted: true,
    ...takesText('id'),
    handle: ({ id }, call) => call.workspace.focus(tabFor(call, id).active),
  }),
  define({
    name: 'tab.rename',
    summary: "Name the tab. An empty name gives it its folder's again.",
    suggestion: (call) => requireTab(call).title,
    ...takesText('name', z.string().max(200)),
    handle({ name }, call) {
      requireTab(call).name = name.trim() || undefined;
    },
  }),
  shift('left', -1),
  shift('right', 1),
  define({
    name: 'tab.move',
    summary: 'Move the tab to a place, counted from 1.',
    unlisted: true,
    input: { place },
    policy: {},
    handle: ({ place }, call) => move(call, place - 1),
  }),
  define({
    name: 'tab.go',
    summary: 'Go to the tab in a place, counted from 1, or else to the last.',
    unlisted: true,
    input: { place },
    policy: {},
    handle({ place }, { workspace }) {
      const tab = workspace.tabs[place - 1] ?? workspace.tabs.at(-1);
      if (tab) workspace.focus(tab.active);
    },
  }),
  define({
    name: 'tab.menu',
    summary: "Open a tab's menu.",
    unlisted: true,
    ...takesText('id', optionalText),
    handle({ id }, call) {
      const tab = tabFor(call, id);
      call.workspace.show({ id: 'menu', anchor: `tab.select:${tab.id}`, block: tab.active.id, offers: MENU });
    },
  }),
];
