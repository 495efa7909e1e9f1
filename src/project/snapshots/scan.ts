import { constants, type Stats } from 'node:fs';
import { canAccess } from '../../core/files.ts';
import { covering, isFolderName, pathOfRaw, type RawName } from '../names.ts';
import { chooseIgnored } from './ignored.ts';
import type { Limits } from './limits.ts';
import { followUserRules, listProject, statIn, trackedFiles } from './listing.ts';
import { roomFor } from './quota.ts';
import type { ScanCache } from './records.ts';
import { budgetOf, bulkyAmong, chooseLeftOut, heaviest } from './selection.ts';
import type { Store } from './store.ts';

/** A left-out folder with this many files isn't listed again until its own time changes, or for about ten minutes. */
const HUGE_FILES = 5000;
const HUGE_MS = 600_000;

const MAX_NOTED = 500;

/**
 * Decides what a snapshot holds, and brings the cache up to date. It reads no file. `kept` are the new and changed files
 * to store, and `gone` is what the index has to forget.
 */
export async function scanProject(store: Store, cache: ScanCache, limits: Limits) {
  const budget = budgetOf(limits);
  const stampOf = (folder: RawName) =>
    `${statIn(store, folder)?.ctimeMs} ${limits.maxMiB} ${Math.floor(Date.now() / HUGE_MS)}`;
  const huge = [...cache.hugeFolders].flatMap(([folder, stamp]) => (stamp === stampOf(folder) ? [folder] : []));
  await followUserRules(store, cache);
  const listing = await listProject(store, cache, huge);
  huge.push(...listing.unlisted);

  const leftOut = [...huge];
  const isListed = new Set(listing.changed);
  const isReadable = readableIn(store);
  const statOf = statsIn(store);
  const weightOf = (size: number) => Math.max(size, budget.least);
  const weigh = (names: readonly RawName[]) => names.reduce((sum, name) => sum + weightOf(statOf(name)?.size ?? 0), 0);
  let [changed, held] = [listing.changed, [] as RawName[]];
  const leaveOut = (names: readonly RawName[]) => {
    const isOut = covering(names);
    for (const name of names) leftOut.push(name);
    changed = changed.filter((name) => !isOut(name));
  };

  const isTooMany = changed.length * budget.least > budget.bytes;
  cache.weight += isTooMany ? Number.POSITIVE_INFINITY : weigh(changed);
  // Only a project that may be past the limit is weighed whole.
  if (cache.weight > budget.bytes || listing.unlisted.length > 0) {
    const { indexed, isKnown } = await knownFiles(store);
    held = indexed;
    const all = [...new Set([...held, ...changed])];
    const rest = () => all.filter(not(covering(leftOut)));
    const choose = (sizeOf: (name: RawName) => number | undefined) => {
      const sizes = rest().flatMap((name) => (sizeOf(name) === undefined ? [] : [[name, sizeOf(name) ?? 0] as const]));
      const names = chooseLeftOut(new Map(sizes), budget, isKnown);
      for (const folder of names.filter(isFolderName))
        if (all.filter((name) => name.startsWith(folder)).length >= HUGE_FILES) huge.push(folder);
      leaveOut(names);
    };
    // Their number alone rules some out, which saves asking the size of each.
    if (isTooMany) choose(() => 0);
    choose((name) => statOf(name)?.size);
    cache.weight = weigh(rest());
  }
  cache.hugeFolders = new Map(huge.map((folder) => [folder, stampOf(folder)]));

  const fileStats = () =>
    changed.flatMap((name) => {
      const stat = statOf(name);
      return stat ? [[name, stat] as const] : [];
    });
  leaveOut(fileStats().flatMap(([name, stat]) => (isReadable(name, stat) ? [] : [name])));
  const isOut = covering(leftOut);
  const ignoredWithin = (room?: number) => chooseIgnored(store, listing.ignored.filter(not(isOut)), isReadable, room);
  let ignored = ignoredWithin();

  // Data must also fit beside the other projects' newest snapshots, which are never dropped for it.
  const wanted = cache.weight + ignored.bytes;
  const room = weigh(changed) + ignored.bytes > budget.large ? await roomFor(store, wanted, limits) : wanted;
  if (room < wanted) {
    const { indexed, isKnown } = await knownFiles(store);
    const unchanged = indexed.filter((name) => !isListed.has(name) && !isOut(name));
    // These can't be left out, and only tell which folders are source.
    const weights = new Map(unchanged.map((name) => [name, 0]));
    for (const [name, { size }] of fileStats()) weights.set(name, weightOf(size));
    const weight = () => weigh([...unchanged, ...changed]);
    leaveOut(heaviest(bulkyAmong(weights, budget, isKnown), weight() + ignored.bytes - room));
    cache.weight = weight();
    ignored = ignoredWithin(Math.max(room - cache.weight, budget.large));
  }

  const kept = new Map(fileStats());
  const gone = [...listing.held.filter((name) => !kept.has(name)), ...held.filter(isOut)];
  cache.ignoredTops = listing.ignored.length <= MAX_NOTED ? listing.ignored : undefined;
  return { kept, gone, missed: listing.missed, leftOut: leftOut.sort(), ignored };
}

/** A file is known if it is tracked or was saved before. Where none is, any may be source. */
async function knownFiles(store: Store) {
  const [indexed, tracked] = await Promise.all([store.projectGit.list(['ls-files', '-z']), trackedFiles(store)]);
  const known = new Set([...indexed, ...tracked]);
  return { indexed, isKnown: (name: RawName) => known.size === 0 || known.has(name) };
}

export const readableIn = (store: Store) => (name: RawName, stat: Stats) =>
  stat.isSymbolicLink() ||
  (stat.isFile() && ((stat.mode & 0o004) > 0 || canAccess(pathOfRaw(store.project, name), constants.R_OK)));

const not = (test: (name: RawName) => boolean) => (name: RawName) => !test(name);

/** Gives the facts of a file or a link, and asks the disk once for each. */
export function statsIn(store: Store): (name: RawName) => Stats | undefined {
  const stats = new Map<RawName, Stats | undefined>();
  const statOf = (name: RawName): Stats | undefined => {
    if (!stats.has(name)) {
      // A path through a folder that has become a link leads to some other file.
      const isReal = !name.includes('/') || statOf(name.slice(0, name.lastIndexOf('/')))?.isDirectory();
      stats.set(name, isReal ? statIn(store, name) : undefined);
    }
    return stats.get(name);
  };
  return (name) => {
    const stat = statOf(name);
    return stat?.isFile() || stat?.isSymbolicLink() ? stat : undefined;
  };
}
