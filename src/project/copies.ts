import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { invalidArgument } from '../core/arguments.ts';
import { TillerError } from '../core/errors.ts';
import { listFolder, quietly, readText, replaceFile } from '../core/files.ts';
import { parseJson } from '../core/json.ts';
import { gitFoldersOf, gitRootOf } from '../guard/project.ts';
import { branchOf, failureOf, Git, pathOfRaw, type RawName, rawNames, readableName } from './git.ts';
import { obstacleAt } from './obstacle.ts';

/** It lies among git's own records of the worktree, and so goes when they do. */
const RECORD = 'tiller-copy.json';

const IGNORED = ['--others', '--ignored', '--exclude-standard'];

const recordSchema = z.object({ format: z.literal(1), path: z.string(), branch: z.string(), root: z.string() });

/** A git worktree on a branch of its own. `root` is the working tree that it was made from. */
export type Copy = Omit<z.output<typeof recordSchema>, 'format'>;

type Env = Record<string, string>;

function readRecord(gitFolder: string): Copy | undefined {
  const { format: _, ...copy } =
    recordSchema.safeParse(parseJson(quietly(() => readText(join(gitFolder, RECORD))) ?? '')).data ?? {};
  return 'path' in copy && existsSync(copy.path) ? copy : undefined;
}

/** The copy that a folder is in. */
export function copyAt(folder: string): Copy | undefined {
  const top = gitRootOf(folder);
  const copy = top === undefined ? undefined : readRecord(gitFoldersOf(top).own);
  return copy && { ...copy, branch: branchOf(copy.path) ?? copy.branch };
}

export function copiesOf(folder: string): Copy[] {
  const top = gitRootOf(folder);
  const worktrees = top && join(gitFoldersOf(top).common, 'worktrees');
  return worktrees ? listFolder(worktrees).flatMap((name) => readRecord(join(worktrees, name)) ?? []) : [];
}

export function repositoryAt(folder: string, env: Env): Git {
  const top = gitRootOf(folder);
  if (top) return new Git(top, env);
  throw new TillerError('not_a_repository', `${folder} is in no git repository. \`git init\` makes one.`);
}

export async function requireCommit(git: Git): Promise<string> {
  const head = await git.head();
  if (head) return head;
  throw new TillerError('no_commit', `${git.folder} has no commit yet. Make one first.`);
}

/** It starts from the project's last commit. What isn't committed there stays there. */
export async function makeCopy(folder: string, wanted: string | undefined, env: Env): Promise<Copy> {
  const git = repositoryAt(copyAt(folder)?.root ?? folder, env);
  const root = realpathSync(git.folder);
  if (wanted !== undefined && !/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,59}$/u.test(wanted))
    throw invalidArgument('name', 'a copy is named by up to 60 letters, digits, _ and -.');
  await requireCommit(git);
  const shelf = join(env.XDG_DATA_HOME || join(env.HOME ?? '/', '.local/share'), 'tiller/copies');
  mkdirSync(shelf, { recursive: true });
  const branches = (await git.text(['for-each-ref', '--format=%(refname)', 'refs/heads/tiller'])).split('\n');
  const named = (name: string) => ({
    path: join(realpathSync(shelf), `${basename(root)}-${name}`),
    branch: `tiller/${name}`,
    root,
  });
  const isFree = ({ path, branch }: Copy) => !existsSync(path) && !branches.includes(`refs/heads/${branch}`);
  let copy = named(wanted ?? 'copy-1');
  if (wanted !== undefined && !isFree(copy))
    throw new TillerError(
      'copy_exists',
      `The branch ${copy.branch} or the folder ${copy.path} exists. Choose another name, or use copy.open.`,
    );
  for (let number = 2; !isFree(copy); number++) copy = named(`copy-${number}`);
  await git.bytes(['worktree', 'add', '--quiet', '--no-track', '-b', copy.branch, copy.path, 'HEAD']);
  replaceFile(join(gitFoldersOf(copy.path).own, RECORD), JSON.stringify({ format: 1, ...copy }));
  return copy;
}

/** `ahead` counts the commits that the project doesn't have. */
export async function workIn({ path, root }: Copy, env: Env): Promise<{ ahead: number; dirty: boolean }> {
  const git = new Git(path, env);
  const [status, projectHead] = await Promise.all([
    git.bytes(['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=none']),
    requireCommit(new Git(root, env)),
  ]);
  const own = readRecord(gitFoldersOf(path).own)?.branch;
  const ahead = await git.text([
    'rev-list',
    '--count',
    '--ignore-missing',
    'HEAD',
    `refs/heads/${own}`,
    `^${projectHead}`,
    '--',
  ]);
  return { ahead: Number(ahead), dirty: status.length > 0 };
}

