import type { Deadline } from './deadline.ts';
import { Emitter } from './emitter.ts';

/** Runs pieces of work one at a time, in the order they were asked for. One per session or target. */
export class SerialQueue {
  readonly #queue: symbol[] = [];
  readonly #advanced = new Emitter();

  /** `atOnce` above 1 makes it a pool. */
  constructor(private readonly atOnce = 1) {}

  get busy(): boolean {
    return this.#queue.length > 0;
  }

  async run<T>(deadline: Deadline, work: () => Promise<T>): Promise<T> {
    const ticket = Symbol();
    this.#queue.push(ticket);
    const isDue = () => this.#queue.indexOf(ticket) < this.atOnce;
    try {
      if (!isDue()) {
        deadline.step('waiting for an earlier request to the same session or target');
        if (!(await deadline.until(this.#advanced.subscribe, isDue))) throw deadline.timeout();
      }
      return await work();
    } finally {
      this.#queue.splice(this.#queue.indexOf(ticket), 1);
      this.#advanced.fire();
    }
  }
}

/** Works through the items in order, with up to `atOnce` of them under way. */
export async function forEachAtOnce<Item>(items: Iterable<Item>, atOnce: number, work: (item: Item) => Promise<void>) {
  const shared = [...items].values();
  const worker = async () => {
    for (const item of shared) await work(item);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}
