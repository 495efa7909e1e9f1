import { copyFileSync, mkdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../core/errors.ts';
import { ifPresent, PRIVATE_FOLDER, removeFile } from '../../core/files.ts';
import { gitFoldersOf } from '../../core/project-folders.ts';
import { type Git, listingOf, type RawName, rawNames, readableName } from '../git.ts';
import { type Edit, isSameEdit } from './edits.ts';
import { type FilePatch, type Hunk, isByLine, isWithin, parsePatches } from './patch.ts';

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
  '--ignore-submodules',
  '--src-prefix=a/',
  '--dst-prefix=b/',
];

export const FROM_INPUT = ['--pathspec-from-file=-', '--pathspec-file-nul'];

export type ChangedHunk = Hunk & { accepted: boolean };

export interface ChangedFile extends FilePatch {
  path: string;
  /** The index has it as the working tree does. */
  accepted: boolean;
  hunks: ChangedHunk[];
  /** How the index differs from the same old file. */
  staged: FilePatch | undefined;
}

/**
 * What differs from the last commit, or in a copy, from where that left the project. Accepting a change stages it, so
 * hunks keep their numbers as they are accepted, and git agrees with the view.
 */
export class Changes {
  private constructor(
    readonly git: Git,
    readonly base: string,
    readonly files: ChangedFile[],
    /** Without the repositories inside the project. */
    readonly untracked: RawName[],
  ) {}

  /** For a copy, `projectHead` is the last commit of its project. */
  static async read(git: Git, scratch: string, projectHead?: string): Promise<Changes> {
    const base = await baseOf(git, projectHead);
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
      const fresh = rawNames(others).filter((name) => !name.endsWith('/'));
      if (fresh.length > 0)
        await aside.bytes(['--literal-pathspecs', 'add', '--intent-to-add', ...FROM_INPUT], {
          input: listingOf(fresh),
        });
      await aside.attempt(['update-index', '-q', '--refresh']);
      const diff = (command: string, ...what: string[]) =>
        aside.bytes([...SETTINGS, command, ...FORMAT, ...what, '--']).then(parsePatches);
      const [all, inIndex] = await Promise.all([diff('diff-index', base), diff('diff-tree', '-r', base, staged)]);
      const byName = new Map(inIndex.map((patch) => [patch.name, patch]));
      return new Changes(
        git,
        base,
        all.map((patch) => withAcceptance(patch, byName.get(patch.name))),
        fresh,
      );
    } finally {
      removeFile(index);
    }
  }
}

async function baseOf(git: Git, projectHead: string | undefined): Promise<string> {
  const base = projectHead ? await git.ask('merge-base', 'HEAD', projectHead) : undefined;
  return base ?? (await git.head()) ?? git.text(['hash-object', '-t', 'tree', '/dev/null']);
}

/** Undefined when what is staged can't be told in lines, as a deletion can't. */
export function stagedEdits({ staged }: Pick<ChangedFile, 'staged'>): Edit[] | undefined {
  if (!staged) return [];
  return isByLine(staged) ? staged.hunks.flatMap(({ edits }) => edits) : undefined;
}

function withAcceptance(patch: FilePatch, staged: FilePatch | undefined): ChangedFile {
  const accepted = staged?.fingerprint === patch.fingerprint;
  const edits = (!accepted && stagedEdits({ staged })) || [];
  const isStaged = (hunk: Hunk) => {
    const there = edits.filter((edit) => isWithin(edit, hunk));
    return there.length === hunk.edits.length && there.every((edit) => hunk.edits.some((own) => isSameEdit(edit, own)));
  };
  const hunks = patch.hunks.map((hunk) => ({ ...hunk, accepted: accepted || isStaged(hunk) }));
  return { ...patch, path: readableName(patch.name), accepted, hunks, staged };
}
