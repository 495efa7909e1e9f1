import { PNG } from 'pngjs';
import { type Bounds, height, intersect, type PixelSize, type Point, width } from '../../apps/model/geometry.ts';

/** Rows of RGBA pixels. */
export interface Bitmap extends PixelSize {
  data: Buffer;
}

/** Trying every filter on every row takes several times as long, and saves little on a screen's flat colours. */
const PNG_OPTIONS = { filterType: 2, deflateLevel: 4, deflateStrategy: 0 } as const;

export const blank = ({ width, height }: PixelSize): Bitmap => ({
  width,
  height,
  data: Buffer.alloc(width * height * 4, 0xff),
});

export const decodePng = (bytes: Buffer): Bitmap => PNG.sync.read(bytes);

export function encodePng({ width, height, data }: Bitmap): Buffer {
  return PNG.sync.write(Object.assign(new PNG(), { width, height, data }), PNG_OPTIONS);
}

export const sizeOfPng = (bytes: Buffer): PixelSize => ({
  width: bytes.readUInt32BE(16),
  height: bytes.readUInt32BE(20),
});

export const boundsOf = ({ width, height }: PixelSize, { x, y }: Point = { x: 0, y: 0 }): Bounds => ({
  left: x,
  top: y,
  right: x + width,
  bottom: y + height,
});

export const sizeOf = (bounds: Bounds): PixelSize => ({
  width: Math.max(1, width(bounds)),
  height: Math.max(1, height(bounds)),
});

export const moved = (bounds: Bounds, x: number, y: number): Bounds => ({
  left: bounds.left + x,
  top: bounds.top + y,
  right: bounds.right + x,
  bottom: bounds.bottom + y,
});

/** In whole pixels. Areas that touch still do. */
export const scaled = ({ left, top, right, bottom }: Bounds, by: number): Bounds => ({
  left: Math.round(left * by),
  top: Math.round(top * by),
  right: Math.round(right * by),
  bottom: Math.round(bottom * by),
});

/** Copies a part of `source` to `at`. What lies outside either is left out. */
export function paste(target: Bitmap, source: Bitmap, at: Point, part = boundsOf(source)): void {
  const [dx, dy] = [at.x - part.left, at.y - part.top];
  const { left, top, right, bottom } = intersect(intersect(part, boundsOf(source)), moved(boundsOf(target), -dx, -dy));
  for (let y = top; y < bottom && left < right; y++) {
    const row = y * source.width;
    source.data.copy(target.data, ((y + dy) * target.width + left + dx) * 4, (row + left) * 4, (row + right) * 4);
  }
}

export function crop(source: Bitmap, part: Bounds): Bitmap {
  const target = blank(sizeOf(part));
  paste(target, source, { x: 0, y: 0 }, part);
  return target;
}

export function fill(target: Bitmap, area: Bounds, colour: Buffer): void {
  const { left, top, right, bottom } = intersect(area, boundsOf(target));
  for (let y = top; y < bottom && left < right; y++)
    target.data.fill(colour, (y * target.width + left) * 4, (y * target.width + right) * 4);
}

/** Each pixel is the mean of those that it covers. */
export function resize(source: Bitmap, size: PixelSize): Bitmap {
  if (size.width === source.width && size.height === source.height) return source;
  const target = blank(size);
  const [across, down] = [source.width / size.width, source.height / size.height];
  const { data } = source;
  for (let y = 0, to = 0; y < size.height; y++) {
    const [top, bottom] = [y * down, Math.min(source.height, (y + 1) * down)];
    for (let x = 0; x < size.width; x++, to += 4) {
      const left = x * across;
      const right = Math.min(source.width, left + across);
      let red = 0;
      let green = 0;
      let blue = 0;
      for (let row = Math.floor(top); row < bottom; row++) {
        const rowShare = (Math.min(bottom, row + 1) - Math.max(top, row)) / (across * down);
        for (let column = Math.floor(left); column < right; column++) {
          const share = rowShare * (Math.min(right, column + 1) - Math.max(left, column));
          const from = (row * source.width + column) * 4;
          red += share * (data[from] ?? 0);
          green += share * (data[from + 1] ?? 0);
          blue += share * (data[from + 2] ?? 0);
        }
      }
      target.data[to] = Math.round(red);
      target.data[to + 1] = Math.round(green);
      target.data[to + 2] = Math.round(blue);
    }
  }
  return target;
}

export const shrink = (source: Bitmap, by: number) => resize(source, sizeOf(scaled(boundsOf(source), by)));

/**
 * Puts `content` in the place of `slot`, and moves what lies below it and to its right out of the way. The gaps that
 * open beside it get the commonest colour of their row or column, which continues a sidebar or a header.
 */
export function expand(frame: Bitmap, slot: Bounds, content: Bitmap): Bitmap {
  const [wider, taller] = [Math.max(0, content.width - width(slot)), Math.max(0, content.height - height(slot))];
  const target = blank({ width: frame.width + wider, height: frame.height + taller });
  const [right, bottom] = [Math.min(slot.right, frame.width), Math.min(slot.bottom, frame.height)];
  for (const columns of [{ right }, { left: right }])
    for (const rows of [{ bottom }, { top: bottom }]) {
      const part = { ...boundsOf(frame), ...columns, ...rows };
      paste(target, frame, { x: part.left && part.left + wider, y: part.top && part.top + taller }, part);
    }
  for (let y = 0; y < target.height && wider > 0; y++) {
    const gap = { left: right, top: y, right: right + wider, bottom: y + 1 };
    fill(target, gap, commonest(target, y * target.width + slot.left, 1, right - slot.left));
  }
  const row = blank({ width: target.width, height: 1 });
  for (let x = 0; x < target.width; x++)
    commonest(target, slot.top * target.width + x, target.width, bottom - slot.top).copy(row.data, x * 4);
  for (let y = bottom; y < bottom + taller; y++) paste(target, row, { x: 0, y });
  paste(target, content, { x: slot.left, y: slot.top });
  return target;
}

const SAMPLES = 25;

function commonest({ data }: Bitmap, first: number, stride: number, count: number): Buffer {
  const places = Array.from({ length: SAMPLES }, (_, n) => (first + Math.floor((n * count) / SAMPLES) * stride) * 4);
  const colours = places.map((at) => data.readUInt32BE(at));
  const votes = colours.map((colour) => colours.filter((other) => other === colour).length);
  const at = places[votes.indexOf(Math.max(...votes))] ?? 0;
  return Buffer.from(data.subarray(at, at + 4));
}
