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
  constructor(
    session: Session,
    origin: Origin,
    private readonly echo: EchoFilter,
  ) {
    super(session, 'text', undefined, origin);
  }

  override page(cursor: Cursor | undefined, maxBytes: number) {
    const page = super.page(cursor, maxBytes);
    return { ...page, output: this.echo.lines(page.output), partial: this.echo.partial(page.partial) };
  }
}

/** A program's answer to some input. Make it before typing, while the prompt is still the last line. */
export class Answer {
  readonly #reader: EchoFreeReader;
  readonly #prompt: string;
  /** The input hands something over, so the program may have work to do. Other keys only move or edit. */
  readonly #submits: boolean;

  constructor(
    private readonly session: Session,
    { text, enter = text !== undefined, keys = [] }: Parameters<typeof sendInput>[1],
    private readonly origin: Origin,
  ) {
    const shell = session.requireShell();
    this.#prompt = unfinishedLine(shell);
    this.#reader = new EchoFreeReader(
      session,
      origin,
      new EchoFilter(text ?? '', this.#prompt, shell.state === 'idle'),
    );
    this.#submits = enter || /[\r\n]/.test(text ?? '') || keys.some((key) => SUBMITTING_KEY.test(key));
  }

  /** Waits for a match, or without a pattern for the program to wait again. `start` is where the input began. */
  async waitFor(start: Cursor, wait: Deadline, pattern?: Pattern): Promise<{ match?: Match; inTime: boolean }> {
    if (!pattern) return { inTime: await this.#waitForEnd(start, wait) };
    const match = await this.#waitForMatch(start, wait, pattern);
    return { match, inTime: match !== undefined || !wait.expired };
  }

  async #waitForMatch(start: Cursor, wait: Deadline, pattern: Pattern): Promise<Match | undefined> {
    const { session } = this;
    const inText = watchText(this.#reader, start, pattern);
    const onScreen = watchScreen(session, pattern, this.origin);
    const watch: Watch = async () => {
      if (!session.shell?.modes.fullScreen) return inText();
      return session.transcript.position > start.seq ? onScreen() : 'none';
    };
    const match = await waitForMatch(session, wait, watch, () => !session.shell || certainlyWaits(session.shell));
    // Its cursor would count the text without the echo.
    return match && { text: match.text };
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
