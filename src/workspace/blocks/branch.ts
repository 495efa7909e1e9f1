import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { quietly } from '../../core/files.ts';
import { gitRootOf } from '../../guard/project.ts';

/** Read from git's files, since starting git for every block and second would show in the idle load. */
export function branchAt(folder: string): string | null {
  const root = gitRootOf(folder);
  if (!root) return null;
  const read = (path: string) => quietly(() => readFileSync(path, 'utf8').trim());
  const gitFolder = resolve(root, read(join(root, '.git'))?.replace(/^gitdir: /, '') ?? '.git');
  const head = read(join(gitFolder, 'HEAD')) ?? '';
  return /^ref: refs\/heads\/(?!\.invalid$)(.{1,200})/.exec(head)?.[1] ?? /^[0-9a-f]{7}/.exec(head)?.[0] ?? null;
}
