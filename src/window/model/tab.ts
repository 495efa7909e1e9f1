import { basename } from 'node:path';
import { arrange, blocksOf, insertAfter, insertAtLeft, keepOnly, type Layout } from '../protocol/layout.ts';
import type { Signal } from '../protocol/scene.ts';
import type { Block, BlockPlacement } from './blocks/block.ts';

const SIDEBAR_SHARE = 0.22;

/** A part of a usual screen that is this much wider than high, in fractions, is split side by side. */
const WIDE = 0.6;

/** A split tree of blocks, one of them active. It is never empty. */
export class Tab {
  name: string | undefined;
  zoomed = false;
  active: Block;
  /** Its blocks, the one that was active last first. */
  recent: Block[];

  constructor(
    readonly id: number,
    public layout: Layout,
    blocks: [Block, ...Block[]],
    /** Agents' sessions gather here, and it shows one at a time. */
    readonly isAgents = false,
  ) {
    this.recent = blocks;
    [this.active] = blocks;
  }

  /** In reading order. */
  get blocks(): Block[] {
    return blocksOf(this.layout).flatMap((id) => this.recent.find((block) => block.id === id) ?? []);
  }

  get shown(): Block[] {
    return this.zoomed || this.isAgents ? [this.active] : this.blocks;
  }

  get title(): string {
    const { blocks } = this;
    const { folder, view, title } = blocks.find((block) => block.view === 'terminal') ?? blocks[0] ?? this.active;
    const where = folder === this.active.workspace.env.HOME ? '~' : basename(folder) || folder;
    return this.name ?? (this.isAgents ? 'Agents' : (view !== 'terminal' && title) || where);
  }

  get signal(): Signal | null {
    const signals = this.recent.map(({ signal }) => signal);
    return signals.includes('waiting') ? 'waiting' : signals.includes('done') ? 'done' : null;
  }

  saved() {
    const { id, name, layout, active } = this;
    const savedOf = (block: Block) => ({ id: block.id, view: block.view, folder: block.folder, ...block.saved() });
    return { id, name, layout, activeBlock: active.id, blocks: this.blocks.map(savedOf) };
  }

  has(block: Block): boolean {
    return this.recent.includes(block);
  }

  activate(block: Block): void {
    this.zoomed &&= block === this.active;
    this.active = block;
    this.recent = [block, ...this.recent.filter((other) => other !== block)];
  }

  /** Without a direction, along the anchor's longer side. */
  insert(block: Block, anchor: Block, where: BlockPlacement['where']): void {
    const { width = 1, height = 1 } = arrange(this.layout).cells.get(anchor.id) ?? {};
    this.layout =
      where === 'sidebar'
        ? insertAtLeft(this.layout, block.id, SIDEBAR_SHARE)
        : insertAfter(this.layout, anchor.id, block.id, where ?? (width / height > WIDE ? 'row' : 'column'));
    this.recent.push(block);
  }

  /** False when it is the last block, which goes only with its tab. */
  remove(block: Block): boolean {
    const layout = keepOnly(this.layout, (id) => (id === block.id ? undefined : id));
    if (!layout) return false;
    this.layout = layout;
    this.recent = this.recent.filter((other) => other !== block);
    if (this.active === block) this.activate(this.recent[0] ?? block);
    this.zoomed &&= 'split' in layout;
    return true;
  }
}
