import type { PendingTimer } from './timer-events.ts';

/** A timer that ran this often without an action is a clock's or a poll's. */
const LOOP_RUNS = 2;
const MAX_SIGNATURES = 500;

/** One that is this late was cleared behind our back, or is in a frame that isn't drawn. */
const OVERDUE_MS = 1000;

export interface Timer {
  kind: PendingTimer['kind'];
  delayMs: number;
  dueAt: number;
  /** The same for each round of a loop. */
  signature: string;
  /** The number of the action that set it, if one did. */
  action: number | undefined;
  key?: number;
}

/** Animation frames are numbered apart from timers. */
const keyOf = (id: number, isFrame: boolean) => (isFrame ? -id : id);

/**
 * Tells the timers that an action set from those that a page runs anyway. One that is set by input is the action's, and
 * one that is set by another timer is whose that one was. Any other, such as one after an `await`, is the action's unless
 * it is known as a loop. The first action of a document is its load.
 */
export class TimerLedger {
  readonly #pending = new Map<number, Timer>();
  /** By signature: the runs in this action, and the runs that no action caused. */
  readonly #ownRuns = new Map<string, number>();
  readonly #otherRuns = new Map<string, number>();
  #action = 0;
  #isActing = true;
  #running: Timer | undefined;

  constructor(private readonly now: () => number) {}

  begin(): void {
    this.end();
    this.#action++;
    this.#isActing = true;
  }

  end(): void {
    this.#pending.forEach(({ signature }) => {
      if (this.#ownRuns.has(signature)) this.#otherRuns.set(signature, LOOP_RUNS);
    });
    this.#pending.clear();
    this.#ownRuns.clear();
    this.#isActing = false;
  }

  create(kind: Timer['kind'], delayMs: number, source: string, isInInput: boolean): Timer {
    const signature = `${kind} ${delayMs} ${source}`;
    const isLoop = (this.#otherRuns.get(signature) ?? 0) >= LOOP_RUNS;
    const isOwn = this.#isActing && (this.#running ? this.#isOwn(this.#running) : isInInput || !isLoop);
    return { kind, delayMs, dueAt: this.now() + delayMs, signature, action: isOwn ? this.#action : undefined };
  }

  keep(id: number, timer: Timer): void {
    timer.key = keyOf(id, timer.kind === 'frame');
    if (this.#isOwn(timer)) this.#pending.set(timer.key, timer);
  }

  clear(id: number, isFrame: boolean): void {
    this.#pending.delete(keyOf(id, isFrame));
  }

  /** Called as a timer's callback starts, and `leave` as it ends. */
  enter(timer: Timer): void {
    const { signature } = timer;
    this.#running = timer;
    if (timer.kind === 'interval') timer.dueAt = this.now() + timer.delayMs;
    else this.#pending.delete(timer.key ?? 0);
    if (this.#otherRuns.size > MAX_SIGNATURES) this.#otherRuns.clear();
    if (this.#ownRuns.size > MAX_SIGNATURES) this.#ownRuns.clear();
    if (this.#isOwn(timer)) this.#ownRuns.set(signature, (this.#ownRuns.get(signature) ?? 0) + 1);
    // What was set before this action and runs in it may be about to set itself again.
    else if (this.#isActing) this.#otherRuns.set(signature, LOOP_RUNS);
    else if (timer.action === undefined) this.#otherRuns.set(signature, (this.#otherRuns.get(signature) ?? 0) + 1);
  }

  leave(): void {
    this.#running = undefined;
  }

  pending(): PendingTimer[] {
    const now = this.now();
    const timers: PendingTimer[] = [];
    this.#pending.forEach(({ kind, delayMs, dueAt, signature }) => {
      const runs = this.#ownRuns.get(signature) ?? 0;
      if (now - dueAt < OVERDUE_MS) timers.push({ kind, delayMs, dueInMs: Math.max(0, dueAt - now), runs });
    });
    return timers;
  }

  #isOwn({ action }: Timer): boolean {
    return this.#isActing && action === this.#action;
  }
}
