import { copyAt } from '../../project/copies.ts';
import type { Preferences } from '../settings/preferences.ts';
import { agentsIn } from './agents.ts';
import type { Workspace } from './workspace.ts';

const NO_SHELL = { running: null, agent: null, agentBusy: false, tree: [], ports: [], prompts: 0, numbers: null };

/** The window as `tiller state` prints it. These names are public interface. */
export function stateOf(workspace: Workspace, preferences: Preferences, callerBlock: number | undefined) {
  const { name, tabs, activeTab, window } = workspace;
  const others = activeTab?.blocks.filter(({ id }) => id !== callerBlock) ?? [];
  const folders = new Set(workspace.blocks.map(({ folder }) => folder));
  const copies = new Map([...folders].map((folder) => [folder, copyAt(folder)]));
  return {
    window: name,
    headless: window?.headless,
    hostPid: window?.pid,
    activeTab: activeTab?.id ?? null,
    activeBlock: activeTab?.active.id ?? null,
    panel: workspace.panel?.id ?? null,
    ...preferences.appearance(name),
    language: preferences.language(workspace.env),
    agentBusy: others.some((block) => block.watch?.agent.busy),
    agents: agentsIn([workspace]),
    problems: workspace.problems,
    tabs: tabs.map(({ id, title, signal, layout, zoomed, active, blocks }) => ({
      id,
      title,
      signal,
      layout,
      zoomed,
      activeBlock: active.id,
      blocks: blocks.map((block) => ({
        id: block.id,
        view: block.view,
        title: block.title,
        signal: block.signal,
        cwd: block.folder,
        ...NO_SHELL,
        copy: copies.get(block.folder) ?? null,
        ...block.facts(),
      })),
    })),
  };
}
