// Makes a picture into images that a model's client takes.
import { encode } from 'jpeg-js';
import type { PixelSize } from '../../apps/model/geometry.ts';
import { type Bitmap, boundsOf, crop, encodePng, shrink } from './bitmap.ts';

export const JPEG_QUALITY = 70;

/**
 * Once a conversation has many images, Claude's API refuses all of it for one that is over 2,000 px a side. Some clients
 * refuse a result of over 1 MB, as base64.
 */
export const IMAGE = { side: 2000, bytes: 700_000 };

/** A model is shown a tall image so small that it can't read it, so a long picture is sent as up to this many. */
const MAX_PARTS = 6;

export interface SizeLimit extends PixelSize {
  pixels: number;
}

export const FOR_A_MODEL: SizeLimit = { width: IMAGE.side, height: MAX_PARTS * IMAGE.side, pixels: 24e6 };

/** The scale, of at most 1, at which a picture is within a limit. */
export const scaleWithin = ({ width, height }: PixelSize, limit: SizeLimit) =>
  Math.min(1, limit.width / width, limit.height / height, Math.sqrt(limit.pixels / (width * height)));

function encodePart(part: Bitmap): Buffer {
  const png = encodePng(part);
  // More than this is photographs, which JPEG suits.
  return png.length <= IMAGE.bytes ? png : encode(part, JPEG_QUALITY).data;
}

/** The parts run from top to bottom, and all but the last are `rows` high. */
export function fitForModel(bitmap: Bitmap): PixelSize & { parts: Buffer[]; rows: number } {
  const shown = shrink(bitmap, scaleWithin(bitmap, FOR_A_MODEL));
  const { width, height } = shown;
  const rows = Math.ceil(height / Math.ceil(height / IMAGE.side));
  const parts: Buffer[] = [];
  for (let top = 0; top < height; top += rows) {
    const part = encodePart(crop(shown, { ...boundsOf(shown), top, bottom: Math.min(height, top + rows) }));
    if (part.length > IMAGE.bytes) return fitForModel(shrink(shown, 0.9 * Math.sqrt(IMAGE.bytes / part.length)));
    parts.push(part);
  }
  return { width, height, parts, rows };
}
