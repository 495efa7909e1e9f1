import { copyFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../core/errors.ts';
import { ifPresent, makePrivateFolder, removeFile } from '../../core/files.ts';
import { type Git, gitFileOf } from '../git.ts';
import { isFolderName } from '../names.ts';
import { AcceptanceLog } from './acceptance-log.ts';
import { changedFileOf } from './changed-file.ts';
import { outgoingCommits } from './outgoing.ts';
import { type FilePatch, parsePatches } from './patch.ts';

/** The same output whatever the user's configuration says. A file over a mebibyte counts as binary. */
const SETTINGS = ['-c', 'core.bigFileThreshold=1m', '-c', 'diff.suppressBlankEmpty=false', '-c', 'core.quotePath=true'];
const FORMAT = [
  '--patch-with-raw',
  '-z',
  '--full-index',
  '--no-renames',
  '--no-color',
  '--no-ext-diff',
  '--no-textconv',
  // A submodule's own files belong to its own review. Where it points is a change here, whatever `.gitmodules` says.
  '--ignore-submodules=dirty',
  '--submodule=short',
  '--src-prefix=a/',
  '--dst-prefix=b/',
];

export type WorktreeChanges = Awaited<ReturnType<typeof readChanges>>;

/**
 * What differs from the last commit, or in a copy, from where that left the project, whose last commit is `projectHead`.
 * Accepting a change stages it, so hunks keep their numbers as they are accepted, and git agrees with the view.
 * `dataFolder` is Tiller's own, for the log and for copies of the index.
 */
export async function readChanges(git: Git, dataFolder: string, projectHead?: string) {
  const head = await git.head();
  const fork = head && projectHead ? await git.ask('merge-base', head, projectHead) : undefined;
  const base = fork ?? head ?? (await git.text(['hash-object', '-t', 'tree', '/dev/null']));
  // Git diffs only what an index names, so new files are named in a copy of the user's.
  return withIndexCopy(git, dataFolder, async (scratch) => {
    if (await scratch.text(['ls-files', '--unmerged']))
      throw new TillerError('merge_conflict', `${git.folder} has conflicts. Resolve them with git first.`);
    const stagedTree = await scratch.text(['write-tree']);
    const others = await scratch.list(['ls-files', '-z', '--others', '--exclude-standard']);
    const fresh = others.filter((name) => !isFolderName(name));
    if (fresh.length > 0) await scratch.onPaths(['add', '--intent-to-add'], fresh);
    await scratch.attempt(['update-index', '-q', '--refresh']);
    const diff = async (command: string, ...what: string[]) => {
      const patches = parsePatches(await scratch.bytes([...SETTINGS, command, ...FORMAT, ...what, '--']));
      return new Map(patches.map((patch) => [patch.name, patch]));
    };
    const [all, inIndex, inHead, outgoing] = await Promise.all([
      diff('diff-index', base),
      diff('diff-tree', '-r', base, stagedTree),
      head && head !== base ? diff('diff-tree', '-r', base, head) : new Map<string, FilePatch>(),
      head ? outgoingCommits(git, head, projectHead) : [],
    ]);
    const log = new AcceptanceLog(dataFolder, git.folder);
    const files = [...all].map(([name, patch]) => changedFileOf(patch, inIndex.get(name), inHead.get(name), log));
    // A copy has committed these changes, and its working tree has undone them.
    const reverted = [...inHead.values()].filter(({ name }) => !all.has(name));
    // Each commit keeps only those of its paths that aren't among the files.
    const inDiff = new Set(files.map(({ path }) => path));
    const commits = outgoing.map((commit) => ({ ...commit, paths: commit.paths.filter((path) => !inDiff.has(path)) }));
    return { git, dataFolder, log, base, head, stagedTree, files, reverted, commits };
  });
}

/** Gives `work` a git whose index is a copy of the user's, in `folder`. */
export async function withIndexCopy<Result>(
  git: Git,
  folder: string,
  work: (scratch: Git) => Promise<Result>,
): Promise<Result> {
  makePrivateFolder(folder);
  const [own, index] = [gitFileOf(git.folder, 'index'), join(folder, crypto.randomUUID())];
  try {
    const stat = ifPresent(() => statSync(own));
    if (stat) {
      copyFileSync(own, index);
      // By this time git knows which files it has to read again.
      utimesSync(index, stat.atime, stat.mtime);
    }
    return await work(git.with({ GIT_INDEX_FILE: index }));
  } finally {
    removeFile(index);
  }
}
