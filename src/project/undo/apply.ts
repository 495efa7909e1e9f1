import { chmodSync, mkdirSync, renameSync, rmdirSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { TillerError, toFailure } from '../../core/errors.ts';
import { PRIVATE_FILE, PROCESS_TAG, quietly } from '../../core/files.ts';
import { pathOfRaw, someNames } from '../names.ts';
import { readLimits } from '../snapshots/limits.ts';
import type { Store } from '../snapshots/store.ts';
import { StoredTrees } from '../snapshots/stored-trees.ts';
import { takeSnapshot } from '../snapshots/take.ts';
import type { History } from './history.ts';
import type { Plan, Step } from './plan.ts';
import type { Point } from './records.ts';
import { saveStakes } from './stakes.ts';
import { isFolder, isLink, isSame, isUnreadable } from './versions.ts';

/** The snapshot of the present must not push out the one that is about to be read. */
const HELD_MS = 120_000;

/**
 * Carries out a plan, and resolves to the id of the point that undoes it. Nothing is overwritten or deleted that this
 * point doesn't hold. Unless `isPartial`, the next undo goes further back.
 */
export async function applyPlan(history: History, plan: Plan, isPartial: boolean): Promise<string> {
  const { point, outcome, steps } = plan;
  const store = history.storeOf(point);
  await store.whileLocked(async () => {
    await store.verify();
    const snapshot = store.find(point.id);
    if (snapshot) await store.save({ ...snapshot, keptUntil: Math.max(snapshot.keptUntil, Date.now() + HELD_MS) });
  });
  const { id, at } = await savePresent(store, plan);
  const undid = isPartial ? [] : [point.id, ...outcome.inner].filter((each) => isToUndo(history.find(each), point));
  const changes = steps.map(({ name, now, wanted }) => ({ name, before: now, after: wanted, by: 'agent' as const }));
  const own = {
    kind: 'undo',
    label: point.label,
    agent: {},
    stakes: [],
    unsaved: [],
    refs: [],
  } satisfies Partial<Point>;
  const result = { at, changes, unsaved: [], gitNotes: [], inner: [] };
  history.add({ ...own, id, project: point.project, from: at, outcome: result, undid });
  try {
    await store.whileLocked(() => carryOut(store, steps));
  } catch (error) {
    const { error: code, message } = toFailure(error);
    const next = `The undo stopped halfway. Run it again to finish, or go back with \`tiller undo ${id} --confirm\`.`;
    throw new TillerError(code === 'internal_error' ? 'storage_failed' : code, `${message} ${next}`, { undo: id });
  }
  mark(history, undid, Date.now());
  // Undoing an undo makes its points count again.
  if (!isPartial) mark(history, point.undid ?? [], point.undoneAt === undefined ? undefined : Date.now());
  return id;
}

const isToUndo = (point: Point | undefined, outer: Point) => point?.id === outer.id || point?.undoneAt === undefined;

function mark(history: History, ids: readonly string[], undoneAt: number | undefined): void {
  for (const point of ids.flatMap((id) => history.find(id) ?? [])) history.save({ ...point, undoneAt });
}

/** A file that can't be read can't be saved, so it isn't replaced. */
function setsModeOnly({ now, wanted }: Step): boolean {
  return [now, wanted].every((each) => each && !isFolder(each) && !isLink(each)) && [now, wanted].some(isUnreadable);
}

async function savePresent(store: Store, { point, steps }: Plan) {
  const limits = readLimits(store.config);
  const snapshot = await takeSnapshot(store, `Before undoing ${point.id}`, limits, { kind: 'command' });
  const going = steps.filter((step) => step.now && !isFolder(step.now) && !setsModeOnly(step));
  const names = going.map(({ name }) => name);
  const { stakes } = await saveStakes(store, snapshot, names, limits);
  const saved = new Map(stakes.map((stake) => [stake.name, stake]));
  const unsaved = going.filter(({ name, now }) => !isSame(saved.get(name), now)).map(({ name }) => name);
  if (unsaved.length === 0) return snapshot;
  const message = `${someNames(unsaved)} couldn't be saved first, or changed just now, so nothing was undone. Move it away, or try again.`;
  throw new TillerError('snapshot_skipped', message);
}

async function carryOut({ project, git }: Store, steps: readonly Step[]): Promise<void> {
  const at = (name: string) => pathOfRaw(project, name);
  const trees = new StoredTrees(git);
  // A folder gets its mode last, since that may keep its owner out.
  for (const { name, now } of steps) if (now && isFolder(now)) chmodSync(at(name), (now.mode & 0o7777) | 0o700);
  for (const { name, now, wanted } of steps.toReversed()) {
    if (!now || (wanted && isFolder(now) === isFolder(wanted))) continue;
    if (isFolder(now)) rmdirSync(at(name));
    else unlinkSync(at(name));
  }
  for (const step of steps) {
    const { name, wanted } = step;
    if (!wanted) continue;
    if (setsModeOnly(step)) {
      chmodSync(at(name), wanted.mode & 0o7777);
      continue;
    }
    mkdirSync(at(dirname(name)), { recursive: true });
    if (!wanted.blob) {
      // An undo that stops halfway and is run again takes this folder for done.
      if (isFolder(wanted)) mkdirSync(at(name), { recursive: true, mode: (wanted.mode & 0o7777) | 0o700 });
      continue;
    }
    const content = await trees.content(wanted.blob);
    const draft = at(join(dirname(name), `.tiller-${PROCESS_TAG}.tmp`));
    try {
      if (isLink(wanted)) symlinkSync(content, draft);
      else {
        writeFileSync(draft, content, { mode: PRIVATE_FILE });
        chmodSync(draft, wanted.mode & 0o7777);
      }
      renameSync(draft, at(name));
    } finally {
      quietly(() => unlinkSync(draft));
    }
  }
  for (const { name, wanted } of steps.toReversed())
    if (wanted && isFolder(wanted)) chmodSync(at(name), wanted.mode & 0o7777);
}
