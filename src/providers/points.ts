import type { Point } from '../apps/model/geometry.ts';
import { invalidArgument } from '../core/errors.ts';

/** The point that an action gives, if it gives one. */
export const pointOf = ({ x, y }: Partial<Point>) => (x === undefined || y === undefined ? undefined : { x, y });

export function pointOutside({ x, y }: Point, what: string, width: number, height: number): Error {
  const size = `${Math.round(width)} by ${Math.round(height)}`;
  return invalidArgument(x < 0 || x >= width ? 'x' : 'y', `${x},${y} lies outside the ${what}, which is ${size}.`);
}
