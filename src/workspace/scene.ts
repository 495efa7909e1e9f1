import { terminalSettings } from '../terminal/settings.ts';
import { DEFAULT_BUTTONS } from './config/dock.ts';
import type { Scene, Stage } from './shared/scene.ts';
import type { Tab } from './tab.ts';
import type { Workspace } from './workspace.ts';

export function sceneOf(workspace: Workspace): Scene {
  const { name, env, tabs, activeTab, surroundings } = workspace;
  const { preferences, settings } = surroundings;
  const { fontFamily, fontSize, scrollback, cursor, renderer } = settings.get(terminalSettings);
  const agents = preferences.agents.value;
  const usualButtons = DEFAULT_BUTTONS.filter(({ id, action }) => !action.startsWith('agent.') || agents.has(id));
  return {
    name,
    language: preferences.language(env),
    home: env.HOME ?? '',
    theme: preferences.theme(preferences.themeName(name)),
    text: { fontFamily, fontSize, scrollback, cursor, renderer },
    keys: preferences.keys.value,
    dock: { side: preferences.dockSide(name), buttons: preferences.dock.value.buttons ?? usualButtons },
    tabs: tabs.map(({ id, title, signal, isAgents, blocks }) => ({
      id,
      title,
      signal,
      agents: isAgents ? blocks.length : null,
    })),
    stage: activeTab ? stageOf(activeTab) : null,
    blockIds: workspace.blocks.map(({ id }) => id),
    panel: workspace.panel,
    problems: workspace.problems,
    notice: workspace.notice,
  };
}

function stageOf(tab: Tab): Stage {
  const listed = tab.isAgents ? tab.blocks : undefined;
  return {
    tab: tab.id,
    layout: tab.zoomed || tab.isAgents ? { block: tab.active.id } : tab.layout,
    activeBlock: tab.active.id,
    zoomed: tab.zoomed,
    blocks: tab.shown.map((block) => ({
      id: block.id,
      title: block.title,
      folder: block.folder,
      signal: block.signal,
      find: block.find,
      ...block.content(),
    })),
    roster:
      listed?.map((block) => ({
        id: block.id,
        title: block.title,
        folder: block.folder,
        busy: Boolean(block.loss()),
        signal: block.signal,
      })) ?? null,
  };
}
