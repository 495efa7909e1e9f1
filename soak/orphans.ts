import type { Ledger } from './ledger.ts';
import { isBrowser, isRuntime, type Marked } from './processes.ts';

/** What ignored a hang-up is ended by the next runtime, which has to start first. */
const ORPHAN_GRACE_MS = 20_000;

/** The processes that descend neither from `root`, which starts the clients, nor from the newest runtime. */
export function ownerless(processes: readonly Marked[], root: number): Marked[] {
  const byPid = new Map(processes.map((marked) => [marked.pid, marked]));
  const [runtime] = processes
    // Between fork and exec, a child of the runtime looks like it.
    .filter(
      (marked) => isRuntime(marked) && !processes.some((other) => other.pid === marked.parent && isRuntime(other)),
    )
    .sort((a, b) => Number(b.started) - Number(a.started));
  const isOwned = (marked: Marked | undefined): boolean =>
    marked !== undefined &&
    (marked === runtime || marked.parent === root || isOwned(byPid.get(marked.parent) ?? browserOf(marked)));
  // A crash handler leaves its parent on purpose, and belongs to the browser whose profile it reports into.
  const browserOf = ({ command }: Marked) => {
    const profile = /crashpad_handler .*--database=(.+)\/Crash Reports/.exec(command)?.[1];
    return processes.find((other) => isBrowser(other) && other.command.includes(`--user-data-dir=${profile} `));
  };
  return processes.filter((marked) => !isOwned(marked));
}

/** Counts each process that stays without an owner for longer than the grace. */
export class OrphanWatch {
  #ownerlessSince = new Map<string, number>();

  constructor(
    private readonly ledger: Ledger,
    private readonly end: (pid: number) => void,
  ) {}

  look(suspects: readonly Marked[], now: number): void {
    const before = this.#ownerlessSince;
    this.#ownerlessSince = new Map();
    this.ledger.checks.orphan++;
    for (const { pid, started, command } of suspects) {
      const since = before.get(`${pid}@${started}`) ?? now;
      if (now - since <= ORPHAN_GRACE_MS) {
        this.#ownerlessSince.set(`${pid}@${started}`, since);
      } else {
        this.ledger.report('orphan', `${pid}: ${command}`);
        this.end(pid);
      }
    }
  }
}
