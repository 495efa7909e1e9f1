/** A tab's split tree. In a `row` the children stand side by side. `sizes` add up to 1. */
export type Layout = { block: number } | Split;

export interface Split {
  split: Direction;
  sizes: number[];
  children: Layout[];
}

export type Direction = 'row' | 'column';

/** In a layout, fractions of the tab. In the page, pixels. */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The line before a part of a split. It goes by that part's first block, which no other divider does. */
export interface Divider {
  before: number;
  split: Direction;
  /** The two parts that it stands between. */
  around: Rect;
  at: number;
}

/** The fields of a rectangle that run along a split. */
export const AXES = { row: ['x', 'width'], column: ['y', 'height'] } as const;

export const WHOLE: Rect = { x: 0, y: 0, width: 1, height: 1 };

/** No drag makes a part smaller than this much of the two together. */
const MIN_SHARE = 0.1;

/** A block that can't be halved down to this takes its room from all its neighbours. */
const MIN_HALF = 0.12;

export function blocksOf(layout: Layout): number[] {
  return 'block' in layout ? [layout.block] : layout.children.flatMap(blocksOf);
}

const isBlock = (layout: Layout, id: number) => 'block' in layout && layout.block === id;

function splitOf(split: Direction, parts: readonly (readonly [Layout, number])[]): Layout {
  const flat = parts.flatMap(([child, size]) =>
    'split' in child && child.split === split
      ? child.children.map((inner, index) => [inner, size * (child.sizes[index] ?? 0)] as const)
      : [[child, size] as const],
  );
  const total = flat.reduce((sum, [, size]) => sum + size, 0);
  const [only, second] = flat;
  if (only && !second) return only[0];
  return { split, sizes: flat.map(([, size]) => size / total), children: flat.map(([child]) => child) };
}

const partsOf = ({ children, sizes }: Split) => children.map((child, index) => [child, sizes[index] ?? 0] as const);

export function insertAfter(layout: Layout, anchor: number, block: number, direction: Direction): Layout {
  if ('block' in layout) {
    return layout.block === anchor ? { split: direction, sizes: [0.5, 0.5], children: [layout, { block }] } : layout;
  }
  const parts = partsOf(layout);
  const at = layout.split === direction ? layout.children.findIndex((child) => isBlock(child, anchor)) : -1;
  const [neighbour, size] = parts[at] ?? [];
  if (!neighbour || size === undefined)
    return { ...layout, children: layout.children.map((child) => insertAfter(child, anchor, block, direction)) };
  const isEven = layout.sizes.every((other) => Math.abs(other - size) < 1e-6);
  const [kept, given] = isEven || size / 2 < MIN_HALF ? [size, 1 / parts.length] : [size / 2, size / 2];
  return splitOf(direction, parts.toSpliced(at, 1, [neighbour, kept], [{ block }, given]));
}

/** Puts a block along the whole left side. */
export function insertAtLeft(layout: Layout, block: number, share: number): Layout {
  return splitOf('row', [
    [{ block }, share],
    [layout, 1 - share],
  ]);
}

/** Undefined when no block is left. */
export function keepOnly(layout: Layout, idOf: (block: number) => number | undefined): Layout | undefined {
  if ('block' in layout) {
    const block = idOf(layout.block);
    return block === undefined ? undefined : { block };
  }
  const parts = partsOf(layout).flatMap(([child, size]) => {
    const kept = keepOnly(child, idOf);
    return kept ? [[kept, size] as const] : [];
  });
  return parts.length > 0 ? splitOf(layout.split, parts) : undefined;
}

/** Gives the part that begins with a block this share of itself and the part before it. */
export function resize(layout: Layout, before: number, share: number): Layout {
  if ('block' in layout) return layout;
  const at = layout.children.findIndex((child, index) => index > 0 && blocksOf(child)[0] === before);
  if (at < 0) return { ...layout, children: layout.children.map((child) => resize(child, before, share)) };
  const both = (layout.sizes[at - 1] ?? 0) + (layout.sizes[at] ?? 0);
  const size = both * Math.min(1 - MIN_SHARE, Math.max(MIN_SHARE, share));
  return { ...layout, sizes: layout.sizes.toSpliced(at - 1, 2, both - size, size) };
}

export function evenOut(layout: Layout): Layout {
  if ('block' in layout) return layout;
  return { ...layout, sizes: layout.sizes.map(() => 1 / layout.sizes.length), children: layout.children.map(evenOut) };
}

export function arrange(root: Layout): { cells: Map<number, Rect>; dividers: Divider[] } {
  const cells = new Map<number, Rect>();
  const dividers: Divider[] = [];
  const visit = (layout: Layout, rect: Rect) => {
    if ('block' in layout) return void cells.set(layout.block, rect);
    const [start, length] = AXES[layout.split];
    let previous: Rect | undefined;
    for (const [child, size] of partsOf(layout)) {
      const at = previous ? previous[start] + previous[length] : rect[start];
      const part = { ...rect, [start]: at, [length]: rect[length] * size };
      const around = previous && { ...previous, [length]: previous[length] + part[length] };
      if (around) dividers.push({ before: blocksOf(child)[0] ?? 0, split: layout.split, around, at });
      visit(child, part);
      previous = part;
    }
  };
  visit(root, WHOLE);
  return { cells, dividers };
}
