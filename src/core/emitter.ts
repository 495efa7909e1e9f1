/** Adds a listener and returns the function that removes it. */
export type Subscribe = (listener: () => void) => () => void;

/** Announces that something changed. Owners keep it private and expose `subscribe`. */
export class Emitter {
  readonly #listeners = new Set<() => void>();

  readonly subscribe: Subscribe = (listener) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  fire(): void {
    for (const listener of this.#listeners) listener();
  }
}
