import { dirname, relative, resolve } from 'node:path';
import type { FileChange } from '../../command/call.ts';
import type { Origin } from '../../core/caller.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { invalidArgument } from '../../core/errors.ts';
import { isWithin, realPath } from '../../core/paths.ts';
import { projectAt } from '../../core/project-folders.ts';
import type { Settings } from '../../core/settings.ts';
import type { Events } from '../../events/events.ts';
import type { GitEnv } from '../git.ts';
import { counted, type RawName, rawName, someNames } from '../names.ts';
import { snapshotSettings } from '../settings.ts';
import { bounded, describeLeftOut, leftOutOf, publicFields } from './records.ts';
import { previewRestore, restoreSnapshot } from './restore.ts';
import { Store } from './store.ts';
import { requireHeld, takeSnapshot } from './take.ts';

interface RestoreRequest {
  folder: string;
  id: string;
  /** Only these files or folders. */
  paths?: readonly string[] | undefined;
}

/** The snapshots of whichever project a folder is in, as commands list, take and restore them. */
export class ProjectSnapshots {
  constructor(
    private readonly config: ConfigFolder,
    private readonly settings: Settings,
    private readonly events: Events,
  ) {}

  /** Newest first. */
  list(folder: string) {
    return this.#storesAt(folder, {})
      .flatMap(({ snapshots }) => snapshots)
      .filter(({ kind }) => kind !== 'end')
      .sort((a, b) => (a.id < b.id ? 1 : -1))
      .map(publicFields);
  }

  /** Fails with `snapshot_skipped` when the file `mustHold` was left out. */
  async take(folder: string, env: GitEnv, prompt = 'Saved by hand', mustHold?: RawName) {
    const store = new Store(this.config, projectAt(folder, {}), env);
    const snapshot = await takeSnapshot(store, prompt, this.settings.get(snapshotSettings));
    const leftOut = leftOutOf(snapshot);
    const taken = publicFields(snapshot);
    this.events.emit('snapshot.taken', taken);
    if (mustHold !== undefined) await requireHeld(store, snapshot, mustHold);
    return { ...taken, ...(leftOut.length > 0 && { leftOut: bounded(leftOut), warning: describeLeftOut(leftOut) }) };
  }

  /** What a restore would do, for a command's policy. */
  changesOf(request: RestoreRequest): FileChange[] {
    const { store, paths = [] } = this.#locate(request, {});
    const what = ['snapshots restore', request.id.slice(0, 40), someNames(paths)].join(' ').trim();
    return [
      { type: 'write', path: store.project },
      { type: 'discard', path: store.project, what },
    ];
  }

  async restore(request: RestoreRequest, env: GitEnv, origin: Origin) {
    const { id } = request;
    const { store, paths } = this.#locate(request, env);
    const spared = this.#sparedFrom(origin, store);
    const limits = this.settings.get(snapshotSettings);
    const { snapshot, undo, written, deleted, left } = await restoreSnapshot(store, id, limits, { paths, spared });
    const files = written.length + deleted.length;
    const leftOut = leftOutOf(snapshot, undo);
    this.events.emit('snapshot.taken', publicFields(undo));
    this.events.emit('snapshot.restored', { id, cwd: snapshot.cwd, prompt: snapshot.prompt, files, undo: undo.id });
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

  async diff(request: RestoreRequest, env: GitEnv, origin: Origin) {
    const { id } = request;
    const { store, paths } = this.#locate(request, env);
    const scope = { paths, spared: this.#sparedFrom(origin, store) };
    const limits = this.settings.get(snapshotSettings);
    const { snapshot, now, written, deleted, left } = await previewRestore(store, id, limits, scope);
    const files = written.length + deleted.length;
    const leftOut = leftOutOf(snapshot, now);
    const note = [
      `Restoring ${id} would change ${counted(files, 'file')}. Nothing was changed.`,
      left.length > 0 &&
        `These differ, but are ignored or have an unsaved file in their place, and would stay: ${someNames(left)}.`,
      leftOut.length > 0 && `These were left out of a snapshot, and wouldn't be touched: ${someNames(leftOut)}.`,
    ];
    return {
      id,
      files,
      written: bounded(written),
      deleted: bounded(deleted),
      left: bounded(left),
      ...(leftOut.length > 0 && { leftOut: bounded(leftOut) }),
      note: note.filter(Boolean).join(' '),
    };
  }

  /** An agent can't go back to older settings of the guard, in a project that has the config folder in it. */
  #sparedFrom(origin: Origin, { project }: Store): RawName[] {
    return origin === 'agent' ? [rawName(relative(project, realPath(this.config.path)))] : [];
  }

  /** The store that has the snapshot, and the paths as that store names them. */
  #locate({ folder, id, paths }: RestoreRequest, env: GitEnv) {
    const store =
      this.#storesAt(folder, env).find(({ ids }) => ids.includes(id)) ??
      new Store(this.config, projectAt(folder, {}), env);
    const nameOf = (path: string) => {
      const real = realPath(resolve(folder, path), false);
      if (isWithin(real, store.project)) return rawName(relative(store.project, real));
      throw invalidArgument('paths', `${path.slice(0, 200)} is outside ${store.project}.`);
    };
    return { store, paths: paths?.map(nameOf) };
  }

  /** The project's store comes last. An agent that was started further down in a repository has one for that folder. */
  #storesAt(folder: string, env: GitEnv): Store[] {
    const root = projectAt(folder, {});
    const upFrom = (path: string): string[] => (path === root ? [root] : [path, ...upFrom(dirname(path))]);
    return upFrom(realPath(folder)).map((path) => new Store(this.config, path, env));
  }
}
