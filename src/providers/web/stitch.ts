// Makes one picture of more than the screen holds: a long page, or a pane that is scrolled through.
import { area, type Bounds, height, intersect, type PixelSize, width } from '../../apps/model/geometry.ts';
import type { PictureRequest } from '../../apps/model/pictures.ts';
import { shorten } from '../../apps/model/text.ts';
import { type Bitmap, blank, boundsOf, crop, expand, moved, paste, scaled, sizeOf } from '../pictures/bitmap.ts';
import { FOR_A_MODEL, scaleWithin } from '../pictures/fit.ts';
import { FOR_A_FILE } from '../pictures/save.ts';
import { type Camera, firstRows } from './camera.ts';
import type { Document } from './document.ts';
import type { Pane } from './picture-api.ts';
import type { TabCall } from './tab-call.ts';

/** Text is unreadable below this, so a model's picture is cut instead. */
const MIN_FIT_SCALE = 0.5;

/** The share of the time that is kept for putting the picture together and writing it. */
const WRITING_SHARE = 0.4;

/** A pane with less of the screen than this is a detail of the page, such as a text area. */
const MAIN_PANE_SHARE = 0.2;

const NAMED_PANES = 3;

export type PlacedPane = Pane & { document: Document };

export interface Subject {
  part: Bounds;
  /** The panes in it, of which the main one is unrolled. */
  inside?: PlacedPane[];
  /** The pane that shows only some of it at a time. */
  around?: PlacedPane;
}

export async function stitch(call: TabCall, camera: Camera, subject: Subject, { fit, still }: PictureRequest) {
  const { part, inside = [], around } = subject;
  const shown = inside
    .map((pane) => ({ ...pane, view: intersect(pane.view, part) }))
    .filter(({ view }) => area(view) > 0)
    .sort((a, b) => area(b.view) - area(a.view));
  const isMain = ({ view }: Pane) => area(view) >= MAIN_PANE_SHARE * Math.min(area(part), area(camera.screen));
  const main = around ? undefined : shown.find(isMain);
  const whole = { width: width(part) + (main?.hidden.x ?? 0), height: height(part) + (main?.hidden.y ?? 0) };
  const { ratio, size } = planSize(whole, fit || still ? 1 : camera.pixelRatio, fit);
  const reserve = call.deadline.remaining * WRITING_SHARE;
  // A baseline that depends on the machine's speed is of no use, so that one times out instead.
  const mustStop = () => !still && call.deadline.remaining < reserve;
  const notes: string[] = [];
  const unroll = (pane: PlacedPane, wanted: (scrolled: { x: number; y: number }) => Bounds) =>
    scrollThrough({ call, camera, pane, ratio, mustStop, notes }, wanted);

  const origin = { x: part.left, y: part.top };
  const planned = scaled(boundsOf(size), ratio);
  let bitmap: Bitmap;
  if (around) {
    const { left, top } = around.view;
    bitmap = await unroll(around, ({ x, y }) => moved(boundsOf(size, origin), x - left, y - top));
  } else {
    bitmap = await camera.take(intersect(part, boundsOf(size, origin)), ratio, mustStop);
    const slot = main && moved(main.view, -part.left, -part.top);
    if (main && slot && scaled(slot, ratio).bottom <= bitmap.height && slot.right <= size.width) {
      const all = { width: width(slot) + main.hidden.x, height: height(slot) + main.hidden.y };
      const wanted = intersect(boundsOf(all), moved(boundsOf(size), -slot.left, -slot.top));
      const content = await unroll(main, () => wanted);
      const place = scaled(slot, ratio);
      // What follows the pane can't be shown after a gap.
      if (content.height < scaled(wanted, ratio).bottom) planned.bottom = place.top + content.height;
      bitmap = expand(bitmap, place, content);
      if (bitmap.width > planned.right) bitmap = crop(bitmap, intersect(planned, boundsOf(bitmap)));
      bitmap = firstRows(bitmap, Math.min(bitmap.height, planned.bottom));
    }
  }

  const got = { width: Math.round(bitmap.width / ratio), height: Math.round(bitmap.height / ratio) };
  if (got.width < whole.width - 2 || got.height < whole.height - 2) {
    const limit = fit ? 'a model takes no more; web-screenshot saves more to a file' : 'a picture holds no more';
    const why = got.height < size.height - 2 ? 'time ran out' : limit;
    const lost = [
      got.height < whole.height - 2 && `below y=${got.height}`,
      got.width < whole.width - 2 && `right of x=${got.width}`,
    ];
    notes.unshift(
      `Of ${whole.width}x${whole.height} CSS px, all ${lost.filter(Boolean).join(' and ')} is missing, since ${why}.`,
    );
  }
  const others = shown.filter((pane) => pane !== main);
  if (others.length > 0) notes.push(hiddenIn(others));
  return { bitmap, scale: Math.min(1, ratio), notes };
}

