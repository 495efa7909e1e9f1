import type { Caller } from '../core/caller.ts';
import type { Cursor, Page } from './output/page.ts';
import type { Reader } from './reader.ts';
import { pageFields, placeFields } from './replies.ts';
import type { Match } from './until.ts';

export const PAGE_BYTES = 16 * 1024;

interface OutputRequest {
  cursor?: Cursor;
  /** Only where the caller gave one. */
  maxBytes?: number;
  /** What an `until` found. */
  match?: Match;
}

/** The output fields of a reply that tells how something went: all of the output, or else what matters most. */
export async function outputFields(reader: Reader, caller: Caller, { cursor, maxBytes, match }: OutputRequest = {}) {
  const page = reader.pageFor(caller, cursor, maxBytes ?? PAGE_BYTES);
  return { ...pageFields(page), ...matchFields(page, match), tail: page.hasMore ? reader.tailFor(caller) : undefined };
}

/** The match, unless the page is sure to show it. */
export function matchFields({ output, partial, hasMore }: Page, match: Match | undefined) {
  if (!match || (!hasMore && (output + partial).includes(match.text))) return {};
  return { match: { text: match.text, ...(match.cursor && placeFields(match.cursor)) } };
}
