import { lstatSync, readlinkSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { quietly } from './files.ts';

const MAX_LINKS = 40;

export function exists(path: string): boolean {
  return quietly(() => lstatSync(path, { throwIfNoEntry: false })) !== undefined;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

/** Where a path leads through its links, whether or not it exists yet. A last link is followed only if asked. */
export function realPath(path: string, followLast = true): string {
  const parts = path.split('/');
  let real = '/';
  for (let links = 0, part = parts.shift(); part !== undefined; part = parts.shift()) {
    const next = posix.join(real, part);
    const follows = links < MAX_LINKS && (followLast || parts.length > 0);
    const isLink = follows && quietly(() => lstatSync(next, { throwIfNoEntry: false }))?.isSymbolicLink();
    const target = isLink ? quietly(() => readlinkSync(next)) : undefined;
    if (target === undefined) {
      real = next;
    } else {
      links++;
      parts.unshift(...target.split('/'));
      if (target.startsWith('/')) real = '/';
    }
  }
  return real;
}

/** A path as a person types it: from a folder, or with `~` for the home folder. */
export function resolveTyped(folder: string, path: string, home: string | undefined): string {
  return resolve(
    folder,
    path.replace(/^~(?=\/|$)/, () => home ?? '~'),
  );
}

/** The present moment, for a file's name: 2030-01-31T09-05-00-123Z. */
export function timeForName(): string {
  return new Date().toISOString().replace(/[:.]/g, '-');
}
