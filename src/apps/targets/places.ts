import { invalidArgument, missingArgument } from '../../core/errors.ts';
import type { ActionStep } from '../model/actions.ts';

/** Checks that a pointer's action says where it begins and ends, and in only one way. */
export function checkPlaces(step: ActionStep, prefix: string): void {
  const given: Record<string, unknown> = step;
  const has = (name: string) => given[name] !== undefined;
  for (const [x, y] of [
    ['x', 'y'],
    ['toX', 'toY'],
  ] as const)
    if (has(x) !== has(y)) throw missingArgument(`${prefix}${has(x) ? y : x}`);
  const hasPlace = has('selector') || has('x');
  const needsPlace = ['tap', 'hover', 'drag'].includes(step.action) || has('modifiers');
  if (needsPlace && !hasPlace) throw missingArgument(`${prefix}selector`);
  if (step.action !== 'drag') return;
  const [hasGoal, hasDelta] = [has('to') || has('toX'), has('deltaX') || has('deltaY')];
  if (!hasGoal && !hasDelta) throw missingArgument(`${prefix}to`);
  if (hasGoal && hasDelta)
    throw invalidArgument(`${prefix}to`, 'give where the drag ends, or deltaX and deltaY, not both.');
}
