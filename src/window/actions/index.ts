import { refuseKeys } from '../../command/policy.ts';
import { TillerError } from '../../core/errors.ts';
import { maskKeys } from '../../core/redaction/index.ts';
import { suggest } from '../../core/suggest.ts';
import type { Block } from '../model/blocks/block.ts';
import type { BlockCause } from '../model/workspace.ts';
import { splitAction } from '../protocol/chord.ts';
import type { MenuItem } from '../protocol/scene.ts';
import type { AgentProfile } from '../settings/agents.ts';
import { type Act, type Action, type ActionResult, type Actor, folderOf } from './action.ts';
import { agentActions } from './agents.ts';
import { answerActions } from './asking.ts';
import { blockActions } from './blocks.ts';
import { fileActions } from './files.ts';
import { findActions } from './find.ts';
import { pageActions } from './pages.ts';
import { preferenceActions } from './preferences.ts';
import { projectActions } from './project.ts';
import { promptFor, promptText } from './prompt.ts';
import { reviewActions } from './review.ts';
import { tabActions } from './tabs.ts';
import { agentAction, terminalActions } from './terminal.ts';
import { viewActions } from './views.ts';
import { windowActions } from './window.ts';

type Agents = ReadonlyMap<string, AgentProfile>;

const palette: Action = {
  name: 'palette.open',
  summary: 'Open the list of actions.',
  argument: '[text]',
  unlisted: true,
  run: (act, query) => act.workspace.show({ id: 'palette', query, offers: offersFor(act) }),
};

/** The one dictionary behind keys, buttons, menus, the palette and `do`. */
export function actionsWith(agents: Agents): Action[] {
  return [
    ...tabActions,
    ...blockActions,
    ...[...agents.values()].map(agentAction),
    ...agentActions,
    ...projectActions,
    ...viewActions,
    ...reviewActions,
    ...fileActions,
    ...pageActions,
    ...findActions,
    ...terminalActions,
    ...preferenceActions,
    palette,
    promptText,
    ...answerActions,
    ...windowActions,
  ];
}

const needsArgument = ({ argument }: Action) => argument !== undefined && !argument.startsWith('[');

export const usageOf = ({ name, argument }: Action) => (argument ? name + argument.replace(/^\[?/, '$&:') : name);

function lookUp(text: string, agents: Agents): Action | TillerError {
  const [name, argument] = splitAction(text);
  const actions = actionsWith(agents);
  const action = actions.find((known) => known.name === name);
  if (action && argument !== undefined && !action.argument)
    return new TillerError('invalid_argument', `The action ${name} takes no argument.`, { field: 'action' });
  if (action) return action;
  const names = actions.map((known) => known.name);
  const family = names.filter((known) => known.split('.')[0] === name.split('.')[0]);
  const near = suggest(name, names);
  const hint = near.startsWith(' Did') ? near : suggest(name, family);
  return new TillerError(
    'unknown_action',
    `There is no action ${name.slice(0, 100)}.${hint} \`tiller actions\` lists them.`,
    { field: 'action' },
  );
}

/** What is wrong with an action in a settings file, if anything. */
export function checkAction(text: string, agents: Agents): string | undefined {
  const action = lookUp(text, agents);
  return action instanceof TillerError ? action.message : undefined;
}

export interface Circumstances {
  block?: Block | undefined;
  /** It comes from a key or a control, so a missing argument is asked for, and a path starts in the block's folder. */
  fromPage?: boolean;
  by?: BlockCause;
}

export async function perform(
  text: string,
  actor: Actor,
  { block, fromPage, by = 'action' }: Circumstances,
): Promise<ActionResult> {
  const { workspace, caller } = actor;
  const { preferences, logger } = workspace.services;
  const action = lookUp(text, preferences.agents.value);
  if (action instanceof TillerError) {
    logger.info(`refused the action ${JSON.stringify(maskKeys(splitAction(text)[0].slice(0, 100)))}: ${action.code}`);
    throw action;
  }
  refuseKeys(text, caller);
  const target = { workspace, block: block ?? workspace.activeTab?.active };
  const { panel } = workspace;
  const prompt = panel?.id === 'prompt' && panel.action === action.name ? panel : undefined;
  const act: Act = { ...actor, ...target, base: fromPage ? folderOf(target) : caller.cwd, by, prompt };
  const [, argument] = splitAction(text);
  if (fromPage && !action.keepsPanel) {
    workspace.notice = undefined;
    if (panel?.id !== 'confirm') workspace.show(null);
  }
  try {
    if (argument !== undefined || !needsArgument(action)) return (await action.run(act, argument ?? '')) ?? {};
    if (!fromPage)
      throw new TillerError('missing_argument', `The action needs an argument: ${usageOf(action)}`, {
        field: 'action',
      });
    workspace.show(action.ask ? await action.ask(act) : promptFor(act, action, action.suggestion?.(act) ?? ''));
    return {};
  } catch (error) {
    // What was typed stays, to be corrected.
    if (fromPage && prompt) workspace.show({ ...prompt, ...promptFor(act, action, argument ?? '') });
    throw error;
  } finally {
    workspace.changed();
  }
}

function offersFor({ workspace, all, block }: Act): MenuItem[] {
  const agents = workspace.services.preferences.agents.value;
  const isAboutBlock = (name: string) => /^(tab|block)\.(?!new|split)/.test(name);
  const fitting = actionsWith(agents).filter(
    ({ name, unlisted, view }) => !unlisted && (view ?? block?.view) === block?.view && (block || !isAboutBlock(name)),
  );
  const offers = fitting.flatMap((action): MenuItem[] => {
    const { name, choices, suggestion } = action;
    const plain = { action: name, asks: needsArgument(action), title: agents.get(name.replace(/^agent\./, ''))?.name };
    const variants = choices?.(workspace, all).map((choice) => ({ action: `${name}:${choice}` })) ?? [];
    return [...(choices && !suggestion ? [] : [plain]), ...variants];
  });
  const tabs = workspace.tabs.filter((tab) => tab !== workspace.activeTab);
  return [...offers, ...tabs.map(({ id, title }) => ({ action: `tab.select:${id}`, title }))];
}
