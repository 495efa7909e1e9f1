import { invalidArgument } from '../../core/errors.ts';
import { hostPasswords, maskSecretFields } from '../../core/redaction/index.ts';
import { fitsIn } from '../../core/reply-size.ts';
import type { CapturePage, CaptureQuery, CaptureStream } from './provider.ts';

export const MAX_LOG_TEXT_LENGTH = 8000;

const MAX_ITEMS = 5000;
const MAX_BYTES = 8 * 1024 * 1024;

/** A page of items stays well inside the default budget of a reply. */
const MAX_PAGE_BYTES = 80 * 1024;

export interface Stamp {
  atMs: number;
  /** How many actions had begun by then. */
  action: number;
}

/** The actions on one screen, to which the items of its streams are attributed. */
export class ActionClock {
  readonly #ids: string[] = [];
  readonly #beganAtMs: number[] = [];

  begin(actionId: string): void {
    this.#ids.push(actionId);
    this.#beganAtMs.push(Date.now());
  }

  now(): Stamp {
    return { atMs: Date.now(), action: this.#ids.length };
  }

  /** For an item that is heard of only later. */
  at(atMs: number): Stamp {
    return { atMs, action: this.#beganAtMs.findLastIndex((time) => time <= atMs) + 1 };
  }

  idOf({ action }: Stamp): string | undefined {
    return this.#ids[action - 1];
  }

  numberOf(actionId: string): number {
    const number = this.#ids.lastIndexOf(actionId) + 1;
    if (number === 0) throw invalidArgument('afterActionId', `${actionId} is no action that was taken on this target.`);
    return number;
  }
}

/** The latest items of one stream. A cursor misses and repeats nothing, and says when the items after it have gone. */
export class CaptureLog<Item extends object> {
  readonly #entries: { id: number; stamp: Stamp; item: Item; bytes: number }[] = [];
  /** Makes a cursor of another stream, or of an earlier connection, a mistake that is noticed. */
  readonly #name: string;
  #added = 0;
  #bytes = 0;
  #dropped: Stamp & { id: number } = { id: 0, atMs: -1, action: -1 };

  constructor(
    stream: CaptureStream,
    private readonly clock: ActionClock,
    private readonly maxItems = MAX_ITEMS,
  ) {
    this.#name = `${stream}-${crypto.randomUUID().slice(0, 8)}`;
  }

  /** It is masked at once, so that no filter can search a password out. */
  add(given: Item, stamp = this.clock.now()): void {
    const item = masked(given);
    const bytes = JSON.stringify(item).length;
    this.#entries.push({ id: ++this.#added, stamp, item, bytes });
    this.#bytes += bytes;
    while (this.#entries.length > this.maxItems || this.#bytes > MAX_BYTES) {
      const oldest = this.#entries.shift();
      if (!oldest) break;
      this.#bytes -= oldest.bytes;
      this.#drop(oldest.id, oldest.stamp);
    }
  }

  /** Items up to this moment may have been lost at their source. */
  miss(stamp: Stamp): void {
    this.#drop(++this.#added, stamp);
  }

  #drop(id: number, { atMs, action }: Stamp): void {
    const latest = this.#dropped;
    this.#dropped = {
      id: Math.max(latest.id, id),
      atMs: Math.max(latest.atMs, atMs),
      action: Math.max(latest.action, action),
    };
  }

  read(query: CaptureQuery, shape: (item: Item) => object = (item) => item): CapturePage {
    const { sinceMs = 0, afterActionId, limit, where = {} } = query;
    const after = query.after === undefined ? 0 : this.#positionOf(query.after);
    const action = afterActionId === undefined ? 0 : this.clock.numberOf(afterActionId);
    const inRange = (id: number, stamp: Stamp) => id > after && stamp.atMs >= sinceMs && stamp.action >= action;
    const items: object[] = [];
    const fits = fitsIn(query.room);
    let [next, bytes, hasMore] = [after, 0, false];
    for (const { id, stamp, item } of this.#entries) {
      if (!inRange(id, stamp) || !passes(item, where)) continue;
      const shown = { id, atMs: stamp.atMs, actionId: this.clock.idOf(stamp), ...shape(item) };
      bytes += Buffer.byteLength(JSON.stringify(shown));
      hasMore = items.length >= limit || (bytes > MAX_PAGE_BYTES && items.length > 0) || !fits(shown);
      if (hasMore) break;
      items.push(shown);
      next = id;
    }
    return {
      items,
      gap: inRange(this.#dropped.id, this.#dropped),
      hasMore,
      nextCursor: `${this.#name}:${hasMore ? next : this.#added}`,
      watermarkCursor: `${this.#name}:${this.#added}`,
    };
  }

  #positionOf(cursor: string): number {
    const position = cursor.startsWith(`${this.#name}:`) ? Number(cursor.slice(this.#name.length + 1)) : Number.NaN;
    if (Number.isInteger(position) && position >= 0 && position <= this.#added) return position;
    throw invalidArgument(
      'factCursor',
      'is not a cursor of this stream and target. Pass a nextCursor or watermarkCursor unchanged.',
    );
  }
}

function masked<Item extends object>(given: Item): Item {
  const item = { ...hostPasswords.mask(given) };
  for (const field of ['url', 'text']) {
    const text: unknown = Reflect.get(item, field);
    if (typeof text === 'string') Reflect.set(item, field, maskSecretFields(text));
  }
  return item;
}

export function passes(item: object, where: NonNullable<CaptureQuery['where']>): boolean {
  return Object.entries(where).every(([field, wanted]) => {
    const value: unknown = Reflect.get(item, field);
    if (typeof wanted !== 'string') return wanted === undefined || value === wanted;
    return typeof value === 'string' && value.toLowerCase().includes(wanted.toLowerCase());
  });
}
