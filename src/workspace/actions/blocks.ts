import { invalidArgument } from '../../core/arguments.ts';
import type { Block } from '../blocks/block.ts';
import { evenOut, resize } from '../shared/layout.ts';
import type { Offer, ViewName } from '../shared/scene.ts';
import { type Act, type Action, place, requireBlock, requireTab, unavailable, withId } from './action.ts';
import { closeOrAsk } from './asking.ts';
import { newTerminal } from './tabs.ts';

const OWN_ITEMS: Partial<Record<ViewName, string[]>> = {
  terminal: ['terminal.copy', 'terminal.paste', 'terminal.copy-all', 'find.open', 'terminal.clear'],
  page: ['page.reload', 'page.pop-out'],
  editor: ['editor.save', 'find.open'],
};

const blockFor = (act: Act, id: string) => (id ? withId(act.workspace.blocks, id, 'block') : requireBlock(act));

function step(act: Act, by: number): void {
  const { blocks } = requireTab(act);
  const next = blocks.at((blocks.indexOf(requireBlock(act)) + by) % blocks.length);
  if (next) act.workspace.focus(next);
}

function searchable(act: Act): Block {
  const block = requireBlock(act);
  if (block.view === 'terminal' || block.view === 'editor') return block;
  throw unavailable(`Block ${block.id} shows ${block.view}. Terminals and editors can be searched.`);
}

async function stepMatch(act: Act, backwards: boolean): Promise<void> {
  const { id, find } = searchable(act);
  if (!find) throw unavailable('Nothing is being searched for. find.open:text begins a search.');
  await act.workspace.settle(act.deadline);
  await act.deadline.race(act.workspace.surface.ask('find', { block: id, text: find, backwards }));
}

export const findActions: Action[] = [
  {
    name: 'find.open',
    summary: 'Search a terminal or an editor.',
    argument: '[text]',
    run(act, text) {
      searchable(act).find = text;
    },
  },
  { name: 'find.next', summary: 'Go to the next match.', unlisted: true, run: (act) => stepMatch(act, false) },
  { name: 'find.prev', summary: 'Go to the previous match.', unlisted: true, run: (act) => stepMatch(act, true) },
  {
    name: 'find.close',
    summary: 'Close the search bar.',
    unlisted: true,
    run(act) {
      searchable(act).find = null;
    },
  },
];

export const blockActions: Action[] = [
  {
    name: 'block.split',
    summary: 'Open a terminal to the right.',
    run: (act) => place(act, newTerminal(act), { where: 'row' }),
  },
  {
    name: 'block.split-down',
    summary: 'Open a terminal below.',
    run: (act) => place(act, newTerminal(act), { where: 'column' }),
  },
  {
    name: 'block.close',
    summary: 'Close a block and end its shell. It asks first if something is running or not saved.',
    argument: '[id]',
    run(act, id) {
      const block = blockFor(act, id);
      return closeOrAsk(act, 'block.close', [block], (wasAsked) =>
        block.workspace.close(block, wasAsked ? 'confirm' : act.by),
      );
    },
  },
  { name: 'block.next', summary: 'Go to the next block.', run: (act) => step(act, 1) },
  { name: 'block.prev', summary: 'Go to the previous block.', run: (act) => step(act, -1) },
  {
    name: 'block.focus',
    summary: 'Go to a block, in any tab.',
    argument: '[id]',
    unlisted: true,
    run: (act, id) => act.workspace.focus(blockFor(act, id)),
  },
  {
    name: 'block.zoom',
    summary: 'Let the block fill its tab, or show the others again.',
    run(act) {
      const tab = requireTab(act);
      act.workspace.focus(requireBlock(act));
      tab.zoomed = !tab.zoomed && !tab.isAgents && tab.blocks.length > 1;
    },
  },
  {
    name: 'block.to-tab',
    summary: 'Move the block to a tab of its own. What it runs goes on.',
    run(act) {
      const { blocks, isAgents } = requireTab(act);
      if (blocks.length === 1 || isAgents) throw unavailable('The block has its tab to itself already.');
      act.workspace.detach(requireBlock(act), 'moved');
      return { tab: place(act, requireBlock(act), { beside: undefined, by: 'moved' }).tab };
    },
  },
  {
    name: 'block.even',
    summary: "Give the tab's blocks even sizes.",
    run(act) {
      const tab = requireTab(act);
      tab.layout = evenOut(tab.layout);
    },
  },
  {
    name: 'block.resize',
    summary: 'Move the divider before the block, giving it this share, from 0.1 to 0.9, of both sides.',
    argument: 'share',
    unlisted: true,
    run(act, share) {
      if (!(Number(share) > 0 && Number(share) < 1))
        throw invalidArgument('share', 'must be a number between 0 and 1.');
      const tab = requireTab(act);
      if (tab.blocks[0] === act.block)
        throw unavailable("No divider stands before a tab's first block. Resize the next one.");
      tab.layout = resize(tab.layout, requireBlock(act).id, Number(share));
    },
  },
  {
    name: 'block.menu',
    summary: "Open the block's menu.",
    run(act) {
      const { id, view } = requireBlock(act);
      const { blocks, isAgents } = requireTab(act);
      const arranging = [
        'block.split',
        'block.split-down',
        ...(blocks.length > 1 ? ['block.zoom', 'block.to-tab'] : []),
      ];
      const groups = [OWN_ITEMS[view] ?? [], isAgents ? [] : arranging, ['block.close']];
      const offers = groups.flatMap((group): Offer[] => group.map((action, index) => ({ action, apart: index === 0 })));
      act.workspace.show({ id: 'menu', anchor: 'block.menu', block: id, offers });
    },
  },
];
