import { TillerError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';

/** The value at a JSON Pointer. A miss says what is there instead. */
export function valueAt(root: unknown, pointer: string): unknown {
  let value = root;
  let reached = '';
  for (const step of pointer.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    const holds = Array.isArray(value)
      ? /^(0|[1-9]\d*)$/.test(key) && Number(key) < value.length
      : isRecord(value) && Object.hasOwn(value, key);
    if (!holds) {
      const there = Array.isArray(value)
        ? `${value.length} items`
        : isRecord(value)
          ? Object.keys(value).slice(0, 40).join(', ')
          : 'no parts';
      const message = `There is nothing at ${pointer}. ${reached || 'The value'} has ${there}.`;
      throw new TillerError('extraction_path_not_found', message);
    }
    value = Reflect.get(Object(value), key);
    reached += `/${step}`;
  }
  return value;
}
