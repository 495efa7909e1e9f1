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
import { seesTools } from '../../project/undo/begun.ts';
import { refsOf } from '../../project/undo/git-state.ts';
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
    // Claude Code runs no hook when the person interrupts a turn.
    if (isTurn && seesTools(config)) await turnEnded(config, owner);
    const [snapshot, refs] = await Promise.all([takeSnapshot(store, text, limits, { isTurn }), refsOf(store.userGit)]);
    if (isTurn) beginTurn(config, owner, { ...snapshot, label: snapshot.prompt, agent: { conversation }, refs }, env);
    const { at: _, ...fields } = publicFields(snapshot);
    spoolEvent(config, 'snapshot.taken', fields);
    // Large ignored files are usual, and no news at each turn.
    return snapshot.leftOut.length > 0 ? describeLeftOut(snapshot.leftOut) : undefined;
  } catch (error) {
    return toFailure(error).message;
  }
}
