import { Mirror } from '../../../terminal/output/mirror.ts';
import type { Session } from '../../../terminal/session.ts';
import type { UiConnection } from '../window.ts';

/** One piece is parsed while the next is on its way. With no more than that in the pipe, Ctrl+C shows at once. */
const MAX_IN_FLIGHT = 2;

/** Sends a session's output to one page's terminal, as fast as that takes it and no faster. */
export class TerminalFeed {
  readonly #mirror: Mirror;
  readonly #inFlight = new Set<Promise<unknown>>();
  #pumping: Promise<void> | undefined;
  #subscriptions: (() => void)[] = [];

  constructor(
    private readonly block: number,
    readonly session: Session,
    readonly ui: UiConnection,
    private readonly historyLines: () => number,
  ) {
    const { shell, transcript, record } = session;
    this.#mirror = new Mirror({
      log: transcript.log,
      sizes: shell?.sizes ?? [{ position: 0, cols: record.cols, rows: record.rows }],
      get fullScreen() {
        return session.shell?.modes.fullScreen ?? false;
      },
      modes: () => shell?.modes.replay() ?? '',
      snapshot: () => session.withScreen((screen) => screen.snapshot()),
    });
  }

  start(): void {
    const { transcript, shell } = this.session;
    this.stop();
    this.#mirror.resume();
    const sources = [transcript.onGrowth, ...(shell ? [shell.onChange] : [])];
    this.#subscriptions = sources.map((subscribe) => subscribe(() => this.#wake()));
    this.#wake();
  }

  stop(): void {
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
  }

  /** In a flood this ends too, after what was there when it was called, give or take. */
  async settled(): Promise<void> {
    const { log } = this.session.transcript;
    const { end } = log;
    while (this.#pumping && log.end === end) await Promise.race([this.#pumping, ...this.#inFlight]);
    await Promise.all(this.#inFlight);
  }

  #wake(): void {
    this.#pumping ??= this.#pump();
  }

  async #pump(): Promise<void> {
    // What one read of the terminal brings, with its marks, goes as one piece.
    await Promise.resolve();
    try {
      while (this.#subscriptions.length > 0) {
        if (this.#inFlight.size >= MAX_IN_FLIGHT) {
          await Promise.race(this.#inFlight);
          continue;
        }
        if (this.#mirror.isCurrent) return;
        const { bytes, ...piece } = await this.#mirror.next(this.historyLines);
        const sent: Promise<unknown> = this.ui
          .tell('write', { block: this.block, session: this.session.id, ...piece, data: bytes.toString('base64') })
          .then(() => this.#inFlight.delete(sent));
        this.#inFlight.add(sent);
      }
    } finally {
      this.#pumping = undefined;
    }
  }
}
