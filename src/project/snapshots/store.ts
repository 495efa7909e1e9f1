import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { TillerError } from '../../core/errors.ts';
import { makeIgnoredFolder, removeFile } from '../../core/files.ts';
import { Logger } from '../../core/logger.ts';
import { isWithin, realPath } from '../../core/paths.ts';
import { Git, type GitEnv } from '../git.ts';
import { keyOf } from '../key.ts';
import { Repository } from './repository.ts';

/** Such a folder is too large and too private to be saved whole. */
export const holdsHome = (folder: string, env: GitEnv) => isWithin(realPath(env.HOME ?? '/'), folder);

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
    super(join(config.data, 'snapshots', keyOf(project)), env, new Logger(config.log));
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

  get holdsHome(): boolean {
    return holdsHome(this.project, this.userGit.env);
  }

  skipped(why: string): TillerError {
    return new TillerError('snapshot_skipped', `No snapshot of ${this.project} was taken: ${why}.`);
  }
}
