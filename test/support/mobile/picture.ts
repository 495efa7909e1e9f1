import { createHash, randomFillSync } from 'node:crypto';
import { PNG } from 'pngjs';
import { type App, type Box, flatten, KEYBOARD, SCALE, SCREEN, shownValue } from './app.ts';

let last: { key: string; png: Buffer } | undefined;

/** A screenshot in which each widget is a patch whose colour follows its content. Noise makes it over 1 MiB. */
export function picture(app: App, { noise = false, landscape = false } = {}): Buffer {
  const patches = flatten(app.layout()).flatMap(({ widget, shown }): [Box, string][] =>
    shown ? [[shown, [widget.kind, widget.text, shownValue(widget), widget.checked].join()]] : [],
  );
  if (app.keyboardUp) patches.push([KEYBOARD, 'keyboard']);
  const key = JSON.stringify([patches, noise, landscape]);
  if (last?.key === key) return last.png;

  const [width, height] = [SCREEN[landscape ? 3 : 2] * SCALE, SCREEN[landscape ? 2 : 3] * SCALE];
  const image = new PNG({ width, height });
  image.data.fill(255);
  if (noise) randomFillSync(image.data, image.data.length * 0.7);
  if (noise) for (let alpha = 3; alpha < image.data.length; alpha += 4) image.data[alpha] = 255;
  for (const [[left, top, right, bottom], content] of patches) {
    const colour = Buffer.from([...createHash('sha256').update(content).digest().subarray(0, 3), 255]);
    const offset = (x: number, y: number) => (y * width + Math.min(width, Math.round(x * SCALE))) * 4;
    // The noise stays, whatever covers it.
    const end = Math.min(bottom * SCALE, noise ? height * 0.7 : height);
    for (let y = Math.round(top * SCALE); y < end; y++) image.data.fill(colour, offset(left, y), offset(right, y));
  }
  last = { key, png: PNG.sync.write(image, { deflateLevel: 1, deflateStrategy: 0, filterType: 0 }) };
  return last.png;
}
