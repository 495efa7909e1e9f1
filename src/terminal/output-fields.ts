import type { Caller } from '../core/caller.ts';
import { escapedSize, shrinkToFit } from '../core/reply-size.ts';
import { countLines } from './output/excerpt.ts';
import { Failures } from './output/highlights.ts';
import type { Cursor, Page } from './output/page.ts';
import { foldedTail, LONG_RUN, lastRuns } from './output/tail.ts';
import type { Reader, ReadPage } from './reader.ts';
import { pageFields, placeFields } from './replies.ts';
import type { Match } from './until.ts';

export const PAGE_BYTES = 16 * 1024;

/** The room for the output of a cut reply, as it is sent, unless the caller gave one. The whole reply stays under 4 KB. */
const BRIEF = { all: 3400, head: 300, tail: 800, highlights: 2300 };

const TAIL_BYTES = 2048;
const TAIL_ROOM = 3000;
const MOST_HIGHLIGHT_BYTES = 8192;

/** Only a program takes a page of this size, and it goes on to read the rest. */
const BULK_BYTES = 1024 * 1024;

/** A long run of identical lines that takes up room. The group is what comes of it before a cut. */
const RUN = new RegExp(String.raw`^((.{0,400}\n)\2)\2{${LONG_RUN * 4}}`, 'm');

interface OutputRequest {
  cursor?: Cursor;
  /** Only where the caller gave one. */
  maxBytes?: number;
  /** What an `until` found. */
  match?: Match;
}

/** For each session, the part of its output that the last cut reply left out. */
const summarised = new WeakMap<object, { from: number; to: number }>();

/** The output fields of a reply that tells how something went: all of the output, or else what matters most. */
export async function outputFields(reader: Reader, caller: Caller, request: OutputRequest = {}) {
  const page = reader.pageFor(caller, request.cursor, request.maxBytes ?? PAGE_BYTES);
  const fields = { ...pageFields(page), ...matchFields(page, request.match) };
  if (!page.hasMore || reader.format === 'raw') return fields;
  return { ...fields, ...(await cutFields(reader, caller, request, page, escapedSize(fields.match))) };
}

/** The output fields of a plain read: a full page. One that reads on from a cut reply isn't told its highlights again. */
export async function readFields(reader: Reader, caller: Caller, { cursor, maxBytes = PAGE_BYTES }: OutputRequest) {
  const { from = 0, to = 0 } = summarised.get(reader.session) ?? {};
  const readsOn = cursor && (maxBytes >= BULK_BYTES || (cursor.seq >= from && cursor.seq < to));
  return readsOn
    ? pageFields(reader.pageFor(caller, cursor, maxBytes))
    : outputFields(reader, caller, { cursor, maxBytes });
}

/** The match, unless the page is sure to show it. */
export function matchFields({ output, partial, hasMore }: Page, match: Match | undefined) {
  if (!match || (!hasMore && (output + partial).includes(match.text))) return {};
  return { match: { text: match.text, ...(match.cursor && placeFields(match.cursor)) } };
}

/** Shares the room among the head, the highlights and the tail. The head stays an exact page. */
async function cutFields(reader: Reader, caller: Caller, request: OutputRequest, full: ReadPage, taken: number) {
  const { cursor, maxBytes } = request;
  const range = reader.range(cursor);
  const budget = Math.min(maxBytes ?? PAGE_BYTES, caller.replyBytes ?? Infinity);
  const runs = await lastRuns(range, TAIL_BYTES);
  const failures = budget < BULK_BYTES ? await Failures.in(range) : undefined;
  const hasFailures = failures?.isEmpty === false;

  const isBrief = maxBytes === undefined;
  const tailRoom = isBrief ? (hasFailures ? BRIEF.tail : TAIL_BYTES) : caller.replyBytes && TAIL_ROOM;
  const tail = shrinkToFit(tailRoom, TAIL_BYTES, (length) => foldedTail(runs, length));
  const tailSize = escapedSize(tail.text);

  const headBeside = (size: number): ReadPage => {
    if (isBrief) return briefHead(reader, cursor, Math.max(BRIEF.head, BRIEF.all - taken - tailSize - size));
    if (size === 0 && taken === 0) return full;
    const replyBytes = caller.replyBytes && caller.replyBytes - size - taken;
    return reader.pageFor({ replyBytes }, cursor, Math.ceil(Math.max(maxBytes / 4, maxBytes - size - tailSize)));
  };
  const choose = (room: number, { output }: Page) => {
    const shown = { head: countLines(Buffer.from(output)), tail: tail.lines };
    const { highlights = [], omitted = 0 } = failures?.choose(room, shown) ?? {};
    const list = highlights.map(({ text, cursor }) => ({ text, ...placeFields(cursor) }));
    return { list, omitted, size: list.length > 0 ? escapedSize(list) : 0 };
  };

  // The head gets what the highlights leave, and may then show some of them itself.
  const room = isBrief ? BRIEF.highlights - taken : Math.min(budget / 2, MOST_HIGHLIGHT_BYTES);
  const least = hasFailures ? headBeside(room) : undefined;
  let chosen = choose(room, least ?? full);
  const head = headBeside(chosen.size);
  if (chosen.size > 0 && head.output !== least?.output) {
    const fewer = choose(room, head);
    if (fewer.size <= chosen.size) chosen = fewer;
  }
  summarised.set(reader.session, { from: head.next.seq, to: range.end });
  return {
    ...pageFields(head),
    highlights: chosen.size > 0 ? chosen.list : undefined,
    more_failures: chosen.omitted || undefined,
    unscanned_bytes: failures?.skippedBytes || undefined,
    tail: tail.text,
  };
}

/** It ends where a long run of identical lines begins, since a page can't fold one. */
function briefHead(reader: Reader, cursor: Cursor | undefined, room: number): ReadPage {
  const page = shrinkToFit(room + PAGE_OVERHEAD, room, (length) => reader.page(cursor, length));
  const run = RUN.exec(page.output);
  return run ? reader.page(cursor, Buffer.byteLength(page.output.slice(0, run.index) + run[1])) : page;
}

/** What a page takes besides its text. */
const PAGE_OVERHEAD = 130;
