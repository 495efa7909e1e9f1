import { readdirSync } from 'node:fs';
import { quietly } from '../../core/files.ts';
import { NEVER_SOURCE } from '../../core/generated-names.ts';
import { exists } from '../../core/paths.ts';
import { ANY_DEPTH, OWN_PID, UNKNOWN } from '../effects.ts';
import type { ShellScope } from './scope.ts';

/** A search that would read more folders than this gives up, and stands for the whole folder that it began in. */
const MAX_FOLDERS = 3000;

const WILDCARD = new RegExp(`[*?${UNKNOWN}${ANY_DEPTH}${OWN_PID}]|\\[.+\\]`);
const TOKEN = new RegExp(`(?:[*${OWN_PID}]|${UNKNOWN}[\uE004\uE005]?)+|\\[[!^]?[^\\]]+\\]|[^\\w]`, 'g');

export const hasWildcard = (text: string) => WILDCARD.test(text);

/** Tests a whole text against a shell's pattern, in which a part that isn't known matches anything. */
export function matcherOf(pattern: string): (text: string) => boolean {
  let stars = 0;
  const source = pattern.replace(TOKEN, (token) => {
    if (token === '?') return '.';
    if (token.startsWith('[') && token.length > 1) return token.replace(/^\[!/, '[^').replaceAll('\\', '\\\\');
    return hasWildcard(token) && ++stars ? '.*' : `\\${token}`;
  });
  // Many stars would take too long to fail, and a bad range doesn't compile.
  const expression = stars > 4 ? undefined : quietly(() => new RegExp(`^${source}$`, 's'));
  return (text) => expression?.test(text) ?? true;
}

const entriesOf = (folder: string) => quietly(() => readdirSync(`${folder}/`, { withFileTypes: true })) ?? [];

/** The files and folders that an absolute pattern stands for now, in order. */
export function existingMatches(pattern: string): string[] {
  if (exists(pattern)) return [pattern];
  if (!hasWildcard(pattern)) return [];
  const parts = pattern.split('/').slice(1);
  let paths = [''];
  for (const [index, part] of parts.entries()) {
    if (part === ANY_DEPTH) continue;
    if (paths.length > MAX_FOLDERS) return paths;
    const isDeep = parts[index - 1] === ANY_DEPTH;
    paths = paths.flatMap((folder) => (isDeep ? search(folder, part) : namesIn(folder, part)));
  }
  return paths.filter(exists).sort();
}

/** The names that the shell would put in a word's place. */
export function namesMatching(word: string, scope: ShellScope): string[] {
  const isPattern = scope.host === undefined && hasWildcard(word) && !/[\uE000-\uE002]/.test(word);
  const paths = isPattern && scope.locate(word).startsWith('/') ? existingMatches(scope.locate(word)) : [];
  return paths.length > 0
    ? paths.map((path) => (word.startsWith('/') ? path : path.slice(scope.cwd.length + 1)))
    : [word];
}

function namesIn(folder: string, part: string): string[] {
  if (!hasWildcard(part) || exists(`${folder}/${part}`)) return [`${folder}/${part}`];
  const matches = matcherOf(part);
  const seesHidden = part.startsWith('.') || part.startsWith(UNKNOWN);
  return entriesOf(folder)
    .filter(({ name }) => matches(name) && (seesHidden ? name !== '.git' || part[0] === '.' : name[0] !== '.'))
    .map(({ name }) => `${folder}/${name}`);
}

/** The uppermost matches at any depth, leaving out git's own files unless they are asked for by name. */
function search(root: string, part: string): string[] {
  const matches = matcherOf(part);
  if (exists(root) && !exists(`${root}/.`)) return matches(root.slice(root.lastIndexOf('/') + 1)) ? [root] : [];
  const found: string[] = [];
  const folders = [root];
  for (const folder of folders) {
    if (folders.length > MAX_FOLDERS) return [root];
    for (const entry of entriesOf(folder)) {
      const { name } = entry;
      if (name === '.git' && !part.startsWith('.git')) continue;
      if (matches(name)) found.push(`${folder}/${name}`);
      else if (entry.isDirectory() && name !== '.git' && !NEVER_SOURCE.test(name)) folders.push(`${folder}/${name}`);
    }
  }
  return found;
}
