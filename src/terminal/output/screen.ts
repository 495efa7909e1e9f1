import type { Terminal } from '@xterm/headless';
import { LF } from './bytes.ts';
import type { ByteSource } from './log.ts';
import { withoutQueries } from './sequence.ts';

/** A backlog larger than this has scrolled away long ago, so only its end is replayed. */
const MAX_BACKLOG_BYTES = 1024 * 1024;
const REPLAYED_BYTES = 256 * 1024;

export interface Size {
  cols: number;
  rows: number;
}

export interface Resize extends Size {
  /** The log's end when the terminal took this size. */
  position: number;
}

export interface ScreenText {
  text: string;
  /** For each row, whether it goes on from the row above. */
  wrapped: boolean[];
  cursor: { row: number; col: number };
}

interface ScreenOwner {
  /** The sequences that restore the modes which skipped output had set. */
  modes(): string;
  /** The terminal's answer to a query. */
  answer(text: string): void;
}

/**
 * The rendered screen. It parses the log only when asked, so a flood of lines costs nothing here, and a session that
 * nobody looks at has no emulator at all. It keeps no scrollback: history comes from the log.
 */
export class Screen {
  #terminal: Promise<Terminal> | undefined;
  #position = 0;
  #work: Promise<unknown> = Promise.resolve();
  #jobs = 0;
  /** The log before this is an earlier shell's, whose queries must not be answered to the present one. */
  readonly #ownStart: number;

  constructor(
    private readonly log: ByteSource,
    private size: Size,
    private readonly owner?: ScreenOwner,
  ) {
    this.#ownStart = owner ? log.end : 0;
  }

  /** Bytes of the log that haven't been parsed. */
  get backlog(): number {
    return this.log.end - this.#position;
  }

  get busy(): boolean {
    return this.#jobs > 0;
  }

  /** Parses what is new, which answers any query in it. */
  catchUp(): Promise<void> {
    // One job is parsing and the next will take in everything since, so a third would have nothing to do.
    return this.#jobs > 1 ? Promise.resolve() : this.#whenCurrent(() => {});
  }

  read(): Promise<ScreenText & { position: number }> {
    return this.#whenCurrent(({ rows, buffer: { active } }) => {
      const lines = Array.from({ length: rows }, (_, row) => active.getLine(active.baseY + row));
      const text = lines.map((line) => line?.translateToString().trimEnd() ?? '').join('\n');
      return {
        text: text.trimEnd(),
        wrapped: lines.map((line) => line?.isWrapped === true),
        cursor: { row: active.cursorY, col: active.cursorX },
        position: this.#position,
      };
    });
  }

  /** The sequences that draw this screen on another terminal, and the log position that follows them. */
  async snapshot(): Promise<{ drawing: string; position: number }> {
    const { SerializeAddon } = await import('@xterm/addon-serialize');
    return this.#whenCurrent((terminal) => {
      const serializer = new SerializeAddon();
      terminal.loadAddon(serializer);
      const drawing = serializer.serialize();
      serializer.dispose();
      return { drawing, position: this.#position };
    });
  }

  resize(size: Size): Promise<void> {
    return this.#whenCurrent((terminal) => {
      this.size = size;
      terminal.resize(size.cols, size.rows);
    });
  }

  async dispose(): Promise<void> {
    await this.#work;
    const terminal = this.#terminal;
    this.#terminal = undefined;
    this.#position = 0;
    (await terminal)?.dispose();
  }

  #whenCurrent<T>(use: (terminal: Terminal) => T): Promise<T> {
    this.#jobs++;
    const result = this.#work.then(async () => {
      try {
        this.#terminal ??= this.#create();
        const terminal = await this.#terminal;
        await this.#parseBacklog(terminal);
        return use(terminal);
      } finally {
        this.#jobs--;
      }
    });
    this.#work = result.catch(() => {});
    return result;
  }

  async #parseBacklog(terminal: Terminal): Promise<void> {
    const { start, end } = this.log;
    const skips = this.backlog > MAX_BACKLOG_BYTES || this.#position < start;
    let bytes = this.log.read(skips ? Math.max(start, end - REPLAYED_BYTES) : this.#position, end);
    this.#position = end;
    const earlier = bytes.length - (end - this.#ownStart);
    if (earlier > 0) bytes = Buffer.concat([withoutQueries(bytes.subarray(0, earlier)), bytes.subarray(earlier)]);
    if (skips) {
      terminal.write(`\x1bc${this.owner?.modes() ?? ''}`);
      bytes = bytes.subarray(bytes.subarray(0, bytes.length / 2).indexOf(LF) + 1);
    }
    if (bytes.length > 0) await new Promise<void>((resolve) => terminal.write(bytes, resolve));
  }

  async #create(): Promise<Terminal> {
    const [{ Terminal }, { Unicode11Addon }] = await Promise.all([
      import('@xterm/headless'),
      import('@xterm/addon-unicode11'),
    ]);
    const terminal = new Terminal({ ...this.size, scrollback: 0, allowProposedApi: true, logLevel: 'off' });
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = '11';
    terminal.onData((text) => this.owner?.answer(text));
    return terminal;
  }
}
