import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import type { Deadline } from '../../core/deadline.ts';
import { gitRootOf } from '../../guard/project.ts';
import { checkTime } from './limits.ts';

const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const LAST_CHANGES = 10;

/** Those that lead to git and to the person's own ignore rules. GIT_DIR and its like would lead to another project. */
const VARIABLES = ['PATH', 'HOME', 'XDG_CONFIG_HOME', 'GIT_CONFIG_GLOBAL'];

/** What one repository says of the paths below a folder. They are absolute. */
export interface Listing {
  ignored: ReadonlySet<string>;
  /** The folders that hold a tracked file, and the submodules. */
  tracked: ReadonlySet<string>;
}

export const NO_LISTING: Listing = { ignored: new Set(), tracked: new Set() };

export class Git {
  constructor(
    private readonly env: Readonly<Record<string, string>>,
    private readonly deadline: Deadline,
  ) {}

  /** A folder that the repository around it ignores whole, as one of dotfiles does, is no part of it. */
  async governs(folder: string): Promise<boolean> {
    const top = gitRootOf(folder);
    if (top === undefined) return false;
    return top === folder || (await this.#ask(folder, 'check-ignore', '--quiet', '.')) === undefined;
  }

  /** Undefined when git is missing, or can't read the repository. */
  async list(folder: string): Promise<Listing | undefined> {
    const [index, ignored] = await Promise.all([
      this.#ask(folder, 'ls-files', '-z', '--stage'),
      this.#ask(folder, 'ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'),
    ]);
    if (index === undefined || ignored === undefined) return undefined;
    const tracked = new Set<string>();
    for (const row of index.split('\0').filter(Boolean)) {
      const path = row.slice(row.indexOf('\t') + 1);
      const isSubmodule = row.startsWith('160000');
      for (let at = isSubmodule ? path : dirname(path); at !== '.' && !tracked.has(at); at = dirname(at))
        tracked.add(at);
    }
    return {
      ignored: new Set(ignored.split('\0').map((path) => `${folder}/${path.replace(/\/$/, '')}`)),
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
    const options = {
      cwd: '/',
      env: Object.fromEntries(VARIABLES.map((name) => [name, this.env[name]])),
      maxBuffer: MAX_OUTPUT_BYTES,
      signal: this.deadline.signal,
      timeout: Math.ceil(this.deadline.remaining) + 1,
      killSignal: 'SIGKILL',
    } as const;
    // A repository's settings can name a monitor program, and packing must run nothing of the project's.
    const words = ['-C', folder, '-c', 'core.fsmonitor=false', ...args];
    const printed = await new Promise<string | undefined>((resolve) => {
      execFile('git', words, options, (error, stdout) => resolve(error ? undefined : stdout));
    });
    checkTime(this.deadline);
    return printed;
  }
}
