import { chmodSync, rmdirSync, unlinkSync } from 'node:fs';
import { TillerError, toFailure } from '../../core/errors.ts';
import { ifPresent, quietly } from '../../core/files.ts';
import { foldersAbove, foldersHolding, pathOfRaw, type RawName, withoutSlash } from '../names.ts';
import { clearWay, obstacleAt } from '../obstacle.ts';
import type { Limits } from './limits.ts';
import { statIn } from './listing.ts';
import { ignoredAmong, planRestore, type RestorePlan, type RestoreScope } from './plan.ts';
import { enforceQuota } from './quota.ts';
import { type Snapshot, usualMode } from './records.ts';
import type { Store } from './store.ts';
import { takeWhileLocked } from './take.ts';

/**
 * Makes the project's files what they were. Nothing is overwritten or deleted that `undo`, the snapshot of how things
 * stood just before, doesn't hold. `left` differ and stay, as git ignores them or something unsaved is in their place.
 */
export async function restoreSnapshot(store: Store, id: string, limits: Limits, scope: RestoreScope) {
  requireSnapshot(store, id);
  return store
    .whileLocked(async () => {
      // It may have been dropped during the wait for the lock.
      const snapshot = requireSnapshot(store, id);
      await store.verify();
      const undo = await takeWhileLocked(store, `Before restoring ${id}`, limits);
      const plan = await planRestore(store, snapshot, undo, scope);
      if (plan.replaced.length > 0) await store.save({ ...undo, replaced: plan.replaced });
      const done = await applyPlan(store, plan, snapshot, undo).catch((error) => {
        const { error: code, message } = toFailure(error);
        const next = `The restore stopped halfway. Restoring ${undo.id} goes back to how things were.`;
        throw new TillerError(code === 'internal_error' ? 'storage_failed' : code, `${message} ${next}`, {
          undo: undo.id,
        });
      });
      return { snapshot, undo, ...done };
    })
    .finally(() => enforceQuota(store, limits));
}

/** What `restoreSnapshot` would do now. No file of the project changes. */
export async function previewRestore(store: Store, id: string, limits: Limits, scope: RestoreScope) {
  requireSnapshot(store, id);
  return store.whileLocked(async () => {
    const snapshot = requireSnapshot(store, id);
    const now = await takeWhileLocked(store, `Compared with ${id}`, limits, { kind: 'end' });
    const { target, present, changes, left, mayChangeMode } = await planRestore(store, snapshot, now, scope);
    const modeIn = ({ modes }: Snapshot, name: RawName) =>
      modes.unusual.get(name) ?? usualMode(modes, target.get(name)?.mode === '100755');
    const otherModes = [...snapshot.modes.unusual.keys(), ...now.modes.unusual.keys()].filter(
      (name) => mayChangeMode(name) && modeIn(snapshot, name) !== modeIn(now, name),
    );
    const deleted = [...changes].filter((name) => !target.has(name));
    const isGoing = new Set(deleted);
    for (const name of changes) {
      const obstacle = present.has(name) ? undefined : obstacleAt(store.project, name);
      const isFolderGoing = obstacle === name && deleted.some((each) => each.startsWith(`${name}/`));
      if (obstacle !== undefined && !isGoing.has(obstacle) && !isFolderGoing) left.add(name);
    }
    const written = [...new Set([...changes, ...otherModes])].filter((name) => target.has(name) && !left.has(name));
    return { snapshot, now, written: written.sort(), deleted: deleted.sort(), left: [...left].sort() };
  });
}

function requireSnapshot(store: Store, id: string): Snapshot {
  const snapshot = store.find(id);
  if (snapshot && store.holdsHome) {
    const message = `Snapshot ${id} holds only the files of one command in the home folder. Use \`tiller undo ${id}\`.`;
    throw new TillerError('snapshot_skipped', message);
  }
  if (snapshot) return snapshot;
  if (store.ids.includes(id))
    throw new TillerError('snapshot_damaged', `The record of snapshot ${id} is damaged, and nothing was changed.`);
  throw new TillerError(
    'snapshot_not_found',
    `${store.project} has no snapshot ${id.slice(0, 40)}. \`tiller snapshots list\` shows them.`,
  );
}

async function applyPlan(store: Store, plan: RestorePlan, snapshot: Snapshot, undo: Snapshot) {
  const { target, present, changes, left } = plan;
  const [written, deleted] = [new Set<RawName>(), [] as RawName[]];
  const missingFolders = [...snapshot.modes.unusual].filter(([name]) => name.endsWith('/') && !statIn(store, name));
  const apply = async (names: RawName[]) => {
    for (const name of names) changes.delete(name);
    for (const name of names.filter((each) => !target.has(each))) {
      remove(store, name);
      deleted.push(name);
    }
    // What stands in a missing file's way is not to be touched, or it would have been deleted above.
    for (const name of names) if (!present.has(name) && !clearWay(store.project, name)) left.add(name);
    const coming = names.filter((name) => target.has(name) && !left.has(name));
    await checkOut(store, coming, plan);
    for (const name of coming) written.add(name);
  };

  // A file is ignored if either the present rules or the restored ones say so, and those come back first.
  const isRules = (name: RawName) =>
    /(^|\/)\.gitignore$/.test(name) && (present.has(name) || clearWay(store.project, name));
  await apply([...changes].filter(isRules));
  const atRisk = [...changes].filter((name) => present.has(name) && !plan.isAsked(name));
  for (const name of await ignoredAmong(store, atRisk)) left.add(name);
  await apply([...changes].filter((name) => !left.has(name)));

  const others = [...snapshot.modes.unusual.keys(), ...undo.modes.unusual.keys()].filter(plan.mayChangeMode);
  for (const name of new Set([...written, ...others])) {
    const stat = left.has(name) ? undefined : statIn(store, name);
    const mode = snapshot.modes.unusual.get(name) ?? usualMode(snapshot.modes, Boolean((stat?.mode ?? 0) & 0o100));
    if (!stat?.isFile() || (stat.mode & 0o7777) === mode) continue;
    chmodSync(pathOfRaw(store.project, name), mode);
    written.add(name);
  }
  const made = foldersHolding(written);
  for (const [name, mode] of missingFolders)
    if (made.has(withoutSlash(name))) chmodSync(pathOfRaw(store.project, name), mode);
  return { written: [...written].sort(), deleted: deleted.sort(), left: [...left].sort() };
}

async function checkOut(store: Store, names: RawName[], { target }: RestorePlan): Promise<void> {
  if (names.length === 0) return;
  await store.withScratchIndex(async (git) => {
    await git.writeEntries(names.flatMap((name) => target.get(name) ?? []));
    await git.bytes(['checkout-index', '--force', '--all']);
  });
}

/** Folders that this leaves empty go too. */
function remove({ project }: Store, name: RawName): void {
  ifPresent(() => unlinkSync(pathOfRaw(project, name)));
  for (const folder of foldersAbove(name)) quietly(() => rmdirSync(pathOfRaw(project, folder)));
}
