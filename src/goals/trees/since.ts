// What has happened to a project since a capture. Nothing here writes to the store.
import type { Stats } from 'node:fs';
import { covering, pathOfRaw, type RawName, withoutSlash } from '../../project/names.ts';
import { entryOf } from '../../project/snapshots/file-entry.ts';
import { chooseIgnored } from '../../project/snapshots/ignored.ts';
import { foldersInIndex } from '../../project/snapshots/index-tree.ts';
import { isChangedSinceScan, listChanged, listProject, statIn } from '../../project/snapshots/listing.ts';
import { readableIn, statsIn } from '../../project/snapshots/scan.ts';
import type { Store } from '../../project/snapshots/store.ts';
import { isSameEntry, StoredTrees } from '../../project/snapshots/stored-trees.ts';
import { isCache, withoutOutput } from './caches.ts';
import { CapturedTree, leftOutBy } from './comparison.ts';
import type { Capture } from './records.ts';

/**
 * The files that may differ from a capture. The store's index knows them as its newest snapshot found them, which may be
 * a later one.
 */
function survey(store: Store, capture: Capture) {
  const held = new CapturedTree(new StoredTrees(store.git), capture);
  return store.whileReading(async () => {
    const { cache } = store;
    const indexed =
      store.ids[0] === capture.snapshot && !store.wasRepaired ? foldersInIndex(store, capture.tree) : undefined;
    const isNewest = indexed !== undefined;
    const names = indexed ?? (await store.projectGit.list(['ls-tree', '-r', '-d', '-z', '--name-only', capture.tree]));
    const folders = new Map(names.map((name) => [name, statIn(store, name)]));
    // A file can't be made without changing its folder, and looking for new files is half of the work.
    const hasNoNewFile =
      isNewest && ![statIn(store, ''), ...folders.values()].some((stat) => isChangedSinceScan(stat, cache));
    const ignoredTops = hasNoNewFile ? cache.ignoredTops : undefined;
    const [listing, wasIgnored, saved] = await Promise.all([
      ignoredTops
        ? listChanged(store, cache).then(({ changed }) => ({ changed, ignored: ignoredTops }))
        : listProject(store, cache, [...cache.hugeFolders.keys()]),
      held.stored.files(capture.ignoredTree, ''),
      isNewest ? [] : store.projectGit.list(['diff-index', '--cached', '-z', '--name-only', capture.tree]),
    ]);
    const ignored = chooseIgnored(store, listing.ignored, readableIn(store)).files.keys();
    const leftOut = leftOutBy(store, capture);
    const suspects = new Set([
      ...listing.changed,
      ...saved,
      ...ignored,
      ...wasIgnored.map(({ name }) => name),
      ...leftOut.map(withoutSlash),
    ]);
    return { held, isNewest, folders, suspects, statOf: statsIn(store), wasLeftOut: covering(leftOut) };
  });
}

/** `at` is in whole milliseconds, and a file's time is finer. */
const isLater = (stat: Stats | undefined, { at }: Capture) => stat !== undefined && stat.ctimeMs >= at + 1;

/** The files that were written, made or removed, also if they have their old content and times again. */
export async function touchedSince(store: Store, capture: Capture): Promise<RawName[]> {
  const { held, isNewest, folders, suspects, statOf, wasLeftOut } = await survey(store, capture);
  // A later snapshot has taken in the new times, so git no longer sees them as changes.
  if (!isNewest) for (const { name } of await held.stored.files(capture.tree, '')) suspects.add(name);
  const touched = new Set<RawName>();
  // A folder that was moved away and back has a new time of change, and no new time for its entries or its files.
  for (const [folder, stat] of folders)
    if (stat && isLater(stat, capture) && stat.ctimeMs > stat.mtimeMs)
      for (const { name } of await held.stored.files(capture.tree, folder)) touched.add(name);
  for (const name of suspects) {
    const stat = statOf(name);
    if (isLater(stat, capture) || (!wasLeftOut(name) && !stat !== !(await held.entry(name)))) touched.add(name);
  }
  return [...touched].filter((name) => !isCache(name)).sort();
}

/** Whether any file but output and caches has other content now. */
export async function hasChangedSince(store: Store, capture: Capture): Promise<boolean> {
  const { held, suspects, statOf, wasLeftOut } = await survey(store, capture);
  for (const name of await withoutOutput(store, [...suspects])) {
    const [entry, stat] = [await held.entry(name), statOf(name)];
    const hasChanged =
      entry && stat
        ? !isSameEntry(entry, await entryOf(pathOfRaw(store.project, name), stat))
        : wasLeftOut(name)
          ? isLater(stat, capture)
          : (entry ?? stat) !== undefined;
    if (hasChanged) return true;
  }
  return false;
}
