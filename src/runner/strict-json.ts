import { TillerError } from '../core/errors.ts';

const MAX_DEPTH = 64;

/**
 * Refuses what JSON would silently change. `lenient` lets through what everyone expects to be dropped or converted:
 * an undefined field, a date.
 */
export function assertJson(value: unknown, lenient: boolean, path = 'the result', depth = 0): void {
  const refuse = (problem: string) => new TillerError('type_error', `${path} ${problem}, which JSON can't hold.`);
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return;
  if (typeof value === 'number') {
    if (!Number.isFinite(value) || (Number.isInteger(value) && !Number.isSafeInteger(value)))
      throw refuse(`is ${value}`);
    return;
  }
  if (lenient && (value === undefined || value instanceof Date)) return;
  if (typeof value !== 'object') throw refuse(value === undefined ? 'is undefined' : `is a ${typeof value}`);
  if (depth > MAX_DEPTH)
    throw new TillerError('type_error', `The result holds itself, or nests more than ${MAX_DEPTH} deep.`);
  const prototype = Object.getPrototypeOf(value);
  if (!Array.isArray(value) && prototype !== null && prototype !== Object.prototype)
    throw refuse(`is a ${value.constructor?.name}`);
  for (const [key, part] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    assertJson(part, lenient, `${path}[${JSON.stringify(key)}]`, depth + 1);
  }
}
