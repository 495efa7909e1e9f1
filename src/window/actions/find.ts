import type { Block } from '../model/blocks/block.ts';
import { PageBlock } from '../model/blocks/page.ts';
import { type ActionCall, action, requireBlock, unavailable, unlisted } from './action.ts';

function searchable(given: Block | undefined): Block {
  const block = requireBlock(given);
  if (['terminal', 'editor', 'page'].includes(block.view)) return block;
  throw unavailable('Only terminals, editors and pages can be searched.');
}

async function step({ block, workspace, deadline }: ActionCall, backwards: boolean): Promise<void> {
  const { id, find: text } = searchable(block);
  if (!text) throw unavailable('Nothing is being searched for. find.open:text begins a search.');
  if (block instanceof PageBlock) return block.relay({ kind: 'find', text, backwards }, deadline);
  await workspace.settle(deadline);
  await deadline.race(workspace.ui.ask('find', { block: id, text, backwards }));
}

export const findActions = [
  action('find.open[:text]', 'Search a terminal, an editor or a page.', async ({ block, deadline }, text) => {
    searchable(block).find = text;
    if (block instanceof PageBlock) await block.relay({ kind: 'find', text }, deadline);
  }),
  unlisted('find.next', 'Go to the next match.', (call) => step(call, false)),
  unlisted('find.prev', 'Go to the previous match.', (call) => step(call, true)),
  unlisted('find.close', 'Close the search bar.', ({ block }) => {
    searchable(block).find = null;
  }),
];
