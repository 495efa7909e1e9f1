import type { Caller } from '../core/caller.ts';
import { escapedSize, shrinkToFit } from '../core/reply-size.ts';
import { countLines } from './output/excerpt.ts';
import { Failures } from './output/highlights.ts';
import type { Cursor, Page } from './output/page.ts';
import type { Range } from './output/scan.ts';
import { foldedTail, LONG_RUN, lastRuns } from './output/tail.ts';
import type { Reader, ReadPage } from './reader.ts';
import { pageFields, placeFields } from './replies.ts';
import type { Match } from './until.ts';

export const PAGE_BYTES = 16 * 1024;

/** The room for the output in a summary, as it is sent. The whole reply stays under 4 KB. */
const SUMMARY = { all: 3400, leastHead: 300, headBesideHighlights: 800, tail: 800, highlights: 2300 };

/** Up to this much output without a failure, such as a file or a diff, is likely to be read through. It gets no summary. */
const READABLE_BYTES = PAGE_BYTES * 3;

/** What a page takes besides its text. */
const PAGE_OVERHEAD = 130;

const TAIL_BYTES = 2048;
const TAIL_ROOM = 3000;
const MOST_HIGHLIGHT_BYTES = 8192;

/** Only a program takes a page of this size, and it goes on to read the rest. */
const BULK_BYTES = 1024 * 1024;

/** A long run of identical lines that takes up room. The group is what comes of it before a cut. */
const RUN = new RegExp(String.raw`^((.{0,400}\n)\2)\2{${LONG_RUN * 4}}`, 'm');

export interface OutputRequest {
  cursor?: Cursor;
  /** Only where the caller gave one. */
  maxBytes?: number;
  /** What an `until` found. */
  match?: Match;
}

/** For each session, the part of its output that the last cut reply left out. */
const omittedParts = new WeakMap<object, { from: number; to: number }>();

/** The output fields of a reply that tells how something went: all of the output, or else what matters most. */
export async function outputFields(reader: Reader, caller: Caller, request: OutputRequest = {}) {
  const page = reader.pageFor(caller, request.cursor, request.maxBytes ?? PAGE_BYTES);
  const fields = { ...pageFields(page), ...matchFields(page, request.match) };
  if (!page.hasMore || reader.format === 'raw') return fields;

  const range = reader.range(request.cursor);
  const runs = await lastRuns(range, TAIL_BYTES);
  const failures = await failuresIn(range, request);
  const isLong = range.end - range.cursor.seq > READABLE_BYTES || RUN.test(page.output);
  // A file or a diff may have a line that looks like an error. A pipe may hide the code of a test run.
  const hasFailed = reader.command?.exitCode === 0 ? failures?.hasFailedTest : failures?.isEmpty === false;
  const isSummary = request.maxBytes === undefined && (hasFailed || isLong);
  const tailRoom = isSummary ? (failures?.isEmpty ? TAIL_BYTES : SUMMARY.tail) : caller.replyBytes && TAIL_ROOM;
  const tail = shrinkToFit(tailRoom, TAIL_BYTES, (length) => foldedTail(runs, length));
  const beside = { match: fields.match ? escapedSize(fields.match) : 0, tail: escapedSize(tail.text) };
  const layout = isSummary ? summaryLayout(reader, request, beside) : pageLayout(reader, caller, request, page, beside);
  return { ...fields, ...cutFields(reader, range, layout, failures, tail.lines), tail: tail.text };
}

/** The output fields of a plain read: a page. One that reads on from a cut reply isn't told its highlights again. */
export async function readFields(reader: Reader, caller: Caller, request: OutputRequest) {
  const { cursor, maxBytes = PAGE_BYTES } = request;
  const page = reader.pageFor(caller, cursor, maxBytes);
  const { from = 0, to = 0 } = omittedParts.get(reader.session) ?? {};
  const readsOn = cursor && cursor.seq >= from && cursor.seq < to;
  if (!page.hasMore || readsOn || reader.format === 'raw') return pageFields(page);
  const range = reader.range(cursor);
  const layout = pageLayout(reader, caller, request, page, { match: 0, tail: 0 });
  return cutFields(reader, range, layout, await failuresIn(range, request), 0);
}

