import type { Picture, PictureRequest } from '../../apps/model/pictures.ts';
import { shorten } from '../../apps/model/text.ts';
import { TillerError } from '../../core/errors.ts';
import { crop, decodePng, fill, scaled, shrink } from '../pictures/bitmap.ts';
import { MASK_COLOUR } from '../pictures/compare.ts';
import { IMAGE } from '../pictures/fit.ts';
import { savePicture as saveBitmap, writePicture } from '../pictures/save.ts';

const SIGNATURE = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a]);

/** A report's pictures are made smaller, since a phone's are several MiB each. */
const REPORT_SIDE = 1200;

/** The PNG in a device's output. A phone with two displays prints a warning before it. */
function pngIn(output: Buffer): Buffer {
  const [start, end] = [output.indexOf(SIGNATURE), output.lastIndexOf('IEND')];
  if (start >= 0 && end > start + 24 && end + 8 <= output.length) return output.subarray(start, end + 8);
  const said = start < 0 ? shorten(output.toString('utf8', 0, 300).trim(), 200) : 'the picture was cut short';
  const why = said || 'it sent nothing, as it does for a secure window';
  throw new TillerError('screenshot_failed', `The device gave no screenshot: ${why}.`);
}

export function savePicture(output: Buffer, request: PictureRequest): Picture {
  const { path, format, fit, still, located } = request;
  const png = pngIn(output);
  if (format === 'png' && !fit && !still && !located) return writePicture(path, png);
  let bitmap = decodePng(png);
  // iOS gives bounds in points.
  const ratio = located ? bitmap.width / located.width : 1;
  for (const bounds of located?.mask ?? []) fill(bitmap, scaled(bounds, ratio), MASK_COLOUR);
  if (located?.part) bitmap = crop(bitmap, scaled(located.part, ratio));
  if (fit) bitmap = shrink(bitmap, Math.min(1, 1 / ratio));
  // A whole fraction, so that a place in the picture is easy to turn into one on the screen.
  const within = (side: number) => 1 / Math.ceil(Math.max(bitmap.width, bitmap.height) / side);
  const scale = fit ? within(IMAGE.side) : format === 'png' ? 1 : within(REPORT_SIDE);
  const notes = request.fullPage ? ['A phone gives only what is on its screen.'] : [];
  return saveBitmap(shrink(bitmap, scale), request, { scale, notes });
}