/** The picture's pixels to a CSS pixel, and how many CSS pixels it has room for. */
function planSize(whole: PixelSize, pixelRatio: number, fit = false) {
  const limit = fit ? FOR_A_MODEL : FOR_A_FILE;
  const isSharp = scaleWithin(sizeOf(scaled(boundsOf(whole), pixelRatio)), limit) === 1;
  const ratio = isSharp ? pixelRatio : fit ? Math.max(MIN_FIT_SCALE, scaleWithin(whole, limit)) : 1;
  const within = (length: number, room: number) => Math.min(length, Math.round(room / ratio));
  const width = within(whole.width, limit.width);
  return {
    ratio,
    size: { width, height: within(whole.height, Math.min(limit.height, limit.pixels / (width * ratio) - 1)) },
  };
}

interface Walk {
  call: TabCall;
  camera: Camera;
  pane: PlacedPane;
  ratio: number;
  mustStop(): boolean;
  notes: string[];
}

/** `wanted` is given how far the pane was scrolled, and gives an area of its content. */
async function scrollThrough(walk: Walk, wanted: (scrolled: { x: number; y: number }) => Bounds): Promise<Bitmap> {
  const { call, camera, pane, ratio, mustStop, notes } = walk;
  const { document, view } = pane;
  const content = wanted(await call.ask(document, 'takePane', pane.index));
  const bitmap = blank(sizeOf(scaled(boundsOf(sizeOf(content)), ratio)));
  // Strips overlap, so that rounding leaves no line between them.
  const overlap = Number.isInteger(ratio) ? 0 : 2;
  const [across, down] = [Math.max(1, width(view) - overlap), Math.max(1, height(view) - overlap)];
  let grown = 0;
  for (let y = content.top; y < content.bottom - overlap; y += down) {
    if (y > content.top && mustStop()) return firstRows(bitmap, Math.round((y - content.top) * ratio));
    for (let x = content.left; x < content.right - overlap; x += across) {
      const { at, hidden } = await call.ask(document, 'scrollPane', { x, y });
      const corner = { x: Math.round((at.x - content.left) * ratio), y: Math.round((at.y - content.top) * ratio) };
      paste(bitmap, await camera.take(view, ratio), corner);
      grown = hidden.y - pane.hidden.y;
    }
  }
  if (grown > 0) notes.push(`The pane grew by ${grown} px as it was scrolled, and that much of its end is missing.`);
  return bitmap;
}

function hiddenIn(panes: Pane[]): string {
  const named = panes.slice(0, NAMED_PANES).map(({ name, hidden: { x, y } }) => {
    const amounts = [y > 0 && `${y} px of height`, x > 0 && `${x} px of width`].filter(Boolean).join(' and ');
    return `${amounts} in ${JSON.stringify(shorten(name, 60))}`;
  });
  const more = panes.length > NAMED_PANES ? `, and more in ${panes.length - NAMED_PANES} others` : '';
  return `Smaller panes hide ${named.join(', ')}${more}. Give one as the selector, with fullPage, to see all of it.`;
}
