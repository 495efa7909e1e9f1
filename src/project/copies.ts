import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { invalidArgument, TillerError } from '../core/errors.ts';
import { listFolder, quietly } from '../core/files.ts';
import { JsonStore } from '../core/json-store.ts';
import { gitFoldersOf, gitRootOf } from '../core/project-folders.ts';
import { branchOf, Git, type GitEnv } from './git.ts';

const recordSchema = z.object({ path: z.string(), branch: z.string(), root: z.string() });

/** A git worktree on a branch of its own. `root` is the working tree that it was made from. */
export type Copy = z.output<typeof recordSchema>;

/** It lies among git's own records of the worktree, and so goes when they do. */
const recordIn = (gitFolder: string) => new JsonStore(join(gitFolder, 'tiller-copy.json'), recordSchema);

/** A worktree whose record can't be read counts as the person's own, so it is never removed. */
function readRecord(gitFolder: string): Copy | undefined {
  const copy = quietly(() => recordIn(gitFolder).read());
  return copy && existsSync(copy.path) ? copy : undefined;
}

/** The copy that a folder is in. */
export function copyAt(folder: string): Copy | undefined {
  const top = gitRootOf(folder);
  const copy = top === undefined ? undefined : readRecord(gitFoldersOf(top).own);
  return copy && { ...copy, branch: branchOf(copy.path) ?? copy.branch };
}

/** The branch that was made for a copy, whichever it is on. */
export const ownBranchOf = ({ path }: Copy) => readRecord(gitFoldersOf(path).own)?.branch;

export function copiesOf(folder: string): Copy[] {
  const top = gitRootOf(folder);
  const worktrees = top && join(gitFoldersOf(top).common, 'worktrees');
  return worktrees ? listFolder(worktrees).flatMap((name) => readRecord(join(worktrees, name)) ?? []) : [];
}

export function repositoryAt(folder: string, env: GitEnv): Git {
  const top = gitRootOf(folder);
  if (!top) throw new TillerError('not_a_repository', `${folder} is in no git repository. \`git init\` makes one.`);
  // This refuses a copy that a later release made.
  recordIn(gitFoldersOf(top).own).read();
  return new Git(top, env);
}

export async function requireCommit(git: Git): Promise<string> {
  const head = await git.head();
  if (head) return head;
  throw new TillerError('no_commit', `${git.folder} has no commit yet. Make one first.`);
}

/** It starts from the project's last commit. What isn't committed there stays there. Without a name, it gets `stem` and a number. */
export async function makeCopy(folder: string, wanted: string | undefined, env: GitEnv, stem = 'copy'): Promise<Copy> {
  const git = repositoryAt(copyAt(folder)?.root ?? folder, env);
  const root = realpathSync(git.folder);
  if (wanted !== undefined && !/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,59}$/u.test(wanted))
    throw invalidArgument('name', 'a copy is named by up to 60 letters, digits, _ and -.');
  await requireCommit(git);
  const parent = join(env.XDG_DATA_HOME || join(env.HOME ?? '/', '.local/share'), 'tiller/copies');
  mkdirSync(parent, { recursive: true });
  const branches = (await git.text(['for-each-ref', '--format=%(refname)', 'refs/heads/tiller'])).split('\n');
  const named = (name: string) => ({
    path: join(realpathSync(parent), `${basename(root)}-${name}`),
    branch: `tiller/${name}`,
    root,
  });
  const isFree = ({ path, branch }: Copy) => !existsSync(path) && !branches.includes(`refs/heads/${branch}`);
  let copy = named(wanted ?? `${stem}-1`);
  if (wanted !== undefined && !isFree(copy))
    throw new TillerError(
      'copy_exists',
      `The branch ${copy.branch} or the folder ${copy.path} exists. Choose another name, or use copy.open.`,
    );
  for (let number = 2; !isFree(copy); number++) copy = named(`${stem}-${number}`);
  await git.bytes(['worktree', 'add', '--quiet', '--no-track', '-b', copy.branch, copy.path, 'HEAD']);
  recordIn(gitFoldersOf(copy.path).own).write(copy);
  return copy;
}

export function projectHeadOf({ root }: Copy, env: GitEnv): Promise<string> {
  return requireCommit(new Git(root, env));
}

/** `ahead` counts the commits that the project doesn't have. */
export async function workIn(copy: Copy, env: GitEnv, knownHead?: string): Promise<{ ahead: number; dirty: boolean }> {
  const git = new Git(copy.path, env);
  const [dirty, projectHead] = await Promise.all([git.isDirty(), knownHead ?? projectHeadOf(copy, env)]);
  const tips = ['HEAD', `refs/heads/${ownBranchOf(copy)}`];
  const ahead = await git.text(['rev-list', '--count', '--ignore-missing', ...tips, `^${projectHead}`, '--']);
  return { ahead: Number(ahead), dirty };
}
