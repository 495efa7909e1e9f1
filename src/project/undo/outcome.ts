// Working out what a command, a turn or a goal changed, by comparing its snapshot with the present.
import { messageOf, TillerError } from '../../core/errors.ts';
import { covering, foldersAbove, type RawName, withoutSlash } from '../names.ts';
import { readLimits } from '../snapshots/limits.ts';
import { CLOCK_TICK_MS } from '../snapshots/listing.ts';
import { leftOutOf, type Snapshot } from '../snapshots/records.ts';
import { takeSnapshot } from '../snapshots/take.ts';
import { Authors, isQuick, seenFrom } from './authors.ts';
import { runningCalls, seesTools } from './begun.ts';
import { blobsInIndex, describeRefs, refsOf } from './git-state.ts';
import type { History } from './history.ts';
import type { Call, Change, Outcome, Point, Stake } from './records.ts';
import { MAX_STAKES } from './stakes.ts';
import { isFolder, isOutside, isSame, realStatAt, type Version, versionAt, versionsIn } from './versions.ts';
import { walk } from './walk.ts';

const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';

type Versions = Map<RawName, Version>;

/** A file that differs, and when it was written. One that is gone or was moved has no such time. */
type Difference = Omit<Change, 'by'> & { time: number | undefined };

export function authorsOf(history: History, point: Point): Authors {
  const calls = [...history.calls, ...runningCalls(history)]
    .filter(({ from }) => from >= point.from)
    .map((call) => seenFrom(point.project, history.root, call));
  return new Authors(point, calls, seesTools(history.config));
}

/** When a point's agent last did anything in it. Undefined when it has done nothing. */
export function lastActive({ own, isBlind }: Authors): number | undefined {
  if (isBlind) return Date.now();
  return own.length > 0 ? own.reduce((last, { from, to = from }) => Math.max(last, to), 0) : undefined;
}

export async function outcomeOf(history: History, point: Point, authors = authorsOf(history, point)): Promise<Outcome> {
  const at = lastActive(authors);
  if (at === undefined) return { at: point.from, changes: [], unsaved: [], gitNotes: [], inner: [] };
  const store = history.storeOf(point);
  const start = store.find(point.id);
  if (!start) throw new TillerError('snapshot_not_found', `Snapshot ${point.id} has been dropped.`);
  const end = await takeSnapshot(store, `After ${point.id}`, readLimits(history.config), { kind: 'end' });
  const [before, after, refs, inGit] = await Promise.all([
    versionsIn(store, start),
    versionsIn(store, end),
    refsOf(store.userGit),
    authors.own.every(isQuick) ? undefined : blobsInIndex(store.userGit),
  ]);
  const inner = point.call ? [] : innerPoints(history, point, authors, at);
  const commands = [point, ...inner].filter(({ call, project }) => call && project === point.project);
  const stakes = new Map<RawName, Stake[]>();
  for (const stake of commands.flatMap((each) => each.stakes))
    stakes.set(stake.name, [...(stakes.get(stake.name) ?? []), stake]);

  const mixed = authors.mixed;
  for (const [name, versions] of stakes) {
    const [first] = versions as [Stake];
    // What somebody else wrote meanwhile, and a command then destroyed, is what has to come back.
    const foreign = versions.findLast((each) => !isFolder(each) && authors.isForeign(name, each.changedAt));
    const base = foreign ?? (point.call || (first.isExtra && !before.has(name)) ? first : undefined);
    if (base) before.set(name, { mode: base.mode, blob: base.blob });
    if (foreign && foreign.changedAt >= (mixed.get(name) ?? 0)) mixed.delete(name);
  }

  const wasUnsaved = covering([...leftOutOf(start), ...commands.flatMap((each) => each.unsaved)]);
  const named = commands
    .flatMap(({ call }) => (call ? arrivalsOf(point.project, call) : []))
    .filter((name) => !wasUnsaved(name));
  const differences = await differencesOf(point, before, after, stakes, named);
  const known = commands.flatMap((each) => (each !== point && each.outcome?.changes) || []);
  const byCommands = new Map(known.flatMap(({ name, after, by }) => (by === 'agent' ? [[name, after]] : [])));
  // An undo changes the times of folders too.
  const hasUndo = history.pointsAfter(point.id).some(({ kind }) => kind === 'undo');
  // An old file that no snapshot sees, such as a log among build output, must not pass for a new one.
  const movedBlobs = new Set(differences.map((each) => each.before?.blob));
  const wasOutOfSight = (name: RawName, now: Version | undefined) =>
    !after.has(name) &&
    !movedBlobs.has(now?.blob) &&
    (realStatAt(point.project, name)?.birthtimeMs ?? 0) < point.from - CLOCK_TICK_MS;
  const changes: Change[] = [];
  const unsaved = new Set(goneUnsaved(point, start, commands, before));
  for (const { time, ...change } of differences) {
    const { name, after: now } = change;
    // A version that an undo has put back is still its first writer's.
    const written = now && stakes.get(name)?.find((stake) => !isFolder(stake) && isSame(stake, now))?.changedAt;
    const isHarmless = !now?.blob || now.blob === EMPTY_BLOB || inGit?.has(now.blob) === true;
    const goneBy = now || hasUndo ? undefined : folderTimeOf(point.project, name);
    const trace = { time: time && (written ?? time), goneBy, isHarmless: isHarmless || time === undefined };
    const by = byCommands.has(name) && isSame(byCommands.get(name), now) ? 'agent' : authors.of(name, trace);
    if (change.before || time === undefined || !(wasUnsaved(name) || wasOutOfSight(name, now)))
      changes.push({ ...change, by: by === 'agent' && mixed.has(name) ? 'both' : by });
    else if (by === 'agent' && !isFolder(now)) unsaved.add(name);
  }
  const gitNotes = describeRefs(point.refs, refs);
  return { at, changes, unsaved: [...unsaved], gitNotes, inner: inner.map(({ id }) => id) };
}

