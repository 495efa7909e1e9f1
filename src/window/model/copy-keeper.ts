import { messageOf } from '../../core/errors.ts';
import type { Logger } from '../../core/logger.ts';
import { isWithin, realPath } from '../../core/paths.ts';
import type { Copy } from '../../project/copies.ts';
import { carryHooks } from '../../project/copy-hooks.ts';
import { releaseCopy } from '../../project/copy-removal.ts';
import { Git } from '../../project/git.ts';

interface CopyUser {
  readonly env: Record<string, string>;
  emit(kind: string, fields: object): void;
  showNotice(text: string): void;
}

const distinct = (copies: readonly Copy[]) => new Map(copies.map((each) => [each.path, each])).values();

/** Looks after the copies of projects that a workspace's blocks enter and leave. */
export class CopyKeeper {
  constructor(
    private readonly workspace: CopyUser,
    private readonly foldersInUse: () => string[],
    private readonly logger: Logger,
  ) {}

  /** Gives them the project's hooks, however long ago they were made. */
  enter(copies: readonly Copy[]): void {
    for (const { path } of distinct(copies))
      carryHooks(new Git(path, this.workspace.env)).catch((error) =>
        this.logger.info(`the copy ${path} didn't get the project's hooks: ${messageOf(error)}`),
      );
  }

  /** Removes each one that nothing is in any more, or keeps it when it holds work. */
  async release(copies: readonly Copy[]): Promise<void> {
    const { workspace } = this;
    for (const copy of distinct(copies)) {
      if (this.foldersInUse().some((folder) => isWithin(realPath(folder), copy.path))) continue;
      try {
        const outcome = await releaseCopy(copy, workspace.env);
        workspace.emit(outcome.reason ? 'copy.kept' : 'copy.removed', { ...copy, ...outcome });
        if (outcome.reason)
          workspace.showNotice(
            `The copy ${copy.path} was kept, because ${outcome.reason}. "Open copy" in the list of actions goes back to it.`,
          );
      } catch (error) {
        this.logger.info(`the copy ${copy.path} was left as it is: ${messageOf(error)}`);
      }
    }
  }
}
