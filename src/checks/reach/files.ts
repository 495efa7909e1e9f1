import { readFileSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { decodeText, listFolder, quietly } from '../../core/files.ts';
import { isWithin } from '../../core/paths.ts';
import { isFolder } from '../../process/programs.ts';
import type { ChangedFile, Tree } from '../model.ts';
import { isGlob } from '../runners/names.ts';
import { matchesGlob } from '../suites/scope.ts';

/** No script or configuration is larger. */
const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_MATCHES = 200;
const MAX_ROUNDS = 40;

/** The files that a check is followed through, by their absolute paths. */
export interface Files {
  read(path: string): string | undefined;
  isFolder(path: string): boolean;
  /** Files and folders that match. In a comparison, only those that hold a change, unless `all` are asked for. */
  expand(glob: string, all?: boolean): string[];
  changed: readonly ChangedFile[];
}

export function ancestorsOf(folder: string): string[] {
  const parent = posix.dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestorsOf(parent)];
}

export function diskFiles(): Files {
  const texts = new Map<string, string | undefined>();
  const load = (path: string) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    return stats.size > MAX_TEXT_BYTES ? '\0' : decodeText(readFileSync(path));
  };
  const within = (folders: string[], part: string) =>
    folders.flatMap((folder) => {
      if (!isGlob(part)) return [posix.join(folder, part)];
      const names = (quietly(() => listFolder(folder)) ?? []).filter(
        (name) => name !== 'node_modules' && matchesGlob(part, name),
      );
      return names.map((name) => posix.join(folder, name));
    });
  return {
    read(path) {
      if (!texts.has(path))
        texts.set(
          path,
          quietly(() => load(path)),
        );
      return texts.get(path);
    },
    isFolder,
    expand: (glob) => glob.split('/').reduce((found, part) => within(found, part).slice(0, MAX_MATCHES), ['/']),
    changed: [],
  };
}

/**
 * Runs `follow` over a snapshot's tree. It is run again until it has asked for nothing new, so that it can be written
 * without awaiting, and each round's reads make one batch. What lies outside the project is read from `disk`.
 */
export async function overTree<T>(
  tree: Tree,
  { root, changed, disk }: { root: string; changed: readonly ChangedFile[]; disk: Files },
  follow: (files: Files) => T,
): Promise<{ result: T; changesRead: string[] }> {
  const texts = new Map<string, string | undefined>();
  const folders = new Map<string, boolean>();
  const wanted = new Map<string, () => Promise<unknown>>();
  const inTree = (path: string) => path !== root && isWithin(path, root);
  let touched: string[] | undefined;
  const files: Files = {
    read(path) {
      if (!inTree(path)) return disk.read(path);
      const load = async () => texts.set(path, (await tree.read(posix.relative(root, path)))?.replace(/^\uFEFF/, ''));
      if (!texts.has(path)) wanted.set(path, load);
      return texts.get(path);
    },
    isFolder(path) {
      if (!inTree(path)) return disk.isFolder(path);
      const load = async () => folders.set(path, (await tree.list(posix.relative(root, path))).length > 0);
      if (!folders.has(path)) wanted.set(`${path}/`, load);
      return folders.get(path) === true;
    },
    expand(glob, all) {
      touched ??= [...new Set(changed.flatMap(({ path }) => ancestorsOf(path)))].sort();
      const isAsDeep = (path: string) => glob.includes('**') || path.split('/').length === glob.split('/').length;
      const matches = touched.filter((path) => isAsDeep(path) && matchesGlob(glob, path));
      return all ? [...new Set([...matches, ...disk.expand(glob)])].sort() : matches;
    },
    changed,
  };
  for (let round = 0; ; round++) {
    const result = follow(files);
    if (wanted.size === 0 || round === MAX_ROUNDS) {
      const wasAsked = ({ path }: ChangedFile) =>
        texts.has(path) || [...folders.keys()].some((folder) => isWithin(path, folder));
      return { result, changesRead: changed.filter(wasAsked).map(({ path }) => path) };
    }
    await Promise.all([...wanted.values()].map((load) => load()));
    wanted.clear();
  }
}
