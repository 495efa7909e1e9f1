import { chmodSync, existsSync, lstatSync, readFileSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { Git } from '../git.ts';
import { pathOfRaw, readableName } from '../names.ts';
import { clearWay, obstacleAt } from '../obstacle.ts';
import { editKey, keysOf } from './acceptance-log.ts';
import type { ChangedFile, ChangedHunk } from './changed-file.ts';
import type { WorktreeChanges } from './changes.ts';
import { applyEdits, type Edit, reversed, withReturns } from './edits.ts';
import { editsOf, entryOf, isByLine, isSubmodule, isWithin, oldEntryOf, SUBMODULE_MODE } from './patch.ts';

/** Stages a hunk, or without one the file. */
export async function accept(changes: WorktreeChanges, file: ChangedFile, hunk?: ChangedHunk): Promise<void> {
  const { git, log, files } = changes;
  // A staged version that can't be told in lines gives way, since the hunk was asked for and not the file.
  const staged = editsOf(file.staged) ?? [];
  const isByHunk = hunk && isByLine(file);
  log.add(
    isByHunk ? hunk.edits.map((edit) => editKey(file, edit)) : keysOf(file),
    files.flatMap((other) => other.staged ?? []),
  );
  if ((hunk ?? file).accepted) return;
  if (isByHunk) return stage(git, file, [...staged.filter((edit) => !isWithin(edit, hunk)), ...hunk.edits]);
  if (file.status === 'deleted' || isSubmodule(file)) return git.writeEntries([entryOf(file)]);
  await git.updateIndex(['--add', '--replace'], [file.name]);
}

/** Makes the index hold a hunk, or without one the file, as the last commit does. */
export async function unaccept({ git }: WorktreeChanges, file: ChangedFile, hunk?: ChangedHunk): Promise<void> {
  const { inHead } = file;
  const [staged, committed] = [editsOf(file.staged), editsOf(inHead)];
  if (!hunk || !isByLine(file) || !staged || !committed)
    return git.writeEntries([inHead ? entryOf(inHead) : oldEntryOf(file)]);
  await stage(git, file, [
    ...staged.filter((edit) => !isWithin(edit, hunk)),
    ...committed.filter((edit) => isWithin(edit, hunk)),
  ]);
}

/** Undoes a hunk, or without one the file. What is staged goes with it only if it is the same, and so was shown. */
export async function putBack(changes: WorktreeChanges, file: ChangedFile, hunk?: ChangedHunk): Promise<void> {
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
  const rest = hunk.accepted && editsOf(file.staged)?.filter((edit) => !isWithin(edit, hunk));
  if (rest) await stage(changes.git, file, rest);
}

async function putBackWhole({ git, base }: WorktreeChanges, file: ChangedFile): Promise<void> {
  const { name, status, staged, hunks } = file;
  const path = pathOfRaw(git.folder, name);
  const stagedWasShown =
    !staged ||
    file.accepted ||
    editsOf(staged)?.every((edit) => hunks.some((hunk) => hunk.accepted && isWithin(edit, hunk)));
  if (status === 'added') {
    if (!isSubmodule(file)) unlinkSync(path);
    else if (!clearWay(git.folder, name))
      throw new TillerError(
        'file_exists',
        `${file.path} is a submodule whose folder may hold work of its own, so nothing was done. \`git rm\` removes it.`,
      );
    if (stagedWasShown) await git.updateIndex(['--force-remove'], [name]);
    return;
  }
  if (file.modes.every((mode) => mode === SUBMODULE_MODE)) return putBackSubmodule(git, file);
  // Git would replace whatever is there, even what no snapshot holds: ignored files, or another repository.
  const before = quietly(() => lstatSync(path));
  const isOwn = status === 'modified' && before?.isDirectory() === false;
  if (!isOwn && !clearWay(git.folder, name))
    throw new TillerError(
      'file_exists',
      `${readableName(obstacleAt(git.folder, name) ?? name)} is in the way of ${file.path}, so nothing was done. Move it, or put back its files, first.`,
    );
  const flags = [...(stagedWasShown ? ['--staged'] : []), '--worktree', `--source=${base}`];
  await git.onPaths(['restore', ...flags], [name]);
  // A private file stays private.
  const after = lstatSync(path);
  if (before?.isFile() && after.isFile())
    chmodSync(path, (before.mode & 0o666) | (after.mode & 0o100 ? (before.mode & 0o444) >> 2 : 0));
}

/** Git refuses the checkout when it would overwrite a change or an ignored file. The submodule's branches stay. */
async function putBackSubmodule(git: Git, { name, path, oldBlob, accepted }: ChangedFile): Promise<void> {
  const folder = join(git.folder, path);
  if (existsSync(join(folder, '.git')))
    await new Git(folder, git.env).bytes(['checkout', '--quiet', '--no-overwrite-ignore', '--detach', oldBlob]);
  if (accepted) await git.writeEntries([{ name, mode: SUBMODULE_MODE, blob: oldBlob }]);
}

/** Stores the old file with these edits, and gives its hash. */
export async function storeEdited(git: Git, path: string, oldBlob: string, edits: readonly Edit[]): Promise<string> {
  const text = applyEdits((await git.bytes(['cat-file', 'blob', oldBlob])).toString('latin1'), edits);
  if (text === undefined) throw new TillerError('git_failed', `Git's diff of ${path} doesn't fit the committed file.`);
  return git.text(['hash-object', '-w', '--no-filters', '--stdin'], { input: Buffer.from(text, 'latin1') });
}

/** Makes the index hold the old file with these edits. */
async function stage(git: Git, { name, oldBlob, modes, staged, path }: ChangedFile, edits: Edit[]): Promise<void> {
  const mode = staged?.modes[1].startsWith('100') ? staged.modes[1] : modes[0];
  await git.writeEntries([{ name, mode, blob: await storeEdited(git, path, oldBlob, edits) }]);
}
