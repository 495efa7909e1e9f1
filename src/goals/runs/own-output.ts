// Tells what a check writes as it runs from what somebody else edits meanwhile.
import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quietly } from '../../core/files.ts';
import type { TreeComparison } from '../trees/comparison.ts';
import type { RunContext } from './context.ts';

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|rb|java|kts?|scala|swift|cs|php|[ch](pp)?|cc|(ba|z)?sh|mk|toml|ini|cfg)$|(^|\/)(GNUm|M|m)akefile$/;

const REPORT = /(^|\/)(coverage\.(xml|json|out)|cover\.out|lcov\.info|(junit|TEST-)[^/]*\.xml)$/;

/** How many of the files that its checks write a goal notes at one run. */
export const MAX_WRITTEN = 500;

export const isSource = (path: string) => SOURCE.test(path);

/** A file that has gone has left its time on its folder. */
export function wasWrittenAfter(root: string, path: string, at: number): boolean {
  const stat = quietly(() => lstatSync(join(root, path)));
  if (!stat) return path === '.' || wasWrittenAfter(root, dirname(path), at);
  // `at` is in whole milliseconds, and a file's time is finer.
  return stat.ctimeMs >= at + 1;
}

/**
 * The changed files that are somebody's work, and no output of the checks. `aloneSince` is the time since which only the
 * checks were at work, if there is one. Whatever has appeared since then is theirs, unless it is source code.
 */
export async function editsIn(
  { files, before }: TreeComparison,
  aloneSince: number | undefined,
  { goal, trees }: RunContext,
): Promise<string[]> {
  const { root, commit, uncommitted } = before.capture;
  const mayBeEdits = files.filter(({ path, change, isIgnored }) => {
    if (REPORT.test(path) || goal.writtenByChecks.has(path)) return false;
    if (aloneSince === undefined || !wasWrittenAfter(root, path, aloneSince)) return true;
    // What an earlier run left behind is uncommitted.
    return isSource(path) || !(change === 'added' || isIgnored || !commit || uncommitted.includes(path));
  });
  return trees.withoutOutput(
    root,
    mayBeEdits.map(({ path }) => path),
  );
}
