import { isUtf8 } from 'node:buffer';
import type { Stats } from 'node:fs';
import { lstat, readdir, readlink, realpath } from 'node:fs/promises';
import { dirname, isAbsolute, join, normalize, relative, resolve } from 'node:path';
import { errnoOf } from '../../core/errors.ts';
import { isWithin } from '../../core/paths.ts';
import { holdsKey } from '../../core/redaction/index.ts';
import type { Reason } from './rules.ts';

export interface PackEntry {
  /** From the project's top. */
  path: string;
  stat: Stats;
}

export interface Link extends PackEntry {
  target: string;
}

const UNREADABLE = ['EACCES', 'EPERM', 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'EIO', 'ENXIO', 'ESTALE'];

/** Undefined when that one path is at fault. The machine's own troubles, such as no descriptors, are thrown. */
export async function ifReadable<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (UNREADABLE.includes(errnoOf(error) ?? '')) return undefined;
    throw error;
  }
}

export const statOf = (path: string) => ifReadable(lstat(path));

/** As bytes, since a name needn't be UTF-8. */
export const namesIn = (folder: string) => ifReadable(readdir(folder, { encoding: 'buffer' }));

/** A zip's names are UTF-8, and its readers take a backslash for a slash. */
export const fitsZip = (name: Buffer) => isUtf8(name) && !name.includes('\\');

/** A name as text, with escapes for the bytes of one that isn't UTF-8. */
export function spell(name: Buffer): string {
  if (isUtf8(name)) return name.toString();
  return name.toString('latin1').replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}

/** The target to store for a link, which leads to the same place wherever the archive is unpacked. */
export async function linkTarget(root: string, path: string): Promise<{ target: string } | { reason: Reason }> {
  const link = join(root, path);
  const bytes = await ifReadable(readlink(link, 'buffer'));
  if (!bytes) return { reason: 'unreadable' };
  if (!isUtf8(bytes)) return { reason: 'odd_name' };
  const written = bytes.toString();
  const end = (await ifReadable(realpath(link))) ?? resolve(dirname(link), written);
  if (!isWithin(end, root)) return { reason: 'outside_link' };
  // A `..` after a name may climb out through another link.
  const isPortable =
    !isAbsolute(written) &&
    normalize(written) === written.replace(/^\.\//, '') &&
    !/^\.\.(\/|$)/.test(join(dirname(path), written));
  const target = isPortable ? written : relative(dirname(link), end) || '.';
  return holdsKey(target) ? { reason: 'holds_key' } : { target };
}
