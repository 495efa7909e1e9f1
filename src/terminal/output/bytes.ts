export const BEL = 0x07;
export const BS = 0x08;
export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const ESC = 0x1b;
export const SPACE = 0x20;
export const DEL = 0x7f;

export const NO_BYTES: Buffer = Buffer.alloc(0);

/** Moves `index` back to the start of the UTF-8 character that it would cut, even one that hasn't all arrived. */
export function characterStart(bytes: Uint8Array, index: number): number {
  if (index < bytes.length && !isContinuation(bytes[index])) return index;
  for (let back = 1; back <= 3 && back <= index; back++) {
    const byte = bytes[index - back] ?? 0;
    if (isContinuation(byte)) continue;
    const length = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
    return length > back ? index - back : index;
  }
  return index;
}

/** Moves `index` forward, past the rest of the character that it would cut. */
export function characterEnd(bytes: Uint8Array, index: number): number {
  let end = index;
  while (end < bytes.length && characterStart(bytes, end) !== end) end++;
  return end;
}

/** The end of a text, in whole characters, within `maxBytes`. */
export function lastBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text);
  return bytes.length <= maxBytes ? text : bytes.toString('utf8', characterEnd(bytes, bytes.length - maxBytes));
}

export function isContinuation(byte: number | undefined): boolean {
  return ((byte ?? 0) & 0xc0) === 0x80;
}
