import type { Stats } from 'node:fs';
import { join, relative } from 'node:path';
import { realPath } from '../../core/paths.ts';
import { type RawName, rawName } from '../names.ts';
import { isRegenerable } from '../regenerable.ts';
import { MIB } from './limits.ts';
import { namesIn, statIn } from './listing.ts';
import type { Store } from './store.ts';

const MAX_FILE_BYTES = 10 * MIB;
const MAX_BYTES = 32 * MIB;
const MAX_FILES = 2000;

/** How many names are looked at in one ignored folder, and in all. */
const MAX_FOLDER_NAMES = 1000;
const MAX_NAMES = 10_000;

type Files = [RawName, Stats][];

/** When not all fit: environment files, then files at the project's top, other files, and folders. */
const rankOf = (name: RawName) => [/(^|\/)\.env[^/]*$/, /^[^/]+$/, /[^/]$/, /$/].findIndex((kind) => kind.test(name));

/** Finds the small ignored files that can't be made again. A folder is taken whole, less its large files, or left out. */
export function chooseIgnored(
  store: Store,
  tops: readonly RawName[],
  isReadable: (name: RawName, stat: Stats) => boolean,
  room = MAX_BYTES,
) {
  const config = realPath(store.config.path);
  const own = new Set(
    ['', 'data', 'mailbox', 'bin'].map((name) => rawName(relative(store.project, join(config, name)))),
  );
  const groups: { name: RawName; files: Files; passedOver: RawName[]; bytes: number }[] = [];
  const leftOut: RawName[] = [];
  const emptyFolders: RawName[] = [];
  let looked = 0;

  for (const top of [...tops].sort((a, b) => a.split('/').length - b.split('/').length)) {
    const group = { name: top, files: [] as Files, passedOver: [] as RawName[], bytes: 0 };
    const queue = [top];
    let isWhole = true;
    for (const name of queue) {
      const stat = statIn(store, name);
      if (!stat || own.has(name) || isRegenerable(store.project, name, !stat.isFile())) continue;
      if (stat.isDirectory()) {
        if (name === top) group.name += '/';
        // Another repository's files are of no use without its history.
        if (statIn(store, `${name}/.git`)) {
          group.passedOver.push(`${name}/`);
          continue;
        }
        const names = looked < MAX_NAMES ? namesIn(store, name, MAX_FOLDER_NAMES + 1 - queue.length) : undefined;
        isWhole = names !== undefined;
        if (!names) break;
        if (names.length === 0) emptyFolders.push(`${name}/`);
        queue.push(...names);
      } else if (stat.size <= MAX_FILE_BYTES && isReadable(name, stat)) {
        group.files.push([name, stat]);
        group.bytes += stat.size;
      } else if (stat.isFile()) {
        group.passedOver.push(name);
      }
    }
    looked += queue.length - 1;
    if (isWhole) groups.push(group);
    else leftOut.push(group.name);
  }

  const files: Files = [];
  let bytes = 0;
  for (const group of groups.sort((a, b) => rankOf(a.name) - rankOf(b.name) || a.bytes - b.bytes)) {
    const fits = bytes + group.bytes <= Math.min(room, MAX_BYTES) && files.length + group.files.length <= MAX_FILES;
    leftOut.push(...(fits ? group.passedOver : [group.name]));
    if (!fits) continue;
    files.push(...group.files);
    bytes += group.bytes;
  }
  return { files: new Map(files), bytes, leftOut, emptyFolders };
}
