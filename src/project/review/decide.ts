import { chmodSync, lstatSync, readFileSync, unlinkSync, writeFileSync } from 'node:fs';
import { TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { type Git, listingOf, pathOfRaw, readableName } from '../git.ts';
import { clearWay, obstacleAt } from '../obstacle.ts';
import { type ChangedFile, type ChangedHunk, type Changes, FROM_INPUT, stagedEdits } from './changes.ts';
import { applyEdits, type Edit, reversed, withReturns } from './edits.ts';
import { isByLine, isWithin } from './patch.ts';

/** Stages a hunk, or without one the file. */
export async function accept({ git }: Changes, file: ChangedFile, hunk: ChangedHunk | undefined): Promise<void> {
  if ((hunk ?? file).accepted) return;
  const staged = stagedEdits(file);
  if (hunk && staged && isByLine(file))
    return stage(git, file, [...staged.filter((edit) => !isWithin(edit, hunk)), ...hunk.edits]);
  const flags = file.status === 'deleted' ? ['--force-remove'] : ['--add', '--replace'];
  await git.bytes(['update-index', '-z', ...flags, '--stdin'], { input: listingOf([file.name]) });
}

/** Undoes a hunk, or without one the file. What is staged goes with it only if it is the same, and so was shown. */
export async function putBack(changes: Changes, file: ChangedFile, hunk: ChangedHunk | undefined): Promise<void> {
  if (!hunk || !isByLine(file)) return putBackWhole(changes, file);
  const path = pathOfRaw(changes.git.folder, file.name);
  const text = readFileSync(path, 'latin1');
  const edits = hunk.edits.map(reversed);
  const hidesReturns = text.includes('\r\n') && !/(?<!\r)\n/.test(text) && !/^[ +].*\r$/m.test(hunk.text);
  const result = applyEdits(text, hidesReturns ? edits.map(withReturns) : edits);
  if (result === undefined)
    throw new TillerError(
      'file_changed',
      `${file.path} doesn't hold the lines that git shows, as when a filter converts it. Nothing was done. Put back the whole file.`,
    );
  writeFileSync(path, result, 'latin1');
  const staged = hunk.accepted ? stagedEdits(file) : undefined;
  if (staged)
    await stage(
      changes.git,
      file,
      staged.filter((edit) => !isWithin(edit, hunk)),
    );
}

async function putBackWhole({ git, base }: Changes, file: ChangedFile): Promise<void> {
  const { name, status, staged, hunks } = file;
  const path = pathOfRaw(git.folder, name);
  const names = { input: listingOf([name]) };
  const stagedWasShown =
    !staged ||
    file.accepted ||
    stagedEdits(file)?.every((edit) => hunks.some((hunk) => hunk.accepted && isWithin(edit, hunk)));
  if (status === 'added') {
    unlinkSync(path);
    if (stagedWasShown) await git.bytes(['update-index', '-z', '--force-remove', '--stdin'], names);
    return;
  }
  // Git would replace whatever is there, even what no snapshot holds: ignored files, or another repository.
  const before = quietly(() => lstatSync(path));
  const isOwn = status === 'modified' && before?.isDirectory() === false;
  if (!isOwn && !clearWay(git.folder, name))
    throw new TillerError(
      'file_exists',
      `${readableName(obstacleAt(git.folder, name) ?? name)} is in the way of ${file.path}, so nothing was done. Move it, or put back its files, first.`,
    );
  await git.bytes(
    [
      '--literal-pathspecs',
      'restore',
      ...(stagedWasShown ? ['--staged'] : []),
      '--worktree',
      `--source=${base}`,
      ...FROM_INPUT,
    ],
    names,
  );
  // A private file stays private.
  const after = lstatSync(path);
  if (before?.isFile() && after.isFile())
    chmodSync(path, (before.mode & 0o666) | (after.mode & 0o100 ? (before.mode & 0o444) >> 2 : 0));
}

/** Makes the index hold the old file with these edits. */
async function stage(git: Git, { name, oldBlob, modes, staged, path }: ChangedFile, edits: Edit[]): Promise<void> {
  const text = applyEdits((await git.bytes(['cat-file', 'blob', oldBlob])).toString('latin1'), edits);
  if (text === undefined) throw new TillerError('git_failed', `Git's diff of ${path} doesn't fit the committed file.`);
  const blob = await git.text(['hash-object', '-w', '--no-filters', '--stdin'], { input: Buffer.from(text, 'latin1') });
  await git.bytes(['update-index', '-z', '--index-info'], {
    input: listingOf([`${staged?.modes[1] ?? modes[0]} ${blob}\t${name}`]),
  });
}
