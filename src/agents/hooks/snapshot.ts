import { resolve } from 'node:path';
import { currentEnvironment, currentFolder } from '../../core/caller.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { toFailure } from '../../core/errors.ts';
import { projectAt } from '../../core/project-folders.ts';
import { spoolEvent } from '../../events/spool.ts';
import { readLimits } from '../../project/snapshots/limits.ts';
import { Store } from '../../project/snapshots/store.ts';
import { takeSnapshot } from '../../project/snapshots/take.ts';

/** Saves the project before a turn, with or without a runtime. Resolves to the reason where it could not. */
export async function snapshotHook(
  config: ConfigFolder,
  folder: string | undefined,
  text: string,
): Promise<string | undefined> {
  try {
    const limits = readLimits(config);
    if (!limits.enabled) return undefined;
    const env = currentEnvironment();
    const store = new Store(config, projectAt(resolve(currentFolder(), folder ?? '.'), env), env);
    const { id, cwd, prompt, files } = await takeSnapshot(store, text, limits);
    spoolEvent(config, 'snapshot.taken', { id, cwd, prompt, files });
    return undefined;
  } catch (error) {
    return toFailure(error).message;
  }
}
