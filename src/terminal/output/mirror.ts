import { ESC, LF } from './bytes.ts';
import type { ByteSource } from './log.ts';
import type { Resize, Size } from './screen.ts';
import { withoutQueries } from './sequence.ts';

const PIECE_BYTES = 128 * 1024;

/** With more than this to catch up on, what would scroll out of the history anyway is left out. */
const MAX_LAG_BYTES = 256 * 1024;
const MAX_HISTORY_BYTES = 4 * 1024 * 1024;

/** A query is shorter than this, and must not be cut in two. */
const QUERY_BYTES = 256;

const ENTER_FULL_SCREEN = '\x1b[?1049h';
const BLANK_SCREEN = '\x1b[?1047l\x1b[r\x1b[0m\x1b[H\x1b[2J';

interface MirrorSource {
  readonly log: ByteSource;
  /** Oldest first, and never empty. */
  readonly sizes: readonly Resize[];
  readonly fullScreen: boolean;
  modes(): string;
  snapshot(): Promise<{ drawing: string; position: number }>;
}

/** What a second terminal is to do next: take this size, then these bytes. */
interface Piece extends Size {
  bytes: Buffer;
  /** It was printed before anyone looked, so it must not act on the clipboard now. */
  isOld: boolean;
}

/** Keeps a second terminal, which has a history of its own, in step with a session. */
export class Mirror {
  #position = 0;
  #size: Size | undefined;
  #oldUpTo: number;
  /** The log's end when it was last searched for something to leave out. */
  #searchedAt = 0;

  constructor(private readonly source: MirrorSource) {
    this.#oldUpTo = source.log.end;
  }

  /** Says that nobody has been looking until now. */
  resume(): void {
    this.#oldUpTo = this.source.log.end;
  }

  get isCurrent(): boolean {
    const { end } = this.source.log;
    const { cols, rows } = this.#sizeAt(end);
    return this.#position === end && cols === this.#size?.cols && rows === this.#size.rows;
  }

  /** Calls must not overlap. */
  async next(history: () => number): Promise<Piece> {
    const { log, sizes } = this.source;
    let prefix = '';
    if (log.end - Math.max(this.#position, this.#searchedAt) > MAX_LAG_BYTES || this.#position < log.start) {
      this.#searchedAt = log.end;
      if (this.source.fullScreen) return this.#redraw(history());
      const start = startOfLastLines(log, history() + this.#sizeAt(log.end).rows);
      if (start > this.#position) prefix = `\x18\x1b[0m\x1b[r${this.source.modes()}\x1b[999B\r\n`;
      this.#position = Math.max(start, this.#position);
    }
    const from = this.#position;
    const size = this.#sizeAt(from);
    const resizedAt = sizes.find(({ position }) => position > from)?.position ?? log.end;
    const isOld = from < this.#oldUpTo;
    const end = Math.min(resizedAt, isOld ? this.#oldUpTo : log.end);
    let bytes = log.read(from, Math.min(end, from + PIECE_BYTES));
    const lastEscape = from + bytes.length < end ? bytes.lastIndexOf(ESC) : -1;
    if (lastEscape > 0 && lastEscape > bytes.length - QUERY_BYTES) bytes = bytes.subarray(0, lastEscape);
    this.#position += bytes.length;
    this.#size = size;
    return { ...size, bytes: Buffer.concat([Buffer.from(prefix), withoutQueries(bytes)]), isOld };
  }

  /** A full-screen program draws by small changes, so its screen is taken whole from the runtime's own. */
  async #redraw(historyLines: number): Promise<Piece> {
    const { log } = this.source;
    const missed = log.read(Math.max(this.#position, startOfLastLines(log, historyLines)), log.end);
    const before = missed.subarray(0, Math.max(0, missed.lastIndexOf(ENTER_FULL_SCREEN)));
    const { drawing, position } = await this.source.snapshot();
    const modes = this.source.modes().replace(ENTER_FULL_SCREEN, '');
    this.#position = position;
    this.#size = this.#sizeAt(position);
    const bytes = Buffer.concat([withoutQueries(before), Buffer.from(`\x18${BLANK_SCREEN}${drawing}${modes}`)]);
    return { ...this.#size, bytes, isOld: true };
  }

  #sizeAt(at: number): Size {
    const { sizes } = this.source;
    const { cols = 80, rows = 24 } = sizes.findLast(({ position }) => position <= at) ?? sizes[0] ?? {};
    return { cols, rows };
  }
}

/** Where the last lines of a log begin, looking back no further than `maxBytes`. */
export function startOfLastLines(log: ByteSource, lines: number, maxBytes = MAX_HISTORY_BYTES): number {
  const floor = Math.max(log.start, log.end - maxBytes);
  let left = lines + 1;
  let earliest = floor;
  for (let end = log.end; end > floor; end -= PIECE_BYTES) {
    const from = Math.max(floor, end - PIECE_BYTES);
    const bytes = log.read(from, end);
    for (let at = bytes.length - 1; at >= 0; at--) {
      if (bytes[at] !== LF) continue;
      earliest = from + at + 1;
      if (--left === 0) return earliest;
    }
  }
  return floor === 0 || earliest > floor + PIECE_BYTES ? floor : earliest;
}
