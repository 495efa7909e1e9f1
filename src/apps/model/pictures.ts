// Pictures of a screen: what can be asked for, and the actions that print one or compare one with a baseline.
import { z } from 'zod';
import { filePath } from '../../command/fields.ts';
import type { Bounds, PixelSize } from './geometry.ts';
import type { Selector } from './selector.ts';
import { selector } from './selector-schema.ts';

export interface PictureRequest {
  path: string;
  format: 'png' | 'jpeg';
  fullPage?: boolean;
  selector?: Selector;
  /** For a model: in the units of a tap, and within what its client takes. `path` is then the stem of its `files`. */
  fit?: boolean;
  /** For a baseline: in CSS pixels, with no caret, and with animations at rest. */
  still?: boolean;
  /** Elements to paint over. */
  mask?: Selector[];
  /** Areas of the picture to paint over. */
  maskAreas?: Bounds[];
  /** A phone's host is given elements as their bounds, on a screen that is `width` wide in the same units. */
  located?: { width: number; part?: Bounds; mask: Bounds[] };
  compare?: { baseline: string; threshold: number; diffPath: string };
}

export interface Difference {
  pixels: number;
  /** Where they are, the largest first. */
  regions: Bounds[];
  baseline: PixelSize;
}

export interface Picture extends PixelSize {
  mimeType: 'image/png' | 'image/jpeg';
  /** What a picture for a model was written as, from the top down. */
  files?: { path: string; mimeType: Picture['mimeType'] }[];
  /** Says that it was scaled, or what it leaves out. */
  note?: string;
  difference?: Difference;
  /** Selectors that take the place of the request's references. */
  stable?: { selector?: Selector; mask?: Selector[] };
}

/** As a share of a colour channel's range. It passes the rounding of another graphics card, and no other shade. */
export const DEFAULT_THRESHOLD = 0.02;

const png = filePath.refine((path) => /\.png$/i.test(path), 'must end in .png');
const pixels = z.int().min(0).max(1e6);

const SUBJECT = {
  selector: selector.optional().describe('Only this element.'),
  fullPage: z.boolean().optional().describe('On the web: the whole page, or all that the element scrolls.'),
  mask: z.array(selector).max(50).optional().describe('Elements to leave out. Each may match many.'),
  maskAreas: z
    .array(z.strictObject({ left: pixels, top: pixels, right: pixels, bottom: pixels }))
    .max(50)
    .optional()
    .describe('Areas to leave out, in pixels of the picture.'),
};

export const BASELINE_ACTIONS = {
  saveBaseline: { outFile: png.describe('The baseline to write or replace.'), ...SUBJECT },
  expectScreenshot: {
    baseline: png.describe('A file that saveBaseline wrote.'),
    ...SUBJECT,
    threshold: z
      .number()
      .min(0)
      .max(0.5)
      .optional()
      .describe(`The share by which a pixel's colour may differ. Default: ${DEFAULT_THRESHOLD}.`),
    maxDiffPixels: pixels.optional().describe('How many pixels may differ, anti-aliasing aside. Default: 0.'),
  },
};

type StepOf<Name extends keyof typeof BASELINE_ACTIONS> = { action: Name } & z.output<
  z.ZodObject<(typeof BASELINE_ACTIONS)[Name]>
>;

export type BaselineStep = StepOf<'saveBaseline'> | StepOf<'expectScreenshot'>;

export const isBaselineStep = (step: { action: string }): step is BaselineStep => step.action in BASELINE_ACTIONS;

export const PRINT_PDF = {
  outFile: filePath.optional().describe('Where to put the file. It must not exist.'),
  paper: z
    .enum(['A3', 'A4', 'A5', 'Letter', 'Legal', 'Tabloid'])
    .optional()
    .describe("Default: the size in the page's @page rule, or else Letter."),
  landscape: z.boolean().optional(),
  background: z.boolean().optional().describe('Print background colours and images. Default: true.'),
};
