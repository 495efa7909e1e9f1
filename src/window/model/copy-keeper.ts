import { messageOf } from '../../core/errors.ts';
import { isWithin, realPath } from '../../core/paths.ts';
import type { Copy } from '../../project/copies.ts';
import { carryHooks } from '../../project/copy-hooks.ts';
import { releaseCopy } from '../../project/copy-removal.ts';
import { Git } from '../../project/git.ts';
import type { Workspace } from './workspace.ts';

const distinct = (copies: readonly Copy[]) => new Map(copies.map((each) => [each.path, each])).values();

/** Gives the project's hooks to the copies that a block has come into, however long ago they were made. */
export function enterCopies(copies: readonly Copy[], { env, services }: Workspace): void {
  for (const { path } of distinct(copies))
    carryHooks(new Git(path, env)).catch((error) =>
      services.logger.info(`the copy ${path} didn't get the project's hooks: ${messageOf(error)}`),
    );
}

/** Removes each of these copies that nothing is in any more, or keeps it when it holds work. */
export async function releaseCopies(copies: readonly Copy[], workspace: Workspace): Promise<void> {
  const { sessions, logger } = workspace.services;
  for (const copy of distinct(copies)) {
    const folders = [
      ...workspace.neighbours().flatMap(({ blocks }) => blocks.map(({ folder }) => folder)),
      ...sessions.live().map(({ cwd }) => cwd),
    ];
    if (folders.some((folder) => isWithin(realPath(folder), copy.path))) continue;
    try {
      const outcome = await releaseCopy(copy, workspace.env);
      workspace.emit(outcome.reason ? 'copy.kept' : 'copy.removed', { ...copy, ...outcome });
      if (outcome.reason)
        workspace.say(
          `The copy ${copy.path} was kept, because ${outcome.reason}. "Open copy" in the list of actions goes back to it.`,
        );
    } catch (error) {
      logger.info(`the copy ${copy.path} was left as it is: ${messageOf(error)}`);
    }
  }
}
