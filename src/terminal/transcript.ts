import { join } from 'node:path';
import { Emitter } from '../core/emitter.ts';
import type { Logger } from '../core/logger.ts';
import { CommandHistory, type CommandRecord } from './history.ts';
import { LF } from './output/bytes.ts';
import { OutputLog } from './output/log.ts';
import type { Size } from './output/screen.ts';
import { readText } from './output/text-page.ts';
import type { SessionRecord } from './record.ts';

const FLUSH_AFTER_MS = 10;
const RETRY_AFTER_MS = 250;

/** How much output may wait in memory for a full disk before the program is made to wait too. */
const MAX_UNWRITTEN_BYTES = 1024 * 1024;

/** Enough for any line that is typed at a prompt. */
const TYPED_LINE_BYTES = 16 * 1024;

/** What a session leaves on disk: its output and its commands. */
export class Transcript {
  readonly log: Readonly<OutputLog>;
  readonly history: CommandHistory;
  /** Where the output stood when the latest input began. Unset if that was a command, which has its own start. */
  inputStart: number | undefined;
  readonly #grew = new Emitter();
  readonly #stallChanged = new Emitter();
  readonly onGrowth = this.#grew.subscribe;
  readonly onStallChange = this.#stallChanged.subscribe;
  #flushTimer: NodeJS.Timeout | undefined;
  #stalled = false;

  constructor(
    folder: string,
    private readonly record: Readonly<SessionRecord>,
    logger: Logger,
    limitBytes?: number,
  ) {
    this.log = new OutputLog(join(folder, 'output'), limitBytes);
    this.history = new CommandHistory(folder, logger, record.lastCommand);
  }

  get size(): Size {
    return { cols: this.record.cols, rows: this.record.rows };
  }

  get position(): number {
    return this.log.end;
  }

  /** The disk takes no more output, and neither does memory. */
  get stalled(): boolean {
    return this.#stalled;
  }

  append(bytes: Buffer): void {
    this.log.append(bytes);
    this.#flushAfter(FLUSH_AFTER_MS);
    if (this.log.failure) this.#updateStall();
    this.#grew.fire();
  }

  /** Called before output is handed to anyone, so whatever was read is still there after a crash. */
  flush(): void {
    this.log.flush();
    if (this.log.failure) this.#flushAfter(RETRY_AFTER_MS);
    if (this.record.exit) {
      this.log.close();
      this.history.keepOnlyLatest();
    }
    this.#updateStall();
  }

  /** The text drawn between a position and now. */
  textSince(position: number): string {
    const { log } = this;
    const { cols } = this.record;
    const cursor = { seq: Math.max(position, log.start, log.end - TYPED_LINE_BYTES), offset: 0 };
    return readText({ source: log, cursor, end: log.end, final: true, maxBytes: TYPED_LINE_BYTES, cols }).output;
  }

  /** The position after the first line feed since a position. */
  lineAfter(position: number): number {
    const from = Math.max(position, this.log.start);
    const feed = this.log.read(from, Math.min(this.log.end, from + TYPED_LINE_BYTES)).indexOf(LF);
    return feed === -1 ? this.log.end : from + feed + 1;
  }

  addCommand(text: string, cwd: string): CommandRecord {
    return this.history.add(text, cwd);
  }

  /** The output goes first, so that no record points past the end of the log. */
  saveCommand(command: CommandRecord): void {
    this.flush();
    this.history.save(command);
  }

  /** A timer that is running is left to run, because a short command flushes several times. */
  #flushAfter(ms: number): void {
    this.#flushTimer ??= setTimeout(() => {
      this.#flushTimer = undefined;
      this.flush();
    }, ms).unref();
  }

  #updateStall(): void {
    const stalled = Boolean(this.log.failure) && this.log.unwrittenBytes >= MAX_UNWRITTEN_BYTES;
    if (stalled === this.#stalled) return;
    this.#stalled = stalled;
    this.#stallChanged.fire();
  }
}
