import { setImmediate } from 'node:timers/promises';
import { LF, NO_BYTES } from './bytes.ts';
import { countLines } from './excerpt.ts';
import { MAX_PIECE_BYTES } from './line.ts';
import type { ByteSource } from './log.ts';
import { advance, type Cursor, type PageRequest } from './page.ts';
import { readText, renderText } from './text-page.ts';

const BLOCK_BYTES = 120 * 1024;
const READ_AHEAD_BYTES = 1024 * 1024;
const MASK_AHEAD_BYTES = 256 * 1024;

/** A longer line comes in pieces, which overlap. */
const LONGEST_LINE = 256 * 1024;
const OVERLAP = 4096;

/** Other work gets a turn this often. */
export const TURN_MS = 1;

/** The output to go through. `log` has the same bytes as `source`, with no key masked. */
export interface Range extends Omit<PageRequest, 'maxBytes'> {
  log: ByteSource;
}

/** Whether some text, which may hold keys, is worth masking and looking at. */
export type Sieve = (text: Buffer) => boolean;

export interface Block {
  /** Whole lines, but for the last of the output and for a piece of a very long one. */
  text: string;
  /** How many lines came before it. */
  line: number;
  start: Cursor;
  /** Its first line began in the block before. */
  continues: boolean;
  /** Its last line goes on in the next block. */
  goesOn: boolean;
  /** The blocks on either side, as far as they are in the range. */
  before(): Neighbour;
  after(): string;
}

interface Neighbour {
  text: string;
  start: Cursor;
}

/** Gives a function to await in a long loop, which lets other sessions go on. */
export function takingTurns(): () => Promise<void> | undefined {
  let since = performance.now();
  const pause = async () => {
    await setImmediate();
    since = performance.now();
  };
  return () => (performance.now() - since < TURN_MS ? undefined : pause());
}

/** Goes through any amount of output as a read would give it, in blocks, in constant memory. */
export class Scan {
  /** Where the next block starts, and how many lines came before that. */
  cursor: Cursor;
  line = 0;
  /** False if it was stopped, or the output ahead of it was dropped. */
  isComplete = false;
  readonly #masked: PageRequest;
  readonly #unmasked: PageRequest;
  #spare: Buffer | undefined;

  constructor(
    private readonly range: Range,
    blockBytes = BLOCK_BYTES,
  ) {
    const { log, source } = range;
    this.cursor = range.cursor;
    const sizes = { maxBytes: blockBytes, maxScanBytes: blockBytes * 2 };
    let spare = NO_BYTES;
    const readAgain = (from: number, to: number) => {
      if (spare.length < to - from) spare = Buffer.alloc(to - from);
      return log.read(from, to, spare);
    };
    const ahead = readingAhead(readAgain, range, READ_AHEAD_BYTES);
    this.#unmasked = { ...range, ...sizes, source: ahead, masked: false };
    this.#masked = {
      ...range,
      ...sizes,
      source: readingAhead((from, to) => source.read(from, to), range, MASK_AHEAD_BYTES),
    };
  }

  /** The blocks that pass the sieve. */
  async *blocks(sieve: Sieve, stop: () => boolean = () => false): AsyncGenerator<Block> {
    const turn = takingTurns();
    let previous = this.cursor;
    let continues = false;
    while (!this.isComplete && this.cursor.seq >= this.range.log.start) {
      const { cursor: start, line } = this;
      const preview = continues ? undefined : this.#preview();
      if (preview && !sieve(preview.bytes)) {
        this.cursor = preview.next;
        this.line += preview.lines;
      } else {
        // The block ends at the same place whatever the sieve said, since that may have depended on a key.
        const { text, goesOn } = await this.#take(preview?.next.seq ?? this.range.end, turn);
        const [earlier, next, isLast] = [previous, this.cursor, this.isComplete];
        const before = once(() => ({ text: continues ? '' : this.#textBetween(earlier, start), start: earlier }));
        const after = once(() => (goesOn || isLast ? '' : this.#textFrom(next)));
        yield { text, line, start, continues, goesOn, before, after };
        continues = goesOn;
      }
      previous = start;
      if (!continues && stop()) return;
      await turn();
    }
  }

  /** The cursor that lies this many bytes of text after another. */
  cursorAfter(cursor: Cursor, bytes: number): Cursor {
    return advance({ ...this.#masked, cursor, maxBytes: bytes }, readText);
  }

  /**
   * The next block with no key masked, if it is of whole lines and isn't the last. Masking costs far more than
   * rendering. It moves no line's end, but it does change the offsets in a line.
   */
  #preview() {
    if (this.cursor.offset > 0) return undefined;
    this.#spare ??= Buffer.allocUnsafe(this.#unmasked.maxBytes);
    const page = renderText({ ...this.#unmasked, cursor: this.cursor }, this.#spare);
    return page.hasMore && page.next.offset === 0 && page.bytes.at(-1) === LF ? page : undefined;
  }

  async #take(end: number, turn: () => unknown): Promise<{ text: string; goesOn: boolean }> {
    const start = this.cursor;
    let text = '';
    for (;;) {
      const { bytes, lines, partial, next, hasMore } = renderText({ ...this.#masked, cursor: this.cursor, end });
      text += bytes.toString();
      this.cursor = next;
      this.line += lines;
      this.isComplete = !hasMore && end === this.range.end;
      if (!hasMore) return { text: text + partial, goesOn: false };
      if (bytes.at(-1) === LF) return { text, goesOn: false };
      if (lines > 0 || text.length >= LONGEST_LINE) {
        const whole = text.slice(0, text.lastIndexOf('\n') + 1);
        const passed = whole || text.slice(0, -OVERLAP).replace(/[\ud800-\udbff]$/, '');
        this.cursor = this.cursorAfter(start, Buffer.byteLength(passed));
        return { text: whole || text, goesOn: !whole };
      }
      await turn();
    }
  }

  #textFrom(cursor: Cursor): string {
    const { output, partial } = readText({
      ...this.#masked,
      cursor,
      maxBytes: BLOCK_BYTES,
      maxScanBytes: LONGEST_LINE,
    });
    return output + partial;
  }

  #textBetween(from: Cursor, to: Cursor): string {
    const rest = { maxBytes: MAX_PIECE_BYTES * 4, maxScanBytes: undefined };
    const { output } = readText({
      ...this.#masked,
      ...rest,
      cursor: { seq: from.seq, offset: 0 },
      end: to.seq,
      final: true,
    });
    return Buffer.concat([Buffer.from(output), this.#lineUpTo(to)]).toString('utf8', from.offset);
  }

  #lineUpTo({ seq, offset }: Cursor): Buffer {
    return offset ? renderText({ ...this.#masked, cursor: { seq, offset: 0 }, maxBytes: offset }).bytes : NO_BYTES;
  }

  /** How many lines end between the range's start and a cursor. */
  static async linesBefore(range: Range, cursor: Cursor): Promise<number> {
    const scan = new Scan({ ...range, end: cursor.seq, final: true });
    for await (const _ of scan.blocks(() => false));
    return scan.line + countLines(new Scan(range).#lineUpTo(cursor));
  }
}

/** Serves many small reads from one large one. */
function readingAhead(load: ByteSource['read'], { source, end }: Range, size: number): ByteSource {
  let bytes = NO_BYTES;
  let base = 0;
  const read = (from: number, to: number) => {
    if (from < base || to > base + bytes.length) {
      base = from;
      bytes = load(from, Math.max(to, Math.min(end, from + size)));
    }
    return bytes.subarray(from - base, to - base);
  };
  return { start: source.start, end, read };
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}
