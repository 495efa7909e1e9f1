import { resolve } from 'node:path';
import { currentEnvironment, currentFolder } from '../../core/caller.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { toFailure } from '../../core/errors.ts';
import { projectAt } from '../../core/project-folders.ts';
import { spoolEvent } from '../../events/spool.ts';
import { readLimits } from '../../project/snapshots/limits.ts';
import { describeLeftOut, publicFields } from '../../project/snapshots/records.ts';
import { Store } from '../../project/snapshots/store.ts';
import { takeSnapshot } from '../../project/snapshots/take.ts';
import { beginTurn } from '../../project/undo/spans.ts';
import { isPersonsPrompt } from './goal-work.ts';
import { turnEnded } from './undo.ts';

export { protectTool, toolEnded, turnEnded } from './undo.ts';

/** Saves the project before a turn, with or without a runtime. Resolves to what wasn't saved, and why. */
export async function snapshotHook(
  config: ConfigFolder,
  folder: string | undefined,
  text: string,
  { owner, conversation }: { owner: string; conversation: string | undefined },
): Promise<string | undefined> {
  try {
    const limits = readLimits(config);
    if (!limits.enabled) return undefined;
    const env = currentEnvironment();
    const store = new Store(config, projectAt(resolve(currentFolder(), folder ?? '.'), env), env);
    const isTurn = isPersonsPrompt(text);
    // A client runs no hook for a turn that the person interrupts.
    if (isTurn) await turnEnded(config, owner);
    const snapshot = await takeSnapshot(store, text, limits, { isTurn });
    if (isTurn) await beginTurn(config, owner, { ...snapshot, label: snapshot.prompt, agent: { conversation } }, env);
    const { at: _, ...fields } = publicFields(snapshot);
    spoolEvent(config, 'snapshot.taken', fields);
    // Large ignored files are usual, and no news at each turn.
    return snapshot.leftOut.length > 0 ? describeLeftOut(snapshot.leftOut) : undefined;
  } catch (error) {
    return toFailure(error).message;
  }
}
