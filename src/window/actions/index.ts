import { promptFor } from '../model/prompt.ts';
import type { MenuItem } from '../protocol/scene.ts';
import { type AgentProfile, readAgents } from '../settings/agents.ts';
import { type Action, type ActionCall, type ActionServices, actionsUsing, unavailable } from './action.ts';
import { agentActions } from './agents.ts';
import { approvalActions } from './approvals.ts';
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

const { unlisted } = actionsUsing<keyof ActionServices>();

const panelActions: Action[] = [
  unlisted('palette.open[:text]', 'Open the list of actions.', (call, query) =>
    call.workspace.show({ id: 'palette', query, offers: paletteItems(call) }),
  ),
  unlisted('prompt.text[:text]', 'Put text in the field that is asking for an argument.', {
    keepsPanel: true,
    run({ workspace, workspaces, panel }, text) {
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
    ...approvalActions,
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

function paletteItems(call: ActionCall & ActionServices): MenuItem[] {
  const { workspace, block, preferences } = call;
  const agents = preferences.agents.value;
  const isAboutBlock = (name: string) => /^(tab|block)\.(?!new|split)/.test(name);
  const fitting = actionsWith(agents).filter(
    ({ name, isListed, view }) => isListed && (view ?? block?.view) === block?.view && (block || !isAboutBlock(name)),
  );
  const items = fitting.flatMap(({ name, argument, choices, suggestion }): MenuItem[] => {
    const asks = argument?.isRequired;
    const plain = { action: name, asks, title: agents.get(name.replace(/^agent\./, ''))?.name };
    const given = typeof choices === 'function' ? choices(call) : (choices ?? []);
    return [...(choices && !suggestion ? [] : [plain]), ...given.map((choice) => ({ action: `${name}:${choice}` }))];
  });
  const tabs = workspace.tabs.filter((tab) => tab !== workspace.activeTab);
  return [...items, ...tabs.map(({ id, title }) => ({ action: `tab.select:${id}`, title }))];
}
