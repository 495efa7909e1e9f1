import { chmodSync, lstatSync, rmdirSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../core/errors.ts';
import { ifPresent, quietly, removeFile } from '../../core/files.ts';
import { listingOf, pathOfRaw, type RawName, rawNames, readableName } from '../git.ts';
import { clearWay, foldersAbove } from '../obstacle.ts';
import type { Limits } from './limits.ts';
import { type Snapshot, type Store, usualMode } from './store.ts';
import { takeWhileLocked, trackedButIgnored } from './take.ts';

export interface Restored {
  snapshot: Snapshot;
  /** The snapshot of how things stood just before. Restoring it undoes this. */
  undo: Snapshot;
  files: number;
  /** Files that stayed as they are, because git ignores them or what is in their place. */
  left: string[];
}

/** Makes the project's files what they were. Ignored files are neither written nor deleted. */
export function restoreSnapshot(store: Store, id: string, limits: Limits): Promise<Restored> {
  const snapshot = store.find(id);
  if (!snapshot)
    throw new TillerError(
      'snapshot_not_found',
      `${store.project} has no snapshot ${id.slice(0, 40)}. \`tiller snapshots list\` shows them.`,
    );
  return store.whileLocked(async () => {
    const undo = await takeWhileLocked(store, `Before restoring ${id}`, { ...limits, keep: Number.POSITIVE_INFINITY });
    const index = join(store.path, 'index-restoring');
    for (const path of [index, `${index}.lock`]) removeFile(path);
    const git = store.git.with({ GIT_INDEX_FILE: index });
    await git.bytes(['read-tree', snapshot.tree]);
    const fields = rawNames(await git.bytes(['diff-tree', '-r', '-z', '--name-status', undo.tree, snapshot.tree]));
    const changes = new Map(
      fields.flatMap((status, at) => (at % 2 === 0 ? [[fields[at + 1] ?? '', status] as const] : [])),
    );
    const left = new Set<RawName>();
    const apply = async (names: RawName[]) => {
      for (const name of names) if (changes.get(name) === 'D') remove(store, name);
      const written = names.filter((name) => changes.get(name) !== 'D');
      // What stands in a new file's way is in no snapshot, or it would have been deleted above.
      for (const name of written) if (changes.get(name) === 'A' && !clearWay(store.project, name)) left.add(name);
      await git.bytes(['checkout-index', '--force', '-z', '--stdin'], {
        input: listingOf(written.filter((name) => !left.has(name))),
      });
    };

    // A file is ignored if either the present rules or the restored ones say so, and those come back first.
    const isRules = (name: RawName) => /(^|\/)\.gitignore$/.test(name) && changes.get(name) !== 'A';
    const names = [...changes.keys()].filter((name) => !isRules(name));
    for (const name of await ignoredAmong(
      store,
      names.filter((other) => changes.get(other) !== 'A'),
    ))
      left.add(name);
    const newRules = names.filter((name) => /(^|\/)\.gitignore$/.test(name) && clearWay(store.project, name));
    await apply([...[...changes.keys()].filter(isRules), ...newRules]);
    for (const name of await ignoredAmong(store, names)) if (!newRules.includes(name)) left.add(name);
    await apply(names.filter((name) => !left.has(name) && !newRules.includes(name)));
    removeFile(index);

    const touched = new Set([...changes.keys()].filter((name) => !left.has(name)));
    for (const name of new Set([...touched, ...snapshot.modes.unusual.keys(), ...undo.modes.unusual.keys()])) {
      const path = pathOfRaw(store.project, name);
      const stat = left.has(name) || changes.get(name) === 'D' ? undefined : ifPresent(() => lstatSync(path));
      const mode = snapshot.modes.unusual.get(name) ?? usualMode(snapshot.modes, Boolean((stat?.mode ?? 0) & 0o100));
      if (!stat?.isFile() || (stat.mode & 0o7777) === mode) continue;
      chmodSync(path, mode);
      touched.add(name);
    }
    return { snapshot, undo, files: touched.size, left: [...left].map(readableName) };
  });
}

async function ignoredAmong(store: Store, names: RawName[]): Promise<RawName[]> {
  if (names.length === 0) return [];
  // One path through a link would fail the whole question.
  const askable = names.filter((name) =>
    foldersAbove(name).every((folder) => !quietly(() => lstatSync(pathOfRaw(store.project, folder)).isSymbolicLink())),
  );
  const input = listingOf(askable.map((name) => `./${name}`));
  const [{ stdout }, tracked] = await Promise.all([
    store.git.attempt(['check-ignore', '--no-index', '-z', '--stdin'], { input }),
    trackedButIgnored(store),
  ]);
  const isTracked = new Set(tracked);
  return rawNames(stdout)
    .map((name) => name.slice(2))
    .filter((name) => !isTracked.has(name));
}

/** Folders that this leaves empty go too. */
function remove({ project }: Store, name: RawName): void {
  ifPresent(() => unlinkSync(pathOfRaw(project, name)));
  for (const folder of foldersAbove(name)) quietly(() => rmdirSync(pathOfRaw(project, folder)));
}
