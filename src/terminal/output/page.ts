import { TillerError } from '../../core/errors.ts';
import type { ByteSource } from './log.ts';

/** A position in a session's output. */
export interface Cursor {
  /** A position in the raw log, where a record starts. */
  seq: number;
  /** How many bytes of that record's text have been read. Only a line cut by a page's end has any. */
  offset: number;
}

export interface PageRequest {
  source: ByteSource;
  cursor: Cursor;
  /** Where the readable output ends for now. */
  end: number;
  /** No output will follow `end`, so the last line is finished too. */
  final: boolean;
  maxBytes: number;
  /** The page ends once it has come from this much of the log. */
  maxScanBytes?: number;
  cols: number;
  /** The source is from `maskedOutput`. */
  masked?: boolean;
}

export interface Page {
  output: string;
  /** The unfinished line that follows `output`. */
  partial: string;
  next: Cursor;
  /** More finished output is there now. */
  hasMore: boolean;
  /** `maxBytes` is what ended this page. */
  truncated: boolean;
}

/** The cursor that follows exactly `maxBytes` of text. One page may stop short of that, before a line that it would cut. */
export function advance(request: PageRequest, read: (request: PageRequest) => Page): Cursor {
  let { cursor, maxBytes } = request;
  while (maxBytes > 0) {
    const { output, next, hasMore } = read({ ...request, cursor, maxBytes });
    cursor = next;
    maxBytes = hasMore ? maxBytes - Buffer.byteLength(output) : 0;
  }
  return cursor;
}

export function badCursor(problem: string): TillerError {
  return new TillerError(
    'invalid_cursor',
    `${problem}. Pass back this session's next_seq and next_offset unchanged, or leave both out to read from the start.`,
  );
}
