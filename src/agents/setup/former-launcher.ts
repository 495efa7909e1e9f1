import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder, quietly, readEnd } from '../../core/files.ts';
import { shellQuote } from '../../core/shell-quote.ts';

const MAX_LAUNCHER_BYTES = 16 * 1024;

/**
 * Whether a path is, or was, the launcher of a config folder. An installed `bin/tiller` that the user pointed an entry
 * at is another program, or if it has gone, has left other programs beside it.
 */
export function isLauncher(path: unknown): path is string {
  if (typeof path !== 'string' || !path.startsWith('/') || !path.endsWith('/bin/tiller')) return false;
  const stat = (file: string) => quietly(() => lstatSync(file));
  const own = stat(path);
  if (own)
    return own.isFile() && quietly(() => readEnd(path, MAX_LAUNCHER_BYTES).includes('export TILLER_CONFIG=')) === true;
  const bin = dirname(path);
  const isLeftover = (name: string) =>
    name === '.gitignore' || (name === 'vobuda' && stat(join(bin, name))?.isSymbolicLink());
  return quietly(() => listFolder(bin).every(isLeftover)) === true;
}

/** The launcher that a shell line starts with, if it is quoted as setup quotes it, and the rest of the line. */
export function splitLauncher(line: string, current: string): { launcher: string; rest: string } | undefined {
  const [, word = '', rest = ''] = /^((?:'[^']*'|\\.|[^\s'\\])+) (.*)$/s.exec(line) ?? [];
  const launcher = word.replace(/'([^']*)'|\\(.)/gs, '$1$2');
  return shellQuote(launcher) === word && (launcher === current || isLauncher(launcher))
    ? { launcher, rest }
    : undefined;
}
