import {
  accessSync,
  appendFileSync,
  chmodSync,
  chownSync,
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  type PathLike,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  renameSync,
  statSync,
  truncateSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { errnoOf } from './errors.ts';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/** Tells this process from all others in a file's name. A pid can't, as each sandbox counts its own from 1. */
export const PROCESS_TAG = `${process.pid}-${Math.random().toString(36).slice(2, 10)}`;

/** Where this process writes a file before it renames it into place. */
export const draftOf = (path: string) => `${path}.${PROCESS_TAG}.tmp`;

/** Runs a file operation, and gives undefined when the path isn't there. */
export function ifPresent<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    const errno = errnoOf(error);
    if (errno === 'ENOENT' || errno === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Gives undefined on any failure, for paths that may vanish, be another user's, or be no file at all. */
export function quietly<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

/** Undefined when there is no such file. */
export function readText(path: string): string | undefined {
  return ifPresent(() => decodeText(readFileSync(path)));
}

/** UTF-8, less any byte-order mark. `fatal` throws a TypeError on other bytes. */
export function decodeText(bytes: Uint8Array, options?: { fatal: boolean }): string {
  return new TextDecoder('utf-8', options).decode(bytes);
}

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: PRIVATE_FOLDER });
}

/** A private folder that git ignores, since people keep their config folder among their dotfiles. */
export function makeIgnoredFolder(path: string): void {
  makePrivateFolder(path);
  writeFileSync(join(path, '.gitignore'), '*\n');
}

/** Whether this user has the access of `mode`, such as `constants.W_OK`. */
export function canAccess(path: PathLike, mode: number): boolean {
  return quietly(() => accessSync(path, mode) === undefined) ?? false;
}

export function listFolder(path: string): string[] {
  return ifPresent(() => readdirSync(path)) ?? [];
}

/** True when this call removed the file, which makes it a claim that only one process can win. */
export function removeFile(path: string): boolean {
  const removed = ifPresent(() => {
    unlinkSync(path);
    return true;
  });
  return removed === true;
}

/** Readers see the old file or the whole new one, never a part. */
export function replaceFile(path: string, content: string, draft = draftOf(path)): void {
  try {
    writeFileSync(draft, content, { mode: PRIVATE_FILE });
    renameSync(draft, path);
  } catch (error) {
    removeFile(draft);
    throw error;
  }
}

/** Replaces a person's file whole. It keeps its mode and owner, and a link to it stays a link. */
export function rewriteFile(path: string, content: Buffer, newMode?: number): void {
  const link = quietly(() => readlinkSync(path));
  const target = ifPresent(() => realpathSync(path)) ?? (link ? resolve(dirname(path), link) : path);
  const stat = statSync(target, { throwIfNoEntry: false });
  if (stat) accessSync(target, constants.W_OK);
  // A rename would part it from its other names.
  if (stat && stat.nlink > 1) {
    overwriteInPlace(target, content, stat.size);
    return;
  }
  const draft = join(dirname(target), `.tiller-${PROCESS_TAG}.tmp`);
  try {
    // Flushed, so that a power cut can't leave the file empty.
    writeFileSync(draft, content, { mode: stat ? PRIVATE_FILE : newMode, flush: true });
    if (stat) quietly(() => chownSync(draft, stat.uid, stat.gid));
    if (stat) chmodSync(draft, stat.mode);
    renameSync(draft, target);
  } catch (error) {
    removeFile(draft);
    throw error;
  }
}

/** The file grows first, so that a full disk is found while the old content is whole. */
function overwriteInPlace(path: string, content: Buffer, oldSize: number): void {
  try {
    appendFileSync(path, content.subarray(oldSize));
  } catch (error) {
    truncateSync(path, oldSize);
    throw error;
  }
  writeFileSync(path, content, { flag: 'r+', flush: true });
  truncateSync(path, content.length);
}

/** When a file of lines is larger than `maxBytes`, replaces it with `notice` and its newer half. */
export function trimLines(path: string, maxBytes: number, notice = ''): void {
  if (statSync(path).size <= maxBytes) return;
  const kept = readEnd(path, maxBytes / 2).toString();
  replaceFile(path, notice + kept.slice(kept.indexOf('\n') + 1));
}

/** The last `maxBytes` of a file; empty when there is no file. */
export function readEnd(path: string, maxBytes: number): Buffer {
  const read = (fd: number) => {
    const { size } = fstatSync(fd);
    const bytes = Buffer.allocUnsafe(Math.min(size, maxBytes));
    return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, size - bytes.length));
  };
  return ifPresent(() => withFile(path, 'r', read)) ?? Buffer.alloc(0);
}

/** Opens a file for as long as `use` runs. One that it makes is private. */
export function withFile<T>(path: PathLike, flags: string | number, use: (fd: number) => T): T {
  const fd = openSync(path, flags, PRIVATE_FILE);
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}
