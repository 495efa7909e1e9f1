import { keySpans, MASK, maskKeys, mergeSpans, type Span } from '../../core/redaction/index.ts';
import { ESC, LF, SPACE } from './bytes.ts';
import type { ByteSource } from './log.ts';

/** More than the longest private key, so that a read which starts or ends inside a key sees what it is. */
const CONTEXT_BYTES = 16 * 1024;

/** What a terminal doesn't show of a key: colours, links, and the space and return that force a wrap. */
const INVISIBLE = /\x1b\[[\d;:]*[mK]|\x1b\(B|\x1b\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\)| \r(?![\r\n])/g;

/** Follows output that may go on, so that a key is known before all of it has arrived. */
const LIKELY_REST = 'A1B2C3D4E5'.repeat(4);

const PADDING = '*';

/** How a masked key starts in the bytes. */
export const PADDED_MASK = MASK + PADDING;

/** What follows the padding can only be a part of the key that a redraw had set apart. */
const PADDED = /\[key hidden\]\*+[\w*-]*/g;

/**
 * A part of a session's output as an agent may see it. Each key is overwritten in place by the mask and stars, so every
 * byte keeps its position, and a page can start or end anywhere. No key crosses the bounds of `part`, and without its
 * `end`, more output may follow.
 */
export function maskedOutput(log: ByteSource, part: { start: number; end?: number }): ByteSource {
  const read = (from: number, to: number) => {
    const first = Math.min(from, Math.max(log.start, part.start, from - CONTEXT_BYTES));
    const last = Math.max(to, Math.min(part.end ?? log.end, to + CONTEXT_BYTES));
    const bytes = log.read(first, last);
    const skipped = Math.max(0, part.start - first);
    maskInPlace(bytes.subarray(skipped), part.end === undefined && last === log.end);
    return bytes.subarray(from - first, to - first);
  };
  return { start: log.start, end: log.end, read };
}

export function maskInPlace(bytes: Buffer, mayGoOn = false): void {
  for (const pieces of keysIn(bytes, mayGoOn)) {
    let mask = pieces.reduce((length, [start, end]) => length + end - start, 0) >= MASK.length ? MASK : '';
    for (const [start, end] of pieces) {
      bytes.write(mask.slice(0, end - start).padEnd(end - start, PADDING), start, 'latin1');
      mask = mask.slice(end - start);
    }
  }
}

/** Rendering can put together a key that the bytes hold only in pieces. Text needs no padding. */
export function maskRendered(text: string): string {
  return maskKeys(text).replace(PADDED, MASK);
}

/** The keys that this output holds. */
export function keysOf(bytes: Buffer): string[] {
  return keysIn(bytes, true).map((pieces) => pieces.map((span) => bytes.toString('latin1', ...span)).join(''));
}

/** The bytes of each key, in pieces where something invisible stands inside it. */
function keysIn(bytes: Buffer, mayGoOn: boolean): Span[][] {
  if (!hasWordOf(MASK.length, bytes)) return [];
  const text = bytes.toString('latin1');
  const spansOf = (part: string) =>
    mergeSpans(keySpans(mayGoOn ? part + LIKELY_REST : part))
      .map(([start, end]): Span => [start, Math.min(end, part.length)])
      .filter(([start, end]) => end < part.length || end - start >= MASK.length);
  // This finds a key inside a link's address too, and one that only its colour parts from the word before.
  const whole = spansOf(text).map((span) => [span]);
  const visible = bytes.includes(ESC) || text.includes(' \r') ? text.replace(INVISIBLE, '') : text;
  return visible.length === text.length ? whole : [...whole, ...piecesOf(spansOf(visible), text)];
}

/** Rules out a key at a fraction of a search's cost, by looking back from where such a word would end. */
function hasWordOf(length: number, bytes: Uint8Array): boolean {
  for (let start = 0; start + length <= bytes.length; ) {
    let index = start + length - 1;
    while (index >= start && bytes[index] !== LF && bytes[index] !== SPACE) index--;
    if (index < start) return true;
    start = index + 1;
  }
  return false;
}

/** Where these parts of the visible text lie in the whole text. */
function piecesOf(spans: Span[], text: string): Span[][] {
  if (spans.length === 0) return [];
  const pieces = spans.map((): Span[] => []);
  let [from, shown, next] = [0, 0, 0];
  for (const { index, 0: gap } of [...text.matchAll(INVISIBLE), { index: text.length, 0: '' }]) {
    const shownEnd = shown + index - from;
    for (let span = spans[next]; span && span[0] < shownEnd; span = spans[++next]) {
      pieces[next]?.push([from + Math.max(0, span[0] - shown), from + Math.min(span[1], shownEnd) - shown]);
      if (span[1] > shownEnd) break;
    }
    [from, shown] = [index + gap.length, shownEnd];
  }
  return pieces;
}
