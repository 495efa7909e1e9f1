import { tokensIn } from '../ledger.ts';
import type { GoalAccount } from './goal.ts';
import { Lane } from './lane.ts';

/** The journal keeps 1 MB at least. A reply's events are a little shorter than its lines. */
const KEPT_BYTES = 900_000;

/** After a kill, this many of the latest events are read again. */
const REREAD = 300;

interface Event {
  seq: number;
  kind: string;
  /** Of a gap. */
  to?: number;
  goal?: string;
  run?: string;
}

/** Follows the events, and reads them again after each kill of the runtime. */
export class EventLane extends Lane {
  /** Each is at its `seq` less one. */
  readonly #seen: Event[] = [];

  async step(): Promise<void> {
    if (this.workedAfter !== this.run.progress.kills.runtime) {
      this.worked();
      await this.#readFrom(Math.max(0, this.#seen.length - REREAD));
    }
    await this.#readFrom(this.#seen.length, 1000);
  }

  audit(): Promise<void> {
    return this.#readFrom(0);
  }

  async finish(): Promise<void> {}

  /** Work that was acknowledged to other lanes must have been told as events. Call it when they have finished. */
  async settle(goals: readonly GoalAccount[], runs: readonly string[]): Promise<void> {
    await this.#readFrom(this.#seen.length);
    const ran = this.#seen.flatMap(({ kind, run = '' }) => (kind === 'run.exit' && tokensIn(run)[0]) || []);
    this.ledger.settleRecords('the run.exit events', runs, ran);
    const steps = this.#seen.filter(({ kind }) => kind === 'goal.step');
    for (const { id, steps: acknowledged } of goals) {
      const told = steps.filter(({ goal }) => goal === id).length;
      this.ledger.check('lost', told >= acknowledged.length, () => `${id} has events for only ${told} of its steps`);
    }
  }

  async #readFrom(start: number, wait_ms = 0): Promise<void> {
    const known = this.#seen.length;
    let since = start;
    for (let hasMore = true; hasMore; ) {
      type Page = { events: Event[]; next: number; has_more: boolean };
      const page = await this.caller.insist<Page>('window_events', { since, wait_ms });
      if (!page.ok) return;
      for (const event of page.events) since = this.#take(event, since);
      hasMore = page.has_more;
    }
    this.ledger.check('lost', since >= known, () => `the events end at ${since}, and once went to ${known}`);
  }

  /** Gives the `seq` to go on from. */
  #take(event: Event, since: number): number {
    const text = JSON.stringify(event);
    if (event.to !== undefined && event.kind === 'gap') {
      const wasTrimmed = JSON.stringify(this.#seen.slice(event.to)).length >= KEPT_BYTES;
      this.ledger.check('lost', wasTrimmed, () => `recent events are missing: ${text}`);
      return event.to;
    }
    this.ledger.check('twice', event.seq > since, () => `after seq ${since} came ${text}`);
    const earlier = JSON.stringify(this.#seen[event.seq - 1] ?? event);
    this.ledger.check(
      'lost',
      event.seq <= since + 1 && earlier === text,
      () => `after seq ${since}, ${earlier} is ${text}`,
    );
    this.#seen[event.seq - 1] = event;
    return event.seq;
  }
}
