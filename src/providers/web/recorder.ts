import { appendFileSync } from 'node:fs';
import { MAX_VIDEO_BYTES, type RecordingRequest, spooled } from '../../apps/model/video.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import type { Browser } from './browser.ts';
import type { Document } from './document.ts';
import { Screencast, type ScreenFrame } from './screencast.ts';
import type { BrowserTab } from './tab.ts';
import { VideoEncoder } from './video-encoder.ts';

/** The least time between two frames, while the spool is empty. */
const FRAME_MS = 100;

/** How long a frame that has been asked for is waited for. A tab that is behind another, or stuck, draws none. */
const DRAW_MS = 1000;

/** A browser's recordings, by their spool. */
export class Recorders {
  readonly #all = new Map<string, { recorder: Recorder; followsActions: boolean }>();

  async handle(browser: Browser, request: RecordingRequest, deadline: Deadline): Promise<void> {
    const { spool } = request;
    let recorder = this.#all.get(spool)?.recorder;
    if (request.operation === 'record') {
      const tab = browser.tab(request.view);
      if (!recorder) {
        recorder = new Recorder(await VideoEncoder.open(browser.connection, deadline), spool);
        this.#all.set(spool, { recorder, followsActions: request.followsActions === true });
      }
      return recorder.show(tab, deadline);
    }
    await recorder?.flush(deadline);
    if (request.operation === 'flushRecording') return;
    this.#all.delete(spool);
    recorder?.stop();
  }

  async beforeAction(tab: BrowserTab, deadline: Deadline): Promise<void> {
    for (const { recorder, followsActions } of this.#all.values())
      if (followsActions) await recorder.show(tab, deadline);
  }

  async flush(deadline: Deadline): Promise<void> {
    await Promise.all([...this.#all.values()].map(({ recorder }) => recorder.flush(deadline)));
  }
}

/** Spools what one tab at a time draws. */
class Recorder {
  #tab: BrowserTab | undefined;
  /** The documents that have been told to keep their passwords as dots, and whether each has said that it does. */
  readonly #covered = new Map<Document, boolean>();
  #waiting: (ScreenFrame & { atMs: number }) | undefined;
  #last: ScreenFrame | undefined;
  #drawn = 0;
  #bytes = 0;
  #lastAtMs = 0;
  #timer: NodeJS.Timeout | undefined;
  #writing = Promise.resolve();

  constructor(
    private readonly encoder: VideoEncoder,
    private readonly spool: string,
  ) {}

  async show(tab: BrowserTab, deadline: Deadline): Promise<void> {
    if (tab === this.#tab || this.#bytes >= MAX_VIDEO_BYTES) return;
    this.#leaveTab();
    this.#tab = tab;
    await deadline.tryWithin(DRAW_MS, tab.start());
    await this.#draw(deadline);
  }

  /** Ends the spool with the screen as it is now. */
  async flush(deadline: Deadline): Promise<void> {
    await this.#draw(deadline);
    if (this.#last) this.#waiting ??= { ...this.#last, atMs: Date.now() };
    await deadline.tryWithin(deadline.remaining, this.#write());
  }

  stop(): void {
    this.#leaveTab();
    this.#waiting = undefined;
    this.encoder.close();
  }

  async #draw(deadline: Deadline): Promise<void> {
    const [tab, before] = [this.#tab, this.#drawn];
    if (!tab) return;
    Screencast.of(tab).watch(this.#take);
    await deadline.within(DRAW_MS).until(tab.changed.subscribe, () => this.#drawn > before || !!tab.dialog);
  }

  #leaveTab(): void {
    if (this.#tab) Screencast.of(this.#tab).unwatch(this.#take);
    for (const document of this.#covered.keys()) document.ask('keepPasswordsCovered', false).catch(() => {});
    this.#covered.clear();
    this.#tab = undefined;
  }

  readonly #take = (frame: ScreenFrame): void => {
    const tab = this.#tab;
    if (!tab || !this.#isCovered(tab)) return;
    [this.#last, this.#waiting] = [frame, { ...frame, atMs: Date.now() }];
    this.#drawn++;
    tab.changed.fire();
    this.#timer ??= setTimeout(this.#writeInTurn);
  };

  readonly #writeInTurn = async (): Promise<void> => {
    if (!this.#waiting) {
      this.#timer = undefined;
      return;
    }
    await this.#write();
    // The fuller the spool, the fewer the frames, so that a long run still fits.
    const pauseMs = FRAME_MS / Math.max(0.1, 1 - this.#bytes / MAX_VIDEO_BYTES) ** 2;
    this.#timer = setTimeout(this.#writeInTurn, pauseMs);
  };

  /** A frame from before a new document has covered its passwords is dropped, and another is asked for. */
  #isCovered(tab: BrowserTab): boolean {
    const documents = tab.frames.all;
    for (const known of this.#covered.keys()) if (!documents.includes(known)) this.#covered.delete(known);
    for (const document of documents.filter((it) => !this.#covered.has(it))) {
      this.#covered.set(document, false);
      const done = () => {
        if (!this.#covered.has(document)) return;
        this.#covered.set(document, true);
        Screencast.of(tab).watch(this.#take);
      };
      document.ask('keepPasswordsCovered', true).then(done, done);
    }
    return [...this.#covered.values()].every(Boolean);
  }

  #write(): Promise<void> {
    const frame = this.#waiting;
    this.#waiting = undefined;
    const append = async () => {
      if (!frame || this.#bytes >= MAX_VIDEO_BYTES) return;
      const data = await this.encoder.encode(frame);
      if (data.length === 0) return;
      // The clock may be set back, and a video's never runs backwards.
      this.#lastAtMs = Math.max(this.#lastAtMs + 1, frame.atMs);
      const bytes = spooled({ atMs: this.#lastAtMs, data });
      appendFileSync(this.spool, bytes, { mode: PRIVATE_FILE });
      this.#bytes += bytes.length;
      if (this.#bytes >= MAX_VIDEO_BYTES) this.#leaveTab();
    };
    this.#writing = this.#writing.then(append).catch((error) => {
      // The browser has gone, or the disk is full. What is spooled still plays.
      if (!(error instanceof TillerError)) console.error(error);
      this.#leaveTab();
    });
    return this.#writing;
  }
}
