import { posix } from 'node:path';
import type { ChangedFile, Comparison, Tree } from '../../checks/model.ts';
import { decodeSavedText } from '../../core/saved-text.ts';
import { covering, type RawName, rawName, readableName, withoutSlash } from '../../project/names.ts';
import { statIn } from '../../project/snapshots/listing.ts';
import type { TreeEntry } from '../../project/snapshots/object-reader.ts';
import { leftOutOf } from '../../project/snapshots/records.ts';
import type { Store } from '../../project/snapshots/store.ts';
import { type Difference, isSameEntry, StoredTrees } from '../../project/snapshots/stored-trees.ts';
import { isCache } from './caches.ts';
import type { Capture } from './records.ts';

/** A capture's files, whether or not git ignores them. */
export class CapturedTree implements Tree {
  readonly #texts = new Map<string, Promise<string | undefined>>();

  constructor(
    readonly stored: StoredTrees,
    readonly capture: Capture,
  ) {}

  read(path: string): Promise<string | undefined> {
    const text =
      this.#texts.get(path) ??
      this.entry(nameOf(path)).then(async (entry) => entry && decodeSavedText(await this.stored.content(entry.id)));
    this.#texts.set(path, text);
    return text;
  }

  async list(folder: string): Promise<string[]> {
    const { tree, ignoredTree } = this.capture;
    const found = await Promise.all([tree, ignoredTree].map((each) => this.stored.files(each, nameOf(folder))));
    return found
      .flat()
      .flatMap(({ name }) => (isCache(name) ? [] : readableName(name)))
      .sort();
  }

  async entry(name: RawName): Promise<TreeEntry | undefined> {
    return (await this.stored.file(this.capture.tree, name)) ?? this.stored.file(this.capture.ignoredTree, name);
  }
}

const nameOf = (path: string) => rawName(withoutSlash(posix.normalize(path)).replace(/^\.$/, ''));

export interface FileChange extends ChangedFile, Difference {
  /** Git ignored it at each of the two moments at which it was there. */
  isIgnored: boolean;
}

export interface TreeComparison extends Comparison {
  before: CapturedTree;
  after: CapturedTree;
  files: readonly FileChange[];
  /** What has become too large or unreadable since the start, so that a change in it can't be seen. */
  unseen: string[];
}

export async function compareCaptures(
  store: Store,
  start: Capture,
  end: Capture,
  git = store.git,
): Promise<TreeComparison> {
  const stored = new StoredTrees(git);
  const [plain, ignored] = await Promise.all([
    stored.differences(start.tree, end.tree),
    stored.differences(start.ignoredTree, end.ignoredTree),
  ]);
  // A file that git began or ceased to ignore has left one tree and entered the other.
  const merged = new Map(ignored.map((each) => [each.name, { ...each, isIgnored: true }]));
  for (const { name, before, after } of plain) {
    const other = merged.get(name);
    merged.set(name, { name, before: before ?? other?.before, after: after ?? other?.after, isIgnored: false });
  }

  const wasLeftOut = covering(leftOutBy(store, start));
  const leftOut = leftOutBy(store, end);
  const isLeftOut = covering(leftOut);
  const unseen = leftOut.filter((name) => !wasLeftOut(name) && !isCache(name));
  const files = [...merged.values()].flatMap((each): FileChange[] => {
    const { name, before, after } = each;
    if (isSameEntry(before, after) || isCache(name)) return [];
    // A file that one snapshot had no room for was neither added nor removed, and its own time may clear it.
    const isUnsaved = before ? !after && isLeftOut(name) : wasLeftOut(name);
    const stat = isUnsaved ? statIn(store, name) : undefined;
    if (stat && stat.ctimeMs < start.at) return [];
    const change = before ? (after || stat ? 'modified' : 'removed') : 'added';
    return [{ ...each, path: readableName(name), change }];
  });
  return {
    before: new CapturedTree(stored, start),
    after: new CapturedTree(stored, end),
    files: files.sort((a, b) => (a.path < b.path ? -1 : 1)),
    unseen: unseen.map(readableName),
  };
}

/** The snapshot's own record has the whole list. */
export function leftOutBy(store: Store, capture: Capture): RawName[] {
  const snapshot = store.find(capture.snapshot);
  return snapshot ? leftOutOf(snapshot) : capture.leftOut.map(rawName);
}
