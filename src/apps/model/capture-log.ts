import { invalidArgument } from '../../core/errors.ts';
import { hostPasswords, maskSecretFields } from '../../core/redaction/index.ts';
import { fitsIn } from '../../core/reply-size.ts';
import type { CapturePage, CaptureQuery, CaptureStream } from './provider.ts';

export const MAX_LOG_TEXT_LENGTH = 8000;

const MAX_ITEMS = 5000;
const MAX_BYTES = 8 * 1024 * 1024;
const MAX_SOURCES = 200;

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

interface Entry<Item> {
  id: number;
  stamp: Stamp;
  item: Item;
  bytes: number;
  /** As JSON, the fields that it shares with all the items of its source. */
  source?: string;
}

/** The latest id, time and action among items that have gone. */
type Loss = Stamp & { id: number };

const NO_LOSS: Loss = { id: 0, atMs: -1, action: -1 };

/** The latest entries that fit. */
class Shelf<Item> {
  readonly entries: Entry<Item>[] = [];
  #bytes = 0;

  constructor(private readonly maxItems: number) {}

  /** Gives those that had to make room. */
  add(entry: Entry<Item>): Entry<Item>[] {
    const dropped: Entry<Item>[] = [];
    this.entries.push(entry);
    this.#bytes += entry.bytes;
    while (this.entries.length > this.maxItems || this.#bytes > MAX_BYTES) {
      const oldest = this.entries.shift();
      if (!oldest) break;
      this.#bytes -= oldest.bytes;
      dropped.push(oldest);
    }
    return dropped;
  }
}

/** The latest items of one stream. A cursor misses and repeats nothing, and says when the items after it have gone. */
export class CaptureLog<Item extends object> {
  readonly #items: Shelf<Item>;
  readonly #chatter: Shelf<Item>;
  /** Makes a cursor of another stream, or of an earlier connection, a mistake that is noticed. */
  readonly #name: string;
  #added = 0;
  /** By source. A loss with none may have been of anything. */
  readonly #losses = new Map<string | undefined, Loss>();

  constructor(
    stream: CaptureStream,
    private readonly clock: ActionClock,
    maxItems = MAX_ITEMS,
  ) {
    this.#name = `${stream}-${crypto.randomUUID().slice(0, 8)}`;
    [this.#items, this.#chatter] = [new Shelf(maxItems), new Shelf(maxItems)];
  }

  add(item: Item, stamp = this.clock.now()): void {
    this.#put(this.#items, item, stamp);
  }

  /**
   * Adds an item that has room of its own, and pushes out only its like. `source` has all its fields that a filter can
   * name, so that its loss is no gap in a read that would have left it out.
   */
  addChatter(item: Item, source: Partial<Item>): void {
    this.#put(this.#chatter, item, this.clock.now(), JSON.stringify(masked(source)));
  }

  /** It is masked at once, so that no filter can search a password out. */
  #put(shelf: Shelf<Item>, given: Item, stamp: Stamp, source?: string): void {
    const json = JSON.stringify(masked(given));
    // A text that was cut from a long one keeps all of that in memory, and a copy doesn't.
    const entry = { id: ++this.#added, stamp, item: JSON.parse(json), bytes: json.length, source };
    for (const old of shelf.add(entry)) this.#drop(old.id, old.stamp, old.source);
  }

  /** Items up to this moment may have been lost at their source. */
  miss(stamp: Stamp): void {
    this.#drop(++this.#added, stamp);
  }

  #drop(id: number, { atMs, action }: Stamp, given?: string): void {
    const source = this.#losses.has(given) || this.#losses.size < MAX_SOURCES ? given : undefined;
    const latest = this.#losses.get(source) ?? NO_LOSS;
    this.#losses.set(source, {
      id: Math.max(latest.id, id),
      atMs: Math.max(latest.atMs, atMs),
      action: Math.max(latest.action, action),
    });
  }

  read(query: CaptureQuery, shape: (item: Item) => object = (item) => item): CapturePage {
    const { sinceMs = 0, afterActionId, limit, where = {} } = query;
    const after = query.after === undefined ? 0 : this.#positionOf(query.after);
    const action = afterActionId === undefined ? 0 : this.clock.numberOf(afterActionId);
    const inRange = (id: number, stamp: Stamp) => id > after && stamp.atMs >= sinceMs && stamp.action >= action;
    const items: object[] = [];
    const fits = fitsIn(query.room);
    let [next, bytes, hasMore] = [after, 0, false];
    const entries = [...this.#items.entries, ...this.#chatter.entries].sort((a, b) => a.id - b.id);
    for (const { id, stamp, item } of entries) {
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
      gap: [...this.#losses].some(
        ([source, loss]) => inRange(loss.id, loss) && (!source || passes(JSON.parse(source), where)),
      ),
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
