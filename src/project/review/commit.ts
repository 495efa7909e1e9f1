import { readFileSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../core/errors.ts';
import { ifPresent, quietly, removeFile } from '../../core/files.ts';
import { gitFoldersOf } from '../../core/project-folders.ts';
import { type Git, listingOf, rawNames } from '../git.ts';
import { type Changes, FROM_INPUT } from './changes.ts';

/** Commits all that the review shows, accepted or not, with the user's own name and hooks. */
export async function commitAll(changes: Changes, message: string): Promise<string> {
  const { git } = changes;
  const before = await git.head();
  const restoreIndex = saveIndex(git);
  try {
    await stageAll(changes);
    await git.bytes(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], { input: message });
  } catch (error) {
    // What fails may be a hook that runs after the commit.
    if ((await git.head()) === before) {
      quietly(restoreIndex);
      if (!(error instanceof TillerError && error.code === 'timeout')) throw error;
      throw new TillerError('timeout', `${error.message} If the project's hooks need longer, commit in a terminal.`);
    }
  }
  return git.text(['rev-parse', 'HEAD']);
}

async function stageAll({ git, untracked }: Changes): Promise<void> {
  await git.bytes(['update-index', '-z', '--add', '--replace', '--stdin'], { input: listingOf(untracked) });
  const entries = rawNames(await git.bytes(['ls-files', '-z', '--stage']));
  const submodules = entries.flatMap((entry) => /^160000 [^\t]+\t(.+)$/s.exec(entry)?.[1] ?? []);
  await git.bytes(['add', '--update', ...FROM_INPUT], {
    input: listingOf(submodules.map((name) => `:(exclude,literal)${name}`)),
  });
  if ((await git.ask('diff', '--cached', '--quiet', '--no-ext-diff')) !== undefined)
    throw new TillerError('nothing_to_commit', 'There is nothing to commit.');
}

/** The index goes back under git's own lock, and with its time, by which git knows which files to read again. */
function saveIndex({ folder }: Git): () => void {
  const index = join(gitFoldersOf(folder).own, 'index');
  const saved = ifPresent(() => ({ stat: statSync(index), bytes: readFileSync(index) }));
  if (!saved) return () => removeFile(index);
  return () => {
    const lock = `${index}.lock`;
    writeFileSync(lock, saved.bytes, { flag: 'wx', mode: saved.stat.mode });
    utimesSync(lock, saved.stat.atime, saved.stat.mtime);
    renameSync(lock, index);
  };
}
