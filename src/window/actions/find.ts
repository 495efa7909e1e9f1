import type { Block } from '../model/blocks/block.ts';
import { PageBlock } from '../model/blocks/page.ts';
import { define, optionalText, requireBlock, takesText, unavailable } from './action.ts';

function searchable(given: Block | undefined): Block {
  const block = requireBlock(given);
  if (['terminal', 'editor', 'page'].includes(block.view)) return block;
  throw unavailable('Only terminals, editors and pages can be searched.');
}

const step = (name: string, summary: string, backwards: boolean) =>
  define({
    name,
    summary,
    unlisted: true,
    policy: {},
    async handle(_, { block, workspace, deadline }) {
      const { id, find: text } = searchable(block);
      if (!text) throw unavailable('Nothing is being searched for. find.open:text begins a search.');
      if (block instanceof PageBlock) return block.relay({ kind: 'find', text, backwards }, deadline);
      await workspace.settle(deadline);
      await deadline.race(workspace.ui.ask('find', { block: id, text, backwards }));
    },
  });

export const findActions = [
  define({
    name: 'find.open',
    summary: 'Search a terminal, an editor or a page.',
    ...takesText('text', optionalText),
    async handle({ text }, { block, deadline }) {
      searchable(block).find = text;
      if (block instanceof PageBlock) await block.relay({ kind: 'find', text }, deadline);
    },
  }),
  step('find.next', 'Go to the next match.', false),
  step('find.prev', 'Go to the previous match.', true),
  define({
    name: 'find.close',
    summary: 'Close the search bar.',
    unlisted: true,
    policy: {},
    handle(_, { block }) {
      searchable(block).find = null;
    },
  }),
];
