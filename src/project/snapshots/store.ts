import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { TillerError } from '../../core/errors.ts';
import { makeIgnoredFolder, removeFile } from '../../core/files.ts';
import { Logger } from '../../core/logger.ts';
import { Git } from '../git.ts';
import { Repository } from './repository.ts';

/** FNV-1a. Loading a real hash would show in a hook's time, and the folder's name is in the key too. */
function hashOf(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}

/** One project's snapshots, in a git repository of Tiller's own. The project's repository is only ever read. */
export class Store extends Repository {
  /** The store's git, with the project as its working tree. */
  readonly projectGit: Git;
  readonly userGit: Git;

  constructor(
    readonly config: ConfigFolder,
    readonly project: string,
    env: Record<string, string>,
  ) {
    const name = basename(project)
      .replace(/[^\w-]/g, '')
      .slice(0, 30);
    super(join(config.data, 'snapshots', `${name}-${hashOf(project)}`), env, new Logger(config.log));
    this.userGit = new Git(project, env);
    this.projectGit = this.userGit.with({ ...this.git.env, GIT_WORK_TREE: project });
  }

  override whileLocked<Result>(work: () => Promise<Result>): Promise<Result> {
    if (!existsSync(this.path)) makeIgnoredFolder(this.config.data);
    return super.whileLocked(work);
  }

  async withScratchIndex<Result>(work: (git: Git) => Promise<Result>): Promise<Result> {
    const index = join(this.path, 'index-scratch');
    return work(this.projectGit.with({ GIT_INDEX_FILE: index })).finally(() => removeFile(index));
  }

  skipped(why: string): TillerError {
    return new TillerError('snapshot_skipped', `No snapshot of ${this.project} was taken: ${why}.`);
  }
}
