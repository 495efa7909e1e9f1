import type { Caller } from '../core/caller.ts';
import { projectAt } from '../core/project-folders.ts';
import { snapshotSettings } from '../project/settings.ts';
import { restoreSnapshot } from '../project/snapshots/restore.ts';
import { type Snapshot, Store } from '../project/snapshots/store.ts';
import { takeSnapshot } from '../project/snapshots/take.ts';
import type { Surroundings } from './surroundings.ts';

type Env = Record<string, string>;

const storeAt = ({ config }: Surroundings, folder: string, env: Env) => new Store(config, projectAt(folder, {}), env);

const publicFields = ({ id, at, prompt, cwd, files }: Snapshot) => ({ id, at, prompt, cwd, files });

/** Newest first. */
export function listSnapshots(surroundings: Surroundings, folder: string) {
  const store = storeAt(surroundings, folder, {});
  return store.ids.flatMap((id) => store.find(id) ?? []).map(publicFields);
}

export async function saveProject(surroundings: Surroundings, folder: string, env: Env, prompt: string) {
  const taken = publicFields(
    await takeSnapshot(storeAt(surroundings, folder, env), prompt, surroundings.settings.get(snapshotSettings)),
  );
  surroundings.events.emit('snapshot.taken', taken);
  return taken;
}

export async function restoreProject(
  surroundings: Surroundings,
  folder: string,
  env: Env,
  id: string,
  asker: { caller: Caller; tool: string; confirm?: boolean | undefined },
) {
  const { supervisor, settings, events } = surroundings;
  const store = storeAt(surroundings, folder, env);
  await supervisor.vetDiscard(store.project, `snapshots restore ${id.slice(0, 40)}`, asker);
  const { snapshot, undo, files, left } = await restoreSnapshot(store, id, settings.get(snapshotSettings));
  events.emit('snapshot.taken', publicFields(undo));
  events.emit('snapshot.restored', { id, cwd: snapshot.cwd, prompt: snapshot.prompt, files, undo: undo.id });
  const leftAlone =
    left.length > 0
      ? ` These are ignored, or have an ignored file in their place, and stayed: ${left.slice(0, 20).join(', ')}.`
      : '';
  return {
    id,
    files,
    undo: undo.id,
    left,
    note: `Restored ${files} files. Restoring ${undo.id} undoes this.${leftAlone}`,
  };
}
