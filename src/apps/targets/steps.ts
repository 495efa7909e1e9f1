import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { invalidArgument, missingArgument, TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { realPath } from '../../core/paths.ts';
import { isFolder } from '../../process/programs.ts';
import type { ActionOf, ActionStep, AppAction, Platform } from '../model/actions.ts';
import { EMULATE, MAX_MOCK_BYTES, type OpeningConditions, openingSteps } from '../model/conditions.ts';
import { checkPlaces } from './places.ts';
import { checkCondition } from './wait.ts';

const SLOW_STEPS = [
  'navigate',
  'back',
  'forward',
  'reload',
  'download',
  'printPdf',
  'saveBaseline',
  'expectScreenshot',
];

export const timeoutOf = (name: ActionStep['action'], platform: Platform | 'multi' = 'web') =>
  SLOW_STEPS.includes(name) || (platform !== 'web' && name !== 'wait') ? 30_000 : 10_000;

/** Checks what a schema can't, and makes the step's paths whole. `prefix` leads the names of its fields. */
export function prepareStep(step: ActionStep, cwd: string, prefix = ''): ActionStep {
  if (step.action === 'wait') checkCondition(step, prefix);
  if (step.action === 'scrollBy' && !step.deltaX && !step.deltaY && !('delta' in step && step.delta))
    throw missingArgument(`${prefix}deltaY`);
  if (step.action === 'swipe' && !step.deltaX && !step.deltaY) throw missingArgument(`${prefix}deltaY`);
  if (step.action === 'scroll' && !step.selector && !('direction' in step && step.direction))
    throw missingArgument(`${prefix}direction`);
  checkPlaces(step, prefix);
  if (step.action === 'emulate' && Object.values(step).filter((value) => value !== undefined).length === 1)
    throw invalidArgument(`${prefix}device`, `give at least one of ${Object.keys(EMULATE).join(', ')}.`);
  if (step.action === 'mock') return prepareMock(step, cwd, prefix);
  if (step.action === 'upload') {
    const files = step.files.map((file) => resolve(cwd, file));
    const missing = files.findIndex((file) => !quietly(() => statSync(file).isFile()));
    if (missing >= 0) throw invalidArgument(`${prefix}files.${missing}`, `${files[missing]} is not a file.`);
    return { ...step, files };
  }
  if (step.action === 'expectScreenshot') return { ...step, baseline: resolve(cwd, step.baseline) };
  if (step.action === 'saveBaseline') {
    const outFile = resolve(cwd, step.outFile);
    // A link may lead to somebody's work.
    if (!/\.png$/i.test(realPath(outFile)) || isFolder(outFile))
      throw invalidArgument(`${prefix}outFile`, `${outFile} is no .png file, and is left as it is.`);
    return { ...step, outFile };
  }
  if ((step.action === 'download' || step.action === 'printPdf') && step.outFile !== undefined) {
    const outFile = resolveOutputFile(cwd, step.outFile, `${prefix}outFile`);
    if (existsSync(outFile))
      throw new TillerError('output_exists', `${outFile} exists already, and nothing was done.`, {
        field: `${prefix}outFile`,
      });
    return { ...step, outFile };
  }
  return step;
}

/** The actions that the options of opening a browser stand for. They are checked before any browser starts. */
export function prepareOpening(options: OpeningConditions & { url: string }, cwd: string): AppAction[] {
  let mocks = 0;
  return openingSteps(options, options.url).map((step) =>
    step.action === 'mock' ? prepareMock(step, cwd, `mock.${mocks++}.`) : step,
  );
}

function prepareMock(step: ActionOf<'mock'>, cwd: string, prefix: string): ActionOf<'mock'> {
  if ([step.body, step.json, step.file].filter((content) => content !== undefined).length > 1)
    throw invalidArgument(`${prefix}body`, 'give only one of body, json and file.');
  if (step.file === undefined) return step;
  const file = resolve(cwd, step.file);
  const facts = quietly(() => statSync(file));
  if (!facts?.isFile()) throw invalidArgument(`${prefix}file`, `${file} is not a file.`);
  if (facts.size > MAX_MOCK_BYTES) throw invalidArgument(`${prefix}file`, `${file} is over ${MAX_MOCK_BYTES} bytes.`);
  return { ...step, file };
}

export function resolveOutputFile(cwd: string, given: string, field: string): string {
  const path = resolve(cwd, given);
  if (!isFolder(dirname(path))) throw invalidArgument(field, `the folder ${dirname(path)} doesn't exist.`);
  if (isFolder(path)) throw invalidArgument(field, `${path} is a folder.`);
  return path;
}
