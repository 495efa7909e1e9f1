import { existsSync, lstatSync, opendirSync, readFileSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Deadline } from '../../core/deadline.ts';
import { hasCode } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { gitFoldersOf } from '../../core/project-folders.ts';
import { splitMark } from '../../core/saved-text.ts';
import { forEachAtOnce } from '../../core/serial-queue.ts';
import { Git } from '../git.ts';
import {
  covering,
  foldersHolding,
  isFolderName,
  pathOfRaw,
  type RawName,
  rawName,
  rawNames,
  readableName,
  withoutSlash,
} from '../names.ts';
import type { ScanCache } from './records.ts';
import type { Store } from './store.ts';

/** A folder that can't be listed in this time is left out, since the agent's turn waits for its snapshot. */
const FOLDER_MS = 3000;
const SEARCH_MS = 7000;
const PROJECT_MS = 10_000;
const SEARCHES_AT_ONCE = 4;

/** Git tries each path against every name, so past this many it is faster to list the whole project. */
const MAX_PATHS = 200;

/** The clock that stamps files lags by up to this. */
export const CLOCK_TICK_MS = 10;

const OTHERS = ['ls-files', '-z', '--others', '--exclude-standard'];

export const statIn = ({ project }: Store, name: RawName) =>
  quietly(() => lstatSync(pathOfRaw(project, name), { throwIfNoEntry: false }));

/** The paths in a folder, less `.git`. Undefined when it can't be read, or has more than `most`. */
export function namesIn({ project }: Store, folder: RawName, most = Number.POSITIVE_INFINITY): RawName[] | undefined {
  const entries = quietly(() => opendirSync(pathOfRaw(project, folder), { encoding: 'latin1' }));
  const names: RawName[] = [];
  try {
    for (let entry = entries?.readSync(); entry && names.length <= most; entry = entries?.readSync())
      if (entry.name !== '.git') names.push(`${folder}/${entry.name}`);
  } finally {
    entries?.closeSync();
  }
  return entries && names.length <= most ? names.sort() : undefined;
}

const isSlow = (error: unknown) => hasCode(error, 'timeout', 'output_too_large');
const isUtf8 = (name: RawName) => rawName(readableName(name)) === name;

