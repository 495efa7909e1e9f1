import type { CommandRecord } from './history.ts';
import { isContinuation } from './output/bytes.ts';
import { badCursor, type Cursor, type Page, type PageRequest } from './output/page.ts';
import { readRaw } from './output/raw-page.ts';
import { LOG_MARKS } from './output/sequence.ts';
import { readTail, readText } from './output/text-page.ts';
import type { Session } from './session.ts';

/** MCP clients drop the connection at 10 MiB a message, and a page is escaped twice on its way to them. */
const MAX_WIRE_BYTES = 9 * 1024 * 1024;
const MAX_WIRE_BYTES_PER_CHARACTER = 7;

export interface ReadPage extends Page {
  /** Bytes between the cursor and the oldest output kept. */
  dropped: number;
}

/** Reads one session's output, or one command's part of it. Reading consumes nothing. */
export class Reader {
  constructor(
    private readonly session: Session,
    private readonly format: 'text' | 'raw',
    private readonly command?: CommandRecord,
  ) {}

  /** Without a cursor, from the start. */
  page(cursor: Cursor | undefined, maxBytes: number): ReadPage {
    const { request, dropped } = this.#request(cursor, maxBytes);
    const page = this.format === 'raw' ? readRaw(request) : readText(request);
    if (!fitsOnWire(page.output + page.partial)) return this.page(cursor, Math.floor(maxBytes / 2));
    // Stepping over the end mark is how a later wait from this cursor knows that this end has been seen.
    const end = this.command?.end;
    if (typeof end === 'number' && !page.hasMore) {
      page.next.seq = Math.max(page.next.seq, Math.min(end + LOG_MARKS.end.length, request.source.end));
    }
    return { ...page, dropped };
  }

  tail(maxBytes: number): string {
    return readTail(this.#request(undefined, maxBytes).request);
  }

  #request(given: Cursor | undefined, maxBytes: number): { request: PageRequest; dropped: number } {
    const { session, command } = this;
    const { log } = session.transcript;
    session.transcript.flush();
    if (given && given.seq > log.end) {
      throw badCursor(
        `since_seq ${given.seq} is past the end of the output of session ${session.id}, which is ${log.end}`,
      );
    }
    const first = command ? (command.start ?? log.end) : 0;
    const end = Math.min(command?.end ?? log.end, log.end);
    const wanted = given && given.seq >= first ? given : { seq: first, offset: 0 };
    const dropped = Math.max(0, Math.min(log.start, end) - wanted.seq);
    const cursor = wanted.seq < log.start ? { seq: this.#firstWholeCharacter(), offset: 0 } : wanted;
    const final = typeof command?.end === 'number' || !session.shell;
    const request = { source: log, cursor, end: Math.max(end, cursor.seq), final, maxBytes, cols: session.record.cols };
    return { request, dropped };
  }

  #firstWholeCharacter(): number {
    const { log } = this.session.transcript;
    const bytes = log.read(log.start, Math.min(log.end, log.start + 4));
    return (
      log.start +
      Math.max(
        0,
        bytes.findIndex((byte) => !isContinuation(byte)),
      )
    );
  }
}

function fitsOnWire(text: string): boolean {
  if (text.length * MAX_WIRE_BYTES_PER_CHARACTER <= MAX_WIRE_BYTES) return true;
  let bytes = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === 0x22 || code === 0x5c) bytes += 4;
    else if (code >= 0x80 || code === 0x0a || code === 0x0d || code === 0x09) bytes += 3;
    else bytes += code < 0x20 ? MAX_WIRE_BYTES_PER_CHARACTER : 1;
  }
  return bytes <= MAX_WIRE_BYTES;
}
