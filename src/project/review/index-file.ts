import { copyFileSync, mkdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, PRIVATE_FOLDER, removeFile } from '../../core/files.ts';
import { gitFoldersOf } from '../../core/project-folders.ts';
import { type Git, listingOf, type RawName } from '../git.ts';

/** A file as the index holds it. A mode of zeros means that it has no such file. */
export interface IndexEntry {
  name: RawName;
  mode: string;
  blob: string;
}

export const indexPathOf = ({ folder }: Git) => join(gitFoldersOf(folder).own, 'index');

export async function writeEntries(git: Git, entries: readonly IndexEntry[]): Promise<void> {
  await git.bytes(['update-index', '-z', '--index-info'], {
    input: listingOf(entries.map(({ name, mode, blob }) => `${mode} ${blob}\t${name}`)),
  });
}

/** Gives `work` a git whose index is a copy of the user's, in `folder`. */
export async function withIndexCopy<Result>(
  git: Git,
  folder: string,
  work: (aside: Git) => Promise<Result>,
): Promise<Result> {
  mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
  const [own, index] = [indexPathOf(git), join(folder, crypto.randomUUID())];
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
