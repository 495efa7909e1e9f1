import { isUtf8 } from 'node:buffer';
import { CR, DEL, ESC, LF, SPACE, TAB } from './bytes.ts';
import { PIECE_BYTES } from './line.ts';

interface Copied {
  read: number;
  written: number;
  lines: number;
  /** It stopped only because the bytes ran out. */
  wantsMore: boolean;
}

let copyWhilePlain: ReturnType<typeof makeCopier> | undefined;

/**
 * The fast path, for lines that need no rendering: it copies whole lines from `bytes`, which is a piece at most, to
 * `out`, without their colours and with LF for CR LF. It stops at the first that holds anything else or doesn't fit.
 */
export function copyPlainLines(bytes: Buffer, out: Buffer): Copied {
  copyWhilePlain ??= makeCopier();
  const copied = copyWhilePlain(bytes, out);
  if (isUtf8(bytes.subarray(0, copied.read))) return copied;
  // Broken characters are for the renderer. This finds the lines before the first of them.
  let good = 0;
  for (let end = bytes.indexOf(LF) + 1; isUtf8(bytes.subarray(good, end)); end = bytes.indexOf(LF, end) + 1) good = end;
  return { ...copyWhilePlain(bytes.subarray(0, good), out), wantsMore: false };
}

/** Every byte of a large read goes through this loop. V8 makes it twice as fast for buffers that never change. */
function makeCopier() {
  const input = new Uint8Array(PIECE_BYTES + 16);
  const output = new Uint8Array(PIECE_BYTES + 16);
  const from = new DataView(input.buffer);
  const to = new DataView(output.buffer);

  /** Sets the top bit of the first control character among four bytes, and of no ASCII letter before it. */
  const controlsIn = (word: number) => ((word - 0x20202020) | 0 | ((word + 0x01010101) | 0)) & ~word & 0x80808080;
  const firstByteOf = (bits: number) => (31 - Math.clz32(bits & ((0 - bits) | 0))) >> 3;

  /** Passes a sequence that changes nothing in a line written from left to right, or else stays where it is. */
  const skipStyle = (start: number) => {
    if (from.getUint8(start + 1) === 0x28) return from.getUint8(start + 2) === 0x42 ? start + 3 : start; // ESC ( B
    if (from.getUint8(start + 1) !== 0x5b) return start;
    let index = (start + 2) | 0;
    let byte = from.getUint8(index);
    if (byte === 0x4b) return index + 1; // ESC [ K
    while (byte >= 0x30 && byte <= 0x3b) {
      index = (index + 1) | 0;
      byte = from.getUint8(index);
    }
    return byte === 0x6d ? index + 1 : start; // ESC [ … m
  };

  const copy = (capacity: number, result: Copied) => {
    for (let index = 0, length = 0; ; ) {
      const first = from.getInt32(index, true);
      const second = from.getInt32((index + 4) | 0, true);
      to.setInt32(length, first, true);
      to.setInt32((length + 4) | 0, second, true);
      const inFirst = controlsIn(first);
      const inSecond = controlsIn(second);
      if ((inFirst | inSecond) === 0) {
        index = (index + 8) | 0;
        length = (length + 8) | 0;
        continue;
      }
      const plain = inFirst ? firstByteOf(inFirst) : 4 + firstByteOf(inSecond);
      index = (index + plain) | 0;
      length = (length + plain) | 0;

      let byte = from.getUint8(index);
      // A terminal inside a terminal doubles the return.
      while (byte === CR) {
        index = (index + 1) | 0;
        byte = from.getUint8(index);
        if (byte !== LF && byte !== CR) return index;
      }
      if (byte === ESC) {
        const end = skipStyle(index);
        if (end === index) return index;
        index = end;
        continue;
      }
      if (byte !== LF && byte !== TAB && (byte < SPACE || byte === DEL)) return index;
      to.setUint8(length, byte);
      index = (index + 1) | 0;
      length = (length + 1) | 0;
      if (byte !== LF) continue;
      if (length > capacity) return 0;
      result.read = index;
      result.written = length;
      result.lines = (result.lines + 1) | 0;
    }
  };

  return (bytes: Buffer, out: Buffer): Copied => {
    input.set(bytes);
    // A control character ends the loop, which so needs no check of its own for the end.
    input[bytes.length] = 0;
    const result = { read: 0, written: 0, lines: 0, wantsMore: false };
    const stop = copy(out.length, result);
    result.wantsMore = bytes.indexOf(LF, stop) === -1;
    out.set(output.subarray(0, result.written));
    return result;
  };
}
