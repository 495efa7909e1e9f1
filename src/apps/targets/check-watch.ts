// Tells a goal what its check really rested on, however the check named it and whatever it ran to get there.
import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, statSync } from 'node:fs';
import { realPath } from '../../core/paths.ts';

export type Env = Record<string, string>;

interface Watcher {
  /** Whether a caller with these variables is the check. */
  isWatched(env: Env): boolean;
  onBaseline(baseline: { path: string; sha256: string; changedAtMs: number }): void;
  onRules(urls: string[]): void;
}

const watchers = new Set<Watcher>();

const watchersOf = (env: Env) => [...watchers].filter((watcher) => watcher.isWatched(env));

/** Until the function that it gives is called. */
export function watchCheck(watcher: Watcher): () => void {
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

export const isCheck = (env: Env) => watchersOf(env).length > 0;

/** A screen has matched `baseline`, for a caller with these variables. */
export function noteMatch(env: Env, baseline: string): void {
  for (const watcher of watchersOf(env)) {
    const sha256 = createHash('sha256').update(readFileSync(baseline)).digest('hex');
    // A link may be new, and what it leads to old.
    const changedAtMs = Math.max(statSync(baseline).ctimeMs, lstatSync(baseline).ctimeMs);
    watcher.onBaseline({ path: realPath(baseline), sha256, changedAtMs });
  }
}

/** The caller is about to use a tab in which these URLs are mocked or blocked, and not by a check. */
export function noteRules(env: Env, urls: string[]): void {
  for (const watcher of watchersOf(env)) watcher.onRules(urls);
}
