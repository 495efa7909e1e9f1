import { readEnd } from '../core/files.ts';
import { isRecord, parseJson } from '../core/json.ts';

const FIRST_READ_BYTES = 16 * 1024;

export type NumberedEvent = Record<string, unknown> & { seq: number };

/** The events after `since`, read from the file's end. The file is opened by its path, so a trim changes nothing. */
export function eventsAfter(path: string, since: number, maxBytes = FIRST_READ_BYTES): NumberedEvent[] {
  const bytes = readEnd(path, maxBytes);
  const isWhole = bytes.length < maxBytes;
  const events: NumberedEvent[] = [];
  const lines = bytes.toString().split('\n');
  for (const line of lines.slice(isWhole ? 0 : 1, -1).reverse()) {
    const value = parseJson(line);
    if (!isRecord(value) || typeof value.seq !== 'number') continue;
    if (value.seq <= since) return events.reverse();
    const { v: _, ...event } = value;
    events.push({ ...event, seq: value.seq });
  }
  return isWhole ? events.reverse() : eventsAfter(path, since, maxBytes * 16);
}

/** The line that says that events were asked for and are no longer kept. */
export function gapBefore({ seq }: NumberedEvent, since: number): object | undefined {
  return seq > since + 1 ? { kind: 'gap', from: since + 1, to: seq - 1 } : undefined;
}
