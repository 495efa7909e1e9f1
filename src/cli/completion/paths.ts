import { readdirSync, statSync } from 'node:fs';
import { quietly } from '../../core/files.ts';
import type { Candidate, PathKind } from './completions.ts';
import { expandPath } from './line.ts';

/** The entries that go on from a typed path. Each keeps the folder as it was typed. */
export function pathsAfter(typed: string, kind: PathKind): Candidate[] {
  const typedFolder = typed.slice(0, typed.lastIndexOf('/') + 1);
  const start = typed.slice(typedFolder.length);
  const folder = expandPath(typedFolder, process.env) || './';
  const names = (quietly(() => readdirSync(folder)) ?? []).concat(start === '..' ? ['..'] : []);
  return names
    .filter((name) => name.startsWith(start) && (start !== '' || !name.startsWith('.')))
    .flatMap((name) => {
      if (quietly(() => statSync(folder + name).isDirectory()))
        return [{ text: `${typedFolder}${name}/`, isPartial: true }];
      return kind === 'files' ? [{ text: typedFolder + name }] : [];
    });
}
