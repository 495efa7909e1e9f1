import { invalidArgument } from '../../core/errors.ts';
import { evenOut, resize } from '../protocol/layout.ts';
import type { MenuItem, ViewName } from '../protocol/scene.ts';
import { type Act, type Action, place, requireBlock, requireTab, unavailable, withId } from './action.ts';
import { closeBlock } from './asking.ts';
import { newTerminal } from './tabs.ts';

const OWN_ITEMS: Partial<Record<ViewName, string[]>> = {
  terminal: [
    'terminal.copy',
    'terminal.paste',
    'terminal.copy-all',
    'find.open',
    'terminal.clear',
    'view.open:review',
    'snapshots.list',
  ],
  page: ['page.reload', 'find.open'],
  editor: ['editor.save', 'find.open'],
};

const blockFor = (act: Act, id: string) => (id ? withId(act.workspace.blocks, id, 'block') : requireBlock(act));

function step(act: Act, by: number): void {
  const { blocks } = requireTab(act);
  const next = blocks.at((blocks.indexOf(requireBlock(act)) + by) % blocks.length);
  if (next) act.workspace.focus(next);
}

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
    run: (act, id) => closeBlock(act, blockFor(act, id)),
  },
  { name: 'block.next', summary: 'Go to the next block.', run: (act) => step(act, 1) },
  { name: 'block.prev', summary: 'Go to the previous block.', run: (act) => step(act, -1) },
  {
    name: 'block.focus',
    keepsPanel: true,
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
      act.workspace.takeOver(requireBlock(act));
      return { tab: act.workspace.activeTab?.id };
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
      const offers = groups.flatMap((group): MenuItem[] =>
        group.map((action, index) => ({ action, apart: index === 0 })),
      );
      act.workspace.show({ id: 'menu', anchor: 'block.menu', block: id, offers });
    },
  },
];
