import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { gitFoldersOf } from '../../core/project-folders.ts';
import { covering, type RawName, readableName } from '../../project/names.ts';
import type { Snapshot } from '../../project/snapshots/records.ts';
import type { Store } from '../../project/snapshots/store.ts';
import { type Difference, StoredTrees } from '../../project/snapshots/stored-trees.ts';
import { isCache } from './caches.ts';
import type { Capture } from './records.ts';

/** Past this many names it is faster to ask about the whole project. */
const MAX_ASKED = 200;

/** The store's git, which reads the objects of the project's own repository too. */
export function withCommits({ git, project }: Store) {
  if (!existsSync(join(project, '.git'))) return git;
  return git.with({ GIT_ALTERNATE_OBJECT_DIRECTORIES: join(gitFoldersOf(project).common, 'objects') });
}

/** Undefined outside a repository, and before its first commit. */
export async function headOf({ userGit, project }: Store) {
  if (!existsSync(join(project, '.git'))) return undefined;
  const answer = await userGit.ask('rev-parse', 'HEAD', 'HEAD^{tree}', '--symbolic-full-name', 'HEAD', '--');
  const [commit, tree, ref = ''] = answer?.split('\n') ?? [];
  return commit && tree ? { commit, tree, branch: /^refs\/heads\/(.+)/.exec(ref)?.[1] } : undefined;
}

/**
 * The files of a snapshot that differ from a commit's tree. `git status` would walk the project a second time, and would
 * pass over a file marked assume-unchanged. So it only settles what the two trees leave open.
 */
export async function uncommittedIn(
  store: Store,
  { tree, leftOut }: Pick<Snapshot, 'tree' | 'leftOut'>,
  committed: string,
): Promise<RawName[]> {
  const differing = await new StoredTrees(withCommits(store))
    .differences(committed, tree)
    // A repository with another kind of hash can't be read from the store.
    .catch(() => undefined);
  if (!differing) return statusOf(store, []);

  const submodules = differing.flatMap(({ name, before }) => (before?.mode === '160000' ? name : []));
  const isInSubmodule = covering(submodules);
  const own = differing.filter(({ name }) => !isInSubmodule(name) && !isCache(name));
  if (own.length > MAX_ASKED) return statusOf(store, []);
  const edited = own.filter(isEdit);
  const open = [...own.flatMap((each) => (isEdit(each) ? [] : each.name)), ...submodules, ...leftOut];
  const [unlike, others] = await Promise.all([
    unlikeWhenConverted(store, edited),
    open.length > 0 ? statusOf(store, open) : [],
  ]);
  return [...new Set([...unlike, ...others])].sort();
}

const isEdit = ({ name, before, after }: Difference) =>
  before?.mode === after?.mode && after?.mode !== '120000' && !/^"|[\r\n]/.test(name);

/** A snapshot has a file's bytes, and a commit has them after git's conversions, as of line ends. */
async function unlikeWhenConverted({ userGit }: Store, edited: readonly Difference[]): Promise<RawName[]> {
  if (edited.length === 0) return [];
  const input = Buffer.from(edited.map(({ name }) => `${name}\n`).join(''), 'latin1');
  const ids = (await userGit.attempt(['hash-object', '--stdin-paths'], { input })).stdout.toString().split('\n');
  return edited.flatMap(({ name, before }, at) => (ids[at] === before?.id ? [] : name));
}

async function statusOf({ userGit }: Store, names: readonly RawName[]): Promise<RawName[]> {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'];
  const paths = names.length > MAX_ASKED ? [] : names.map(readableName);
  const lines = await userGit.list(['--literal-pathspecs', 'status', ...flags, '--', ...paths]);
  return lines.map((line) => line.slice(3)).filter((name) => !isCache(name));
}

/** The files in which two captures' commits differ, apart from those that were edited or committed here in between. */
export async function checkedOutBetween({ userGit }: Store, earlier: Capture, later: Capture): Promise<string[]> {
  if (!later.commit) return [];
  // Git's times are whole seconds.
  const second = Math.floor(earlier.at / 1000) - 1;
  const names = async (...args: string[]) =>
    (await userGit.list([...args, '--name-only', '--no-renames', '-z', '--']).catch(() => [])).map(readableName);
  const [differing, committed] = await Promise.all([
    names('diff-tree', '-r', earlier.commit ?? `HEAD@{${second}}`, later.commit),
    names('log', '--format=', `--max-age=${second}`, later.commit, '--not', '--remotes'),
  ]);
  const own = new Set([...committed, ...later.uncommitted]);
  return differing.filter((path) => !own.has(path));
}
