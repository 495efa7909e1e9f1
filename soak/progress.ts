import { once } from 'node:events';
import { Emitter } from '../src/core/emitter.ts';
import type { Options } from './options.ts';

/** The last stretch, in which the runtime is left alive, has this share of the calls, or of the time. */
export const CALM_SHARE = 0.35;

export type Victim = 'client' | 'host' | 'runtime';

/** How far the run has come, and when it is over. */
export class Progress {
  calls = 0;
  /** Calls that a kill cut short. */
  cutShort = 0;
  slowestCallMs = 0;
  readonly kills: Record<Victim, number> = { client: 0, host: 0, runtime: 0 };
  /** The number of calls at which the last stretch began. */
  calmFrom: number | undefined;
  readonly #startedAt = performance.now();
  readonly #stop = new AbortController();
  readonly #called = new Emitter();
  /** Resolves, with the reason, when no more work is to be begun. */
  readonly ended = once(this.#stop.signal, 'abort').then(() => String(this.#stop.signal.reason));

  constructor(private readonly options: Options) {}

  get seconds(): number {
    return (performance.now() - this.#startedAt) / 1000;
  }

  get allKills(): number {
    return this.kills.client + this.kills.host + this.kills.runtime;
  }

  get isOver(): boolean {
    return this.#stop.signal.aborted;
  }

  get isComplete(): boolean {
    const { calls, kills } = this.options;
    const isCalmLongEnough = this.calmFrom !== undefined && this.calls - this.calmFrom >= calls * CALM_SHARE;
    return this.calls >= calls && this.allKills >= kills && isCalmLongEnough;
  }

  /** Only the last stretch's share of the time is left. */
  get isLate(): boolean {
    return this.seconds > this.options.minutes * 60 * (1 - CALM_SHARE);
  }

  countCall(wasCutShort: boolean): void {
    this.calls++;
    if (wasCutShort) this.cutShort++;
    if (this.isComplete) this.stop('complete');
    this.#called.fire();
  }

  timeCall(ms: number): void {
    this.slowestCallMs = Math.max(this.slowestCallMs, ms);
  }

  stop(reason: string): void {
    this.#stop.abort(reason);
    this.#called.fire();
  }

  /** Waits, from call to call, until something holds or the run is over. */
  until(holds: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const look = () => {
        if (!this.isOver && !holds()) return;
        unsubscribe();
        resolve();
      };
      const unsubscribe = this.#called.subscribe(look);
      look();
    });
  }
}
