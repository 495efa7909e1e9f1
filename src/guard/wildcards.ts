import { readdirSync } from 'node:fs';
import { quietly } from '../core/files.ts';
import { exists } from '../core/paths.ts';
import { ANY_DEPTH, OWN_PID, UNKNOWN } from './effects.ts';

const MAX_MATCHES = 500;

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
