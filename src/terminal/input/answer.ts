import type { Origin } from '../../core/caller.ts';
import type { Deadline } from '../../core/deadline.ts';
import { type LiveShell, QUIET_MS, SETTLE_MS } from '../live-shell.ts';
import type { Cursor } from '../output/page.ts';
import type { Pattern } from '../pattern.ts';
import { asksQuestion, unfinishedLine } from '../question.ts';
import { Reader } from '../reader.ts';
import type { Session } from '../session.ts';
import { type Match, type Watch, waitForMatch, watchScreen, watchText } from '../until.ts';
import { waitFor } from '../wait.ts';
import { EchoFilter } from './echo-filter.ts';
import type { sendInput } from './typing.ts';

/** The silence after which a program that has drawn its prompt, or its reaction to a key, is taken to be done. */
const SILENCE_MS = { prompt: 30, key: 200 };

const USUAL_PROMPT = /(?:[>$#❯]|^\s*\.\.\.:?) $/;

const SUBMITTING_KEY = /^(?:enter|ctrl\+[cdjmz\\])$/i;

const PAGE_BYTES = 256 * 1024;

/** Gives the pages of a session without the echo of some input. They must be read once each, in order. */
class EchoFreeReader extends Reader {
  /** What was taken out of each page, and at which byte of the rest. */
  readonly #cuts: { page: Cursor | undefined; at: number; bytes: number }[] = [];

  constructor(
    session: Session,
    origin: Origin,
    private readonly echo: EchoFilter,
  ) {
    super(session, 'text', undefined, origin);
  }

  override page(cursor: Cursor | undefined, maxBytes: number) {
    const page = super.page(cursor, maxBytes);
    let at = 0;
    const output = page.output.replace(/[^\n]*\n?/g, (line) => {
      const kept = this.echo.lines(line);
      const bytes = Buffer.byteLength(kept);
      if (kept !== line) this.#cuts.push({ page: cursor, at, bytes: Buffer.byteLength(line) - bytes });
      at += bytes;
      return kept;
    });
    return { ...page, output, partial: this.echo.partial(page.partial) };
  }

  override cursorAfter(cursor: Cursor | undefined, bytes: number): Cursor {
    const before = this.#cuts.filter(({ page, at }) => page === cursor && at <= bytes);
    const withEcho = before.reduce((sum, cut) => sum + cut.bytes, bytes);
    return super.cursorAfter(cursor, withEcho);
  }
}

/** The latest line that `os_send_input` entered in each shell, and where in the output that began. */
const enteredLines = new WeakMap<LiveShell, { start: number; echo: () => EchoFilter }>();

/** For an `until` that looks from `start` on. If a line was entered there, its echo can't match. */
export function watchAfterEcho(session: Session, start: Cursor, pattern: Pattern, origin: Origin): Watch | undefined {
  const line = session.shell && enteredLines.get(session.shell);
  if (line?.start !== start.seq) return undefined;
  return watchText(new EchoFreeReader(session, origin, line.echo()), start, pattern);
}

/** A program's answer to some input. Make it before typing, while the prompt is still the last line. */
export class Answer {
  readonly #reader: EchoFreeReader;
  readonly #prompt: string;
  readonly #echo: () => EchoFilter;
  /** The input hands something over, so the program may have work to do. Other keys only move or edit. */
  readonly #submits: boolean;

  constructor(
    private readonly session: Session,
    { text, enter = text !== undefined, keys = [] }: Parameters<typeof sendInput>[1],
    private readonly origin: Origin,
  ) {
    const shell = session.requireShell();
    this.#prompt = unfinishedLine(shell);
    const isShell = shell.state === 'idle';
    this.#echo = () => new EchoFilter(text ?? '', this.#prompt, isShell);
    this.#reader = new EchoFreeReader(session, origin, this.#echo());
    this.#submits = enter || /[\r\n]/.test(text ?? '') || keys.some((key) => SUBMITTING_KEY.test(key));
  }

  /** Call this once the input is typed, so that a later read can tell its echo too. */
  noteTyped(start: Cursor): void {
    const { shell } = this.session;
    if (shell && this.#submits) enteredLines.set(shell, { start: start.seq, echo: this.#echo });
  }

  /** Waits for a match, or without a pattern for the program to wait again. `start` is where the input began. */
  async waitFor(start: Cursor, wait: Deadline, pattern?: Pattern): Promise<{ match?: Match; inTime: boolean }> {
    if (!pattern) return { inTime: await this.#waitForEnd(start, wait) };
    const match = await this.#waitForMatch(start, wait, pattern);
    return { match, inTime: match !== undefined || !wait.expired };
  }

  #waitForMatch(start: Cursor, wait: Deadline, pattern: Pattern): Promise<Match | undefined> {
    const { session } = this;
    const inText = watchText(this.#reader, start, pattern);
    const onScreen = watchScreen(session, pattern, this.origin);
    const watch: Watch = async () => {
      if (!session.shell?.modes.fullScreen) return inText();
      return session.transcript.position > start.seq ? onScreen() : 'none';
    };
    return waitForMatch(session, wait, watch, () => !session.shell || certainlyWaits(session.shell));
  }

  async #waitForEnd(start: Cursor, wait: Deadline): Promise<boolean> {
    const { session } = this;
    let cursor = start;
    let hasCome = false;
    const isOver = () => {
      const { shell } = session;
      if (!shell || certainlyWaits(shell)) return true;
      const { acceptsInput = false } = shell.activity ?? {};
      if (acceptsInput === false || shell.silentMs < SILENCE_MS.prompt) return false;
      if (shell.modes.fullScreen || !this.#submits) return shell.silentMs >= SILENCE_MS.key;

      const { output, partial, next, hasMore } = this.#reader.page(cursor, PAGE_BYTES);
      cursor = next;
      hasCome ||= Boolean(output.trim() || partial);
      if (hasMore) return false;
      if (partial && (this.#isPrompt(partial) || asksQuestion(shell))) return true;
      // A program that had a prompt is at work until it shows one again. Of any other, only silence can tell.
      return acceptsInput === true && hasCome && !this.#prompt.trim() && shell.silentMs >= QUIET_MS;
    };
    return (await waitFor(session, wait, isOver)) === true;
  }

  #isPrompt(line: string): boolean {
    const unnumbered = (text: string) => text.replace(/\d+/g, '');
    return USUAL_PROMPT.test(line) || unnumbered(line) === unnumbered(this.#prompt);
  }
}

function certainlyWaits({ state, front, silentMs }: LiveShell): boolean {
  return state === 'waiting_input' || (state === 'idle' && !front.typedAhead && silentMs >= SETTLE_MS);
}
