import type { ViewName } from '../../protocol/scene.ts';
import type { Workspace } from '../workspace.ts';
import type { Block, BlockInit } from './block.ts';
import { EditorBlock } from './editor.ts';
import { FilesBlock } from './files.ts';
import { GoalsBlock } from './goals.ts';
import { MonitorBlock } from './monitor.ts';
import { PageBlock } from './page.ts';
import { ReviewBlock } from './review.ts';
import { SettingsBlock } from './settings.ts';
import { TerminalBlock } from './terminal.ts';

const KINDS: Record<ViewName, new (workspace: Workspace, seed: BlockInit) => Block> = {
  terminal: TerminalBlock,
  page: PageBlock,
  files: FilesBlock,
  editor: EditorBlock,
  review: ReviewBlock,
  goals: GoalsBlock,
  monitor: MonitorBlock,
  settings: SettingsBlock,
};

export function makeBlock(workspace: Workspace, seed: BlockInit & { view: ViewName }): Block {
  return new KINDS[seed.view](workspace, seed);
}
