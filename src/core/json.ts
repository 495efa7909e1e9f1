export type JsonObject = Record<string, unknown>;

/** The parsed value, or undefined when the text isn't JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The same text for equal values, whatever order their keys came in. */
export function sortedJson(value: unknown): string {
  const byKey = ([a]: [string, unknown], [b]: [string, unknown]) => (a < b ? -1 : 1);
  return JSON.stringify(value, (_, part) =>
    isRecord(part) ? Object.fromEntries(Object.entries(part).sort(byKey)) : part,
  );
}

export function nestsDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((part) => nestsDeeperThan(part, depth - 1));
}

/** A copy of JSON data with each text changed. */
export function mapTexts<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change)) as T;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, mapTexts(field, change)])) as T;
}

/** What a path leads to. It is a list of keys, or a text with dots between them. */
export function valueAt(from: unknown, path: string | readonly string[]): unknown {
  return (typeof path === 'string' ? path.split('.') : path).reduce(
    (value, key) => (Array.isArray(value) ? value[Number(key)] : isRecord(value) ? value[key] : undefined),
    from,
  );
}

/** The named fields that have a value. */
export function pick(from: object, names: readonly string[]): JsonObject {
  const record: JsonObject = { ...from };
  return Object.fromEntries(names.filter((name) => record[name] !== undefined).map((name) => [name, record[name]]));
}

/** The size of a value as compact JSON. */
export const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? '');
