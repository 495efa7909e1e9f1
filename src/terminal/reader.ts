import type { Caller, Origin } from '../core/caller.ts';
import { shrinkToFit } from '../core/reply-size.ts';
import type { CommandRecord } from './history.ts';
import { isContinuation } from './output/bytes.ts';
import { maskedOutput } from './output/masked.ts';
import { advance, badCursor, type Cursor, type Page, type PageRequest } from './output/page.ts';
import { readRaw } from './output/raw-page.ts';
import type { Range } from './output/scan.ts';
import { LOG_MARKS } from './output/sequence.ts';
import { readTail, readText } from './output/text-page.ts';
import { fitsOnWire } from './output/wire-size.ts';
import type { Session } from './session.ts';

export interface ReadPage extends Page {
  /** Bytes between the cursor and the oldest output kept. */
  dropped: number;
}

/** The fields of a reply that come from a `Reader`. */
export const OUTPUT_FIELDS = ['output', 'partial', 'tail', 'match', 'matches', 'highlights'];

/** What a reply needs for its fields besides the page. `tail` has a part of that. */
export const BESIDE_PAGE_BYTES = 5000;

/** Reads one session's output, or one command's part of it. Reading consumes nothing. */
export class Reader {
  constructor(
    readonly session: Session,
    readonly format: 'text' | 'raw',
    readonly command?: CommandRecord,
    /** Only the person sees keys. */
    readonly origin: Origin = 'agent',
  ) {}

  /** Without a cursor, from the start. */
  page(cursor: Cursor | undefined, maxBytes: number): ReadPage {
    const { request, dropped } = this.#request(cursor, maxBytes);
    const page = this.format === 'raw' ? readRaw(request) : readText(request);
    if (!fitsOnWire(page.output, page.partial)) return this.page(cursor, Math.floor(maxBytes / 2));
    // Stepping over the end mark is how a later wait from this cursor knows that this end has been seen.
    const end = this.command?.end;
    if (typeof end === 'number' && !page.hasMore) {
      page.next.seq = Math.max(page.next.seq, Math.min(end + LOG_MARKS.end.length, request.source.end));
    }
    return { ...page, dropped };
  }

  /** A page that leaves the whole reply within the caller's limit, so that its cursor skips nothing. */
  pageFor({ replyBytes }: Pick<Caller, 'replyBytes'>, cursor: Cursor | undefined, maxBytes: number): ReadPage {
    return shrinkToFit(replyBytes && replyBytes - BESIDE_PAGE_BYTES, maxBytes, (length) => this.page(cursor, length));
  }

  /** The cursor that lies this many bytes of text further on. */
  cursorAfter(cursor: Cursor | undefined, bytes: number): Cursor {
    return advance(this.#request(cursor, bytes).request, this.format === 'raw' ? readRaw : readText);
  }

  tail(maxBytes: number): string {
    return readTail(this.#request(undefined, maxBytes).request);
  }

  /** All that there is from a cursor on, for work that takes more than a page. */
  range(cursor: Cursor | undefined): Range & { dropped: number } {
    const { request, dropped } = this.#request(cursor, 0);
    return { ...request, log: this.session.transcript.log, dropped };
  }

  #request(given: Cursor | undefined, maxBytes: number): { request: PageRequest; dropped: number } {
    const { session, command } = this;
    const { log } = session.transcript;
    session.transcript.flush();
    if (given && given.seq > log.end)
      throw badCursor(`since_seq ${given.seq} is past the end of session ${session.id}'s output, which is ${log.end}`);
    const first = command ? (command.start ?? log.end) : 0;
    const end = Math.min(command?.end ?? log.end, log.end);
    const wanted = given && given.seq >= first ? given : { seq: first, offset: 0 };
    const dropped = Math.max(0, Math.min(log.start, end) - wanted.seq);
    const cursor = wanted.seq < log.start ? { seq: this.#firstWholeCharacter(), offset: 0 } : wanted;
    const final = typeof command?.end === 'number' || !session.shell;
    const masked = this.origin === 'agent';
    const source = masked ? maskedOutput(log, { start: first, end: final ? end : undefined }) : log;
    const { cols } = session.record;
    return { request: { source, masked, cursor, end: Math.max(end, cursor.seq), final, maxBytes, cols }, dropped };
  }

  #firstWholeCharacter(): number {
    const { log } = this.session.transcript;
    const bytes = log.read(log.start, Math.min(log.end, log.start + 4));
    const skipped = bytes.findIndex((byte) => !isContinuation(byte));
    return log.start + Math.max(0, skipped);
  }
}
