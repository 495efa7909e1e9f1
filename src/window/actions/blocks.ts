import { z } from 'zod';
import { evenOut, resize } from '../protocol/layout.ts';
import type { ViewName } from '../protocol/scene.ts';
import {
  type ActionCall,
  addBlock,
  define,
  newTerminal,
  optionalText,
  requireBlock,
  requireTab,
  takesText,
  unavailable,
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

const split = (name: string, summary: string, where: 'row' | 'column') =>
  define({ name, summary, policy: {}, handle: (_, call) => addBlock(call, newTerminal(call), { where }) });

function step(call: ActionCall, by: number): void {
  const { blocks } = requireTab(call);
  const next = blocks.at((blocks.indexOf(requireBlock(call.block)) + by) % blocks.length);
  if (next) call.workspace.focus(next);
}

export const blockActions = [
  split('block.split', 'Open a terminal to the right.', 'row'),
  split('block.split-down', 'Open a terminal below.', 'column'),
  define({
    name: 'block.close',
    summary: 'Close a block and end its shell. It asks first if something is running or not saved.',
    ...takesText('id', optionalText),
    handle: ({ id }, call) => closeBlock(call, blockFor(call, id)),
  }),
  define({ name: 'block.next', summary: 'Go to the next block.', policy: {}, handle: (_, call) => step(call, 1) }),
  define({ name: 'block.prev', summary: 'Go to the previous block.', policy: {}, handle: (_, call) => step(call, -1) }),
  define({
    name: 'block.focus',
    summary: 'Go to a block, in any tab.',
    unlisted: true,
    keepsPanel: true,
    ...takesText('id', optionalText),
    handle: ({ id }, call) => call.workspace.focus(blockFor(call, id)),
  }),
  define({
    name: 'block.zoom',
    summary: 'Let the block fill its tab, or show the others again.',
    policy: {},
    handle(_, call) {
      const tab = requireTab(call);
      call.workspace.focus(requireBlock(call.block));
      tab.zoomed = !tab.zoomed && !tab.isAgents && tab.blocks.length > 1;
    },
  }),
  define({
    name: 'block.to-tab',
    summary: 'Move the block to a tab of its own. What it runs goes on.',
    policy: {},
    handle(_, call) {
      const { blocks, isAgents } = requireTab(call);
      if (blocks.length === 1 || isAgents) throw unavailable('The block has its tab to itself already.');
      call.workspace.takeOver(requireBlock(call.block));
      return { tab: call.workspace.activeTab?.id };
    },
  }),
  define({
    name: 'block.even',
    summary: "Give the tab's blocks even sizes.",
    policy: {},
    handle(_, call) {
      const tab = requireTab(call);
      tab.layout = evenOut(tab.layout);
    },
  }),
  define({
    name: 'block.resize',
    summary: 'Move the divider before the block, giving it this share, from 0.1 to 0.9, of both sides.',
    unlisted: true,
    input: { share: z.number().gt(0).lt(1) },
    policy: {},
    handle({ share }, call) {
      const tab = requireTab(call);
      if (tab.blocks[0] === call.block)
        throw unavailable("No divider stands before a tab's first block. Resize the next one.");
      tab.layout = resize(tab.layout, requireBlock(call.block).id, share);
    },
  }),
  define({
    name: 'block.menu',
    summary: "Open the block's menu.",
    policy: {},
    handle(_, call) {
      const { id, view } = requireBlock(call.block);
      const { blocks, isAgents } = requireTab(call);
      const moving = blocks.length > 1 ? ['block.zoom', 'block.to-tab'] : [];
      const arranging = isAgents ? [] : ['block.split', 'block.split-down', ...moving];
      const groups = [OWN_ITEMS[view] ?? [], arranging, ['block.close']];
      const offers = groups.flatMap((group) => group.map((action, index) => ({ action, apart: index === 0 })));
      call.workspace.show({ id: 'menu', anchor: 'block.menu', block: id, offers });
    },
  }),
];
