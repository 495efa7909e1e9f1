import { invalidArgument } from '../core/errors.ts';
import { type JsonObject, parseJson } from '../core/json.ts';
import { shellQuote } from '../core/shell-quote.ts';
import type { PropertySchema } from './catalogue.ts';

/** Both `session_id` and `sessionId` are `--session-id`. */
export const flagOf = (argument: string) => `--${argument.replace(/_|(?=[A-Z])/g, '-').toLowerCase()}`;

/** Converts the text of a flag or a bare word by its argument's schema. A list or a map adds to what it has. */
export function assignValue(args: JsonObject, name: string, schema: PropertySchema, text: string): void {
  const refuse = (problem: string): never => {
    throw invalidArgument(flagOf(name), problem).with({ field: name });
  };
  const earlier = args[name];
  if (schema.type === 'array') {
    appendItems(args, name, itemsOf(schema, text) ?? refuse(NOT_JSON));
  } else if (schema.additionalProperties?.type === 'string') {
    const [, key = '', value] = /^([^=]+)=(.*)$/s.exec(text) ?? refuse(`takes NAME=VALUE, not ${shellQuote(text)}.`);
    args[name] = Object.assign({}, earlier, { [key]: value });
  } else {
    args[name] = earlier === undefined ? convert(schema, text, refuse) : refuse('is given twice.');
  }
}

export function appendItems(args: JsonObject, name: string, items: unknown[]): void {
  const earlier = args[name];
  args[name] = [...(Array.isArray(earlier) ? earlier : []), ...items];
}

const NOT_JSON = 'is not valid JSON. Put it in single quotes, with double quotes inside.';

/** A comma that is neither a key, as in `ctrl+,`, nor between a glob's braces. */
const BETWEEN_WORDS = /(?<!\+|\{[^{},][^{}]*|[^,+]\{),/;

/** Any list is given an item at a time, or whole as JSON. A list of words may also have commas between them. */
function itemsOf({ items }: PropertySchema, text: string): unknown[] | undefined {
  const value = /^[[{]./s.test(text) ? parseJson(text) : undefined;
  if (!items) return Array.isArray(value) ? value : [text];
  if (value !== undefined) return [value].flat();
  if (items.type === 'string') return text.length > 1 ? text.split(BETWEEN_WORDS) : [text];
  return items.type === 'object' || /^(\[\s*["{]|\{)/.test(text) ? undefined : [text];
}

function convert({ type, minimum = -Infinity }: PropertySchema, text: string, refuse: (problem: string) => never) {
  const not = `, not ${shellQuote(text)}.`;
  if (type === 'boolean') return /^(true|false)$/.test(text) ? text === 'true' : refuse(`takes true or false${not}`);
  if (type === 'string or object') return text.startsWith('{') ? (parseJson(text) ?? refuse(NOT_JSON)) : text;
  if (type === 'object') return text === 'null' ? null : (parseJson(text) ?? refuse(NOT_JSON));
  if (type !== 'integer' && type !== 'number') return text;
  const value = /^-?\d*\.?\d+(e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  if (type === 'integer' && !Number.isInteger(value)) refuse(`takes a whole number${not}`);
  if (!Number.isFinite(value)) refuse(`takes a number${not}`);
  return value < minimum ? refuse(`must be at least ${minimum}.`) : value;
}
