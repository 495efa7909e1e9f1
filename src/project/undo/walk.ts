import { readdirSync, type Stats } from 'node:fs';
import { quietly } from '../../core/files.ts';
import { pathOfRaw, type RawName } from '../names.ts';
import { statAt } from './versions.ts';

/**
 * All that lies at and below these names, folders first. Links aren't followed. `unread` are the names that were too
 * many to look at, or couldn't be listed.
 */
export function walk(
  root: string,
  tops: readonly RawName[],
  most: number,
  skips: (name: RawName, stat: Stats) => boolean = () => false,
) {
  const found = new Map<RawName, Stats>();
  const unread: RawName[] = [];
  const queue = new Set(tops);
  for (const name of queue) {
    const stat = statAt(root, name);
    if (!stat || skips(name, stat)) continue;
    if (name !== '') found.set(name, stat);
    if (!stat.isDirectory()) continue;
    const inner = quietly(() => readdirSync(pathOfRaw(root, name), 'latin1'));
    if (!inner || queue.size + inner.length > most) unread.push(name);
    else for (const part of inner) queue.add(name === '' ? part : `${name}/${part}`);
  }
  return { found, unread };
}
