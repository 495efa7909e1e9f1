import { z } from 'zod';
import { gitRootOf } from '../../core/project-folders.ts';
import { ReviewBlock } from '../model/blocks/review.ts';
import { VIEWS, type ViewName } from '../protocol/scene.ts';
import { type ActionCall, actionsUsing, addBlock, neighboursOf, newTerminal, requireView } from './action.ts';
import { closeBlock } from './confirmation.ts';

/** A tab needs only one of each of these. */
const SINGLE: ViewName[] = ['files', 'review', 'goals', 'monitor', 'settings'];

const { action, unlisted } = actionsUsing<'goals'>();

const inTab = (call: ActionCall, view: ViewName) => neighboursOf(call).find((other) => other.view === view);

export async function openView(call: ActionCall, view: ViewName) {
  const { folder } = call;
  const found = SINGLE.includes(view) ? inTab(call, view) : undefined;
  // A tab may hold several projects, and each has a review of its own.
  const open = view !== 'review' || found?.folder === (gitRootOf(folder) ?? folder) ? found : undefined;
  const block = open ?? (view === 'terminal' ? newTerminal(call) : call.workspace.create(view, { folder }));
  const made = open ? { block: open.id } : addBlock(call, block, { where: view === 'files' ? 'sidebar' : undefined });
  call.workspace.focus(block);
  // The block itself says what is wrong.
  if (block instanceof ReviewBlock) await block.readToShow().catch(() => {});
  return made;
}

export const viewActions = [
  action('view.open:view', `Open a block beside the active one: ${VIEWS.join(', ')}.`, {
    schema: z.enum(VIEWS),
    choices: SINGLE,
    run: openView,
  }),
  unlisted('view.toggle:view', `Open one of ${SINGLE.join(', ')}, or close it if the tab has it.`, {
    schema: z.enum(SINGLE),
    run(call, view) {
      const open = inTab(call, view);
      return open ? closeBlock(call, open) : openView(call, view);
    },
  }),
  unlisted('goal.stop:id', 'Cancel a goal, and interrupt its command.', ({ goals, caller }, id) => {
    const goal = goals.get(id, undefined);
    goal.assertActive();
    const who = caller.origin === 'person' ? 'the person' : 'an agent';
    goals.finish(goal, 'cancelled', `stopped by ${who} in the window`);
  }),
  unlisted('goal.toggle:id', "Fold or unfold a goal's criteria and steps.", ({ block, goals }, id) =>
    requireView(block, 'goals').toggle(goals.get(id, undefined).id),
  ),
  unlisted('settings.search[:text]', 'Show only the settings that hold this text.', ({ block }, text) => {
    requireView(block, 'settings').query = text;
  }),
];
