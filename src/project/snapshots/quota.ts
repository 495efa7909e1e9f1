import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { listFolder } from '../../core/files.ts';
import { type Limits, MIB, totalBytesOf } from './limits.ts';
import { weigh } from './objects.ts';
import { isKept, type Snapshot, treesOf } from './records.ts';
import { Repository, withLock } from './repository.ts';

/** Going this far below the limit keeps the next dropping some way off. */
const SLACK_BYTES = 8 * MIB;

/** What is left for older snapshots when the newest alone pass the limit. */
const HISTORY_BYTES = 32 * MIB;

const ABANDONED_MS = 30 * 24 * 3600 * 1000;

const sum = (numbers: readonly number[]) => numbers.reduce((total, number) => total + number, 0);
const bytesOf = (all: readonly Repository[]) => sum(all.map(({ bytes }) => bytes));

/** For a list that has the newest first. */
const stays = (snapshot: Snapshot, at: number, all: readonly Snapshot[]) =>
  at === 0 || isKept(snapshot) || snapshot === all.find(({ kind }) => kind !== 'end');

/** So many of a project's latest commands keep their snapshots for as long as its turns do. */
const RECENT_COMMANDS = 5;

/** The higher its rank, the sooner a snapshot goes. */
function rankOf({ id, kind }: Snapshot, all: readonly Snapshot[]): number {
  if (kind !== 'command') return kind === 'end' ? 2 : 0;
  return all.filter((each) => each.kind === kind && each.id > id).length < RECENT_COMMANDS ? 0 : 1;
}

function allBeside({ path, env, logger }: Repository): Repository[] {
  return listFolder(dirname(path))
    .filter((name) => /-[0-9a-f]+$/.test(name))
    .map((name) => new Repository(join(dirname(path), name), env, logger));
}

/** How many bytes a project's next snapshot may hold beside the newest of all others. Exact only if `wanted` don't fit. */
export async function roomFor(own: Repository, wanted: number, limits: Limits): Promise<number> {
  const others = allBeside(own).flatMap((other) => (other.path === own.path ? [] : { other, bytes: other.bytes }));
  const newestOf = async (other: Repository) => sum(await weigh(other.git, other.snapshots.filter(stays).map(treesOf)));
  let room = totalBytesOf(limits) - SLACK_BYTES - sum(others.map(({ bytes }) => bytes));
  // The older snapshots of the largest store are most often enough.
  for (const { other, bytes } of others.sort((a, b) => b.bytes - a.bytes))
    if (room < wanted) room += bytes - (await newestOf(other).catch(() => bytes));
  return room;
}

/** Drops the oldest snapshots, of whichever project, until all fit. The caller must hold no project's lock. */
export async function enforceQuota(own: Repository, limits: Limits): Promise<void> {
  const limit = totalBytesOf(limits);
  const isOver = () => bytesOf(allBeside(own)) > limit;
  if (!isOver()) return;
  const folder = dirname(own.path);
  await withLock(`${folder}.lock`, folder, async () => {
    // A round frees about what it planned, since objects are weighed without the disk's rounding.
    while (isOver() && (await dropOldest(allBeside(own), limit)));
  }).catch((error) => own.logger.info(`old snapshots couldn't be dropped: ${messageOf(error)}`));
}

/** False when nothing more can go. */
async function dropOldest(all: readonly Repository[], limit: number): Promise<boolean> {
  // A store that can't be opened must not keep the others from making room.
  const inside = <Result>(repository: Repository, work: () => Promise<Result>) =>
    repository
      .whileLocked(work)
      .catch((error) => repository.logger.info(`${repository.path} was left as it is: ${messageOf(error)}`));
  const older = [];
  for (const repository of all) {
    const found = await inside(repository, async () => {
      if (repository.wasRepaired) await repository.drop([], true);
      const { snapshots } = repository;
      const staying = snapshots.filter(stays);
      const rank = (snapshot: Snapshot) => rankOf(snapshot, snapshots);
      const others = snapshots.filter((snapshot) => !staying.includes(snapshot)).sort((a, b) => rank(a) - rank(b));
      const groups = [staying.flatMap(treesOf), ...others.map(treesOf)];
      const weights = others.length > 0 ? await weigh(repository.git, groups) : [];
      return others.map((each, at) => ({ repository, id: each.id, rank: rank(each), bytes: weights[at + 1] ?? 0 }));
    });
    older.push(...(found ?? []));
  }
  const total = bytesOf(all);
  if (total <= limit) return false;
  const newest = total - sum(older.map(({ bytes }) => bytes));
  const abandoned = newest > limit ? all.find(isAbandoned) : undefined;
  if (abandoned) {
    await inside(abandoned, async () => isAbandoned(abandoned) && rmSync(abandoned.path, { recursive: true }));
    abandoned.logger.info(`the snapshots of ${basename(abandoned.path)}, whose folder is gone, were dropped for room`);
    return !existsSync(abandoned.path);
  }

  let excess = total - (newest > limit + SLACK_BYTES ? newest + HISTORY_BYTES : limit - SLACK_BYTES);
  const going = older
    .sort((a, b) => b.rank - a.rank || (a.id < b.id ? -1 : 1))
    .filter(({ bytes }) => {
      excess -= bytes;
      return excess + bytes > 0;
    });
  let hasDropped = false;
  for (const repository of new Set(going.map((each) => each.repository))) {
    const ids = going.flatMap((each) => (each.repository === repository ? [each.id] : []));
    await inside(repository, async () => {
      await repository.drop(ids, true);
      hasDropped = true;
      repository.logger.info(
        `the oldest ${ids.length} snapshots of ${basename(repository.path)} were dropped: all together may take ${limit / MIB} MiB`,
      );
    });
  }
  return hasDropped;
}

function isAbandoned(repository: Repository): boolean {
  const newest = repository.find(repository.ids[0] ?? '');
  return !newest || (Date.now() - newest.at > ABANDONED_MS && !existsSync(newest.cwd));
}
