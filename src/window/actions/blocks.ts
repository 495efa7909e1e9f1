import { z } from 'zod';
import { evenOut, resize } from '../protocol/layout.ts';
import type { ViewName } from '../protocol/scene.ts';
import {
  type ActionCall,
  action,
  addBlock,
  newTerminal,
  requireBlock,
  requireTab,
  unavailable,
  unlisted,
  withId,
} from './action.ts';
import { closeBlock } from './confirmation.ts';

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

const blockFor = ({ workspace, block }: ActionCall, id: string) =>
  id ? withId(workspace.blocks, id, 'block') : requireBlock(block);

const split = (where: 'row' | 'column') => (call: ActionCall) => addBlock(call, newTerminal(call), { where });

function step(call: ActionCall, by: number): void {
  const { blocks } = requireTab(call);
  const next = blocks.at((blocks.indexOf(requireBlock(call.block)) + by) % blocks.length);
  if (next) call.workspace.focus(next);
}

export const blockActions = [
  action('block.split', 'Open a terminal to the right.', split('row')),
  action('block.split-down', 'Open a terminal below.', split('column')),
  action('block.close[:id]', 'Close a block and end its shell. It asks first if something is running or not saved.', {
    run: (call, id) => closeBlock(call, blockFor(call, id)),
  }),
  action('block.next', 'Go to the next block.', (call) => step(call, 1)),
  action('block.prev', 'Go to the previous block.', (call) => step(call, -1)),
  unlisted('block.focus[:id]', 'Go to a block, in any tab.', {
    keepsPanel: true,
    run: (call, id) => call.workspace.focus(blockFor(call, id)),
  }),
  action('block.zoom', 'Let the block fill its tab, or show the others again.', (call) => {
    const tab = requireTab(call);
    call.workspace.focus(requireBlock(call.block));
    tab.zoomed = !tab.zoomed && !tab.isAgents && tab.blocks.length > 1;
  }),
  action('block.to-tab', 'Move the block to a tab of its own. What it runs goes on.', (call) => {
    const { blocks, isAgents } = requireTab(call);
    if (blocks.length === 1 || isAgents) throw unavailable('The block has its tab to itself already.');
    call.workspace.takeOver(requireBlock(call.block));
    return { tab: call.workspace.activeTab?.id };
  }),
  action('block.even', "Give the tab's blocks even sizes.", (call) => {
    const tab = requireTab(call);
    tab.layout = evenOut(tab.layout);
  }),
  unlisted(
    'block.resize:share',
    'Move the divider before the block, giving it this share, from 0.1 to 0.9, of both sides.',
    {
      schema: z.number().gt(0).lt(1),
      run(call, share) {
        const tab = requireTab(call);
        if (tab.blocks[0] === call.block)
          throw unavailable("No divider stands before a tab's first block. Resize the next one.");
        tab.layout = resize(tab.layout, requireBlock(call.block).id, share);
      },
    },
  ),
  action('block.menu', "Open the block's menu.", (call) => {
    const { id, view } = requireBlock(call.block);
    const { blocks, isAgents } = requireTab(call);
    const moving = blocks.length > 1 ? ['block.zoom', 'block.to-tab'] : [];
    const arranging = isAgents ? [] : ['block.split', 'block.split-down', ...moving];
    const groups = [OWN_ITEMS[view] ?? [], arranging, ['block.close']];
    const offers = groups.flatMap((group) => group.map((action, index) => ({ action, apart: index === 0 })));
    call.workspace.show({ id: 'menu', anchor: 'block.menu', block: id, offers });
  }),
];
