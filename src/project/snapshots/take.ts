import type { Stats } from 'node:fs';
import { hasCode, TillerError } from '../../core/errors.ts';
import { maskKeys } from '../../core/redaction/index.ts';
import { execute } from '../../process/execute.ts';
import { failureOf, type Git } from '../git.ts';
import { foldersHolding, listingOf, type RawName } from '../names.ts';
import { countFiles } from './index-tree.ts';
import type { Limits } from './limits.ts';
import { statIn } from './listing.ts';
import { filesIn, sizesOf } from './objects.ts';
import { enforceQuota } from './quota.ts';
import {
  describeLeftOut,
  type FileModes,
  isKept,
  parseCache,
  type ScanCache,
  type Snapshot,
  treesOf,
  usualMode,
} from './records.ts';
import { scanProject } from './scan.ts';
import type { Store } from './store.ts';

const MAX_PROMPT_LENGTH = 200;
const MAX_IGNORED_NAMED = 100;

/** Git compares the time of a file's last change in whole seconds. */
const RECENT_MS = 1500;

/** Dropping one snapshot costs as much as dropping ten. */
const PRUNE_SLACK = 10;

type Marks = Partial<Pick<Snapshot, 'keptUntil' | 'isTurn' | 'kind'>>;

export async function takeSnapshot(store: Store, prompt: string, limits: Limits, marks: Marks = {}): Promise<Snapshot> {
  if (store.holdsHome && marks.kind !== 'command' && marks.kind !== 'end')
    throw store.skipped('it holds the whole home folder');
  const snapshot = await store.whileLocked(async () => {
    const taken = await takeWhileLocked(store, prompt, limits, marks);
    const old = surplusOf(store, limits);
    if (old.length > PRUNE_SLACK || store.wasRepaired)
      await store.drop([...(old.length > PRUNE_SLACK ? old : []), ...(await beyondRepair(store))], false);
    return taken;
  });
  await enforceQuota(store, limits);
  return snapshot;
}

function surplusOf({ snapshots }: Store, { keep }: Limits): string[] {
  const counts = new Map<Snapshot['kind'], number>();
  return snapshots.flatMap((snapshot) => {
    const count = (counts.get(snapshot.kind) ?? 0) + 1;
    counts.set(snapshot.kind, count);
    return count > (snapshot.kind === 'end' ? 1 : keep) && !isKept(snapshot) ? snapshot.id : [];
  });
}

/** The snapshots whose very list of files is lost, and wasn't brought back by storing the present. */
async function beyondRepair({ git, snapshots, wasRepaired }: Store): Promise<string[]> {
  const trees = snapshots.map(({ tree }) => tree);
  const sizes = wasRepaired ? await sizesOf(git, trees) : [];
  return snapshots.filter((_, at) => Number.isNaN(sizes[at])).map(({ id }) => id);
}

export async function takeWhileLocked(
  store: Store,
  prompt: string,
  limits: Limits,
  marks: Marks = {},
): Promise<Snapshot> {
  const at = Date.now();
  const save = store.holdsHome ? saveNothing : saveFiles;
  const contents = await save(store, limits).catch(async (error) => {
    if (!hasCode(error, 'git_failed')) throw error;
    // The cause may be damage that the inventory didn't show, or a file that changed while git read it.
    await store.repair([]);
    await store.verify();
    return save(store, limits);
  });
  const label = maskKeys(prompt.slice(0, 20 * MAX_PROMPT_LENGTH))
    .trim()
    .slice(0, MAX_PROMPT_LENGTH);
  // Ids sort by time, even when the clock is set back.
  const id = Math.max(at, Number.parseInt(store.ids[0] ?? '0', 36) + 1).toString(36);
  const snapshot = {
    id,
    at,
    prompt: label,
    cwd: store.project,
    replaced: [],
    keptUntil: 0,
    isTurn: false,
    kind: undefined,
    extraTree: undefined,
    ...marks,
    ...contents,
  };
  await store.save(snapshot);
  return snapshot;
}

/** In the home folder, a command's snapshot holds only the files at stake, which are added later. */
async function saveNothing({ git }: Store): ReturnType<typeof saveFiles> {
  const tree = await git.text(['mktree'], { input: '' });
  const { modes } = parseCache();
  return { files: 0, tree, ignoredTree: undefined, emptyFolders: [], modes, leftOut: [], ignoredLeftOut: [] };
}

