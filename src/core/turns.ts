import type { Deadline } from './deadline.ts';
import { Emitter } from './emitter.ts';

/** Runs pieces of work one at a time, in the order they were asked for. One per session or target. */
export class Turns {
  readonly #queue: symbol[] = [];
  readonly #advanced = new Emitter();

  get busy(): boolean {
    return this.#queue.length > 0;
  }

  async take<T>(deadline: Deadline, work: () => Promise<T>): Promise<T> {
    const ticket = Symbol();
    this.#queue.push(ticket);
    try {
      if (this.#queue[0] !== ticket) {
        deadline.step('waiting for an earlier request to the same place');
        if (!(await deadline.until(this.#advanced.subscribe, () => this.#queue[0] === ticket)))
          throw deadline.timeout();
      }
      return await work();
    } finally {
      this.#queue.splice(this.#queue.indexOf(ticket), 1);
      this.#advanced.fire();
    }
  }
}
