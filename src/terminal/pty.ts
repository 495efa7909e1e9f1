import { readSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { ReadStream } from 'node:tty';
import { errnoOf, messageOf, TillerError } from '../core/errors.ts';
import { nearLimit } from '../process/capacity.ts';
import { aboveAllTerminals } from '../process/descriptors.ts';
import type { Terminal } from '../process/facts.ts';
import type { Size } from './output/screen.ts';
import type { Launch } from './shell/launch.ts';

/**
 * node-pty's native half. Its JavaScript half is left out: that loses the end of a child's output, delays the exit
 * by up to 200 ms, and spins while a write is blocked. The package version is pinned, as this isn't its public API.
 */
interface NativePty {
  fork(
    file: string,
    args: readonly string[],
    env: string[],
    cwd: string,
    cols: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    helperPath: string,
    onExit: (code: number, signal: number) => void,
  ): { fd: number; pid: number; pty: string };
  resize(fd: number, cols: number, rows: number, pixelWidth: number, pixelHeight: number): void;
}

let library: ReturnType<typeof loadLibrary> | undefined;

function loadLibrary() {
  const target = `${process.platform}-${process.arch}`;
  const { native }: { native: NativePty } = require('@lydell/node-pty');
  const entry = createRequire(require.resolve('@lydell/node-pty')).resolve(`@lydell/node-pty-${target}`);
  return { native, helperPath: join(entry, '../../prebuilds', target, 'spawn-helper') };
}

/** All terminals read into this one buffer, so output allocates nothing until it is logged. */
const readBuffer = Buffer.allocUnsafe(64 * 1024);

/** More than the kernel holds for a pty. It bounds the last read while a background job still floods the terminal. */
const MAX_DRAIN_BYTES = 1024 * 1024;

/** After this many bytes without a gap, a read that isn't full is followed by a pause too short for a timer. */
const FLOOD = { bytes: 32 * 1024, gapMs: 10, fullRead: 4000, pauseMs: 0.02 };
const neverSet = new Int32Array(new SharedArrayBuffer(4));

/** macOS corrupts input that arrives faster than this. */
const WRITE_PACE = process.platform === 'darwin' ? { bytes: 512, ms: 5 } : { bytes: 64 * 1024, ms: 0 };
const BLOCKED_WRITE_RETRY_MS = { first: 1, last: 100 };

interface PtyListener {
  /** The bytes are only valid during the call. */
  data(bytes: Buffer): void;
  /** Comes after the last byte. A death by signal is 128 plus its number, as in a shell. */
  exit(code: number): void;
}

/** A process on a pseudo-terminal. */
export class Pty implements Terminal {
  readonly leader: number;
  readonly tty: string;
  readonly #native: NativePty;
  readonly #stream: ReadStream;
  readonly #fd: number;
  #floodBytes = 0;
  #readAt = 0;
  #unsent: Buffer[] = [];
  #retry: NodeJS.Timeout | undefined;

  constructor(
    { program, args, cwd, env, cols, rows }: Launch & Size,
    private readonly listener: PtyListener,
  ) {
    // node-pty starts a thread to wait for the child, and aborts this process if it can't.
    const limit = nearLimit();
    if (limit) {
      const message = `No terminal was opened for ${program}: the runtime is near its limit on ${limit}. Close some sessions, or raise the limit and restart the runtime.`;
      throw new TillerError('spawn_failed', message);
    }
    const entries = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const onExit = (code: number, signal: number) => {
      this.#close();
      listener.exit(signal ? 128 + signal : code);
    };
    try {
      library ??= loadLibrary();
      const { native, helperPath } = library;
      this.#native = native;
      const child = aboveAllTerminals(() =>
        native.fork(program, args, entries, cwd, cols, rows, -1, -1, true, helperPath, onExit),
      );
      this.#fd = child.fd;
      this.leader = child.pid;
      this.tty = child.pty;
    } catch (error) {
      const remedy = library
        ? 'Closing other sessions may help.'
        : 'Install Tiller again, with its optional dependencies.';
      const message = `No terminal could be opened for ${program}: ${messageOf(error).split('\n')[0]} ${remedy}`;
      throw new TillerError('spawn_failed', message);
    }

    const callback = (length: number) => {
      listener.data(readBuffer.subarray(0, length));
      this.#easeFlood(length);
      return true;
    };
    const options = { allowHalfOpen: true, onread: { buffer: readBuffer, callback } };
    this.#stream = new ReadStream(this.#fd, options);
    // libuv reports the end at a hang-up even when bytes are left. An error comes only after the last of them, and
    // has closed the descriptor.
    this.#stream.on('end', () => this.#close());
    this.#stream.on('error', () => this.#close());
    this.#stream.resume();
  }

  /** Input that the program hasn't made room for yet. */
  get unsentBytes(): number {
    return this.#unsent.reduce((sum, chunk) => sum + chunk.length, 0);
  }

  get flooding(): boolean {
    return this.#floodBytes > FLOOD.bytes && performance.now() - this.#readAt < FLOOD.gapMs;
  }

  write(bytes: Buffer): void {
    // Many small commands in quick succession are no flood.
    this.#floodBytes = 0;
    this.#unsent.push(bytes);
    if (!this.#retry) this.#send(BLOCKED_WRITE_RETRY_MS.first);
  }

  discardUnsent(): void {
    this.#unsent = [];
  }

  resize({ cols, rows }: Size): void {
    const fd = this.#openFd;
    if (fd !== undefined) this.#native.resize(fd, cols, rows, 0, 0);
  }

  /** While paused, the kernel's buffer fills and the program's writes block, so nothing is lost. */
  setPaused(paused: boolean): void {
    if (paused) this.#stream.pause();
    else if (this.#stream.isPaused()) this.#stream.resume();
  }

  /** Takes in, right now, whatever the program has written. */
  drain(): void {
    for (let total = 0, fd = this.#openFd; fd !== undefined && total < MAX_DRAIN_BYTES; fd = this.#openFd) {
      let length = 0;
      try {
        length = readSync(fd, readBuffer);
      } catch {
        // EAGAIN says that it is empty, and EIO that the other end has closed too.
      }
      if (length === 0) return;
      total += length;
      this.listener.data(readBuffer.subarray(0, length));
    }
  }

  /** A reader that takes each line as it is written makes the writer pay for a wake-up on each. */
  #easeFlood(length: number): void {
    const now = performance.now();
    this.#floodBytes = now - this.#readAt < FLOOD.gapMs ? this.#floodBytes + length : 0;
    this.#readAt = now;
    if (this.#floodBytes > FLOOD.bytes && length < FLOOD.fullRead) Atomics.wait(neverSet, 0, 0, FLOOD.pauseMs);
  }

  /** Once closed, the number may belong to another file. */
  get #openFd(): number | undefined {
    return this.#stream.destroyed ? undefined : this.#fd;
  }

  #send(retryMs: number): void {
    this.#retry = undefined;
    const later = (ms: number, nextRetryMs: number) => {
      this.#retry = setTimeout(() => this.#send(nextRetryMs), ms);
    };
    for (let chunk = this.#unsent[0], wrote = false; chunk; chunk = this.#unsent[0], wrote = true) {
      const fd = this.#openFd;
      try {
        const count =
          fd === undefined ? chunk.length : writeSync(fd, chunk, 0, Math.min(chunk.length, WRITE_PACE.bytes));
        if (count < chunk.length) this.#unsent[0] = chunk.subarray(count);
        else this.#unsent.shift();
        if (count < chunk.length && WRITE_PACE.ms > 0) {
          later(WRITE_PACE.ms, retryMs);
          return;
        }
      } catch (error) {
        const delay = wrote ? BLOCKED_WRITE_RETRY_MS.first : retryMs;
        if (errnoOf(error) === 'EAGAIN') later(delay, Math.min(delay * 2, BLOCKED_WRITE_RETRY_MS.last));
        else this.discardUnsent();
        return;
      }
    }
  }

  #close(): void {
    this.drain();
    this.discardUnsent();
    clearTimeout(this.#retry);
    this.#stream.destroy();
  }
}
