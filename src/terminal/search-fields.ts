import type { Call } from '../command/call.ts';
import type { Caller } from '../core/caller.ts';
import { escapedSize } from '../core/reply-size.ts';
import type { Cursor } from './output/page.ts';
import { type Range, Scan } from './output/scan.ts';
import { type Found, search } from './output/search.ts';
import { lastLines } from './output/tail.ts';
import { fitsOnWire } from './output/wire-size.ts';
import { matchFields, type OutputRequest, PAGE_BYTES } from './output-fields.ts';
import type { Pattern } from './pattern.ts';
import { BESIDE_PAGE_BYTES, type Reader } from './reader.ts';
import { cursorFields, pageFields, placeFields } from './replies.ts';

/** A search that has taken this long replies with what it has, and with `has_more`. */
const SEARCH_MS = 20_000;

/** For each session, where its last search stopped, so that the next page needn't count the lines before it. */
const stops = new WeakMap<object, { place: string; line: number }>();

const placeOf = (whole: Range, { seq, offset }: Cursor) => `${whole.cursor.seq} ${seq} ${offset}`;

/** The output fields of a read with `search`. */
export async function searchFields(
  reader: Reader,
  call: Call,
  pattern: Pattern,
  context: number,
  request: OutputRequest,
) {
  const [whole, range] = [reader.range(undefined), reader.range(request.cursor)];
  const scan = new Scan(range);
  const stop = stops.get(reader.session);
  scan.line = stop?.place === placeOf(whole, range.cursor) ? stop.line : await Scan.linesBefore(whole, range.cursor);

  const room = Math.min(request.maxBytes ?? PAGE_BYTES, (call.caller.replyBytes ?? Infinity) - BESIDE_PAGE_BYTES);
  let taken = 0;
  const fits = (found: Found) => {
    const isFirst = taken === 0;
    // The first match comes whatever the room, so that the cursor moves on. It gives up its context instead.
    while (isFirst && escapedSize(foundFields(found)) > room && found.before.length + found.after.length > 0) {
      if (found.before.length > found.after.length) found.before.shift();
      else found.after.pop();
    }
    taken += escapedSize(foundFields(found));
    return isFirst || taken <= room;
  };
  const time = call.deadline.within(SEARCH_MS);
  const isLate = () => {
    time.throwIfCancelled();
    return time.expired;
  };
  const { matches, next, nextLine, hasMore, truncated } = await search(scan, pattern, { context, fits, stop: isLate });
  stops.set(reader.session, { place: placeOf(whole, next), line: nextLine });
  return {
    matches: matches.map(foundFields),
    ...matchFields(undefined, request.match),
    ...cursorFields(next.seq, next.offset),
    has_more: hasMore,
    truncated,
    dropped_bytes: range.dropped || undefined,
  };
}

function foundFields({ line, text, before, after, cursor }: Found) {
  return {
    line,
    text,
    ...(before.length > 0 && { before }),
    ...(after.length > 0 && { after }),
    ...placeFields(cursor),
  };
}

/** The output fields of a read with `tail`. */
export async function tailFields(reader: Reader, caller: Caller, count: number, request: OutputRequest) {
  const { cursor, maxBytes = PAGE_BYTES, match } = request;
  const range = reader.range(cursor);
  const room = (caller.replyBytes ?? Infinity) - BESIDE_PAGE_BYTES;
  for (let length = Math.max(1, Math.min(maxBytes, room)); ; length = Math.floor(length * 0.7)) {
    const page = await lastLines(range, count, length);
    const fits = caller.replyBytes ? escapedSize(page) <= room : fitsOnWire(page.output, page.partial);
    if (fits || length <= 1) return { ...pageFields({ ...page, dropped: range.dropped }), ...matchFields(page, match) };
  }
}
