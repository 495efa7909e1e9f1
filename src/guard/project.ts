import { readdirSync, readFileSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import { quietly } from '../core/files.ts';
import { capture } from '../process/capture.ts';
import { exists, realPath } from './paths.ts';

/** The top of the git working tree that holds a path. Found without git, which would double a hook's time. */
export function gitRootOf(path: string): string | undefined {
  if (!path.startsWith('/')) return undefined;
  if (exists(join(path, '.git'))) return path;
  return path === '/' ? undefined : gitRootOf(dirname(path));
}

/** The project of an agent that starts in a folder. It is fixed then, so a later `cd` doesn't widen it. */
export function projectAt(folder: string, env: Readonly<Record<string, string>>): string {
  const real = realPath(folder);
  return env.CLAUDE_PROJECT_DIR?.startsWith('/') ? realPath(env.CLAUDE_PROJECT_DIR) : (gitRootOf(real) ?? real);
}

/** Where git keeps a working tree's own records, and those that its worktrees share. Found without starting git. */
export function gitFoldersOf(root: string): { own: string; common: string } {
  const read = (path: string) => quietly(() => readFileSync(path, 'utf8').trim());
  const own = resolve(root, read(join(root, '.git'))?.replace(/^gitdir: /, '') ?? '.git');
  return { own, common: resolve(own, read(join(own, 'commondir')) ?? '.') };
}

/** The project, and if it is a git working tree, the repository's other ones. */
export function withWorktrees(project: string): string[] {
  const pointer = (file: string, from: string) => {
    const target = quietly(() => readFileSync(file, 'utf8'))?.replace(/^gitdir: /, '');
    return target === undefined ? undefined : resolve(from, target.trim());
  };
  const { common } = gitFoldersOf(project);
  const linked = (quietly(() => readdirSync(join(common, 'worktrees'))) ?? []).flatMap((name) => {
    const folder = join(common, 'worktrees', name);
    return pointer(join(folder, 'gitdir'), folder) ?? [];
  });
  const gitEntries = [...(common.endsWith('/.git') ? [common] : []), ...linked];
  return [project, ...gitEntries.map((entry) => realPath(dirname(entry)))];
}

/** Those of these paths that git ignores. A tracked file never counts, and outside a repository nothing does. */
export async function ignoredAmong(paths: readonly string[]): Promise<Set<string>> {
  const byRoot = new Map<string, string[]>();
  for (const path of paths) {
    const root = gitRootOf(dirname(path));
    // A pattern such as `dist/` matches a path that isn't there yet only if that is written as a folder.
    const name = exists(path) || extname(path) ? path : `${path}/`;
    if (root) byRoot.set(root, [...(byRoot.get(root) ?? []), name]);
  }
  const ignored = new Set<string>();
  for (const [root, names] of byRoot) {
    const { stdout } = await capture('git', ['-C', root, '-c', 'core.quotePath=false', 'check-ignore', '--', ...names]);
    for (const name of stdout.split('\n')) ignored.add(name.replace(/\/$/, ''));
  }
  return ignored;
}
