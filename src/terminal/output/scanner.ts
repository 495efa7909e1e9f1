import { ESC, NO_BYTES } from './bytes.ts';
import { INCOMPLETE, isQuery, isStyle, sequenceEnd } from './sequence.ts';

/** The OSC number is a private one. A mark is `ESC ] 6973 ; secret ; payload BEL`. */
const MARK_HEAD = /^\x1b\]6973;(\w+);/;

/** The longest unfinished sequence that is held back. Marks are far shorter; images and clipboards pass through. */
const MAX_HELD_BYTES = 32 * 1024;

interface ScanListener {
  /** Everything but the marks. The bytes are only valid during the call. */
  output(bytes: Buffer): void;
  mark(payload: string, secret: string): void;
  /** Whether a further secret is in use, by an inner shell. */
  knows?(secret: string): boolean;
  /** A program asked the terminal something. The question has been passed to `output` already. */
  query(): void;
  /** An operating system command that is no mark and no query, such as a title: `2;text`. */
  command?(payload: string): void;
}

const MODE_CHANGE = /^\x1b\[\?([\d;]+)([hl])$/;
const FULL_RESET = '\x1bc';
const ALTERNATE_SCREENS = [47, 1047, 1049];

/** The DEC private modes that programs have set. */
class TerminalModes {
  readonly #modes = new Map<number, boolean>();

  get applicationKeys(): boolean {
    return this.#modes.get(1) === true;
  }

  get fullScreen(): boolean {
    return this.#modes.get(1049) === true;
  }

  get bracketedPaste(): boolean {
    return this.#modes.get(2004) === true;
  }

  observe(sequence: string): void {
    if (sequence === FULL_RESET) this.#modes.clear();
    const [, numbers, action] = MODE_CHANGE.exec(sequence) ?? [];
    for (const number of numbers?.split(';').map(Number) ?? []) {
      if (number < 10_000) this.#modes.set(ALTERNATE_SCREENS.includes(number) ? 1049 : number, action === 'h');
    }
  }

  /** The sequences that put a fresh terminal in these modes. */
  replay(): string {
    return [...this.#modes].map(([number, on]) => `\x1b[?${number}${on ? 'h' : 'l'}`).join('');
  }
}

/** The one pass over a terminal's output as it arrives: takes out the shell's marks, and notices modes and queries. */
export class Scanner {
  readonly modes = new TerminalModes();
  #held = NO_BYTES;

  constructor(
    private readonly secret: string,
    private readonly listener: ScanListener,
  ) {}

  scan(chunk: Buffer): void {
    const bytes = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk;
    this.#held = NO_BYTES;
    let passed = 0;
    const passUpTo = (end: number) => {
      if (end > passed) this.listener.output(bytes.subarray(passed, end));
      passed = end;
    };

    for (let start = bytes.indexOf(ESC); start !== -1; ) {
      const end = sequenceEnd(bytes, start, bytes.length);
      if (end === INCOMPLETE) {
        // Of an overlong string, only a final escape is held: it may be the start of a mark.
        const holdFrom = bytes.length - start <= MAX_HELD_BYTES ? start : bytes.length - Number(bytes.at(-1) === ESC);
        passUpTo(holdFrom);
        this.#held = Buffer.from(bytes.subarray(holdFrom));
        return;
      }
      const sequence = isStyle(bytes, start, end) ? '' : bytes.toString('utf8', start, end);
      const mark = sequence && this.#markIn(sequence);
      if (mark) {
        passUpTo(start);
        passed = end;
        if (sequence.endsWith('\x07')) this.listener.mark(mark.rest.slice(0, -1), mark.secret);
      } else if (sequence && isQuery(sequence)) {
        passUpTo(end);
        this.listener.query();
      } else if (sequence.startsWith('\x1b]')) {
        this.listener.command?.(sequence.slice(2).replace(/\x07$|\x1b\\$/, ''));
      } else if (sequence) {
        this.modes.observe(sequence);
      }
      start = bytes.indexOf(ESC, end);
    }
    passUpTo(bytes.length);
  }

  /** The terminal has closed, so what was held back will never be finished. */
  end(): void {
    const isMark = this.#markIn(this.#held.toString());
    if (this.#held.length > 0 && !isMark) this.listener.output(this.#held);
    this.#held = NO_BYTES;
  }

  #markIn(sequence: string) {
    const [head, secret = ''] = MARK_HEAD.exec(sequence) ?? [];
    const isOurs = head && (secret === this.secret || this.listener.knows?.(secret));
    return isOurs ? { secret, rest: sequence.slice(head.length) } : undefined;
  }
}
