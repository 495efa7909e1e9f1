import { basename } from 'node:path';
import {
  arrange,
  blocksOf,
  type Direction,
  insertAfter,
  insertAtLeft,
  keepOnly,
  type Layout,
} from '../protocol/layout.ts';
import type { Signal } from '../protocol/scene.ts';
import type { Block } from './blocks/block.ts';

const SIDEBAR_SHARE = 0.22;

/** A part of a usual screen that is this much wider than high, in fractions, is split side by side. */
const WIDE = 0.6;

/** A split tree of blocks, one of them active. It is never empty. */
export class Tab {
  name: string | undefined;
  zoomed = false;
  active: Block;
  /** The one that was active last comes first. */
  #byRecency: Block[];

  constructor(
    readonly id: number,
    public layout: Layout,
    blocks: [Block, ...Block[]],
    /** Agents' sessions gather here, and it shows one at a time. */
    readonly isAgents = false,
  ) {
    this.#byRecency = blocks;
    [this.active] = blocks;
  }

  /** In reading order. */
  get blocks(): Block[] {
    return blocksOf(this.layout).flatMap((id) => this.#byRecency.find((block) => block.id === id) ?? []);
  }

  get recent(): readonly Block[] {
    return this.#byRecency;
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
    const signals = this.#byRecency.map(({ signal }) => signal);
    return signals.includes('waiting') ? 'waiting' : signals.includes('done') ? 'done' : null;
  }

  saved() {
    const { id, name, layout, active } = this;
    const blocks = this.blocks.map((block) => ({
      id: block.id,
      view: block.view,
      folder: block.folder,
      ...block.saved(),
    }));
    return { id, name, layout, activeBlock: active.id, blocks };
  }

  has(block: Block): boolean {
    return this.#byRecency.includes(block);
  }

  activate(block: Block): void {
    this.zoomed &&= block === this.active;
    this.active = block;
    this.#byRecency = [block, ...this.#byRecency.filter((other) => other !== block)];
  }

  /** Without a direction, along the anchor's longer side. */
  insert(block: Block, anchor: Block, where: Direction | 'sidebar' | undefined): void {
    const { width = 1, height = 1 } = arrange(this.layout).cells.get(anchor.id) ?? {};
    this.layout =
      where === 'sidebar'
        ? insertAtLeft(this.layout, block.id, SIDEBAR_SHARE)
        : insertAfter(this.layout, anchor.id, block.id, where ?? (width / height > WIDE ? 'row' : 'column'));
    this.#byRecency.push(block);
  }

  /** False when it is the last block, which goes only with its tab. */
  remove(block: Block): boolean {
    const layout = keepOnly(this.layout, (id) => (id === block.id ? undefined : id));
    if (!layout) return false;
    this.layout = layout;
    this.#byRecency = this.#byRecency.filter((other) => other !== block);
    if (this.active === block) this.activate(this.#byRecency[0] ?? block);
    this.zoomed &&= 'split' in layout;
    return true;
  }
}
