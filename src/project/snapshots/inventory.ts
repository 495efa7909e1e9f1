import { closeSync, fsync, lstatSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { errnoOf } from '../../core/errors.ts';
import { listFolder } from '../../core/files.ts';
import { forEachAtOnce } from '../../core/serial-queue.ts';

/** What changes without the store changing. A lock has FIFOs beside it. */
const UNLISTED = /^(lock|inventory\.json|bytes)\b|\.fifo\b/;

const SYNCS_AT_ONCE = 32;

export interface Inventory {
  /** Each file's size and time of change, which any write to it moves. */
  stamps: Map<string, string>;
  /** What it takes on the disk. */
  bytes: number;
}

/** With `only`, of those files and folders at the top whose names match. */
export function takeInventory(root: string, only = /./): Inventory {
  const inventory: Inventory = { stamps: new Map(), bytes: 0 };
  const visit = (name: string) => {
    const stat = lstatSync(`${root}/${name}`, { throwIfNoEntry: false });
    if (!stat) return;
    inventory.bytes += Math.max(stat.size, stat.blocks * 512);
    if (!stat.isDirectory()) inventory.stamps.set(name, `${stat.size} ${stat.ctimeMs}`);
    else for (const inner of listFolder(`${root}/${name}`)) visit(`${name}/${inner}`);
  };
  for (const name of listFolder(root)) if (only.test(name) && !UNLISTED.test(name)) visit(name);
  return inventory;
}

/** The files that are new, changed or gone. */
export function differences(one: ReadonlyMap<string, unknown>, other: ReadonlyMap<string, unknown>): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].filter((name) => one.get(name) !== other.get(name));
}

/** Puts these files on the disk, with the folders that name them. Syncs that wait together share a write. */
export async function syncFiles(root: string, names: readonly string[]): Promise<void> {
  const all = new Set(names);
  for (const name of all) all.add(dirname(name));
  await forEachAtOnce(all, SYNCS_AT_ONCE, async (name) => {
    const fd = openSync(`${root}/${name}`, 'r');
    const error = await new Promise<Error | null>((resolve) => fsync(fd, resolve));
    closeSync(fd);
    // Some file systems can't sync a folder.
    if (error && errnoOf(error) !== 'EINVAL') throw error;
  });
}
