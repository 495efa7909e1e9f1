import { writeFileSync } from 'node:fs';
import { encode } from 'jpeg-js';
import { PNG } from 'pngjs';
import type { PixelSize } from '../../apps/model/geometry.ts';
import type { PictureRequest } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import { TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE } from '../../core/files.ts';

const SIGNATURE = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a]);

/** A report's pictures are made smaller, since a phone's are several MiB each. */
const REPORT_SIDE = 1200;
const JPEG_QUALITY = 70;

/** The PNG in a device's output. A phone with two displays prints a warning before it. */
function pngIn(output: Buffer): Buffer {
  const [start, end] = [output.indexOf(SIGNATURE), output.lastIndexOf('IEND')];
  if (start >= 0 && end > start + 24 && end + 8 <= output.length) return output.subarray(start, end + 8);
  const said = start < 0 ? shorten(output.toString('utf8', 0, 300).trim(), 200) : 'the picture was cut short';
  const why = said || 'it sent nothing, as it does for a secure window';
  throw new TillerError('screenshot_failed', `The device gave no screenshot: ${why}.`);
}

export function savePicture(output: Buffer, { path, format }: PictureRequest): PixelSize {
  const png = pngIn(output);
  const { data, ...size } =
    format === 'png' ? { data: png, width: png.readUInt32BE(16), height: png.readUInt32BE(20) } : smallJpeg(png);
  writeFileSync(path, data, { mode: PRIVATE_FILE });
  return size;
}

function smallJpeg(png: Buffer) {
  const source = PNG.sync.read(png);
  const step = Math.ceil(Math.max(source.width, source.height) / REPORT_SIDE);
  const [width, height] = [Math.max(1, Math.floor(source.width / step)), Math.max(1, Math.floor(source.height / step))];
  const data = Buffer.alloc(width * height * 4);
  for (let at = 0; at < data.length; at++) {
    const pixel = at >> 2;
    const corner = (Math.floor(pixel / width) * step * source.width + (pixel % width) * step) * 4 + (at & 3);
    let sum = 0;
    for (let y = 0; y < step; y++)
      for (let x = 0; x < step; x++) sum += source.data[corner + (y * source.width + x) * 4] ?? 0;
    data[at] = sum / (step * step);
  }
  return encode({ width, height, data }, JPEG_QUALITY);
}