/** Git's status leaves out the files that it was told not to look at, and repositories among ignored files. */
async function mayHideWork(git: Git): Promise<boolean> {
  const list = (...flags: string[]) => git.bytes(['ls-files', '-z', ...flags]).then(rawNames);
  const [tagged, ignored] = await Promise.all([list('-v'), list(...IGNORED)]);
  const isUnwatched = (entry: RawName) => /^[a-zS] /.test(entry) && existsSync(pathOfRaw(git.folder, entry.slice(2)));
  return tagged.some(isUnwatched) || ignored.some((name) => name.endsWith('/'));
}

/** Removes a copy that holds no work. Git checks that once more by itself, for the files and for the branch. */
export async function releaseCopy(copy: Copy, env: Env): Promise<{ removed: boolean; ahead: number; dirty: boolean }> {
  const work = await workIn(copy, env);
  const project = new Git(copy.root, env);
  const own = readRecord(gitFoldersOf(copy.path).own)?.branch;
  const removed =
    work.ahead === 0 &&
    !work.dirty &&
    !(await mayHideWork(new Git(copy.path, env))) &&
    (await project.ask('worktree', 'remove', copy.path)) !== undefined;
  if (removed && own) await project.ask('branch', '--delete', own);
  return { removed, ...work };
}

const UNFINISHED = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

const isUnfinished = (tree: string) => UNFINISHED.some((name) => existsSync(join(gitFoldersOf(tree).own, name)));

/** An ignored file that the changes of a merge would replace. Git refuses that only when it fast-forwards. */
async function ignoredInTheWay(project: Git, range: string[]): Promise<string | undefined> {
  const written = await project.bytes(['diff', '--name-only', '-z', '--no-renames', '--diff-filter=d', ...range, '--']);
  const places = new Set(rawNames(written).flatMap((name) => obstacleAt(project.folder, name) ?? []));
  const ignored = rawNames(await project.bytes(['ls-files', '-z', ...IGNORED, '--directory']));
  const isAtOrBelow = (name: RawName, top: RawName) => `${name}/`.startsWith(top.replace(/\/?$/, '/'));
  const found = [...places].find((place) =>
    ignored.some((entry) => isAtOrBelow(place, entry) || isAtOrBelow(entry, place)),
  );
  return found && readableName(found);
}

/** Merges a copy's commits into the project's present branch, whole or not at all. */
export async function mergeCopy(copy: Copy, env: Env): Promise<{ hash: string; into: string }> {
  const project = new Git(copy.root, env);
  const refuse = (why: string) => new TillerError('merge_refused', `${why} Nothing was merged.`);
  const { ahead, dirty } = await workIn(copy, env);
  const into = await project.ask('symbolic-ref', '--short', 'HEAD');
  if (isUnfinished(copy.path)) throw refuse('The copy is in the middle of a merge or a rebase.');
  if (dirty) throw refuse('The copy has changes that are not committed. Commit them or put them back first.');
  if (ahead === 0) throw refuse('The copy has no commit that the project lacks.');
  if (!into || isUnfinished(copy.root))
    throw refuse(`${copy.root} is on no branch, or in the middle of a merge or a rebase.`);

  const head = await requireCommit(new Git(copy.path, env));
  const conflict = (names: string[]) =>
    new TillerError(
      'merge_conflict',
      `${copy.branch} conflicts with ${into} in ${names.join(', ')}. The project is as it was. Merge ${into} into the copy, or have the agent do so.`,
      { files: names },
    );
  // From 2.38 git can find a conflict without touching a file.
  const trial = await project.attempt([
    'merge-tree',
    '--write-tree',
    '--name-only',
    '--no-messages',
    '-z',
    'HEAD',
    head,
  ]);
  const [tree, ...conflicting] = trial.stdout.toString().split('\0').filter(Boolean);
  if (trial.code === 1 && conflicting.length > 0) throw conflict(conflicting);
  const ignored = await ignoredInTheWay(project, trial.code === 0 && tree ? ['HEAD', tree] : [`HEAD...${head}`]);
  if (ignored)
    throw refuse(
      `It would replace ${ignored} in the project, which git ignores and couldn't bring back. Move that first.`,
    );
  const flags = ['--no-edit', '--no-autostash', '--no-squash', '--commit'];
  const abort = async () => isUnfinished(copy.root) && (await project.attempt(['merge', '--abort']));
  const merged = await project
    .attempt(['merge', ...flags, '-m', `Merge branch '${copy.branch}'`, head])
    .catch(async (error) => {
      await abort();
      throw error;
    });
  if (merged.code === 0) return { hash: await requireCommit(project), into };
  const unmerged = await project.ask('diff', '--name-only', '--diff-filter=U');
  await abort();
  throw unmerged ? conflict(unmerged.split('\n')) : failureOf('The project is as it was, because git merge', merged);
}
