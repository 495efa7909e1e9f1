import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { posix } from 'node:path';
import { quietly } from '../core/files.ts';
import { ANY_DEPTH, OWN_PID, UNKNOWN } from './effects.ts';

const MAX_LINKS = 40;
const MAX_MATCHES = 500;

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

/**
 * The paths that a pattern stands for: the files that match it, or where none does or a part is unknown, one made-up
 * name in the same place.
 */
export function expand(pattern: string): string[] {
  if (exists(pattern)) return [pattern];
  const example = pattern.replace(new RegExp(`[*?${UNKNOWN}${ANY_DEPTH}${OWN_PID}]+`, 'g'), 'any');
  if (pattern.includes(ANY_DEPTH) || !/[*?]/.test(pattern)) return [example];
  let paths = [''];
  for (const part of pattern.split('/').slice(1)) {
    const source = part
      .replace(/[.+^${}()|\\[\]]/g, '\\$&')
      .replace(/\*+/g, '.*')
      .replaceAll('?', '.');
    const wildcard = new RegExp(`^${source}$`, 's');
    const matches = (name: string) => (part.startsWith('.') || !name.startsWith('.')) && wildcard.test(name);
    const names = (folder: string) =>
      /[*?]/.test(part) ? (quietly(() => readdirSync(`${folder}/`)) ?? []).filter(matches) : [part];
    paths = paths.flatMap((folder) => names(folder).map((name) => `${folder}/${name}`));
    if (paths.length > MAX_MATCHES) return [example];
  }
  const found = paths.filter(exists);
  return found.length > 0 ? found : [example];
}