/** An argument can't hold bytes that aren't UTF-8, so a wildcard stands for each. */
function excluding(folder: RawName): string {
  const pattern = folder.replace(/[\\*?[]/g, '\\$&');
  return `--exclude=/${isUtf8(folder) ? readableName(pattern) : pattern.replace(/[\x80-\xff]/g, '?')}`;
}

export const isChangedSinceScan = (stat: Stats | undefined, { scannedAt }: ScanCache) =>
  stat !== undefined && stat.ctimeMs > scannedAt - CLOCK_TICK_MS;

/**
 * The index's files that are changed or gone. Git has `missed` an edit that keeps a file's size and time of modification,
 * and comes in the same second as the one before.
 */
export async function listChanged(store: Store, cache: ScanCache) {
  const seen = new Set(await store.projectGit.list(['diff-files', '-z', '--name-only'], { timeoutMs: PROJECT_MS }));
  const missed = cache.recent.filter((name) => !seen.has(name) && isChangedSinceScan(statIn(store, name), cache));
  return { changed: [...seen, ...missed], missed };
}

/** What differs from the index, with these folders passed over. The project is walked once, and what is new once more. */
export async function listProject(store: Store, cache: ScanCache, skipped: RawName[]) {
  const { trackedAnyway } = cache;
  try {
    const [{ changed, missed }, unheld] = await Promise.all([
      listChanged(store, cache),
      store.projectGit.list(['ls-files', '-z', '--others', '--directory', ...skipped.map(excluding)], {
        timeoutMs: PROJECT_MS,
      }),
    ]);
    // Git doesn't name a folder that has taken the place of a file.
    const replaced = changed.filter((name) => statIn(store, name)?.isDirectory()).map((name) => `${name}/`);
    const tops = [...new Set([...unheld, ...replaced])];
    const { others, unlisted } = await listOthers(store, tops, skipped);
    const isSkipped = covering([...skipped, ...unlisted]);
    const added = [...others, ...trackedAnyway.filter(covering(tops))].filter((name) => !isSkipped(name));

    const isAdded = new Set(added);
    const hasAdded = foldersHolding(added);
    const ignoredIn = (name: RawName): RawName[] => {
      if (isAdded.has(name) || isSkipped(name)) return [];
      return hasAdded.has(name) ? (namesIn(store, name) ?? []).flatMap(ignoredIn) : [name];
    };
    return {
      /** Files that are new, changed or gone. */
      changed: [...new Set([...changed, ...added])],
      /** Those of them that are in the index. */
      held: changed,
      missed,
      /** Files and whole folders in which there is nothing but what git ignores. */
      ignored: tops.map(withoutSlash).flatMap(ignoredIn),
      /** Folders that couldn't be listed. */
      unlisted,
    };
  } catch (error) {
    throw isSlow(error)
      ? store.skipped(`even without its slow folders, listing it took more than ${PROJECT_MS / 1000} s`)
      : error;
  }
}

/** The files at or in `tops` that git doesn't ignore. */
async function listOthers(store: Store, tops: RawName[], skipped: RawName[]) {
  const unlisted: RawName[] = [];
  const listAt = (names: RawName[], timeoutMs: number) => {
    const paths = names.length <= MAX_PATHS && names.every(isUtf8) ? names.map(readableName) : [];
    const flags = [...skipped, ...unlisted].map(excluding);
    return store.projectGit.list(['--literal-pathspecs', ...OTHERS, ...flags, '--', ...paths], { timeoutMs });
  };
  if (tops.length === 0) return { others: [], unlisted };
  const names = await listAt(tops, FOLDER_MS).catch(async (error) => {
    if (!isSlow(error)) throw error;
    unlisted.push(...(await findSlowFolders(store, tops, listAt)));
    const rest = tops.filter((name) => !unlisted.includes(name));
    return rest.length > 0 ? listAt(rest, PROJECT_MS) : [];
  });

  // Git stops at a repository inside the project, and names only its folder.
  const unfold = async (found: RawName[]): Promise<RawName[]> => {
    const inner = found.filter(isFolderName).map(async (name) => {
      const git = new Git(join(store.project, readableName(name)), store.userGit.env);
      const parts = await git.list([...OTHERS, '--cached'], { timeoutMs: FOLDER_MS }).catch(() => undefined);
      if (!parts) unlisted.push(name);
      return unfold((parts ?? []).map((part) => name + part));
    });
    return [found.filter((name) => !isFolderName(name)), ...(await Promise.all(inner))].flat();
  };
  return { others: await unfold(names), unlisted };
}

/** Times each folder by itself. In one that has tracked files, the blame goes further down if it can. */
async function findSlowFolders(
  store: Store,
  tops: RawName[],
  listAt: (names: RawName[], timeoutMs: number) => Promise<unknown>,
): Promise<RawName[]> {
  const limit = new Deadline(SEARCH_MS);
  const tracked = foldersHolding(await trackedFiles(store));
  const search = async (folders: RawName[]): Promise<RawName[]> => {
    const slow: RawName[] = [];
    await forEachAtOnce(folders, SEARCHES_AT_ONCE, async (folder) => {
      const time = Math.min(FOLDER_MS, limit.remaining);
      if (time > 0 && (await listAt([folder], time).catch(() => undefined))) return;
      const name = withoutSlash(folder);
      const names = tracked.has(name) && !limit.expired ? (namesIn(store, name, MAX_PATHS) ?? []) : [];
      const blamed = await search(names.flatMap((inner) => (statIn(store, inner)?.isDirectory() ? `${inner}/` : [])));
      slow.push(...(blamed.length > 0 ? blamed : [folder]));
    });
    return slow;
  };
  return search(tops.filter(isFolderName));
}

/** Takes over the user's own ignore rules when they may have changed, with the files that are tracked in spite of them. */
export async function followUserRules(store: Store, cache: ScanCache): Promise<void> {
  const { userGit, project } = store;
  const { own, common } = gitFoldersOf(project);
  const { HOME = '/', XDG_CONFIG_HOME = join(HOME, '.config') } = userGit.env;
  const stampOf = (paths: string[]) =>
    paths.map((path) => quietly(() => statSync(path, { throwIfNoEntry: false }))?.mtimeMs).join();
  const exclude = join(common, 'info/exclude');
  const configs = [join(common, 'config'), join(HOME, '.gitconfig'), join(XDG_CONFIG_HOME, 'git/config')];
  const stamp = stampOf([join(own, 'index'), exclude, ...configs]);
  if (cache.userStamp === stamp + stampOf([cache.excludesFile])) return;

  const [global = '', tracked] = await Promise.all([
    userGit.ask('config', '--path', 'core.excludesFile'),
    trackedButIgnored(store),
  ]);
  Object.assign(cache, { userStamp: stamp + stampOf([global]), excludesFile: global, trackedAnyway: tracked });
  const rules = [global, exclude].map((path) => quietly(() => splitMark(readFileSync(path)).rest.toString('latin1')));
  writeFileSync(join(store.path, 'info/exclude'), rules.join('\n'), { encoding: 'latin1', mode: 0o600 });
}

export async function trackedFiles({ userGit, project }: Store, ...flags: string[]): Promise<RawName[]> {
  if (!existsSync(join(project, '.git'))) return [];
  return rawNames((await userGit.attempt(['ls-files', '-z', '--cached', ...flags])).stdout);
}

export const trackedButIgnored = (store: Store) => trackedFiles(store, '--ignored', '--exclude-standard');
