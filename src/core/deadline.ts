import type { Subscribe } from './emitter.ts';
import { TillerError } from './errors.ts';
import type { JsonObject } from './json.ts';

/** Many MCP clients give up on a call after 60 s, so only a call's `patience` lasts longer than this. */
export const MAX_WAIT_MS = 50_000;

/** As steady as `performance.now()`, whose module takes a hook a millisecond or two to load. */
export const now = () => process.uptime() * 1000;

/** Carries a time limit, cancellation and a log of steps through one operation. Every wait goes through it. */
export class Deadline {
  readonly #endsAt: number;
  readonly #signal: AbortSignal | undefined;
  readonly #steps: string[];

  constructor(ms: number, signal?: AbortSignal, steps: string[] = []) {
    this.#endsAt = now() + ms;
    this.#signal = signal;
    this.#steps = steps;
  }

  get remaining(): number {
    return Math.max(0, this.#endsAt - now());
  }

  get signal(): AbortSignal {
    return this.#signal ?? new AbortController().signal;
  }

  get expired(): boolean {
    return this.remaining === 0;
  }

  /** A limit for one part of the operation. It shares the log and the cancellation. */
  within(ms: number): Deadline {
    return new Deadline(Math.min(ms, this.remaining), this.#signal, this.#steps);
  }

  /** Records what the operation is waiting for, so that a timeout can say so. */
  step(description: string): void {
    if (this.#steps.at(-1) !== description) this.#steps.push(description);
  }

  timeout(details: JsonObject = {}): TillerError {
    const last = this.#steps.at(-1) ?? 'working';
    return new TillerError('timeout', `Time ran out while ${last}.`, { ...details, steps: [...this.#steps] });
  }

  throwIfCancelled(): void {
    if (this.#signal?.aborted) throw this.#cancellation();
  }

  /** For a loop of synchronous steps, which has no wait to end it. */
  throwIfOver(): void {
    this.throwIfCancelled();
    if (this.expired) throw this.timeout();
  }

  /** Resolves true at the next event of any source, and false when `ms` or the deadline passes first. */
  next(sources: readonly Subscribe[], ms = Number.POSITIVE_INFINITY): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.throwIfCancelled();
      const settle = (outcome: () => void) => () => {
        clearTimeout(timer);
        for (const unsubscribe of subscriptions) unsubscribe();
        this.#signal?.removeEventListener('abort', onAbort);
        outcome();
      };
      const onAbort = settle(() => reject(this.#cancellation()));
      const onTime = settle(() => resolve(false));
      const timer = setTimeout(onTime, Math.ceil(Math.min(ms, this.remaining)));
      const subscriptions = sources.map((subscribe) => subscribe(settle(() => resolve(true))));
      this.#signal?.addEventListener('abort', onAbort);
    });
  }

  async sleep(ms: number): Promise<void> {
    await this.next([], ms);
  }

  /** Resolves true once `condition` holds, and false when the deadline passes first. */
  async until(changes: Subscribe, condition: () => boolean): Promise<boolean> {
    while (!condition()) {
      if (this.expired) return false;
      await this.next([changes]);
    }
    return true;
  }

  /** Waits for work that can't itself be interrupted, and throws a timeout when the deadline passes first. */
  async race<T>(work: Promise<T>): Promise<T> {
    const finished: Subscribe = (listener) => {
      work.then(listener, listener);
      return () => {};
    };
    work.catch(() => {});
    if (!(await this.next([finished]))) throw this.timeout();
    return work;
  }

  /** The work's result, or undefined when it fails or takes longer than `ms`. */
  tryWithin<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
    return this.within(ms)
      .race(work)
      .catch(() => undefined);
  }

  #cancellation(): TillerError {
    const reason: unknown = this.#signal?.reason;
    return reason instanceof TillerError ? reason : new TillerError('cancelled', 'The caller cancelled this request.');
  }
}
