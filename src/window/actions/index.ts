import type { z } from 'zod';
import { promptFor } from '../model/prompt.ts';
import type { MenuItem } from '../protocol/scene.ts';
import { type AgentProfile, readAgents } from '../settings/agents.ts';
import {
  type Action,
  type ActionCall,
  type ActionServices,
  actionsUsing,
  optionalText,
  takesText,
  unavailable,
} from './action.ts';
import { agentActions } from './agents.ts';
import { blockActions } from './blocks.ts';
import { answerActions } from './confirmation.ts';
import { fileActions } from './files.ts';
import { findActions } from './find.ts';
import { linkActions, pageActions } from './pages.ts';
import { preferenceActions } from './preferences.ts';
import { projectActions } from './project.ts';
import { reviewActions } from './review.ts';
import { tabActions } from './tabs.ts';
import { agentAction, terminalActions } from './terminal.ts';
import { viewActions } from './views.ts';
import { windowActions } from './window.ts';

const define = actionsUsing<keyof ActionServices>();

const panelActions: Action[] = [
  define({
    name: 'palette.open',
    summary: 'Open the list of actions.',
    unlisted: true,
    ...takesText('text', optionalText),
    handle: ({ text }, call) => call.workspace.show({ id: 'palette', query: text, offers: paletteItems(call) }),
  }),
  define({
    name: 'prompt.text',
    summary: 'Put text in the field that is asking for an argument.',
    unlisted: true,
    keepsPanel: true,
    ...takesText('text', optionalText),
    handle({ text }, { workspace, workspaces, panel }) {
      if (panel?.id !== 'prompt') throw unavailable('The window is asking for nothing.');
      const action = { name: panel.action, argument: panel.folder && 'path' };
      workspace.show({ ...panel, ...promptFor({ workspace, block: workspaces.findBlock(panel.block) }, action, text) });
    },
  }),
];

/** The one table behind keys, buttons, menus, the palette and `do`. Each agent has an action that starts it. */
export function actionsWith(agents: ReadonlyMap<string, AgentProfile> = readAgents({}, [])): Action[] {
  return [
    ...tabActions,
    ...blockActions,
    ...[...agents.values()].map(agentAction),
    ...agentActions,
    ...linkActions,
    ...projectActions,
    ...viewActions,
    ...reviewActions,
    ...fileActions,
    ...pageActions,
    ...findActions,
    ...terminalActions,
    ...preferenceActions,
    ...panelActions,
    ...answerActions,
    ...windowActions,
  ];
}

/** An action's one argument, if it has any. `usage` is its name, in brackets when it may be left out. */
export function argumentOf({ input, placeholder }: Action) {
  const [entry] = Object.entries<z.ZodType>(input.shape);
  if (!entry) return undefined;
  const [name, schema] = entry;
  const isRequired = !schema.safeParse(undefined).success;
  return {
    name,
    isRequired,
    isNumber: schema.type === 'number',
    usage: isRequired ? (placeholder ?? name) : `[${name}]`,
  };
}

export const usageOf = (action: Action) => action.name + (argumentOf(action)?.usage.replace(/^\[?/, '$&:') ?? '');

function paletteItems(call: ActionCall & ActionServices): MenuItem[] {
  const { workspace, block, preferences } = call;
  const agents = preferences.agents.value;
  const isAboutBlock = (name: string) => /^(tab|block)\.(?!new|split)/.test(name);
  const fitting = actionsWith(agents).filter(
    ({ name, unlisted, view }) => !unlisted && (view ?? block?.view) === block?.view && (block || !isAboutBlock(name)),
  );
  const items = fitting.flatMap((action): MenuItem[] => {
    const { name, choices, suggestion } = action;
    const asks = argumentOf(action)?.isRequired;
    const plain = { action: name, asks, title: agents.get(name.replace(/^agent\./, ''))?.name };
    const given = typeof choices === 'function' ? choices(call) : (choices ?? []);
    return [...(choices && !suggestion ? [] : [plain]), ...given.map((choice) => ({ action: `${name}:${choice}` }))];
  });
  const tabs = workspace.tabs.filter((tab) => tab !== workspace.activeTab);
  return [...items, ...tabs.map(({ id, title }) => ({ action: `tab.select:${id}`, title }))];
}
