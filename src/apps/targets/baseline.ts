// Compares a screen with a stored picture, and stores one.
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { PRIVATE_FOLDER } from '../../core/files.ts';
import { DELIVERY } from '../model/attempt.ts';
import { type Bounds, height, type PixelSize, width } from '../model/geometry.ts';
import type { Picture, PictureRequest } from '../model/pictures.ts';
import { type BaselineStep, DEFAULT_THRESHOLD, type Difference } from '../model/pictures.ts';
import type { ActionOutcome, Observation, Query } from '../model/provider.ts';
import { ambiguousTarget, MAX_CANDIDATES, notFound, showSelector } from '../model/refusals.ts';
import type { Selector } from '../model/selector.ts';

/** How long a screen that differs is given to become right, and one that changes to come to rest. */
const PATIENCE_MS = { still: 1000, changing: 5000 };
const PAUSE_MS = 100;

type Take = (request: PictureRequest) => Promise<Picture>;

/** `artifacts` is the folder that keeps the pictures of a failure. */
export async function performBaseline(step: BaselineStep, take: Take, artifacts: string, deadline: Deadline) {
  const folder = join(artifacts, `comparison-${crypto.randomUUID().slice(0, 8)}`);
  mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
  const { selector, fullPage, mask, maskAreas } = step;
  const path = join(folder, 'actual.png');
  const request = { path, format: 'png', still: true, selector, fullPage, mask, maskAreas } as const;
  try {
    const { picture, result } = await (step.action === 'saveBaseline'
      ? save(step.outFile, request, take, deadline)
      : expect(step, request, take, deadline));
    rmSync(folder, { recursive: true });
    const warnings = picture.note ? [{ code: 'picture_incomplete', message: picture.note }] : undefined;
    return { ...DELIVERY.untouched, settled: true, stable: picture.stable, warnings, result } satisfies ActionOutcome;
  } catch (error) {
    if (!(error instanceof TillerError && error.details.actual)) rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}

/** Takes pictures until one is good, or the screen has had its time. */
async function watch(take: Take, request: PictureRequest, deadline: Deadline, isGood: (picture: Picture) => boolean) {
  const began = performance.now();
  for (let last: Buffer | undefined, count = 1; ; count++) {
    const picture = await take(request);
    const bytes = readFileSync(request.path);
    const isStill = last?.equals(bytes);
    const spent = performance.now() - began;
    if (isGood(picture)) return { picture, isGood: true, isStill };
    const isPatient = isStill === undefined || spent < PATIENCE_MS[isStill ? 'still' : 'changing'];
    if (!isPatient || deadline.remaining < (1.5 * spent) / count + PAUSE_MS) return { picture, isGood: false, isStill };
    last = bytes;
    await deadline.sleep(PAUSE_MS);
  }
}

async function save(outFile: string, request: PictureRequest, take: Take, deadline: Deadline) {
  // Two pictures are compared as a baseline would be, since what is masked may change its size.
  const folder = dirname(request.path);
  const compare = { baseline: join(folder, 'previous.png'), threshold: 0, diffPath: join(folder, 'diff.png') };
  const takeNext: Take = (next) => {
    if (!existsSync(next.path)) return take(next);
    renameSync(next.path, compare.baseline);
    return take({ ...next, compare });
  };
  const { picture, isGood, isStill } = await watch(takeNext, request, deadline, (it) => it.difference?.pixels === 0);
  if (!isGood && isStill === false) {
    const message = 'The screen keeps changing, so no baseline was written. Mask what moves, or wait for it to stop.';
    throw new TillerError('screenshot_unstable', message);
  }
  const replaced = existsSync(outFile) || undefined;
  mkdirSync(dirname(outFile), { recursive: true });
  copyFileSync(request.path, outFile);
  return { picture, result: { path: outFile, width: picture.width, height: picture.height, replaced } };
}

async function expect(
  { baseline, threshold = DEFAULT_THRESHOLD, maxDiffPixels = 0 }: Extract<BaselineStep, { baseline: string }>,
  request: PictureRequest,
  take: Take,
  deadline: Deadline,
) {
  const actual = request.path;
  if (!existsSync(baseline)) {
    await take(request);
    const message = `There is no baseline ${baseline}. The screen is in ${actual}; if it is right, the action saveBaseline writes one.`;
    throw new TillerError('baseline_missing', message, { matched: false, actual });
  }
  const diff = join(dirname(actual), 'diff.png');
  const matches = ({ difference: found, ...size }: Picture) =>
    found !== undefined && isSameSize(found, size) && found.pixels <= maxDiffPixels;
  const compare = { baseline, threshold, diffPath: diff };
  const { picture, isGood, isStill } = await watch(take, { ...request, compare }, deadline, matches);
  const { difference } = picture;
  if (!difference) throw new Error('The host compared nothing.');
  const { pixels: diffPixels, regions } = difference;
  if (isGood) return { picture, result: { matched: true, diffPixels } };
  const message = [
    `${describe(difference, picture)} from ${baseline}.`,
    isStill === false && 'The screen keeps changing.',
    `See ${actual} and ${diff}.`,
  ];
  const details = { matched: false, diffPixels, regions, actual, diff };
  throw new TillerError('screenshot_mismatch', message.filter(Boolean).join(' '), details);
}

const isSameSize = ({ baseline }: Difference, size: PixelSize) =>
  baseline.width === size.width && baseline.height === size.height;

function describe(difference: Difference, size: PixelSize): string {
  const { pixels, regions, baseline } = difference;
  const all = Math.max(size.width, baseline.width) * Math.max(size.height, baseline.height);
  const places = regions.map((it) => `${width(it)}x${height(it)} at ${it.left},${it.top}`).join('; ');
  const resized = isSameSize(difference, size)
    ? ''
    : `The picture is ${size.width}x${size.height}, and the baseline ${baseline.width}x${baseline.height}. `;
  return `${resized}${pixels} pixels (${Number(((100 * pixels) / all).toPrecision(2))}%), in ${places}, differ`;
}

/** A phone's picture comes from the system, which knows no elements, so they are looked up first. */
export async function locateForPicture(
  { selector, mask = [] }: PictureRequest,
  observe: (query: Query) => Promise<Observation>,
): Promise<PictureRequest['located']> {
  let screenWidth: number | undefined;
  const onScreen = async (wanted: Selector) => {
    const { page, nodes } = await observe({ selector: wanted });
    screenWidth = page.viewport?.width;
    return nodes.filter(({ bounds, offscreen }) => bounds && !offscreen);
  };
  const parts = selector ? await onScreen(selector) : [];
  if (selector && parts.length === 0) throw notFound(selector, [], 'It must be on screen. ');
  if (selector && parts.length > 1)
    throw ambiguousTarget(showSelector(selector), parts.length, parts.slice(0, MAX_CANDIDATES));
  const masked: Bounds[] = [];
  for (const each of mask) masked.push(...(await onScreen(each)).flatMap(({ bounds }) => bounds ?? []));
  return screenWidth === undefined ? undefined : { width: screenWidth, part: parts[0]?.bounds, mask: masked };
}
