import { TillerError } from '../../core/errors.ts';
import type { Git } from '../git.ts';
import { listingOf, readableName } from '../names.ts';
import { AcceptanceLog } from './acceptance-log.ts';
import { type ChangedFile, changedFileOf } from './changed-file.ts';
import { withIndexCopy } from './index-file.ts';
import { type OutgoingCommit, outgoingCommits } from './outgoing.ts';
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

export const FROM_INPUT = ['--pathspec-from-file=-', '--pathspec-file-nul'];

/**
 * What differs from the last commit, or in a copy, from where that left the project. Accepting a change stages it, so
 * hunks keep their numbers as they are accepted, and git agrees with the view.
 */
export class WorktreeChanges {
  private constructor(
    readonly git: Git,
    /** Tiller's own, for the log and for copies of the index. */
    readonly dataFolder: string,
    readonly log: AcceptanceLog,
    readonly base: string,
    readonly head: string | undefined,
    readonly stagedTree: string,
    readonly files: ChangedFile[],
    /** Changes that a copy has committed, and that its working tree has undone. */
    readonly reverted: (FilePatch & { path: string })[],
    /** Each has only those of its paths that aren't among the files. */
    readonly commits: OutgoingCommit[],
  ) {}

  /** For a copy, `projectHead` is the last commit of its project. */
  static async read(git: Git, dataFolder: string, projectHead?: string): Promise<WorktreeChanges> {
    const head = await git.head();
    const fork = head && projectHead ? await git.ask('merge-base', head, projectHead) : undefined;
    const base = fork ?? head ?? (await git.text(['hash-object', '-t', 'tree', '/dev/null']));
    // Git diffs only what an index names, so new files are named in a copy of the user's.
    return withIndexCopy(git, dataFolder, async (scratch) => {
      if (await scratch.text(['ls-files', '--unmerged']))
        throw new TillerError('merge_conflict', `${git.folder} has conflicts. Resolve them with git first.`);
      const stagedTree = await scratch.text(['write-tree']);
      const others = await scratch.list(['ls-files', '-z', '--others', '--exclude-standard']);
      const fresh = others.filter((name) => !name.endsWith('/'));
      if (fresh.length > 0)
        await scratch.bytes(['--literal-pathspecs', 'add', '--intent-to-add', ...FROM_INPUT], {
          input: listingOf(fresh),
        });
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
      const reverted = [...inHead].flatMap(([name, patch]) =>
        all.has(name) ? [] : { ...patch, path: readableName(name) },
      );
      const inDiff = new Set(files.map(({ path }) => path));
      const commits = outgoing.map((commit) => ({
        ...commit,
        paths: commit.paths.filter((path) => !inDiff.has(path)),
      }));
      return new WorktreeChanges(git, dataFolder, log, base, head, stagedTree, files, reverted, commits);
    });
  }
}
