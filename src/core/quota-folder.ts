import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, makePrivateFolder } from './files.ts';

const MIB = 1024 * 1024;

export interface EvictionPolicy {
  /**
   * Called once for each trim, and gives a function that gives an entry's status. One that is in use stays. Reserved
   * entries have a second budget to themselves, so no others can crowd them out.
   */
  classify?(): (name: string) => { isInUse: boolean; isReserved: boolean };
  onDrop?(name: string): void;
}

/** A folder with a budget. Past it, the entries that were written longest ago are dropped. */
export class QuotaFolder {
  /** Undefined until it has been measured. */
  #bytes: number | undefined;

  constructor(
    readonly path: string,
    private readonly budget: () => number,
    private readonly eviction: EvictionPolicy = {},
  ) {}

  get mebibytes(): number {
    return this.budget();
  }

  open(): string {
    makePrivateFolder(this.path);
    return this.path;
  }

  grew(bytes: number): void {
    this.#bytes = this.#bytes === undefined ? Number.POSITIVE_INFINITY : this.#bytes + bytes;
  }

  /** Measures only when enough has been written for the budget to be in doubt. */
  trim(): void {
    if (this.#bytes === undefined || this.#bytes <= this.mebibytes * MIB) return;
    const statusOf = this.eviction.classify?.();
    const entries = listFolder(this.path).map((name) => ({
      name,
      ...measure(join(this.path, name)),
      ...statusOf?.(name),
    }));
    this.#bytes = Math.max(
      this.#dropOldest(entries.filter(({ isReserved }) => isReserved)),
      this.#dropOldest(entries.filter(({ isReserved }) => !isReserved)),
    );
  }

  /** Returns how much of the budget is then taken. */
  #dropOldest(entries: { name: string; bytes: number; writtenAt: number; isInUse?: boolean }[]): number {
    let total = entries.reduce((sum, { bytes }) => sum + bytes, 0);
    // Going well below the budget keeps the next measuring far off.
    const goal = total > this.mebibytes * MIB ? this.mebibytes * MIB * 0.8 : total;
    for (const { name, bytes, isInUse } of entries.sort((a, b) => a.writtenAt - b.writtenAt).slice(0, -1)) {
      if (total <= goal) break;
      if (isInUse) continue;
      this.eviction.onDrop?.(name);
      rmSync(join(this.path, name), { recursive: true, force: true });
      total -= bytes;
    }
    return Math.min(total, this.mebibytes * MIB);
  }
}

function measure(path: string): { bytes: number; writtenAt: number } {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  const parts = stat?.isDirectory() ? listFolder(path).map((name) => measure(join(path, name))) : [];
  return parts.reduce(
    (all, part) => ({ bytes: all.bytes + part.bytes, writtenAt: Math.max(all.writtenAt, part.writtenAt) }),
    { bytes: stat?.size ?? 0, writtenAt: stat?.mtimeMs ?? 0 },
  );
}
