import { terminalSettings } from '../../terminal/settings.ts';
import type { ActiveTabScene, Scene, TabScene } from '../protocol/scene.ts';
import { DEFAULT_BUTTONS } from '../settings/dock.ts';
import { THEMES } from '../settings/themes.ts';
import { agentsIn } from './agents.ts';
import { cardsOf } from './approvals.ts';
import type { Block } from './blocks/block.ts';
import type { WindowServices } from './services.ts';
import type { Tab } from './tab.ts';
import type { Workspace } from './workspace.ts';

const NOTICE_MS = 10_000;

export function sceneOf(
  workspace: Workspace,
  everyWorkspace: readonly Workspace[],
  services: WindowServices<'preferences' | 'settings' | 'approvals' | 'goals'>,
): Scene {
  const { preferences, settings, approvals } = services;
  const { name, env, tabs, activeTab, notice, opener } = workspace;
  const { fontFamily, fontSize, scrollback, cursor, renderer } = settings.get(terminalSettings);
  const { theme, dock } = preferences.appearance(name);
  const agents = preferences.agents.value;
  const everyAgent = agentsIn(everyWorkspace);
  const usualButtons = DEFAULT_BUTTONS.filter(({ id, action }) => !action.startsWith('agent.') || agents.has(id));
  const { pending } = approvals.queue;
  const cards = cardsOf(
    pending,
    everyWorkspace.flatMap(({ blocks }) => blocks),
    services,
  );
  return {
    name,
    language: preferences.language(env),
    home: env.HOME ?? '',
    theme: preferences.theme(theme),
    text: { fontFamily, fontSize, scrollback, cursor, renderer },
    keys: preferences.keys.value,
    dock: { side: opener ? 'hidden' : dock, buttons: preferences.dock.value.buttons ?? usualButtons },
    isPoppedOut: opener !== undefined,
    tabs: tabs.map(tabOf),
    stage: activeTab ? stageOf(activeTab) : null,
    blockIds: workspace.blocks.map(({ id }) => id),
    panel: workspace.panel,
    problems: workspace.problems,
    notice: notice && performance.now() - notice.at < NOTICE_MS ? notice : null,
    agents: { count: everyAgent.length, waiting: everyAgent.filter(({ status }) => status === 'waiting').length },
    approvals: { cards, more: pending.length - cards.length, colors: THEMES[preferences.theme(theme).base].colors },
  };
}

function tabOf({ id, title, name, signal, isAgents, blocks, active }: Tab): TabScene {
  const showsActivity = !name && !isAgents && (active.view !== 'terminal' || active.loss());
  return {
    ...{ id, title, signal, block: active.id },
    agents: isAgents ? blocks.length : null,
    doing: showsActivity ? { view: active.view, title: active.title } : null,
    dirty: blocks.some((block) => block.loss()?.kind === 'unsaved'),
  };
}

function stageOf(tab: Tab): ActiveTabScene {
  const summaryOf = ({ id, title, folder, signal }: Block) => ({ id, title, folder, signal });
  return {
    tab: tab.id,
    layout: tab.zoomed || tab.isAgents ? { block: tab.active.id } : tab.layout,
    activeBlock: tab.active.id,
    hiddenByZoom: tab.zoomed ? tab.blocks.length - 1 : 0,
    blocks: tab.shown.map((block) => ({ ...summaryOf(block), find: block.find, ...block.content() })),
    roster: tab.isAgents ? tab.blocks.map((block) => ({ ...summaryOf(block), busy: Boolean(block.loss()) })) : null,
  };
}
