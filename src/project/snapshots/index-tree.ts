// `write-tree` leaves a record of each folder in the index, parents first: its name, a zero, its counts of files and of
// folders, a line end, and its hash. Reading that here saves starting git.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RawName } from '../names.ts';
import type { Store } from './store.ts';

const HASH_BYTES = 20;

function rootOf({ path }: Store, tree: string) {
  const index = readFileSync(join(path, 'index'));
  const at = Math.max(0, index.indexOf(tree, 0, 'hex'));
  const [, files, folders] = /\0(\d+) (\d+)\n$/.exec(index.toString('latin1', Math.max(0, at - 24), at)) ?? [];
  return files === undefined ? undefined : { files: Number(files), folders: Number(folders), rest: index.subarray(at) };
}

export const countFiles = (store: Store, tree: string) => rootOf(store, tree)?.files ?? 0;

/** Undefined unless this is the tree that was last written. */
export function foldersInIndex(store: Store, tree: string): RawName[] | undefined {
  const root = rootOf(store, tree);
  if (!root) return undefined;
  const records = root.rest.toString('latin1');
  const record = new RegExp(String.raw`.{${HASH_BYTES}}([^\0]+)\0\d+ (\d+)\n`, 'sy');
  const names: RawName[] = [];
  const read = (prefix: RawName, count: number): boolean =>
    Array.from({ length: count }).every(() => {
      const [, name, inner] = record.exec(records) ?? [];
      if (name === undefined) return false;
      names.push(prefix + name);
      return read(`${prefix}${name}/`, Number(inner));
    });
  return read('', root.folders) ? names : undefined;
}
