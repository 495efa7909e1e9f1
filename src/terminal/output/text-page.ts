import { characterEnd, characterStart, LF, lastBytes, NO_BYTES } from './bytes.ts';
import { countLines } from './excerpt.ts';
import { CONTEXT_BYTES, type Line, MAX_PIECE_BYTES, PIECE_BYTES, renderLine } from './line.ts';
import { maskRendered, PADDED_MASK } from './masked.ts';
import { badCursor, type Page, type PageRequest } from './page.ts';
import { copyPlainLines } from './plain-lines.ts';

/** One read renders this much at most, however little text comes of it, so that other sessions aren't held up. */
const MAX_SCAN_BYTES = 16 * 1024 * 1024;

/** The fast path tries this much first, so that little is wasted where most lines need rendering. */
const FIRST_PIECE_BYTES = 512;

/** The part of the log that is in memory, moving forward as lines are read. */
class LogWindow {
  bytes = NO_BYTES;
  base = 0;
  #size: number;

  constructor(private readonly request: PageRequest) {
    const slack = Math.min(request.maxBytes, PIECE_BYTES * 1.5);
    this.#size = Math.min(request.maxBytes + slack + CONTEXT_BYTES, MAX_PIECE_BYTES * 2);
    this.#load(request.cursor.seq);
  }

  /** The line at `position`. Its `end` is a position too. */
  line(position: number): Line {
    for (;;) {
      const reachesEnd = this.base + this.bytes.length >= this.request.end;
      const from = characterStart(this.bytes, position - this.base);
      const final = reachesEnd && this.request.final;
      const line = renderLine(this.bytes, { context: this.#lineStart(from), from, cols: this.request.cols, final });
      if (line.finished || reachesEnd)
        return { ...line, text: this.request.masked ? maskRendered(line.text) : line.text, end: this.base + line.end };
      this.#size = Math.max(this.#size, (this.bytes.length - from) * 2 + PIECE_BYTES);
      this.#load(position);
    }
  }

  startsLine(position: number): boolean {
    return position === this.request.source.start || this.bytes[position - this.base - 1] === LF;
  }

  #lineStart(from: number): number {
    const earliest = Math.max(0, from - CONTEXT_BYTES);
    const feed = this.bytes.subarray(earliest, from).lastIndexOf(LF);
    if (feed !== -1) return earliest + feed + 1;
    return this.base + earliest === this.request.source.start ? earliest : from;
  }

  #load(position: number): void {
    const { source, end } = this.request;
    this.base = Math.max(source.start, position - CONTEXT_BYTES - 4);
    this.bytes = source.read(this.base, Math.min(end, position + this.#size));
  }
}

/** Reads output as plain text. Pages of any size join to the same text. */
export function readText(request: PageRequest): Page {
  const { bytes, lines: _, ...page } = renderText(request);
  return { output: bytes.toString(), ...page };
}

interface RenderedPage extends Omit<Page, 'output'> {
  bytes: Buffer;
  /** How many line feeds it has. */
  lines: number;
}

/** A page whose text is still in UTF-8. It is written to `spare`, if that is given. */
export function renderText(request: PageRequest, spare?: Buffer): RenderedPage {
  const { cursor, end, maxBytes, masked = false, maxScanBytes = MAX_SCAN_BYTES } = request;
  const window = new LogWindow(request);
  const page = new PageBuffer(maxBytes, spare ?? Buffer.allocUnsafe(Math.max(0, Math.min(maxBytes, end - cursor.seq))));
  let { seq, offset } = cursor;
  const result = (rest: Partial<Page>): RenderedPage => {
    const { bytes, lines } = page;
    return { bytes, lines, partial: '', next: { seq, offset }, hasMore: false, truncated: false, ...rest };
  };

  while (seq < end) {
    if (offset === 0 && window.startsLine(seq))
      seq = window.base + page.appendPlainLines(window.bytes, seq - window.base, masked);
    if (seq >= end) break;
    const line = window.line(seq);
    const whole = Buffer.from(line.text);
    if (offset > 0 && (!line.finished || offset >= whole.length || characterStart(whole, offset) !== offset)) break;
    if (!line.finished) return result({ partial: lastBytes(line.text, maxBytes) });
    if (seq - cursor.seq > maxScanBytes) return result({ hasMore: true });

    const text = whole.subarray(offset);
    const fits = text.length <= page.room;
    // A line is cut only when no page could hold it.
    if (!fits && !page.isEmpty) return result({ hasMore: true, truncated: true });
    const length = fits ? text.length : characterStart(text, maxBytes) || characterEnd(text, 1);
    page.append(text.subarray(0, length));
    offset += length;
    if (length < text.length) return result({ hasMore: true, truncated: true });
    seq = line.end;
    offset = 0;
  }
  if (offset > 0) throw badCursor(`since_offset ${offset} is not a place in the text at since_seq ${seq}`);
  return result({});
}

/** The text of output that is all in memory. */
export function plainText(bytes: Buffer): string {
  const source = { start: 0, end: bytes.length, read: (from: number, to: number) => bytes.subarray(from, to) };
  const all = { maxBytes: Number.MAX_SAFE_INTEGER, cols: Number.MAX_SAFE_INTEGER };
  return readText({ source, cursor: { seq: 0, offset: 0 }, end: bytes.length, final: true, ...all }).output;
}

/** The last lines before `end`, within `maxBytes`. */
export function readTail(request: PageRequest): string {
  const { source, cursor, end, maxBytes } = request;
  const seq = Math.max(cursor.seq, source.start, end - PIECE_BYTES);
  const { output, partial } = readText({ ...request, cursor: { seq, offset: 0 }, maxBytes: PIECE_BYTES * 4 });
  const text = output + partial;
  const tail = lastBytes(text, maxBytes);
  const startsMidLine = tail.length < text.length ? text.at(-tail.length - 1) !== '\n' : seq > cursor.seq;
  return (startsMidLine && tail.slice(tail.indexOf('\n') + 1)) || tail;
}

class PageBuffer {
  lines = 0;
  #bytes: Buffer;
  #length = 0;

  constructor(
    private readonly maxBytes: number,
    bytes: Buffer,
  ) {
    this.#bytes = bytes;
  }

  get room(): number {
    return Math.max(0, this.maxBytes - this.#length);
  }

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  append(text: Buffer): void {
    const length = this.#length + text.length;
    if (length > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], length * 2);
    text.copy(this.#bytes, this.#length);
    this.#length = length;
    this.lines += countLines(text);
  }

  /** Returns the index of the first line that needs rendering, as one with a masked key does, or that doesn't fit. */
  appendPlainLines(bytes: Buffer, start: number, masked: boolean): number {
    // Going by pieces leaves every line that is longer than one to the renderer.
    for (let index = start, size = FIRST_PIECE_BYTES; ; size = Math.min(size * 4, PIECE_BYTES)) {
      const piece = bytes.subarray(index, index + size);
      const out = this.#bytes.subarray(this.#length, this.#length + this.room);
      let copied = copyPlainLines(piece, out);
      const mask = masked ? out.subarray(0, copied.written).indexOf(PADDED_MASK) : -1;
      if (mask !== -1) copied = copyPlainLines(piece, out.subarray(0, mask));
      index += copied.read;
      this.#length += copied.written;
      this.lines += copied.lines;
      if (!copied.wantsMore || (copied.read === 0 && (piece.length < size || size === PIECE_BYTES))) return index;
    }
  }
}
