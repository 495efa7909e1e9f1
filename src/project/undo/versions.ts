import { constants, lstatSync, type Stats } from 'node:fs';
import { relative } from 'node:path';
import { quietly } from '../../core/files.ts';
import { foldersAbove, foldersHolding, pathOfRaw, type RawName, rawName, withoutSlash } from '../names.ts';
import { entryOf } from '../snapshots/file-entry.ts';
import { filesIn } from '../snapshots/objects.ts';
import { type Snapshot, usualMode } from '../snapshots/records.ts';
import type { Store } from '../snapshots/store.ts';

/** A file, link or folder at one moment. `mode` is as `stat` gives it, and a folder has no blob. */
export interface Version {
  mode: number;
  blob?: string | undefined;
}

const { S_IFDIR, S_IFLNK, S_IFREG, S_IFMT } = constants;

export const isFolder = (version: Version | undefined) => ((version?.mode ?? 0) & S_IFMT) === S_IFDIR;
export const isLink = ({ mode }: Version) => mode === S_IFLNK;

/** A file that its mode keeps its owner from reading. */
export const isUnreadable = (version: Version | undefined) =>
  version !== undefined && (version.mode & S_IFMT) === S_IFREG && !version.blob;

export const isSame = (one: Version | undefined, other: Version | undefined) =>
  one?.mode === other?.mode && one?.blob === other?.blob;

/** A link's permissions mean nothing, and differ from system to system. */
export const modeOf = (stat: Stats) => (stat.isSymbolicLink() ? S_IFLNK : stat.mode);

/** A path outside the root gets a name that starts with `..`. */
export const nameIn = (root: string, path: string): RawName => rawName(relative(root, path));

export const isOutside = (name: RawName) => name === '..' || name.startsWith('../');

export const statAt = (root: string, name: RawName) =>
  quietly(() => lstatSync(pathOfRaw(root, name), { throwIfNoEntry: false }));

/** Nothing counts as lying behind a folder that has become a link. */
export const realStatAt = (root: string, name: RawName) =>
  foldersAbove(name).every((folder) => statAt(root, folder)?.isDirectory()) ? statAt(root, name) : undefined;

/** What is there now. Whatever can't be read has no blob, and so is the same as no saved file. */
export async function versionAt(root: string, name: RawName): Promise<Version | undefined> {
  const stat = realStatAt(root, name);
  if (!stat) return undefined;
  const entry = stat.isFile() || stat.isSymbolicLink() ? await entryOf(pathOfRaw(root, name), stat) : undefined;
  return { mode: modeOf(stat), blob: entry?.id };
}

/** The files, links and folders that a snapshot holds. */
export async function versionsIn({ git }: Store, snapshot: Snapshot): Promise<Map<RawName, Version>> {
  const { tree, ignoredTree, emptyFolders, modes } = snapshot;
  const versions = new Map<RawName, Version>();
  for (const files of await Promise.all([filesIn(git, tree), filesIn(git, ignoredTree)])) {
    for (const { name, mode, blob } of files.values()) {
      const permissions = modes.unusual.get(name) ?? usualMode(modes, mode === '100755');
      versions.set(name, { mode: mode === '120000' ? S_IFLNK : S_IFREG | permissions, blob });
    }
  }
  for (const name of [...foldersHolding([...versions.keys(), ...emptyFolders])].map(withoutSlash))
    versions.set(name, { mode: S_IFDIR | (modes.unusual.get(`${name}/`) ?? usualMode(modes, true)) });
  return versions;
}
