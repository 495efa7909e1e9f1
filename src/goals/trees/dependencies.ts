// Installed dependencies are copied, not linked. Through a link, a package would find the project's changed code by its
// real path, and a tool would write its caches into the project.
import { constants, existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, readlink, realpath, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { basename, delimiter, dirname, join, relative, resolve } from 'node:path';
import { TillerError } from '../../core/errors.ts';
import { isWithin } from '../../core/paths.ts';
import { forEachAtOnce } from '../../core/serial-queue.ts';
import { isFolder } from '../../process/programs.ts';
import { rawName } from '../../project/names.ts';
import { isRegenerable } from '../../project/regenerable.ts';
import type { Relocation } from './relocation.ts';

const MAX_GIB = 2;
const MAX_FOLDERS_SEARCHED = 20_000;
const COPIES_AT_ONCE = 8;

/** A project may keep these in its history, and then they are part of the starting code. */
const VENDORED = /(^|\/)(vendor|vendor\/bundle|deps|Pods|bower_components|[^/]+\.egg-info|\.yarn\/(cache|unplugged))$/;
const LOADERS = /^\.pnp\.(cjs|loader\.mjs)$/;
const CACHES = /\/(__pycache__|node_modules\/\.(cache|vite|vite-temp|vitest))$/;

/** Launchers and editable installs, which hold the project's path. */
const NAMES_THE_PROJECT = /\/\.?bin\/[^/]+$|\.(pth|egg-link)$|\/(__editable__|_editable_impl_)[^/]*\.py$/;
const MAX_LAUNCHER_BYTES = 1024 * 1024;

const isInstalled = (path: string) =>
  basename(path) === 'node_modules' || ['pyvenv.cfg', 'conda-meta'].some((mark) => existsSync(join(path, mark)));

/** Copies the project's dependencies as they are now. Build output stays behind, as it was made from the changed code. */
export async function copyDependencies(move: Relocation, signal: AbortSignal) {
  const copier = new Copier(move, signal);
  const folders = [move.root];
  for (const folder of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      const name = relative(move.root, path);
      if (entry.isFile() && LOADERS.test(entry.name) && existsSync(move.path(folder)))
        await copyFile(path, move.path(path));
      if (entry.isFile() || entry.name === '.git' || !isFolder(path)) continue;
      const isOutput = isRegenerable(move.root, rawName(name), true);
      if (isInstalled(path) || (isOutput && VENDORED.test(name) && !existsSync(move.path(path))))
        await copier.copy(path);
      else if (entry.isDirectory() && !isOutput && folders.length < MAX_FOLDERS_SEARCHED) folders.push(path);
    }
  }
  return { holdsProject: copier.holdsProject };
}

class Copier {
  /** The project itself is installed among them, as a copy of code that may have changed. */
  holdsProject = false;
  #bytes = 0;

  constructor(
    private readonly move: Relocation,
    private readonly signal: AbortSignal,
  ) {}

  async copy(top: string): Promise<void> {
    const [source, target] = [await realpath(top), this.move.path(top)];
    await rm(target, { recursive: true, force: true });
    const folders = [source];
    for (const folder of folders) {
      this.signal.throwIfAborted();
      await mkdir(target + folder.slice(source.length), { recursive: true });
      await forEachAtOnce(await readdir(folder, { withFileTypes: true }), COPIES_AT_ONCE, async (entry) => {
        const from = join(folder, entry.name);
        const to = target + from.slice(source.length);
        if (entry.isDirectory() && !CACHES.test(from)) folders.push(from);
        else if (entry.isFile()) await this.#copyFile(from, to);
        else if (entry.isSymbolicLink()) {
          const goal = resolve(folder, await readlink(from));
          if (isWithin(goal, source)) await symlink(relative(dirname(from), goal) || '.', to);
          else await this.move.link(from, to);
        }
      });
    }
  }

  async #copyFile(from: string, to: string): Promise<void> {
    const { size } = await stat(from);
    this.#bytes += size;
    if (this.#bytes > MAX_GIB * 2 ** 30)
      throw new TillerError('snapshot_skipped', `The project's dependencies take more than ${MAX_GIB} GiB.`);
    await copyFile(from, to, constants.COPYFILE_FICLONE);
    if (size <= MAX_LAUNCHER_BYTES && NAMES_THE_PROJECT.test(to)) await this.move.file(to);
    if (!to.endsWith('.dist-info/direct_url.json')) return;
    const origin = await readFile(to, 'utf8');
    this.holdsProject ||= origin.includes(encodeURI(this.move.root)) && !/"editable":\s*true/.test(origin);
  }
}

/** Python runs this as it starts, after it has read the editable installs of whichever environment it belongs to. */
const SITE_HOOK = `import os, sys
root, copy = os.environ["TILLER_PROJECT"], os.environ["TILLER_PROJECT_COPY"]
def move(path):
    real = os.path.realpath(path)
    return copy + real[len(root):] if (real + os.sep).startswith(root + os.sep) else path
sys.path[:] = [path and move(path) for path in sys.path]
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        mapping, spaces = getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})
        mapping.update({key: move(path) for key, path in mapping.items()})
        spaces.update({key: [move(path) for path in paths] for key, paths in spaces.items()})
`;

/** A check's variables for the copy. `folder` takes a file that leads a Python from outside the project there too. */
export async function environmentFor(env: Record<string, string>, move: Relocation, folder: string) {
  await mkdir(folder);
  await writeFile(join(folder, 'sitecustomize.py'), SITE_HOOK);
  const moved = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, move.text(value)]));
  return {
    ...moved,
    PYTHONPATH: [folder, moved.PYTHONPATH].filter(Boolean).join(delimiter),
    PYTHONDONTWRITEBYTECODE: '1',
    TILLER_PROJECT: move.root,
    TILLER_PROJECT_COPY: move.copy,
  };
}
