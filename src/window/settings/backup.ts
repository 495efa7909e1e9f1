import { existsSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { errnoOf, messageOf, TillerError } from '../../core/errors.ts';
import { listFolder, makePrivateFolder, PRIVATE_FILE, quietly, readEnd, rewriteFile } from '../../core/files.ts';
import { timeForName } from '../../core/paths.ts';
import { SETTINGS_FILES, SETTINGS_FOLDERS } from './preferences.ts';

const ZIP_COMMENT = 'Tiller backup, format 1';
const MAX_BYTES = 128 * 1024 * 1024;
const MAX_FILES = 20_000;

/** What belongs to this machine and this moment. */
const LEFT_OUT = ['data', 'mailbox', 'bin', '.git'];

/** These are saved, and never put back: an event's number only grows. */
const RECORDS = ['events.jsonl', 'tiller.log'];

/** A restore replaces these even when the backup has none. */
const SETTINGS = [...SETTINGS_FILES, ...SETTINGS_FOLDERS, 'layouts'];

interface Entry {
  name: string;
  bytes: Buffer;
  mode: number;
}

const isBackup = (path: string) => quietly(() => readEnd(path, ZIP_COMMENT.length).toString()) === ZIP_COMMENT;

export async function backUp(config: ConfigFolder, path: string): Promise<{ path: string; files: number }> {
  const taken = `${path} exists and is no backup of Tiller's, so it was left alone. Choose another name.`;
  if (existsSync(path) && !isBackup(path)) throw new TillerError('file_exists', taken);
  if (!existsSync(dirname(path)))
    throw new TillerError('folder_not_found', `The folder ${dirname(path)} doesn't exist.`);
  const names = listFolder(config.path).filter((name) => !LEFT_OUT.includes(name));
  const files = names
    .flatMap((name) => filesAt(config.path, name, []))
    .filter(({ name }) => !isBackup(join(config.path, name)));
  if (files.length > MAX_FILES || files.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES)
    throw new TillerError(
      'backup_too_large',
      `${config.path} holds more than ${MAX_FILES} files or ${MAX_BYTES} bytes besides data/.`,
    );
  const zip = new (await import('yazl')).ZipFile();
  for (const { name, mode } of files) zip.addBuffer(readFileSync(join(config.path, name)), name, { mode });
  zip.end({ forceZip64Format: false, comment: ZIP_COMMENT });
  rewriteFile(path, await buffer(zip.outputStream), PRIVATE_FILE);
  return { path, files: files.length };
}

/** Links are followed, since people keep their settings in a repository of dotfiles. */
function filesAt(root: string, name: string, above: string[]): { name: string; size: number; mode: number }[] {
  const path = join(root, name);
  const stat = quietly(() => statSync(path));
  if (!stat?.isDirectory()) return stat?.isFile() ? [{ name, size: stat.size, mode: stat.mode & 0o100777 }] : [];
  const real = realpathSync(path);
  if (above.includes(real) || `${realpathSync(root)}/`.startsWith(`${real}/`)) return [];
  return listFolder(path).flatMap((inner) => filesAt(root, join(name, inner), [...above, real]));
}

/** Reads and checks all of an archive. Nothing is written. */
export async function readBackup(path: string): Promise<Entry[]> {
  const refuse = (why: string) => new TillerError('bad_backup', `${path} ${why}. Nothing was changed.`, { path });
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat?.isFile()) throw refuse(stat ? 'is not a file' : "doesn't exist");
  if (stat.size > MAX_BYTES) throw refuse(`is larger than ${MAX_BYTES} bytes`);
  const entries = await unzip(readFileSync(path)).catch((error) => {
    const cause = messageOf(error);
    const escapes = /^(invalid relative|absolute) path/.test(cause);
    throw refuse(`${escapes ? 'holds a path outside the config folder' : 'is damaged or no backup'} (${cause})`);
  });
  const stray = entries.find(
    ({ name }) => LEFT_OUT.includes(topOf(name).toLowerCase()) || /(^|\/)\.?(\/|$)|\0/.test(name),
  );
  if (stray) throw refuse(`holds ${stray.name}, which a backup never does`);
  if (!isBackup(path) && !entries.some(({ name }) => SETTINGS.includes(topOf(name))))
    throw refuse("holds none of Tiller's settings");
  return entries.filter(({ name }) => !RECORDS.includes(topOf(name)));
}

