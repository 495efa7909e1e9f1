// Tells a changed picture from one whose edges are only smoothed differently.
import { area, type Bounds, union } from '../../apps/model/geometry.ts';
import type { Difference } from '../../apps/model/pictures.ts';
import { type Bitmap, blank, boundsOf, crop, fill } from './bitmap.ts';

/** What a mask is painted in. It is one step from magenta, which a page might use itself. */
export const MASK_COLOUR = Buffer.from([0xff, 0x01, 0xfe, 0xff]);

const RED = Buffer.from([0xff, 0, 0, 0xff]);
const MAX_REGIONS = 5;

/** Differing pixels are judged in patches, which are made of touching squares of this side. */
const CELL = 8;

/** Smoothing moves an edge by less than a pixel, and so changes no pixel by more than this share of the edge's contrast. */
const SOFT = 0.66;

/** Smoothing makes some pixels lighter and others darker. A new colour moves more than this share of them one way. */
const ONE_SIDED = 0.5;

interface Patch {
  bounds: Bounds;
  pixels: number;
  /** Some pixel changed by more than smoothing can explain. */
  isHard: boolean;
  /** Some pixel has a colour that the other picture has nowhere around it. */
  hasNewColour: boolean;
  /** By channel: the sum of the changes, and of their sizes. */
  net: number[];
  gross: number[];
}

interface Tolerance {
  threshold: number;
  /** A masked element may have changed its size, so what either picture masks is left out. */
  hasMasks: boolean;
}

/** `drawDiff` gives the baseline faded, with the differences in red. */
export function compare(baseline: Bitmap, actual: Bitmap, tolerance: Tolerance) {
  const size = { width: Math.max(baseline.width, actual.width), height: Math.max(baseline.height, actual.height) };
  const shared = { width: Math.min(baseline.width, actual.width), height: Math.min(baseline.height, actual.height) };
  const cut = (it: Bitmap) => (it.width === shared.width ? { ...it, ...shared } : crop(it, boundsOf(shared)));
  const [before, after] = [cut(baseline), cut(actual)];
  const { cells, differing } = findDifferences(before, after, tolerance);
  const changed = patchesOf(cells, Math.ceil(shared.width / CELL)).filter(isChange);
  const unshared = [
    { ...boundsOf(size), top: shared.height },
    { ...boundsOf(size), left: shared.width, bottom: shared.height },
  ].flatMap((bounds) => {
    const pixels = area(bounds);
    return pixels > 0 ? { bounds, pixels } : [];
  });
  const all = [...changed, ...unshared].sort((a, b) => b.pixels - a.pixels);
  const difference: Difference = {
    pixels: all.reduce((sum, { pixels }) => sum + pixels, 0),
    regions: all.slice(0, MAX_REGIONS).map(({ bounds }) => bounds),
    baseline: { width: baseline.width, height: baseline.height },
  };
  const drawDiff = () => {
    const diff = blank(size);
    for (let y = 0; y < shared.height; y++)
      for (let at = 0; at < shared.width * 4; at++)
        diff.data[y * size.width * 4 + at] = 192 + ((before.data[y * shared.width * 4 + at] ?? 0) >> 2);
    for (const { bounds } of unshared) fill(diff, bounds, RED);
    for (const { bounds } of changed)
      for (let y = bounds.top; y < bounds.bottom; y++)
        for (let x = bounds.left; x < bounds.right; x++)
          if (differing[y * shared.width + x]) diff.data.set(RED, (y * size.width + x) * 4);
    return diff;
  };
  return { difference, drawDiff };
}

const isChange = ({ isHard, hasNewColour, net, gross }: Patch) =>
  isHard || (hasNewColour && net.some((sum, channel) => Math.abs(sum) > ONE_SIDED * (gross[channel] ?? 0)));

function findDifferences(before: Bitmap, after: Bitmap, { threshold, hasMasks }: Tolerance) {
  const { width, height } = before;
  const slack = threshold * 255;
  const mask = MASK_COLOUR.readUInt32BE();
  const cells = new Map<number, Patch>();
  const differing = new Uint8Array(width * height);
  for (let y = 0; y < height; y++) {
    const [from, to] = [y * width * 4, (y + 1) * width * 4];
    if (before.data.compare(after.data, from, to, from, to) === 0) continue;
    for (let x = 0, at = from; x < width; x++, at += 4) {
      const was = before.data.readUInt32BE(at);
      const is = after.data.readUInt32BE(at);
      if (was === is || (hasMasks && (was === mask || is === mask))) continue;
      for (let channel = 0; channel < 3; channel++) {
        const old = before.data[at + channel] ?? 0;
        const now = after.data[at + channel] ?? 0;
        const change = Math.abs(now - old);
        if (change <= slack) continue;
        const key = Math.floor(y / CELL) * Math.ceil(width / CELL) + Math.floor(x / CELL);
        const cell = cells.get(key) ?? emptyPatch(x, y);
        cells.set(key, cell);
        if (!differing[y * width + x]) {
          cell.pixels++;
          cell.bounds = union(cell.bounds, { left: x, top: y, right: x + 1, bottom: y + 1 });
          differing[y * width + x] = 1;
        }
        if (cell.isHard) break;
        const [a, b] = [rangeAround(before, x, y, channel), rangeAround(after, x, y, channel)];
        cell.isHard = change > SOFT * Math.max(a.high - a.low, b.high - b.low);
        cell.hasNewColour ||= Math.max(a.low - now, now - a.high, b.low - old, old - b.high) > slack;
        cell.net[channel] = (cell.net[channel] ?? 0) + now - old;
        cell.gross[channel] = (cell.gross[channel] ?? 0) + change;
      }
    }
  }
  return { cells, differing };
}

const emptyPatch = (x: number, y: number): Patch => ({
  bounds: { left: x, top: y, right: x + 1, bottom: y + 1 },
  pixels: 0,
  isHard: false,
  hasNewColour: false,
  net: [0, 0, 0],
  gross: [0, 0, 0],
});

function rangeAround({ data, width, height }: Bitmap, x: number, y: number, channel: number) {
  let low = 255;
  let high = 0;
  for (let row = Math.max(0, y - 1); row <= Math.min(height - 1, y + 1); row++)
    for (let column = Math.max(0, x - 1); column <= Math.min(width - 1, x + 1); column++) {
      const value = data[(row * width + column) * 4 + channel] ?? 0;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  return { low, high };
}

/** Joins the cells that touch, and uses them up. */
function patchesOf(cells: Map<number, Patch>, across: number): Patch[] {
  const patches: Patch[] = [];
  for (const [first, patch] of cells) {
    cells.delete(first);
    const keys = [first];
    for (const key of keys)
      for (const step of [-1, 0, 1].filter((it) => (key % across) + it >= 0 && (key % across) + it < across))
        for (const next of [key + step - across, key + step, key + step + across]) {
          const cell = cells.get(next);
          if (!cell) continue;
          cells.delete(next);
          keys.push(next);
          patch.bounds = union(patch.bounds, cell.bounds);
          patch.pixels += cell.pixels;
          patch.isHard ||= cell.isHard;
          patch.hasNewColour ||= cell.hasNewColour;
          patch.net = patch.net.map((sum, channel) => sum + (cell.net[channel] ?? 0));
          patch.gross = patch.gross.map((sum, channel) => sum + (cell.gross[channel] ?? 0));
        }
    patches.push(patch);
  }
  return patches;
}
