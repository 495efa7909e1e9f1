import { characterEnd, characterStart, LF, lastBytes } from './bytes.ts';
import { PIECE_BYTES } from './line.ts';
import { badCursor, type Page, type PageRequest } from './page.ts';
import { LOG_MARKS } from './sequence.ts';

/** Reads output as it was written, escape sequences and all. */
export function readRaw({ source, cursor, end, final, maxBytes }: PageRequest): Page {
  if (cursor.offset > 0 && cursor.seq + cursor.offset > end) {
    throw badCursor(`since_offset ${cursor.offset} lies past the end of the output`);
  }
  const wanted = Math.min(end, cursor.seq + cursor.offset);
  const base = Math.max(source.start, wanted - 3);
  // Reading a piece beyond the page is enough to tell whether finished output follows it.
  const loaded = source.read(base, Math.min(end, wanted + maxBytes + PIECE_BYTES * 2));
  const skipped = characterStart(loaded, wanted - base);
  const bytes = loaded.subarray(skipped);
  const start = base + skipped;

  const finished = final && start + bytes.length >= end ? bytes.length : finishedLength(bytes);
  const truncated = finished > maxBytes;
  const length = truncated ? characterStart(bytes, maxBytes) || characterEnd(bytes, 1) : finished;
  const hasMore = length < finished;
  const rest = hasMore ? '' : bytes.toString('utf8', length, characterStart(bytes, bytes.length));
  return {
    output: bytes.toString('utf8', 0, length),
    partial: lastBytes(rest, maxBytes),
    next: { seq: Math.max(cursor.seq, start + length), offset: 0 },
    hasMore,
    truncated: hasMore,
  };
}

function finishedLength(bytes: Buffer): number {
  const commandEnd = bytes.lastIndexOf(LOG_MARKS.end);
  const length = Math.max(bytes.lastIndexOf(LF) + 1, commandEnd === -1 ? 0 : commandEnd + LOG_MARKS.end.length);
  return bytes.length - length > PIECE_BYTES ? characterStart(bytes, bytes.length) : length;
}