/** Only what has changed since the last snapshot is read. */
async function saveFiles(store: Store, limits: Limits) {
  const { projectGit: git, cache } = store;
  const scannedAt = Date.now();
  const { kept, gone, missed, leftOut, ignored } = await scanProject(store, cache, limits);
  cache.scannedAt = scannedAt;
  // Git wouldn't read again a file whose facts seem the same to it.
  const forgotten = [...gone, ...missed];
  const earlier = cache.recent.map((name) => [name, statIn(store, name)] as const);
  const stats = new Map([...earlier, ...gone.map((name) => [name, undefined] as const), ...kept]);
  recordModes(store, cache.modes, stats);
  cache.recent = [...stats].flatMap(([name, stat]) => (stat?.isFile() && isRecent(stat) ? [name] : []));

  if (forgotten.length > 0) await git.updateIndex(['--force-remove'], forgotten);
  const [tree] = await Promise.all([writeTree(git, [...kept.keys()], true), saveIgnored(store, cache, ignored.files)]);
  store.saveCache(cache);
  const modes = { ...cache.modes, unusual: new Map(cache.modes.unusual) };
  const { emptyFolders } = ignored;
  recordModes(store, modes, new Map([...emptyFolders.map((name) => [name, undefined] as const), ...ignored.files]));
  return {
    files: countFiles(store, tree) + ignored.files.size,
    tree,
    ignoredTree: cache.ignoredTree,
    emptyFolders,
    modes,
    leftOut,
    ignoredLeftOut: ignored.leftOut.slice(0, MAX_IGNORED_NAMED),
  };
}

const isRecent = ({ ctimeMs }: Stats) => Date.now() - ctimeMs < RECENT_MS;

function recordModes(store: Store, modes: FileModes, stats: ReadonlyMap<RawName, Stats | undefined>): void {
  for (const [name, stat] of stats) {
    const mode = (stat?.mode ?? 0) & 0o7777;
    modes.unusual.delete(name);
    if (stat?.isFile() && mode !== usualMode(modes, Boolean(mode & 0o100))) modes.unusual.set(name, mode);
  }
  // A private folder has to come back private, as its files may be readable by all.
  for (const folder of foldersHolding(stats.keys())) {
    const stat = statIn(store, folder);
    modes.unusual.delete(`${folder}/`);
    if (stat?.isDirectory() && (stat.mode & 0o777) !== usualMode(modes, true))
      modes.unusual.set(`${folder}/`, stat.mode & 0o7777);
  }
}

/** A split index is rewritten only in its changed part, and a shell starts a second program sooner than Node does. */
async function writeTree(git: Git, names: readonly RawName[], isSplit: boolean): Promise<string> {
  const line = `git -c core.splitIndex=${isSplit} update-index -z --add --remove --replace --stdin && exec git write-tree`;
  const saved = await execute('/bin/sh', ['-c', line], { cwd: git.folder, env: git.env, input: listingOf(names) });
  if (saved.code !== 0) throw failureOf('Saving the files with git', saved);
  return saved.stdout.toString().trim();
}

/** The ignored files are few, so they are read again whenever one has changed. */
async function saveIgnored(store: Store, cache: ScanCache, files: ReadonlyMap<RawName, Stats>): Promise<void> {
  const stamp = [...files].map(([name, { size, ctimeMs }]) => `${name}/${size}/${ctimeMs}`).join('/');
  if (stamp === cache.ignoredStamp) return;
  cache.ignoredStamp = [...files.values()].some(isRecent) ? 'recent' : stamp;
  cache.ignoredTree =
    files.size > 0 ? await store.withScratchIndex((git) => writeTree(git, [...files.keys()], false)) : undefined;
}

/** Throws when this file is there and the snapshot lacks it, so that discarding it couldn't be undone. */
export async function requireHeld(store: Store, snapshot: Snapshot, name: RawName): Promise<void> {
  if (statIn(store, name)?.isDirectory() !== false) return;
  for (const tree of treesOf(snapshot)) if ((await filesIn(store.git, tree)).has(name)) return;
  throw new TillerError('snapshot_skipped', describeLeftOut([name]));
}
