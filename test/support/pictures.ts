import { readFileSync } from 'node:fs';
import { PNG } from 'pngjs';
import type { Page } from './web.ts';

export function readPicture(file: string | Buffer) {
  const { width, height, data } = PNG.sync.read(typeof file === 'string' ? readFileSync(file) : file);
  const colourAt = (x: number, y: number) => data.toString('hex', (y * width + x) * 4, (y * width + x) * 4 + 3);
  return { width, height, colourAt };
}

/** One action, through the command that runs any. */
export const act = (page: Page, action: object) => page.bridge.attempt('act', { target: page.target, action });

/** Each stripe is 100 px high, and has its number as its colour. */
export const stripeColour = (n: number) => (0x204000 + n * 7).toString(16);

export const stripes = (count: number) =>
  Array.from(
    { length: count },
    (_, n) => `<div style="height:100px;flex:none;background:#${stripeColour(n)}"></div>`,
  ).join('');
