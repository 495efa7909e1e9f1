import { readFile, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { isWithin, realPath } from '../../core/paths.ts';

/** An absolute path in a shell line or a variable, perhaps with a name for the home folder at its start. */
const PATH = /(?<![\w.~/})-])(~|\$HOME|\$\{HOME\})?(?:\/[^\s/:;'"`$&|<>()]+)+/g;

/** Finds a folder's path in a text, but not in the name of another. A full stop after it may end a sentence. */
export const mentionsOf = (folder: string) =>
  new RegExp(String.raw`(?<![\w.])${folder.replace(/[^\w/]/g, '\\$&')}(?!\.?[\w-])`, 'g');

/** Turns whatever leads into a project into the same place in a copy of it. */
export class Relocation {
  readonly #root: RegExp;

  constructor(
    readonly root: string,
    readonly copy: string,
    private readonly home: string | undefined,
  ) {
    this.#root = mentionsOf(root);
  }

  path(path: string): string {
    return isWithin(path, this.root) ? join(this.copy, relative(this.root, path)) : path;
  }

  /** For a command or a variable, which may reach the project through a link or through `~`. */
  text(text: string): string {
    return this.#plain(text).replace(PATH, (written, home = '') => {
      const path = home ? this.home + written.slice(home.length) : written;
      const way = [path, realPath(path, false), realPath(path)].find((each) => isWithin(each, this.root));
      return way ? this.path(way) : written;
    });
  }

  /** Rewrites a text file of the copy that names the project. */
  async file(path: string): Promise<void> {
    const bytes = await readFile(path);
    if (bytes.includes(this.root) && !bytes.includes(0)) await writeFile(path, this.#plain(bytes.toString()));
  }

  /** Makes the link at `to` lead where one at `from` with this target does, or to the copy of that. */
  async link(from: string, to: string, target?: string): Promise<void> {
    const written = target ?? (await readlink(from));
    const goal = resolve(dirname(from), written);
    const moved = this.path(isWithin(goal, this.root) ? goal : realPath(goal, false));
    await rm(to, { force: true });
    await symlink(moved === resolve(dirname(to), written) ? written : moved, to);
  }

  #plain(text: string): string {
    return text.replace(this.#root, () => this.copy);
  }
}