/** Where a call may have put files that no snapshot sees: what it named in the project, less folders that were there. */
function arrivalsOf(project: string, { named, found }: Call): RawName[] {
  const inodes = new Map(found.map(([name, [inode]]) => [name, inode]));
  return named.filter((name) => {
    const stat = realStatAt(project, name);
    return stat && !isOutside(name) && !(stat.isDirectory() && stat.ino === inodes.get(name));
  });
}

function folderTimeOf(project: string, name: RawName): number | undefined {
  return [...foldersAbove(name), ''].map((folder) => realStatAt(project, folder)).find(Boolean)?.mtimeMs;
}

/** The points of the same agent that lie wholly within a turn or a goal. */
function innerPoints(history: History, point: Point, authors: Authors, until: number): Point[] {
  return history.pointsAfter(point.id).filter(({ kind, call, agent, from, outcome }) => {
    if (call) return authors.isOwn(call);
    const isOver = outcome !== undefined && outcome.at <= until;
    return kind !== 'undo' && isOver && authors.isOwn({ agent, from, via: 'hook' });
  });
}

function goneUnsaved({ project }: Point, start: Snapshot, commands: readonly Point[], before: Versions): RawName[] {
  const names = [...leftOutOf(start), ...commands.flatMap((each) => each.unsaved)].map(withoutSlash);
  return names.filter((name) => !before.has(name) && !realStatAt(project, name));
}

/** The disk is asked about whatever the later snapshot lacks, since that may only be ignored or left out by now. */
async function differencesOf(
  { project, from, call }: Point,
  before: Versions,
  after: Versions,
  stakes: ReadonlyMap<RawName, Stake[]>,
  named: readonly RawName[],
): Promise<Difference[]> {
  const isOld = (time: number) => time < from - CLOCK_TICK_MS;
  const { found } = walk(project, named, MAX_STAKES + named.length, (name) => name.endsWith('node_modules'));
  const differences: Difference[] = [];
  for (const name of new Set([...before.keys(), ...after.keys(), ...found.keys()])) {
    const was = before.get(name);
    const isExact = call !== undefined && stakes.has(name);
    if (was && isSame(was, after.get(name)) && !(isExact && isFolder(was))) continue;
    const stat = realStatAt(project, name);
    if (stat && stat.ctimeMs === stakes.get(name)?.[0]?.changedAt && isExact) continue;
    // A snapshot may be behind on a folder's mode.
    if (stat?.isDirectory() && isFolder(was) && !isExact) continue;
    const is = (stat?.isDirectory() === false && after.get(name)) || (await versionAt(project, name));
    if (isSame(was, is)) continue;
    const time = stat && (stat.isDirectory() && !isFolder(was) ? stat.birthtimeMs || stat.ctimeMs : stat.ctimeMs);
    differences.push({ name, before: was, after: is, time: time && !isOld(time) ? time : undefined });
  }
  // A file that is new and yet was written long ago has either come with a moved folder, or only come into sight.
  const left = new Set(differences.map((each) => each.before?.blob));
  return differences.filter(
    ({ before: was, after: is, time }) => was || time !== undefined || isFolder(is) || left.has(is?.blob),
  );
}

const settling = new Set<Promise<void>>();

/** Records what came of a point. It never rejects, and a point that it fails on is worked out when it is undone. */
export function settle(history: History, point: Point): Promise<void> {
  const work = outcomeOf(history, point)
    .then((outcome) => history.save({ ...point, undoneAt: history.find(point.id)?.undoneAt, outcome }))
    .catch((error) => history.logger.info(`undo: the end of ${point.id} wasn't recorded: ${messageOf(error)}`))
    .finally(() => settling.delete(work));
  settling.add(work);
  return work;
}

/** Resolves once this process has recorded the ends that it has seen. */
export const whenSettled = () => Promise.all(settling);
