import { messageOf } from '../core/errors.ts';
import { isWithin, realPath } from '../core/paths.ts';
import { type Copy, releaseCopy } from '../project/copies.ts';
import type { Workspace } from './workspace.ts';

/** Removes each of these copies that nothing is in any more, or keeps it when it holds work. */
export async function releaseCopies(copies: readonly Copy[], workspace: Workspace): Promise<void> {
  const { sessions, logger } = workspace.surroundings;
  for (const copy of new Map(copies.map((each) => [each.path, each])).values()) {
    const folders = [
      ...workspace.neighbours().flatMap(({ blocks }) => blocks.map(({ folder }) => folder)),
      ...sessions.live().map(({ cwd }) => cwd),
    ];
    if (folders.some((folder) => isWithin(realPath(folder), copy.path))) continue;
    try {
      const { removed, ...work } = await releaseCopy(copy, workspace.env);
      workspace.emit(removed ? 'copy.removed' : 'copy.kept', { ...copy, ...work });
      if (!removed)
        workspace.say(
          `The copy ${copy.path} holds work, and was kept. "Open copy" in the list of actions goes back to it.`,
        );
    } catch (error) {
      logger.info(`the copy ${copy.path} was left as it is: ${messageOf(error)}`);
    }
  }
}
