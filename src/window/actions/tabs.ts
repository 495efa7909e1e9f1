import { invalidArgument } from '../../core/errors.ts';
import { checkFolder } from '../../terminal/shell/locate.ts';
import { TerminalBlock } from '../model/blocks/terminal.ts';
import { type Act, type Action, folderOf, pathOf, place, requireTab, withId } from './action.ts';
import { closeOrAsk } from './asking.ts';

const MAX_NAME_LENGTH = 200;

/** A terminal whose shell has started. One that can't start leaves no block behind. */
export function newTerminal(act: Act, folder = folderOf(act)): TerminalBlock {
  const block = new TerminalBlock(act.workspace, { folder });
  block.start();
  return block;
}

const tabFor = (act: Act, id: string) => (id ? withId(act.workspace.tabs, id, 'tab') : requireTab(act));

function step(act: Act, by: number): void {
  const { tabs } = act.workspace;
  const next = tabs.at((tabs.indexOf(requireTab(act)) + by) % tabs.length);
  if (next) act.workspace.focus(next.active);
}

/** Places count from 1. */
function placeOf(typed: string): number {
  if (!/^[1-9]\d{0,3}$/.test(typed)) throw invalidArgument('place', 'must be a whole number from 1.');
  return Number(typed) - 1;
}

function move(act: Act, to: (from: number) => number): void {
  const { tabs } = act.workspace;
  const from = tabs.indexOf(requireTab(act));
  tabs.splice(Math.max(0, to(from)), 0, ...tabs.splice(from, 1));
  tabs.sort((a, b) => Number(a.isAgents) - Number(b.isAgents));
}

export const tabActions: Action[] = [
  {
    name: 'tab.new',
    summary: "Open a tab with a terminal, in this folder or the active block's.",
    argument: '[path]',
    run: (act, path) =>
      place(act, newTerminal(act, path ? checkFolder(pathOf(act, path)) : undefined), { beside: undefined }),
  },
  {
    name: 'tab.close',
    summary: 'Close a tab and end its shells. It asks first if something is running.',
    argument: '[id]',
    run(act, id) {
      const tab = tabFor(act, id);
      return closeOrAsk(act, {
        action: 'tab.close',
        blocks: () => (act.workspace.tabs.includes(tab) ? tab.blocks : []),
        close: () => act.workspace.closeTab(tab, 'tab'),
      });
    },
  },
  { name: 'tab.next', summary: 'Go to the next tab.', run: (act) => step(act, 1) },
  { name: 'tab.prev', summary: 'Go to the previous tab.', run: (act) => step(act, -1) },
  {
    name: 'tab.select',
    summary: 'Go to a tab.',
    argument: 'id',
    unlisted: true,
    run: (act, id) => act.workspace.focus(tabFor(act, id).active),
  },
  {
    name: 'tab.rename',
    summary: "Name the tab. An empty name gives it its folder's again.",
    argument: 'name',
    suggestion: (act) => requireTab(act).title,
    run(act, name) {
      if (name.length > MAX_NAME_LENGTH)
        throw invalidArgument('name', `must be at most ${MAX_NAME_LENGTH} characters.`);
      requireTab(act).name = name.trim() || undefined;
    },
  },
  {
    name: 'tab.move-left',
    summary: 'Move the tab one place to the left.',
    run: (act) => move(act, (from) => from - 1),
  },
  {
    name: 'tab.move-right',
    summary: 'Move the tab one place to the right.',
    run: (act) => move(act, (from) => from + 1),
  },
  {
    name: 'tab.move',
    summary: 'Move the tab to a place, counted from 1.',
    argument: 'place',
    unlisted: true,
    run: (act, place) => move(act, () => placeOf(place)),
  },
  {
    name: 'tab.go',
    summary: 'Go to the tab in a place, counted from 1, or else to the last.',
    argument: 'place',
    unlisted: true,
    run({ workspace }, place) {
      const tab = workspace.tabs[placeOf(place)] ?? workspace.tabs.at(-1);
      if (tab) workspace.focus(tab.active);
    },
  },
  {
    name: 'tab.menu',
    summary: "Open a tab's menu.",
    argument: '[id]',
    unlisted: true,
    run(act, id) {
      const tab = tabFor(act, id);
      const offers = [
        { action: 'tab.rename', asks: true },
        { action: 'tab.move-left' },
        { action: 'tab.move-right' },
        { action: 'tab.close', apart: true },
      ];
      act.workspace.show({ id: 'menu', anchor: `tab.select:${tab.id}`, block: tab.active.id, offers });
    },
  },
];