/** The match, unless the page is sure to show it. */
export function matchFields(page: Page | undefined, match: Match | undefined) {
  if (!match || (page && !page.hasMore && (page.output + page.partial).includes(match.text))) return {};
  return { match: { text: match.text, ...(match.cursor && placeFields(match.cursor)) } };
}

async function failuresIn(range: Range, { maxBytes = PAGE_BYTES }: OutputRequest): Promise<Failures | undefined> {
  return maxBytes < BULK_BYTES ? Failures.in(range) : undefined;
}

/** How a cut reply shares its room between the highlights and the head, which is always an exact page. */
interface Layout {
  highlightRoom: number;
  headBeside(highlightSize: number): ReadPage;
}

/** The sizes of the reply's other parts. */
interface Beside {
  match: number;
  tail: number;
}

function summaryLayout(reader: Reader, { cursor }: OutputRequest, { match, tail }: Beside): Layout {
  const headBeside = (size: number) => {
    const left = Math.max(SUMMARY.leastHead, SUMMARY.all - match - tail - size);
    const room = size > 0 ? Math.min(left, SUMMARY.headBesideHighlights) : left;
    const page = shrinkToFit(room + PAGE_OVERHEAD, room, (length) => reader.page(cursor, length));
    // A page can't fold a run, so it ends where one begins.
    const run = RUN.exec(page.output);
    return run ? reader.page(cursor, Buffer.byteLength(page.output.slice(0, run.index) + run[1])) : page;
  };
  return { highlightRoom: SUMMARY.highlights - match, headBeside };
}

function pageLayout(reader: Reader, caller: Caller, request: OutputRequest, full: ReadPage, beside: Beside): Layout {
  const { cursor, maxBytes = PAGE_BYTES } = request;
  const headBeside = (size: number) => {
    if (size === 0 && beside.match === 0) return full;
    const replyBytes = caller.replyBytes && caller.replyBytes - size - beside.match;
    return reader.pageFor({ replyBytes }, cursor, Math.ceil(Math.max(maxBytes / 4, maxBytes - size - beside.tail)));
  };
  const budget = Math.min(maxBytes, caller.replyBytes ?? Infinity);
  return { highlightRoom: Math.min(budget / 2, MOST_HIGHLIGHT_BYTES), headBeside };
}

function cutFields(reader: Reader, range: Range, layout: Layout, failures: Failures | undefined, tailLines: number) {
  const chooseBeside = ({ output }: Page) => {
    const shown = { head: countLines(Buffer.from(output)), tail: tailLines };
    const { highlights = [], omitted = 0 } = failures?.choose(layout.highlightRoom, shown) ?? {};
    const list = highlights.map(({ text, cursor }) => ({ text, ...placeFields(cursor) }));
    return { list, omitted, size: list.length > 0 ? escapedSize(list) : 0 };
  };
  let head = layout.headBeside(failures?.isEmpty === false ? layout.highlightRoom : 0);
  let chosen = failures?.isEmpty === false ? chooseBeside(head) : undefined;
  if (chosen) {
    // The head gets what the highlights leave, and may then show some of them itself.
    head = layout.headBeside(chosen.size);
    const fewer = chooseBeside(head);
    if (fewer.size <= chosen.size) chosen = fewer;
  }
  if (failures) omittedParts.set(reader.session, { from: head.next.seq, to: range.end });
  return {
    ...pageFields(head),
    highlights: chosen?.size ? chosen.list : undefined,
    more_failures: chosen?.omitted || undefined,
    unscanned_bytes: failures?.skippedBytes || undefined,
  };
}
