import { closeSync, openSync, readSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, listFolder, makePrivateFolder, PRIVATE_FILE, removeFile, withFile } from '../../core/files.ts';

const SEGMENTS_PER_LOG = 16;
const MAX_SEGMENT_BYTES = 16 * 1024 * 1024;
const NAME_DIGITS = 16;

/** Output is gathered up to this size before it is written. A read writes it out first. */
const FLUSH_BYTES = 256 * 1024;

/** A stream of bytes, addressed by position, whose oldest part may have been dropped. */
export interface ByteSource {
  readonly start: number;
  readonly end: number;
  /** A source may fill `spare` in place of a new buffer. */
  read(from: number, to: number, spare?: Buffer): Buffer;
}

/** A session's output on disk, in files that are each named by the position of their first byte. */
export class OutputLog implements ByteSource {
  end: number;
  /** Why the last write failed. The bytes are kept in memory until a later `flush` succeeds. */
  failure: unknown;
  /** The first position of each file, oldest first. */
  readonly #segments: number[];
  readonly #segmentBytes: number;
  #written: number;
  #unwritten: Buffer[] = [];
  /** The last file, while it is being written. */
  #fd: number | undefined;

  constructor(
    private readonly folder: string,
    private readonly limitBytes = Infinity,
  ) {
    const names = listFolder(folder).filter((name) => /^\d+\.log$/.test(name));
    this.#segments = names.sort().map((name) => Number.parseInt(name, 10));
    this.#segmentBytes = Math.min(MAX_SEGMENT_BYTES, Math.ceil(limitBytes / SEGMENTS_PER_LOG));
    const last = this.#segments.at(-1);
    this.#written = last === undefined ? 0 : last + statSync(this.#path(last)).size;
    this.end = this.#written;
  }

  get start(): number {
    return this.#segments[0] ?? 0;
  }

  get unwrittenBytes(): number {
    return this.end - this.#written;
  }

  append(bytes: Buffer): void {
    this.#unwritten.push(Buffer.from(bytes));
    this.end += bytes.length;
    if (this.unwrittenBytes >= FLUSH_BYTES && !this.failure) this.flush();
  }

  flush(): void {
    if (this.#unwritten.length === 0) return;
    let bytes = Buffer.concat(this.#unwritten);
    try {
      while (bytes.length > 0) {
        const { fd, room } = this.#openSegment();
        const count = writeSync(fd, bytes, 0, Math.min(room, bytes.length));
        this.#written += count;
        bytes = bytes.subarray(count);
      }
      this.failure = undefined;
    } catch (error) {
      this.failure = error;
    }
    this.#unwritten = bytes.length > 0 ? [bytes] : [];
  }

  read(from: number, to: number, spare?: Buffer): Buffer {
    const length = Math.max(0, to - from);
    const bytes = spare && from >= this.start ? spare.subarray(0, length) : Buffer.alloc(length);
    this.#segments.forEach((first, index) => {
      const begin = Math.max(from, first);
      const end = Math.min(to, this.#segments[index + 1] ?? this.#written);
      if (begin >= end) return;
      const fill = (fd: number) => readSync(fd, bytes, begin - from, end - begin, begin - first);
      if (this.#fd !== undefined && index === this.#segments.length - 1) fill(this.#fd);
      else ifPresent(() => withFile(this.#path(first), 'r', fill));
    });
    let position = this.#written;
    for (const chunk of this.#unwritten) {
      if (position < to && position + chunk.length > from) {
        chunk.copy(bytes, Math.max(0, position - from), Math.max(0, from - position));
      }
      position += chunk.length;
    }
    return bytes;
  }

  /** Drops the oldest file, and returns the bytes that this freed. */
  dropOldest(): number {
    const [oldest] = this.#segments;
    if (oldest === undefined || oldest === this.#written) return 0;
    if (this.#segments.length === 1) {
      // An empty file stays behind, because its name is the record of how much was dropped.
      this.#startSegment();
      this.close();
    }
    removeFile(this.#path(oldest));
    this.#segments.shift();
    return this.start - oldest;
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }

  #openSegment(): { fd: number; room: number } {
    const last = this.#segments.at(-1);
    if (last !== undefined && this.#written - last < this.#segmentBytes) {
      this.#fd ??= openSync(this.#path(last), 'a+', PRIVATE_FILE);
      return { fd: this.#fd, room: last + this.#segmentBytes - this.#written };
    }
    const fd = this.#startSegment();
    while (this.#written - this.start + this.#segmentBytes > this.limitBytes && this.dropOldest() > 0);
    return { fd, room: this.#segmentBytes };
  }

  #startSegment(): number {
    this.close();
    makePrivateFolder(this.folder);
    this.#fd = openSync(this.#path(this.#written), 'a+', PRIVATE_FILE);
    this.#segments.push(this.#written);
    return this.#fd;
  }

  #path(first: number): string {
    return join(this.folder, `${String(first).padStart(NAME_DIGITS, '0')}.log`);
  }
}
