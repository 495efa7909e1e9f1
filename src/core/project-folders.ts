import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { quietly } from './files.ts';
import { exists, realPath } from './paths.ts';

/** The top of the git working tree that holds a path. Found without git, which would double a hook's time. */
export function gitRootOf(path: string): string | undefined {
  if (!path.startsWith('/')) return undefined;
  const git = join(path, '.git');
  // Codex's sandbox leaves an empty one in each folder that it may write, such as /tmp.
  if (exists(git) && quietly(() => readdirSync(git).length) !== 0) return path;
  return path === '/' ? undefined : gitRootOf(dirname(path));
}

/** The project of an agent that starts in a folder. It is fixed then, so a later `cd` doesn't widen it. */
export function projectAt(folder: string, env: Readonly<Record<string, string>>): string {
  const real = realPath(folder);
  // Gemini CLI sets Claude Code's variable for its hooks alone, which must have the same project as its other calls.
  const named = env.CLAUDE_PROJECT_DIR === env.GEMINI_PROJECT_DIR ? undefined : env.CLAUDE_PROJECT_DIR;
  return named?.startsWith('/') ? realPath(named) : (gitRootOf(real) ?? real);
}

/** Where git keeps a working tree's own records, and those that its worktrees share. Found without starting git. */
export function gitFoldersOf(root: string): { own: string; common: string } {
  const own = followPointer(root, '.git') ?? resolve(root, '.git');
  return { own, common: followPointer(own, 'commondir') ?? own };
}

/** The path that one of git's pointer files holds. */
function followPointer(folder: string, file: string): string | undefined {
  const text = quietly(() => readFileSync(join(folder, file), 'utf8'));
  return text && resolve(folder, text.trim().replace(/^gitdir: /, ''));
}

/** For a copy (a linked worktree), the checkout that it was made from. */
export function mainCheckoutOf(project: string): string | undefined {
  const { own, common } = gitFoldersOf(project);
  return own !== common && common.endsWith('/.git') ? realPath(dirname(common)) : undefined;
}

/** A main checkout and its copies. A copy stands alone, but for git's records of it. */
export function withCopies(project: string): string[] {
  const { own, common } = gitFoldersOf(project);
  if (own !== common) return [project, realPath(own)];
  const linked = (quietly(() => readdirSync(join(common, 'worktrees'))) ?? []).flatMap(
    (name) => followPointer(join(common, 'worktrees', name), 'gitdir') ?? [],
  );
  return [project, ...linked.map((entry) => realPath(dirname(entry)))];
}
