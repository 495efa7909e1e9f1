import { dirname, relative, resolve } from 'node:path';
import type { Call } from '../../command/call.ts';
import { invalidArgument } from '../../core/errors.ts';
import { isWithin, realPath } from '../../core/paths.ts';
import { projectAt } from '../../core/project-folders.ts';
import type { RawName } from '../../project/names.ts';
import { rawName, someNames } from '../../project/names.ts';
import { snapshotSettings } from '../../project/settings.ts';
import { bounded, describeLeftOut, leftOutOf, publicFields } from '../../project/snapshots/describe.ts';
import { restoreSnapshot } from '../../project/snapshots/restore.ts';
import { Store } from '../../project/snapshots/store.ts';
import { requireHeld, takeSnapshot } from '../../project/snapshots/take.ts';
import type { WindowServices } from './services.ts';

type Env = Record<string, string>;

const storeAt = ({ config }: WindowServices, folder: string, env: Env) => new Store(config, projectAt(folder, {}), env);

/** The project's store comes last. An agent that was started further down in a repository has one for that folder. */
function storesAt({ config }: WindowServices, folder: string, env: Env): Store[] {
  const root = projectAt(folder, {});
  const upFrom = (path: string): string[] => (path === root ? [root] : [path, ...upFrom(dirname(path))]);
  return upFrom(realPath(folder)).map((path) => new Store(config, path, env));
}

/** Newest first. */
export function listSnapshots(services: WindowServices, folder: string) {
  return storesAt(services, folder, {})
    .flatMap(({ snapshots }) => snapshots)
    .sort((a, b) => (a.id < b.id ? 1 : -1))
    .map(publicFields);
}

/** Fails with `snapshot_skipped` when the file `mustHold` was left out. */
export async function saveProject(
  services: WindowServices,
  folder: string,
  env: Env,
  prompt: string,
  mustHold?: RawName,
) {
  const store = storeAt(services, folder, env);
  const snapshot = await takeSnapshot(store, prompt, services.settings.get(snapshotSettings));
  const leftOut = leftOutOf(snapshot);
  const taken = publicFields(snapshot);
  services.events.emit('snapshot.taken', taken);
  if (mustHold !== undefined) await requireHeld(store, snapshot, mustHold);
  return { ...taken, ...(leftOut.length > 0 && { leftOut: bounded(leftOut), warning: describeLeftOut(leftOut) }) };
}

export async function restoreProject(
  services: WindowServices,
  folder: string,
  env: Env,
  id: string,
  call: Call,
  paths?: readonly string[],
) {
  const { settings, events, config } = services;
  const store = storesAt(services, folder, env).find(({ ids }) => ids.includes(id)) ?? storeAt(services, folder, env);
  const nameOf = (path: string) => rawName(relative(store.project, path));
  const scope = {
    paths: paths?.map((path) => {
      const real = realPath(resolve(folder, path), false);
      if (!isWithin(real, store.project))
        throw invalidArgument('paths', `${path.slice(0, 200)} is outside ${store.project}.`);
      return nameOf(real);
    }),
    // An agent can't go back to older settings of the guard, in a project that has the config folder in it.
    spared: call.caller.origin === 'agent' ? [nameOf(realPath(config.path))] : [],
  };
  const what = ['snapshots restore', id.slice(0, 40), someNames(scope.paths ?? [])].join(' ').trim();
  if (call.caller.origin === 'agent') {
    await call.guard.judgeChange({ type: 'write', path: store.project }, call);
    await call.guard.judgeChange({ type: 'discard', path: store.project, what }, call);
  }

  const { snapshot, undo, written, deleted, left } = await restoreSnapshot(
    store,
    id,
    settings.get(snapshotSettings),
    scope,
  );
  const files = written.length + deleted.length;
  const leftOut = leftOutOf(snapshot, undo);
  events.emit('snapshot.taken', publicFields(undo));
  events.emit('snapshot.restored', { id, cwd: snapshot.cwd, prompt: snapshot.prompt, files, undo: undo.id });
  const note = [
    `Restored ${files} files. Restoring ${undo.id} undoes this.`,
    left.length > 0 &&
      `These differ, but are ignored or have an unsaved file in their place, and stayed: ${someNames(left)}. To put an ignored one back, give its path.`,
    leftOut.length > 0 && `These were left out of a snapshot, and not touched: ${someNames(leftOut)}.`,
  ];
  return {
    id,
    files,
    undo: undo.id,
    written: bounded(written),
    deleted: bounded(deleted),
    left: bounded(left),
    ...(leftOut.length > 0 && { leftOut: bounded(leftOut) }),
    note: note.filter(Boolean).join(' '),
  };
}
