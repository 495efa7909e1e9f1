// Files that a person saved, in whichever Unicode encoding their editor chose. The command line loads no library, so
// this is apart from files.ts.
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

/** UTF-8, or what a byte-order mark names. `fatal` throws a TypeError on other bytes. */
export const decodeSavedText = (bytes: Uint8Array, options?: { fatal: boolean }): string =>
  new TextDecoder(getBOMEncoding(bytes) ?? undefined, options).decode(bytes);

const MARK_BYTES = { 'utf-8': 3, 'utf-16le': 2, 'utf-16be': 2 };

/** For an edit that must keep every other byte: the byte-order mark, the encoding that it names, and the rest. */
export function splitMark(bytes: Buffer) {
  const encoding = getBOMEncoding(bytes);
  const length = encoding ? MARK_BYTES[encoding] : 0;
  return { mark: bytes.subarray(0, length), encoding: encoding ?? 'utf-8', rest: bytes.subarray(length) };
}
