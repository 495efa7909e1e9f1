import { copyFileSync, mkdirSync, statSync, unlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../core/errors.ts';
import { ifPresent, PRIVATE_FOLDER, removeFile } from '../../core/files.ts';
import { copyAt } from '../copies.ts';
import { Git, gitFoldersOf, listingOf, pathOfRaw, readableName } from '../git.ts';
import { type FilePatch, type Hunk, parsePatches, patchOf } from './patch.ts';

/** The same output whatever the user's configuration says. A file over a mebibyte counts as binary. */
const DIFF = [
  ...[
    '-c',
    'core.bigFileThreshold=1m',
    '-c',
    'diff.suppressBlankEmpty=false',
    'diff-index',
    '--patch-with-raw',
    '-z',
    '--full-index',
  ],
  ...[
    '--no-renames',
    '--no-color',
    '--no-ext-diff',
    '--no-textconv',
    '--ignore-submodules',
    '--src-prefix=a/',
    '--dst-prefix=b/',
  ],
];

export interface ChangedFile extends FilePatch {
  path: string;
  /** The index has it as the working tree does: all of it, and each hunk. */
  accepted: boolean;
  hunks: (Hunk & { accepted: boolean })[];
}

/**
 * What differs from the last commit, or in a copy, from where that left the project. Accepting a change stages it, so
 * hunks keep their numbers as they are accepted, and git agrees with the view.
 */
export class Changes {
  private constructor(
    readonly git: Git,
    private readonly base: string,
    readonly files: ChangedFile[],
  ) {}

  static async read(git: Git, scratch: string): Promise<Changes> {
    const base = await baseOf(git);
    // Git diffs only what an index names, so new files are named in a copy of the user's.
    mkdirSync(scratch, { recursive: true, mode: PRIVATE_FOLDER });
    const [own, index] = [join(gitFoldersOf(git.folder).own, 'index'), join(scratch, crypto.randomUUID())];
    const stat = ifPresent(() => statSync(own));
    if (stat) {
      copyFileSync(own, index);
      // By this time git knows which files it has to read again.
      utimesSync(index, stat.atime, stat.mtime);
    }
    try {
      const aside = git.with({ GIT_INDEX_FILE: index });
      if (await aside.text(['ls-files', '--unmerged']))
        throw new TillerError('merge_conflict', `${git.folder} has conflicts. Resolve them with git first.`);
      const staged = await aside.text(['write-tree']);
      const others = await aside.bytes(['ls-files', '-z', '--others', '--exclude-standard']);
      const fresh = others
        .toString('latin1')
        .split('\0')
        .filter((name) => name && !name.endsWith('/'));
      if (fresh.length > 0)
        await aside.bytes(['--literal-pathspecs', 'add', '--intent-to-add', ...FROM_INPUT], {
          input: listingOf(fresh),
        });
      await aside.attempt(['update-index', '-q', '--refresh']);
      const [all, open] = await Promise.all(
        [[base], ['-U0', staged]].map((rest) => aside.bytes([...DIFF, ...rest, '--']).then(parsePatches)),
      );
      const notStaged = new Map(open?.map((patch) => [patch.name, patch]));
      return new Changes(git, base, all?.map((patch) => withAcceptance(patch, notStaged.get(patch.name))) ?? []);
    } finally {
      removeFile(index);
    }
  }

  async accept(file: ChangedFile, hunk: ChangedFile['hunks'][number] | undefined): Promise<void> {
    if ((hunk ?? file).accepted) return;
    if (hunk && isPart(file)) await this.git.bytes([...APPLY, '--cached'], { input: patchOf(file, hunk) });
    else
      await this.git.bytes(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], {
        input: listingOf([file.name]),
      });
  }

  async putBack(file: ChangedFile, hunk: ChangedFile['hunks'][number] | undefined): Promise<void> {
    const { git } = this;
    const names = { input: listingOf([file.name]) };
    if (hunk && isPart(file)) {
      const input = patchOf(file, hunk);
      await git.bytes([...APPLY, '--reverse'], { input });
      if (hunk.accepted) await git.bytes([...APPLY, '--reverse', '--cached'], { input });
    } else if (file.status === 'added') {
      await git.bytes(['update-index', '-z', '--force-remove', '--stdin'], names);
      unlinkSync(pathOfRaw(git.folder, file.name));
    } else {
      await git.bytes(
        ['--literal-pathspecs', 'restore', '--staged', '--worktree', `--source=${this.base}`, ...FROM_INPUT],
        names,
      );
    }
  }
}

const APPLY = ['apply', '--whitespace=nowarn', '--no-ignore-whitespace'];
const FROM_INPUT = ['--pathspec-from-file=-', '--pathspec-file-nul'];

const isPart = ({ status, hunks }: ChangedFile) => status === 'modified' && hunks.length > 1;

async function baseOf(git: Git): Promise<string> {
  const root = copyAt(git.folder)?.root;
  const projectHead = root && (await new Git(root, git.env).ask('rev-parse', '--verify', '--quiet', 'HEAD'));
  const base = projectHead ? await git.ask('merge-base', 'HEAD', projectHead) : undefined;
  return (
    base ??
    (await git.ask('rev-parse', '--verify', '--quiet', 'HEAD')) ??
    git.text(['hash-object', '-t', 'tree', '/dev/null'])
  );
}

function withAcceptance(patch: FilePatch, notStaged: FilePatch | undefined): ChangedFile {
  // With no context, git numbers a deletion by the line before it.
  const open =
    notStaged?.hunks.map(({ touched: [first, last], text }) =>
      /\n\+/.test(text) ? [first, last] : [first + 1, last + 1],
    ) ?? [];
  const isOpen = ({ touched: [first, last] }: Hunk) =>
    open.some(([from = 0, to = 0]) => from <= last + 1 && to >= first - 1);
  const hunks = patch.hunks.map((hunk) => ({
    ...hunk,
    accepted: !notStaged || (patch.hunks.length > 1 && !isOpen(hunk)),
  }));
  return { ...patch, path: readableName(patch.name), accepted: !notStaged, hunks };
}

/** Commits all that is there, accepted or not, with the user's own name and hooks. */
export async function commitAll(git: Git, message: string): Promise<string> {
  if (!(await git.text(['status', '--porcelain', '--untracked-files=normal'])))
    throw new TillerError('nothing_to_commit', 'There is nothing to commit.');
  await git.bytes(['add', '--all']);
  await git.bytes(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], { input: message });
  return git.text(['rev-parse', 'HEAD']);
}
