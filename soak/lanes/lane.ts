import type { Caller } from '../caller.ts';
import type { Ledger } from '../ledger.ts';
import { Random } from '../random.ts';
import type { Run } from '../run.ts';

/** One line of work, with one call in flight at a time. Its name is in its tokens, and is its `client_id`. */
export abstract class Lane {
  /** How many runtimes had been killed when it last got work done. */
  workedAfter = -1;
  protected readonly random: Random;
  protected readonly ledger: Ledger;

  constructor(
    protected readonly run: Run,
    protected readonly caller: Caller,
    readonly name: string,
  ) {
    this.random = new Random(run.options.seed, name);
    this.ledger = run.ledger;
    this.ledger.clients.set(name, caller);
  }

  /** Does one piece of work, or mends what a kill broke. */
  abstract step(): Promise<void>;

  /** Reads back all that it was ever told and that Tiller must still have. */
  abstract audit(): Promise<void>;

  /** Closes what it holds. */
  abstract finish(): Promise<void>;

  protected token(): string {
    return this.ledger.token(this.name);
  }

  protected worked(): void {
    this.workedAfter = this.run.progress.kills.runtime;
  }
}
