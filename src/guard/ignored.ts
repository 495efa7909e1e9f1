import { dirname, extname } from 'node:path';
import { exists } from '../core/paths.ts';
import { gitRootOf } from '../core/project-folders.ts';
import { capture } from '../process/execute.ts';

/** Those of these paths that git ignores. A tracked file never counts, and outside a repository nothing does. */
export async function ignoredAmong(paths: readonly string[], { areFiles = false } = {}): Promise<Set<string>> {
  const byRoot = new Map<string, string[]>();
  for (const path of paths) {
    const root = gitRootOf(dirname(path));
    // A pattern such as `dist/` matches a path that isn't there yet only if that is written as a folder.
    const name = areFiles || exists(path) || extname(path) ? path : `${path}/`;
    if (root) byRoot.set(root, [...(byRoot.get(root) ?? []), name]);
  }
  const ignored = new Set<string>();
  for (const [root, names] of byRoot) {
    const { stdout } = await capture('git', ['-C', root, '-c', 'core.quotePath=false', 'check-ignore', '--', ...names]);
    for (const name of stdout.split('\n')) ignored.add(name.replace(/\/$/, ''));
  }
  return ignored;
}
