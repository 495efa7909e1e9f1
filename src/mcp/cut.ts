import { isRecord, type JsonObject } from '../core/json.ts';
import { shrinkToFit } from '../core/reply-size.ts';

/** A list keeps one item for each so many characters that a text keeps. */
const CHARACTERS_AN_ITEM = 50;
const MOST_FIELDS_NAMED = 10;
const MAX_PATH_LENGTH = 100;

const ADVICE = 'This reply was too large for your client, so these fields are cut. A cursor in it skips what was cut.';

/**
 * The last resort for a reply that no pager has made fit. Long texts lose their middle and long lists their end, so
 * the short fields, which say what the call did, stay. `file` has the whole reply, if that could be saved.
 */
export function cutToFit(reply: JsonObject, room: number, file: string | undefined): JsonObject {
  const next = file
    ? "Don't repeat the call: read the whole reply from file."
    : 'The whole reply could not be saved. Repeat the call only if it changes nothing, and ask for less.';
  return shrinkToFit(room, room, (length) => {
    const paths: string[] = [];
    const kept = Object.entries(reply).map(([name, value]) => [name, cut(value, length, `/${name}`, paths)]);
    const fields = paths.slice(0, MOST_FIELDS_NAMED).map((path) => path.slice(0, MAX_PATH_LENGTH));
    return { ...Object.fromEntries(kept), cut: { message: `${ADVICE} ${next}`, fields, file } };
  });
}

function cut(value: unknown, length: number, path: string, paths: string[]): unknown {
  const first = <T>(items: T[], count: number) => {
    if (items.length > count) paths.push(path);
    return items.slice(0, count);
  };
  if (typeof value === 'string' && value.length > Math.max(length, MAX_PATH_LENGTH)) {
    paths.push(path);
    return withoutMiddle(value, Math.max(length, MAX_PATH_LENGTH));
  }
  if (Array.isArray(value)) {
    const items = first(value, Math.floor(length / CHARACTERS_AN_ITEM));
    return items.map((item, index) => cut(item, length, `${path}/${index}`, paths));
  }
  if (!isRecord(value)) return value;
  const fields = first(Object.entries(value), length - 1);
  return Object.fromEntries(fields.map(([name, field]) => [name, cut(field, length, `${path}/${name}`, paths)]));
}

function withoutMiddle(text: string, length: number): string {
  const half = Math.floor(length / 2);
  const start = text.slice(0, half).replace(/[\ud800-\udbff]$/, '');
  const end = text.slice(-half).replace(/^[\udc00-\udfff]/, '');
  return `${start}[… ${text.length - start.length - end.length} characters cut …]${end}`;
}
