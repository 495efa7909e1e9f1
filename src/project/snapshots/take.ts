import { accessSync, constants, existsSync, lstatSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { realPath } from '../../core/paths.ts';
import { gitFoldersOf } from '../../core/project-folders.ts';
import { maskKeys } from '../../core/secrets.ts';
import { execute } from '../../process/execute.ts';
import { failureOf, Git, listingOf, pathOfRaw, type RawName, rawNames, readableName } from '../git.ts';
import type { Limits } from './limits.ts';
import { type Modes, type Snapshot, type Store, usualMode } from './store.ts';

/** A project that can't even be listed in this time is too large, and the agent's turn must not wait for it. */
const SURVEY_MS = 1500;
const MAX_NEW_FILES = 100_000;
const MAX_PROMPT_LENGTH = 200;

/** Git compares the time of a mode's change in whole seconds. */
const RECENT_MS = 1500;

const OTHERS = ['ls-files', '-z', '--others', '--exclude-standard'];

/** A split index is rewritten only in its changed part, and a shell starts a second program sooner than Node does. */
const SAVE = 'git -c core.splitIndex=true update-index -z --add --remove --replace --stdin && exec git write-tree';

const skipped = ({ project }: Store, why: string) =>
  new TillerError('snapshot_skipped', `No snapshot of ${project} was taken: ${why}.`);

export function takeSnapshot(store: Store, prompt: string, limits: Limits): Promise<Snapshot> {
  const home = realPath(store.userGit.env.HOME ?? '/');
  if (`${home}/`.startsWith(join(store.project, '/')))
    return Promise.reject(skipped(store, 'it holds the whole home folder'));
  return store.whileLocked(() => takeWhileLocked(store, prompt, limits));
}

/** Only what has changed since the last snapshot is read. */
export async function takeWhileLocked(store: Store, prompt: string, limits: Limits): Promise<Snapshot> {
  const at = Date.now();
  const { git, notes } = store;
  const userStamp = stampOfUser(store);
  const limit = new Deadline(SURVEY_MS);
  const listed = await listChanges(store, userStamp !== notes?.userStamp, limit).catch((error) => {
    const isSlow = error instanceof TillerError && ['timeout', 'output_too_large'].includes(error.code);
    throw isSlow ? skipped(store, `listing its files took more than ${SURVEY_MS / 1000} s`) : error;
  });
  if (listed.length > MAX_NEW_FILES) throw skipped(store, `it has more than ${MAX_NEW_FILES} new files`);

  const modes: Modes = notes?.modes ?? { umask: process.umask(), unusual: new Map() };
  const { kept, gone, recent } = survey(store, listed, notes?.recent ?? [], modes, limits);
  // The notes go first: were this cut off, git would no longer list these files as changed.
  store.saveNotes({ modes, recent, userStamp: notes?.userStamp ?? '' });
  if (gone.length > 0) await git.bytes(['update-index', '-z', '--force-remove', '--stdin'], { input: listingOf(gone) });
  const saved = await execute('/bin/sh', ['-c', SAVE], { cwd: git.folder, env: git.env, input: listingOf(kept) });
  if (saved.code !== 0) throw failureOf('Saving the files with git', saved);
  const tree = saved.stdout.toString().trim();
  if (userStamp !== notes?.userStamp) store.saveNotes({ modes, recent, userStamp });
  const label = maskKeys(prompt.slice(0, 20 * MAX_PROMPT_LENGTH))
    .trim()
    .slice(0, MAX_PROMPT_LENGTH);
  return store.add({ at, prompt: label, files: countFiles(store, tree), tree, modes }, limits.keep);
}

function stampOfUser({ project }: Store): string {
  const { own, common } = gitFoldersOf(project);
  return [join(own, 'index'), join(common, 'info/exclude')].map((path) => quietly(() => statSync(path).mtimeMs)).join();
}

async function listChanges(store: Store, hasUserChanged: boolean, limit: Deadline): Promise<RawName[]> {
  const list = (git: Git, args: string[]) => git.bytes(args, { timeoutMs: limit.remaining }).then(rawNames);
  const trackedAnyway = hasUserChanged ? await copyIgnoreRules(store) : [];
  const [changed, others] = await Promise.all([
    list(store.git, ['diff-files', '-z', '--name-only']),
    list(store.git, OTHERS),
  ]);
  // Git stops at a repository inside the project, and names only its folder.
  const unfold = async (name: RawName): Promise<RawName[]> => {
    const inner = new Git(join(store.project, readableName(name)), store.userGit.env);
    const names = await list(inner, [...OTHERS, '--cached']).catch(() => []);
    return (await Promise.all(names.map((part) => (part.endsWith('/') ? unfold(name + part) : [name + part])))).flat();
  };
  const nested = await Promise.all(others.filter((name) => name.endsWith('/')).map(unfold));
  return [...new Set([...changed, ...others, ...trackedAnyway, ...nested.flat()])];
}

/** Takes over the user's own ignore rules, and gives the files that their git tracks in spite of them. */
async function copyIgnoreRules(store: Store): Promise<RawName[]> {
  const { userGit, project } = store;
  const [global, tracked] = await Promise.all([
    userGit.ask('config', '--path', 'core.excludesFile'),
    trackedButIgnored(store),
  ]);
  const rules = [global, join(gitFoldersOf(project).common, 'info/exclude')].map((path) =>
    quietly(() => readFileSync(path ?? '', 'latin1')),
  );
  writeFileSync(join(store.path, 'info/exclude'), rules.join('\n'), 'latin1');
  return tracked;
}

export async function trackedButIgnored({ userGit, project }: Store): Promise<RawName[]> {
  if (!existsSync(join(project, '.git'))) return [];
  return rawNames((await userGit.attempt(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'])).stdout);
}

/** Sorts the listed files into those to store and those that have gone, and brings `modes` up to date. */
function survey(store: Store, listed: RawName[], earlier: RawName[], modes: Modes, { maxMiB }: Limits) {
  const found = { kept: [] as RawName[], gone: [] as RawName[], recent: [] as RawName[] };
  const isListed = new Set(listed);
  const realFolders = new Map<RawName, boolean>([['', true]]);
  const statOf = (name: RawName) => quietly(() => lstatSync(pathOfRaw(store.project, name)));
  // A path through a folder that has become a link leads to some other file.
  const isInRealFolder = (name: RawName): boolean => {
    const folder = name.slice(0, Math.max(0, name.lastIndexOf('/')));
    const isReal = realFolders.get(folder) ?? (isInRealFolder(folder) && statOf(folder)?.isDirectory() === true);
    realFolders.set(folder, isReal);
    return isReal;
  };
  let bytes = 0;
  for (const name of new Set([...listed, ...earlier])) {
    const stat = name.endsWith('/') || !isInRealFolder(name) ? undefined : statOf(name);
    const mode = (stat?.mode ?? 0) & 0o7777;
    modes.unusual.delete(name);
    if (stat?.isFile() && mode !== usualMode(modes, Boolean(mode & 0o100))) modes.unusual.set(name, mode);
    if (stat?.isFile() && Date.now() - stat.ctimeMs < RECENT_MS) found.recent.push(name);
    if (!isListed.has(name) || name.endsWith('/')) continue;
    const isReadable =
      stat?.isSymbolicLink() || (stat?.isFile() && (mode & 0o004 || canRead(pathOfRaw(store.project, name))));
    found[isReadable ? 'kept' : 'gone'].push(name);
    bytes += isReadable ? (stat?.size ?? 0) : 0;
    if (bytes > maxMiB * 2 ** 20)
      throw skipped(
        store,
        `it has more than ${maxMiB} MiB to save (snapshots.maxMiB). Files that git ignores don't count`,
      );
  }
  return found;
}

/** `write-tree` leaves a record of the root in the index: its count of files and of folders, and then its hash. */
function countFiles({ path }: Store, tree: string): number {
  const index = quietly(() => readFileSync(join(path, 'index'))) ?? Buffer.alloc(0);
  const at = Math.max(0, index.indexOf(tree, 0, 'hex'));
  return Number(/(\d+) \d+\n$/.exec(index.toString('latin1', Math.max(0, at - 24), at))?.[1] ?? 0);
}

function canRead(path: Buffer): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
