import type { WindowServices } from '../services.ts';
import type { BlockHost, BlockInit } from './block.ts';
import { EditorBlock } from './editor.ts';
import { FilesBlock } from './files.ts';
import { GoalsBlock } from './goals.ts';
import { MonitorBlock } from './monitor.ts';
import { PageBlock } from './page.ts';
import { ReviewBlock } from './review.ts';
import { SettingsBlock } from './settings.ts';
import { TerminalBlock } from './terminal.ts';

const CLASSES = {
  terminal: TerminalBlock,
  page: PageBlock,
  files: FilesBlock,
  editor: EditorBlock,
  review: ReviewBlock,
  goals: GoalsBlock,
  monitor: MonitorBlock,
  settings: SettingsBlock,
};

export type BlockByView = { [View in keyof typeof CLASSES]: InstanceType<(typeof CLASSES)[View]> };

type BlockClass<Made> = new (host: BlockHost, services: WindowServices, init: BlockInit) => Made;

export const BLOCK_CLASSES: { [View in keyof BlockByView]: BlockClass<BlockByView[View]> } = CLASSES;
