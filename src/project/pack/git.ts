import { dirname, join } from 'node:path';
import type { Deadline } from '../../core/deadline.ts';
import { gitRootOf } from '../../core/project-folders.ts';
import { Git, type GitEnv, IGNORED } from '../git.ts';
import { withoutSlash } from '../names.ts';

const LAST_CHANGES = 10;

/** Those that lead to git and to the person's own ignore rules. GIT_DIR and its like would lead to another project. */
const VARIABLES = ['PATH', 'HOME', 'XDG_CONFIG_HOME', 'GIT_CONFIG_GLOBAL'];

/** What one repository says of the paths below a folder. They are absolute. */
export interface RepositoryListing {
  ignored: ReadonlySet<string>;
  /** The folders that hold a tracked file, and the submodules. */
  tracked: ReadonlySet<string>;
}

export const NO_LISTING: RepositoryListing = { ignored: new Set(), tracked: new Set() };

/** What git says of the repositories in a project. A pack goes on without it, so no failure of git's is an error. */
export class PackGit {
  /** There is a repository, and git couldn't say what it ignores. */
  hasFailed = false;

  constructor(
    private readonly env: GitEnv,
    private readonly deadline: Deadline,
  ) {}

  /** A folder that the repository around it ignores whole, as one of dotfiles does, is no part of it. */
  async governs(folder: string): Promise<boolean> {
    const top = gitRootOf(folder);
    if (top === undefined) return false;
    return top === folder || (await this.#ask(folder, 'check-ignore', '--quiet', '.')) === undefined;
  }

  async list(folder: string): Promise<RepositoryListing> {
    const [index, ignored] = await Promise.all([
      this.#ask(folder, 'ls-files', '-z', '--stage'),
      this.#ask(folder, 'ls-files', '-z', ...IGNORED, '--directory'),
    ]);
    this.hasFailed ||= index === undefined || ignored === undefined;
    if (index === undefined || ignored === undefined) return NO_LISTING;
    const tracked = new Set<string>();
    for (const row of index.split('\0').filter(Boolean)) {
      const path = row.slice(row.indexOf('\t') + 1);
      const isSubmodule = row.startsWith('160000');
      for (let at = isSubmodule ? path : dirname(path); at !== '.' && !tracked.has(at); at = dirname(at))
        tracked.add(at);
    }
    return {
      ignored: new Set(ignored.split('\0').map((path) => `${folder}/${withoutSlash(path)}`)),
      tracked: new Set([...tracked].map((path) => join(folder, path))),
    };
  }

  /** Date, hash and subject, newest first. */
  async lastChanges(folder: string): Promise<string[]> {
    const format = ['-z', '--no-show-signature', '--encoding=UTF-8', '--date=short', '--format=%ad %h %s'];
    const within = gitRootOf(folder) === folder ? [] : ['--', '.'];
    const log = await this.#ask(folder, 'log', `-${LAST_CHANGES}`, ...format, ...within);
    return (log ?? '').split('\0').filter(Boolean);
  }

  /** Undefined when git fails. */
  async #ask(folder: string, ...args: string[]): Promise<string | undefined> {
    const git = new Git('/', Object.fromEntries(Object.entries(this.env).filter(([name]) => VARIABLES.includes(name))));
    const limits = { signal: this.deadline.signal, timeoutMs: Math.ceil(this.deadline.remaining) + 1 };
    // Packing must run nothing of the project's: no monitor that its settings name, and no git that lies in it.
    const printed = await git
      .bytes(['-C', folder, '-c', 'core.fsmonitor=false', ...args], limits)
      .then(String, () => undefined);
    this.deadline.throwIfOver();
    return printed;
  }
}
