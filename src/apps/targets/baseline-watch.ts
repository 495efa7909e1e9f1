// Tells a goal which baselines its check really used, however the check named them and whatever it ran to get there.
import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, statSync } from 'node:fs';
import { realPath } from '../../core/paths.ts';

export type Env = Record<string, string>;

interface Watcher {
  isWatched(env: Env): boolean;
  onUse(baseline: { path: string; sha256: string; changedAtMs: number }): void;
}

const watchers = new Set<Watcher>();

/** Until the function that it gives is called. */
export function watchBaselines(isWatched: Watcher['isWatched'], onUse: Watcher['onUse']): () => void {
  const watcher = { isWatched, onUse };
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

/** A screen has matched `baseline`, for a caller with these variables. */
export function noteMatch(env: Env, baseline: string): void {
  for (const { isWatched, onUse } of watchers) {
    if (!isWatched(env)) continue;
    const sha256 = createHash('sha256').update(readFileSync(baseline)).digest('hex');
    // A link may be new, and what it leads to old.
    const changedAtMs = Math.max(statSync(baseline).ctimeMs, lstatSync(baseline).ctimeMs);
    onUse({ path: realPath(baseline), sha256, changedAtMs });
  }
}
