import { isUtf8 } from 'node:buffer';
import { CR, DEL, LF, SPACE, TAB } from './bytes.ts';

/**
 * The fast path, for lines that need no rendering: it copies whole lines from `bytes` to `out`, with LF for CR LF,
 * and stops at the first that holds anything else or doesn't fit.
 */
export function copyPlainLines(bytes: Buffer, out: Buffer): { read: number; written: number } {
  const result = { read: 0, written: 0 };
  copyWhilePlain(bytes, out, result);
  if (isUtf8(out.subarray(0, result.written))) return result;
  // Broken characters are for the renderer. This finds the lines before the first of them.
  let good = 0;
  for (let end = bytes.indexOf(LF) + 1; isUtf8(bytes.subarray(good, end)); end = bytes.indexOf(LF, end) + 1) good = end;
  return copyPlainLines(bytes.subarray(0, good), out);
}

/** Every byte of a large read goes through this loop, so it stays small enough to be compiled well. */
function copyWhilePlain(bytes: Uint8Array, out: Uint8Array, result: { read: number; written: number }): void {
  const count = bytes.length;
  const capacity = out.length;
  let length = 0;
  for (let index = 0; index < count && length < capacity; index++) {
    const byte = bytes[index] as number;
    if (byte >= SPACE ? byte !== DEL : byte === TAB) {
      out[length++] = byte;
    } else if (byte === LF) {
      out[length++] = LF;
      result.read = index + 1;
      result.written = length;
    } else if (byte !== CR || index + 1 === count || bytes[index + 1] !== LF) {
      return;
    }
  }
}
