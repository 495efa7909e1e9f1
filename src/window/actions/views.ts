import { z } from 'zod';
import { gitRootOf } from '../../core/project-folders.ts';
import { ReviewBlock } from '../model/blocks/review.ts';
import { VIEWS, type ViewName } from '../protocol/scene.ts';
import {
  type ActionCall,
  actionsUsing,
  addBlock,
  folderOf,
  neighboursOf,
  newTerminal,
  optionalText,
  requireView,
  takesText,
} from './action.ts';
import { closeBlock } from './confirmation.ts';

/** A tab needs only one of each of these. */
const SINGLE: ViewName[] = ['files', 'review', 'goals', 'monitor', 'settings'];

const define = actionsUsing<'goals'>();

const inTab = (call: ActionCall, view: ViewName) => neighboursOf(call).find((other) => other.view === view);

export async function openView(call: ActionCall, view: ViewName) {
  const folder = folderOf(call);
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
  define({
    name: 'view.open',
    summary: `Open a block beside the active one: ${VIEWS.join(', ')}.`,
    choices: SINGLE,
    input: { view: z.enum(VIEWS) },
    policy: {},
    handle: ({ view }, call) => openView(call, view),
  }),
  define({
    name: 'view.toggle',
    summary: `Open one of ${SINGLE.join(', ')}, or close it if the tab has it.`,
    unlisted: true,
    input: { view: z.enum(SINGLE) },
    policy: {},
    handle({ view }, call) {
      const open = inTab(call, view);
      return open ? closeBlock(call, open) : openView(call, view);
    },
  }),
  define({
    name: 'goal.stop',
    summary: 'Cancel a goal, and interrupt its command.',
    unlisted: true,
    ...takesText('id'),
    handle({ id }, { goals, caller }) {
      const goal = goals.get(id, undefined);
      goals.assertActive(goal);
      const who = caller.origin === 'person' ? 'the person' : 'an agent';
      goals.finish(goal, 'cancelled', `stopped by ${who} in the window`);
    },
  }),
  define({
    name: 'goal.toggle',
    summary: "Fold or unfold a goal's criteria and steps.",
    unlisted: true,
    ...takesText('id'),
    handle: ({ id }, { block, goals }) => requireView(block, 'goals').toggle(goals.get(id, undefined).id),
  }),
  define({
    name: 'settings.search',
    summary: 'Show only the settings that hold this text.',
    unlisted: true,
    ...takesText('text', optionalText),
    handle({ text }, { block }) {
      requireView(block, 'settings').query = text;
    },
  }),
];
