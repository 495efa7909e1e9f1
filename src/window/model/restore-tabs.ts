import { isFolder } from '../../process/programs.ts';
import { keepOnly } from '../protocol/layout.ts';
import type { Block } from './blocks/block.ts';
import type { SavedLayout } from './layout-file.ts';
import { Tab } from './tab.ts';
import type { Workspace } from './workspace.ts';

/** Brings saved tabs back. Each tab and block keeps its id, unless one that is alive has it. */
export function restoreTabs(workspace: Workspace, saved: SavedLayout, others: readonly Workspace[]): void {
  const { ids } = workspace;
  const everyTab = [workspace, ...others].flatMap(({ tabs }) => tabs);
  const taken = {
    tab: new Set(everyTab.map(({ id }) => id)),
    block: new Set(everyTab.flatMap(({ blocks }) => blocks.map(({ id }) => id))),
  };
  const claim = (kind: 'tab' | 'block', wanted: number) => {
    const id = taken[kind].has(wanted) ? ids[kind] + 1 : wanted;
    taken[kind].add(id);
    ids[kind] = Math.max(ids[kind], id);
    return id;
  };
  if (isFolder(saved.folder)) workspace.folder = saved.folder;
  for (const { id, name, activeBlock, blocks: savedBlocks, layout: savedLayout } of saved.tabs) {
    const blocks = new Map<number, Block>();
    const layout = keepOnly(savedLayout, (savedId) => {
      const record = blocks.has(savedId) ? undefined : savedBlocks.find((block) => block.id === savedId);
      if (record) blocks.set(savedId, workspace.create(record.view, { ...record, id: claim('block', savedId) }));
      return record && blocks.get(savedId)?.id;
    });
    const [first, ...rest] = blocks.values();
    if (!layout || !first) continue;
    const tab = new Tab(claim('tab', id), layout, [first, ...rest]);
    tab.name = name;
    tab.activate(blocks.get(activeBlock) ?? first);
    workspace.addTab(tab, 'restore');
    if (id === saved.activeTab) workspace.activeTab = tab;
  }
}