const topOf = (name: string) => name.split('/')[0] ?? '';

async function unzip(archive: Buffer): Promise<Entry[]> {
  const { fromBufferPromise } = await import('yauzl');
  const zip = await fromBufferPromise(archive);
  const entries: Entry[] = [];
  let total = 0;
  for await (const entry of zip.eachEntry()) {
    const { fileName: name, externalFileAttributes } = entry;
    const mode = externalFileAttributes >>> 16;
    total += entry.uncompressedSize;
    if (total > MAX_BYTES || zip.entryCount > MAX_FILES)
      throw new Error(`it unpacks to more than ${MAX_BYTES} bytes or ${MAX_FILES} files`);
    if ((mode & 0o170000) === 0o120000) throw new Error(`${name} is a link`);
    if (name.endsWith('/')) continue;
    const bytes = await buffer(await zip.openReadStreamPromise(entry));
    if (crc32(bytes) !== entry.crc32) throw new Error(`${name} fails its checksum`);
    entries.push({ name, bytes, mode: PRIVATE_FILE | (mode & 0o100) });
  }
  return entries;
}

/** Leaves out each goal whose record has only grown since, so that one that has ended never becomes active again. */
export function withoutOlderGoals(config: ConfigFolder, entries: readonly Entry[]): Entry[] {
  const isOlder = ({ name, bytes }: Entry) =>
    quietly(() => readFileSync(join(config.path, name)).subarray(0, bytes.length).equals(bytes));
  return entries.filter((entry) => topOf(entry.name) !== 'goals' || !isOlder(entry));
}

/** Puts a checked backup in place, whole or not at all. Returns the folder that now holds what it replaced. */
export function restoreBackup(config: ConfigFolder, entries: readonly Entry[]): string {
  const kept = join(config.data, 'replaced', timeForName());
  const staged = `${kept}.new`;
  const moves: [from: string, to: string][] = [];
  const move = (from: string, to: string) => {
    renameSync(from, to);
    moves.unshift([from, to]);
  };
  try {
    for (const { name, bytes, mode } of entries) {
      makePrivateFolder(dirname(join(staged, name)));
      writeFileSync(join(staged, name), bytes, { mode, flag: 'wx' });
    }
    makePrivateFolder(kept);
    // A file that the backup would leave as it is stays, and so a link to it stays a link.
    const isSame = ({ name, bytes }: Entry) => quietly(() => readFileSync(join(config.path, name)).equals(bytes));
    const unchanged = entries.filter((entry) => !entry.name.includes('/') && isSame(entry)).map(({ name }) => name);
    const incoming = listFolder(staged).filter((name) => !unchanged.includes(name));
    // A goal that was begun since the backup stays.
    const newerGoals = incoming.includes('goals')
      ? listFolder(config.goals).filter((name) => !existsSync(join(staged, 'goals', name)))
      : [];
    for (const name of newerGoals) move(join(config.goals, name), join(staged, 'goals', name));
    for (const name of listFolder(config.path)) {
      if ((SETTINGS.includes(name) && !unchanged.includes(name)) || incoming.includes(name))
        move(join(config.path, name), join(kept, name));
    }
    for (const name of incoming) move(join(staged, name), join(config.path, name));
  } catch (error) {
    for (const [from, to] of moves) renameSync(to, from);
    rmSync(staged, { recursive: true, force: true });
    if (!['EEXIST', 'ENOTDIR', 'ENAMETOOLONG'].includes(errnoOf(error) ?? '')) throw error;
    const message = `The archive's names can't all be files (${messageOf(error)}). Nothing was changed.`;
    throw new TillerError('bad_backup', message);
  }
  rmSync(staged, { recursive: true, force: true });
  return kept;
}
