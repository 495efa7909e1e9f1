import { readFileSync, writeFileSync } from 'node:fs';
import { encode } from 'jpeg-js';
import type { PixelSize } from '../../apps/model/geometry.ts';
import type { Picture, PictureRequest } from '../../apps/model/pictures.ts';
import { invalidArgument, messageOf } from '../../core/errors.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import { type Bitmap, decodePng, encodePng, fill, sizeOfPng } from './bitmap.ts';
import { compare, MASK_COLOUR } from './compare.ts';
import { fitForModel, JPEG_QUALITY, type SizeLimit } from './fit.ts';

export const FOR_A_FILE: SizeLimit = { width: 65_000, height: 65_000, pixels: 100e6 };

const isJpeg = (bytes: Buffer) => bytes[0] === 0xff;

/** Writes a picture that is encoded already. */
export function writePicture(path: string, bytes: Buffer, { width, height }: PixelSize = sizeOfPng(bytes)): Picture {
  writeFileSync(path, bytes, { mode: PRIVATE_FILE });
  return { width, height, mimeType: isJpeg(bytes) ? 'image/jpeg' : 'image/png' };
}

function writeForModel(stem: string, bitmap: Bitmap): Picture {
  const { parts, rows, ...size } = fitForModel(bitmap);
  const files = parts.map((bytes, index) => {
    const path = `${stem}${parts.length > 1 ? `-${index + 1}` : ''}.${isJpeg(bytes) ? 'jpg' : 'png'}`;
    return { path, mimeType: writePicture(path, bytes, size).mimeType };
  });
  const note = parts.length > 1 ? `It comes in ${parts.length} parts, ${rows} px apart, from the top down.` : undefined;
  return { ...size, mimeType: files[0]?.mimeType ?? 'image/png', files, note };
}

/** Masks, fits, writes and compares a picture, as the request asks. `scale` is how much smaller it is already. */
export function savePicture(bitmap: Bitmap, request: PictureRequest, { scale = 1, notes = [] as string[] } = {}) {
  const { path, format, fit, maskAreas = [] } = request;
  for (const area of maskAreas) fill(bitmap, area, MASK_COLOUR);
  const picture = fit
    ? writeForModel(path, bitmap)
    : writePicture(path, format === 'png' ? encodePng(bitmap) : encode(bitmap, JPEG_QUALITY).data, bitmap);
  const percent = Math.round((100 * scale * picture.width) / bitmap.width);
  const note = [percent < 100 && `It is scaled to ${percent}%.`, picture.note, ...notes].filter(Boolean).join(' ');
  return { ...picture, note: note || undefined, difference: differenceOf(bitmap, request) };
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
    if (width * height > FOR_A_FILE.pixels) throw new Error(`it is too large, at ${width}x${height}`);
    return decodePng(bytes);
  } catch (error) {
    throw invalidArgument('baseline', `${path} can't be read as a PNG (${messageOf(error)}).`);
  }
}
