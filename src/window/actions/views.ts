import { gitRootOf } from '../../core/project-folders.ts';
import { GoalsBlock } from '../model/blocks/goals.ts';
import { makeBlock } from '../model/blocks/make.ts';
import { ReviewBlock } from '../model/blocks/review.ts';
import { SettingsBlock } from '../model/blocks/settings.ts';
import { VIEWS, type ViewName } from '../protocol/scene.ts';
import { type Act, type Action, type ActionResult, folderOf, oneOf, place, requireView } from './action.ts';
import { closeBlock } from './asking.ts';
import { newTerminal } from './tabs.ts';

/** A tab needs only one of each of these. */
const SINGLE: ViewName[] = ['files', 'review', 'goals', 'monitor', 'settings'];

const inTab = ({ block, workspace }: Act, view: ViewName) =>
  block && workspace.tabOf(block)?.recent.find((other) => other.view === view);

export async function openView(act: Act, view: ViewName): Promise<ActionResult> {
  const found = SINGLE.includes(view) ? inTab(act, view) : undefined;
  // A tab may hold several projects, and each has a review of its own.
  const there = view !== 'review' || found?.folder === (gitRootOf(folderOf(act)) ?? folderOf(act)) ? found : undefined;
  const block =
    there ?? (view === 'terminal' ? newTerminal(act) : makeBlock(act.workspace, { view, folder: folderOf(act) }));
  const made = there ? { block: there.id } : place(act, block, { where: view === 'files' ? 'sidebar' : undefined });
  act.workspace.focus(block);
  // The block itself says what is wrong.
  if (block instanceof ReviewBlock) await block.look().catch(() => {});
  return made;
}

export const viewActions: Action[] = [
  {
    name: 'view.open',
    summary: `Open a block beside the active one: ${VIEWS.join(', ')}.`,
    argument: 'view',
    choices: () => SINGLE,
    run: (act, view) => openView(act, oneOf(VIEWS, view, 'view')),
  },
  {
    name: 'view.toggle',
    summary: `Open one of ${SINGLE.join(', ')}, or close it if the tab has it.`,
    argument: 'view',
    unlisted: true,
    run(act, name) {
      const view = oneOf(SINGLE, name, 'view');
      const there = inTab(act, view);
      return there ? closeBlock(act, there) : openView(act, view);
    },
  },
  {
    name: 'goal.stop',
    summary: 'Cancel a goal, and interrupt its command.',
    argument: 'id',
    unlisted: true,
    run({ workspace: { services }, caller }, id) {
      const goal = services.goals.get(id, undefined);
      services.goals.assertActive(goal);
      services.goals.finish(
        goal,
        'cancelled',
        `stopped by ${caller.origin === 'person' ? 'the person' : 'an agent'} in the window`,
      );
    },
  },
  {
    name: 'goal.toggle',
    summary: "Fold or unfold a goal's criteria and steps.",
    argument: 'id',
    unlisted: true,
    run: (act, id) =>
      requireView(act, GoalsBlock, 'the goals').toggle(act.workspace.services.goals.get(id, undefined).id),
  },
  {
    name: 'settings.search',
    summary: 'Show only the settings that hold this text.',
    argument: '[text]',
    unlisted: true,
    run(act, text) {
      requireView(act, SettingsBlock, 'the settings').query = text;
    },
  },
];
