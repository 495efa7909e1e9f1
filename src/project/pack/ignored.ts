import { join } from 'node:path';
import { hasCode } from '../../core/errors.ts';
import { isBuildFolder } from '../regenerable.ts';
import { namesIn, type PackEntry, type PackJob, scan, statOf } from './content.ts';
import { FOR_KEYS, type Omissions, reasonByName } from './rules.ts';

const SEARCH_MS = 8000;
const MAX_PATHS = 50_000;
const MAX_BYTES = 64 * 1024 * 1024;

/**
 * Adds the keys among what git ignores, which the next developer will have to be given. None of it is stored, so bulk
 * data there cuts the search short and doesn't fail the archive. False when it was cut short.
 */
export async function addIgnoredKeys(job: PackJob, omissions: Omissions): Promise<boolean> {
  const { root, configFolder, deadline } = job;
  deadline.step('looking for keys in what git ignores');
  const search = deadline.within(SEARCH_MS);
  const files: PackEntry[] = [];
  let isWhole = true;

  // The queue grows as it is walked, so the shallow paths come first.
  const queue = [...omissions].flatMap(([path, reason]) => (reason === 'ignored' ? { path, isBuild: false } : []));
  for (const { path, isBuild } of queue) {
    deadline.throwIfCancelled();
    if (search.expired) return false;
    const absolute = join(root, path);
    const stat = await statOf(absolute);
    const reason = reasonByName(absolute, stat?.isDirectory() === true);
    if (reason && FOR_KEYS.includes(reason)) omissions.set(path, reason);
    if (reason || absolute === configFolder) continue;
    if (stat?.isFile()) files.push({ path, stat });
    if (!stat?.isDirectory() || isBuild) continue;
    const names = new Set((await namesIn(absolute))?.map(String));
    if (queue.length + names.size > MAX_PATHS) isWhole = false;
    else for (const name of names) queue.push({ path: join(path, name), isBuild: isBuildFolder(name, names) });
  }

  let bytes = 0;
  for (const file of files.sort((a, b) => a.stat.size - b.stat.size)) {
    bytes += file.stat.size;
    if (bytes > MAX_BYTES || search.expired) return false;
    try {
      if ((await scan(job, file)) === 'holds_key') omissions.set(file.path, 'holds_key');
    } catch (error) {
      if (!hasCode(error, 'project_changed')) throw error;
      isWhole = false;
    }
  }
  return isWhole;
}
