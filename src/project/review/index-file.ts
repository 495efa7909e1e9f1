import { copyFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, makePrivateFolder, removeFile } from '../../core/files.ts';
import { gitFoldersOf } from '../../core/project-folders.ts';
import type { Git } from '../git.ts';

export const indexPathOf = ({ folder }: Git) => join(gitFoldersOf(folder).own, 'index');

/** Gives `work` a git whose index is a copy of the user's, in `folder`. */
export async function withIndexCopy<Result>(
  git: Git,
  folder: string,
  work: (scratch: Git) => Promise<Result>,
): Promise<Result> {
  makePrivateFolder(folder);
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
