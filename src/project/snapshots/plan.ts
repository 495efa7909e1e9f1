import { constants, statfsSync } from 'node:fs';
import { hasCode, TillerError } from '../../core/errors.ts';
import { canAccess } from '../../core/files.ts';
import type { IndexEntry } from '../git.ts';
import { covering, foldersAbove, pathOfRaw, type RawName, someNames } from '../names.ts';
import { statIn, trackedButIgnored } from './listing.ts';
import { filesIn, sizesOf } from './objects.ts';
import { leftOutOf, type Snapshot } from './records.ts';
import type { Store } from './store.ts';

/** SQLite applies these to whichever database lies beside them, so they come and go only with their own. */
const SIDECAR = /-(wal|shm|journal)$/;

export interface RestoreScope {
  /** Only these files and folders are restored, ignored ones too. An empty name is the whole project. */
  paths?: readonly RawName[] | undefined;
  /** These are never touched. */
  spared?: readonly RawName[] | undefined;
}

export type RestorePlan = Awaited<ReturnType<typeof planRestore>>;

const damaged = ({ id }: Snapshot, what: string) =>
  new TillerError('snapshot_damaged', `Snapshot ${id} is damaged, and nothing was changed. ${what}`);

async function filesOf({ git }: Store, { tree, ignoredTree }: Snapshot) {
  const [plain, ignored] = await Promise.all([filesIn(git, tree), filesIn(git, ignoredTree)]);
  return { all: new Map([...plain, ...ignored]), ignored };
}

/** Works out what a restore has to do, and throws unless all of it can be done. It changes nothing. */
export async function planRestore(store: Store, snapshot: Snapshot, undo: Snapshot, scope: RestoreScope) {
  const old = await filesOf(store, snapshot).catch((error) => {
    throw hasCode(error, 'git_failed') ? damaged(snapshot, 'Its list of files is lost. Restore another.') : error;
  });
  const now = await filesOf(store, undo);
  const [target, present] = [old.all, now.all];
  const names = [...new Set([...target.keys(), ...present.keys()])];
  const leftOut = leftOutOf(snapshot, undo);
  const isSpared = covering([...leftOut, ...(scope.spared ?? [])]);
  const { paths } = scope;
  const within = (tops: readonly RawName[]) => (tops.includes('') ? () => true : covering(tops));
  for (const path of paths ?? [])
    if (!isSpared(path) && ![...names, ...leftOut].some(within([path])))
      throw new TillerError(
        'file_not_found',
        `Snapshot ${snapshot.id} holds no ${someNames([path])}. Nothing was changed.`,
      );

  const isInScope = within(paths ?? ['']);
  const wasReplaced = new Set(snapshot.replaced);
  // Asking for a folder doesn't delete the ignored files that are new in it.
  const isAsked = (name: RawName) => target.has(name) && (paths ? isInScope(name) : wasReplaced.has(name));
  const differing = names.filter((name) => {
    const [was, is] = [target.get(name), present.get(name)];
    return !isSpared(name) && (was?.blob !== is?.blob || was?.mode !== is?.mode);
  });
  const differingNow = differing.filter((name) => present.has(name));
  const byRules = new Set(await ignoredAmong(store, differingNow));
  const isIgnored = (name: RawName) => byRules.has(name) || old.ignored.has(name) || now.ignored.has(name);
  const isFree = (name: RawName) => isInScope(name) && (!present.has(name) || !isIgnored(name) || isAsked(name));

  const databaseOf = (name: RawName) => {
    const database = name.replace(SIDECAR, '');
    const isThere = target.has(database) || statIn(store, database) !== undefined;
    return database !== name && isIgnored(name) && isThere ? database : undefined;
  };
  const free = new Set(differing.filter((name) => databaseOf(name) === undefined && isFree(name)));
  const changes = new Set(differing.filter((name) => free.has(databaseOf(name) ?? name)));
  const left = differing.filter(
    (name) =>
      !changes.has(name) && isInScope(name) && !databaseOf(name) && (target.has(name) || !now.ignored.has(name)),
  );
  await checkFeasible(store, snapshot, changes, target, present);
  return {
    target,
    present,
    /** The files to write or delete. */
    changes,
    /** Those that differ, and stay because they are ignored. */
    left: new Set(left),
    /** The ignored files among the changes that are there now. */
    replaced: [...changes].filter((name) => present.has(name) && isIgnored(name)),
    /** Whether a file is to be restored even if it is ignored. */
    isAsked: (name: RawName) => isAsked(name) || databaseOf(name) !== undefined,
    mayChangeMode: (name: RawName) => target.has(name) && present.has(name) && !isSpared(name) && isFree(name),
  };
}

type Files = Map<RawName, IndexEntry>;

async function checkFeasible(store: Store, snapshot: Snapshot, changes: Set<RawName>, target: Files, present: Files) {
  const sizesIn = async (files: Files) => {
    const names = [...changes].filter((name) => files.has(name));
    const blobs = names.map((name) => files.get(name)?.blob ?? '');
    const sizes = await sizesOf(store.git, blobs);
    return {
      lost: names.filter((_, at) => Number.isNaN(sizes[at])),
      bytes: sizes.reduce((sum, size) => sum + size, 0),
    };
  };
  const [coming, going] = await Promise.all([sizesIn(target), sizesIn(present)]);
  if (coming.lost.length > 0)
    throw damaged(
      snapshot,
      `It has lost ${someNames(coming.lost)}. Restore another, or give the paths of other files.`,
    );
  if (going.lost.length > 0) throw store.skipped(`${someNames(going.lost)} couldn't be saved`);

  const folders = new Set([...changes].map((name) => foldersAbove(name)[0] ?? ''));
  for (const folder of folders) {
    const nearest = [folder, ...foldersAbove(folder)].find((name) => statIn(store, name)?.isDirectory()) ?? '';
    const path = pathOfRaw(store.project, nearest);
    if (!canAccess(path, constants.W_OK | constants.X_OK))
      throw new TillerError('permission_denied', `${path} can't be written, so nothing was changed.`);
  }
  const { bavail, bsize, blocks } = statfsSync(store.project);
  if (blocks > 0 && coming.bytes - going.bytes > bavail * bsize)
    throw new TillerError(
      'disk_full',
      `The disk of ${store.project} has no room for these files. Nothing was changed.`,
    );
}

/** Those of these files that the project's rules ignore at this moment. */
export async function ignoredAmong(store: Store, names: RawName[]): Promise<RawName[]> {
  if (names.length === 0) return [];
  // One path through a link would fail the whole question.
  const askable = names.filter((name) =>
    foldersAbove(name).every((folder) => !statIn(store, folder)?.isSymbolicLink()),
  );
  const paths = askable.map((name) => `./${name}`);
  const [ignored, tracked] = await Promise.all([
    store.projectGit.checkIgnore(paths, '--no-index'),
    trackedButIgnored(store),
  ]);
  const isTracked = new Set(tracked);
  return ignored.map((path) => path.slice(2)).filter((name) => !isTracked.has(name));
}
