import type { Block } from '../model/blocks/block.ts';
import { PageBlock } from '../model/blocks/page.ts';
import { type Act, type Action, requireBlock, unavailable } from './action.ts';

function searchable(act: Act): Block {
  const block = requireBlock(act);
  if (['terminal', 'editor', 'page'].includes(block.view)) return block;
  throw unavailable('Only terminals, editors and pages can be searched.');
}

async function stepMatch(act: Act, backwards: boolean): Promise<void> {
  const block = searchable(act);
  const { id, find: text } = block;
  if (!text) throw unavailable('Nothing is being searched for. find.open:text begins a search.');
  if (block instanceof PageBlock) return block.relay({ kind: 'find', text, backwards }, act.deadline);
  await act.workspace.settle(act.deadline);
  await act.deadline.race(act.workspace.surface.ask('find', { block: id, text, backwards }));
}

export const findActions: Action[] = [
  {
    name: 'find.open',
    summary: 'Search a terminal, an editor or a page.',
    argument: '[text]',
    async run(act, text) {
      const block = searchable(act);
      block.find = text;
      if (block instanceof PageBlock) await block.relay({ kind: 'find', text }, act.deadline);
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
