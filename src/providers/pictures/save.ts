import { readFileSync, writeFileSync } from 'node:fs';
import { encode } from 'jpeg-js';
import type { PixelSize } from '../../apps/model/geometry.ts';
import type { Picture, PictureRequest } from '../../apps/model/pictures.ts';
import { invalidArgument, messageOf } from '../../core/errors.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import { type Bitmap, decodePng, encodePng, fill, shrink, sizeOfPng } from './bitmap.ts';
import { compare, MASK_COLOUR } from './compare.ts';

export const JPEG_QUALITY = 70;

/** The largest picture, as a file and for a model. Model APIs refuse more than 8,000 px a side, or 5 MB as base64. */
export const LIMITS = {
  file: { side: 65_000, pixels: 100e6 },
  fit: { side: 7800, pixels: 16e6, bytes: 3e6 },
};

/** The scale, of at most 1, at which a picture is within a limit. */
export const scaleWithin = ({ width, height }: PixelSize, { side, pixels }: typeof LIMITS.file) =>
  Math.min(1, side / Math.max(width, height), Math.sqrt(pixels / (width * height)));

/** Writes a picture that is encoded already. */
export function writePicture(path: string, bytes: Buffer, size = sizeOfPng(bytes)): Picture {
  writeFileSync(path, bytes, { mode: PRIVATE_FILE });
  return { width: size.width, height: size.height, mimeType: bytes[0] === 0xff ? 'image/jpeg' : 'image/png' };
}

/** Masks, fits, writes and compares a picture, as the request asks. `scale` is how much smaller it is already. */
export function savePicture(bitmap: Bitmap, request: PictureRequest, { scale = 1, notes = [] as string[] } = {}) {
  const { path, format, fit, maskAreas = [] } = request;
  for (const area of maskAreas) fill(bitmap, area, MASK_COLOUR);
  let shown = fit ? shrink(bitmap, scaleWithin(bitmap, LIMITS.fit)) : bitmap;
  let bytes = format === 'png' ? encodePng(shown) : encode(shown, JPEG_QUALITY).data;
  for (let by = 1; fit && bytes.length > LIMITS.fit.bytes; by = 0.9 * Math.sqrt(LIMITS.fit.bytes / bytes.length)) {
    shown = shrink(shown, by);
    bytes = encode(shown, JPEG_QUALITY).data;
  }
  const percent = Math.round((100 * scale * shown.width) / bitmap.width);
  const note = [...(percent < 100 ? [`It is scaled to ${percent}%.`] : []), ...notes].join(' ') || undefined;
  return { ...writePicture(path, bytes, shown), note, difference: differenceOf(bitmap, request) };
}

function differenceOf(actual: Bitmap, { compare: wanted, mask = [], maskAreas = [] }: PictureRequest) {
  if (!wanted) return undefined;
  const tolerance = { threshold: wanted.threshold, hasMasks: mask.length + maskAreas.length > 0 };
  const { difference, drawDiff } = compare(readBaseline(wanted.baseline), actual, tolerance);
  if (difference.pixels > 0) writePicture(wanted.diffPath, encodePng(drawDiff()));
  return difference;
}

function readBaseline(path: string): Bitmap {
  try {
    const bytes = readFileSync(path);
    const { width, height } = sizeOfPng(bytes);
    if (bytes.toString('latin1', 1, 4) !== 'PNG') throw new Error('it has another format');
    if (width * height > LIMITS.file.pixels) throw new Error(`it is too large, at ${width}x${height}`);
    return decodePng(bytes);
  } catch (error) {
    throw invalidArgument('baseline', `${path} can't be read as a PNG (${messageOf(error)}).`);
  }
}
