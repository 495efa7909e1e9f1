// What has happened to a project since a capture. Nothing here writes to the store.
import { createHash } from 'node:crypto';
import { createReadStream, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { covering, pathOfRaw, type RawName, withoutSlash } from '../../project/names.ts';
import { chooseIgnored } from '../../project/snapshots/ignored.ts';
import { listProject } from '../../project/snapshots/listing.ts';
import type { TreeEntry } from '../../project/snapshots/object-reader.ts';
import { readableIn, statsIn } from '../../project/snapshots/scan.ts';
import type { Store } from '../../project/snapshots/store.ts';
import { isSameEntry, StoredTrees } from '../../project/snapshots/stored-trees.ts';
import { isCache, withoutOutput } from './caches.ts';
import { CapturedTree, leftOutBy } from './comparison.ts';
import type { Capture } from './records.ts';

/** The store's index knows the files as its newest snapshot found them, which may be a later one than the capture. */
function survey(store: Store, capture: Capture) {
  const held = new CapturedTree(new StoredTrees(store.git), capture);
  return store.whileReading(async () => {
    const { cache } = store;
    const isNewest = store.ids[0] === capture.snapshot;
    const [listing, wasIgnored, saved] = await Promise.all([
      listProject(store, cache, [...cache.hugeFolders.keys()]),
      held.stored.files(capture.ignoredTree, ''),
      isNewest ? [] : store.projectGit.list(['diff-index', '--cached', '--name-only', '-z', capture.tree]),
    ]);
    const ignored = chooseIgnored(store, listing.ignored, readableIn(store)).files.keys();
    const suspects = new Set([...listing.changed, ...saved, ...ignored, ...wasIgnored.map(({ name }) => name)]);
    return { held, isNewest, suspects, statOf: statsIn(store), wasLeftOut: covering(leftOutBy(store, capture)) };
  });
}

/** `at` is in whole milliseconds, and a file's time is finer. */
const isLater = (stat: Stats | undefined, { at }: Capture) => stat !== undefined && stat.ctimeMs >= at + 1;

/** The files that were written, made or removed, also if they have their old content and times again. */
export async function touchedSince(store: Store, capture: Capture): Promise<RawName[]> {
  const { held, isNewest, suspects, statOf, wasLeftOut } = await survey(store, capture);
  // A later snapshot has taken in the new times, so git no longer sees them as changes.
  if (!isNewest) for (const { name } of await held.stored.files(capture.tree, '')) suspects.add(name);
  const touched: RawName[] = [];
  for (const name of suspects) {
    if (isCache(name)) continue;
    const stat = statOf(name);
    if (isLater(stat, capture) || (!wasLeftOut(name) && !stat !== !(await held.entry(name)))) touched.push(name);
  }
  return touched.sort();
}

/** Whether any file but output and caches has other content now. */
export async function hasChangedSince(store: Store, capture: Capture): Promise<boolean> {
  const { held, suspects, statOf, wasLeftOut } = await survey(store, capture);
  const leftOut = leftOutBy(store, capture).map(withoutSlash);
  for (const name of await withoutOutput(store, [...new Set([...suspects, ...leftOut])])) {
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

/** A file as a snapshot would hold it. Undefined when it can't be read. */
async function entryOf(path: Buffer, stat: Stats): Promise<TreeEntry | undefined> {
  const hash = createHash('sha1').update(`blob ${stat.size}\0`);
  try {
    if (stat.isSymbolicLink()) return { mode: '120000', id: hash.update(readlinkSync(path, 'buffer')).digest('hex') };
    for await (const chunk of stat.size > 2 ** 20 ? createReadStream(path) : [readFileSync(path)]) hash.update(chunk);
    return { mode: stat.mode & 0o100 ? '100755' : '100644', id: hash.digest('hex') };
  } catch {
    return undefined;
  }
}
