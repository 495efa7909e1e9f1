import { NEVER_SOURCE } from '../../core/generated-names.ts';
import { foldersAbove, type RawName } from '../../project/names.ts';
import { isRegenerable } from '../../project/regenerable.ts';
import { trackedFiles } from '../../project/snapshots/listing.ts';
import type { Store } from '../../project/snapshots/store.ts';

const TOOL_CACHE = /^\.((pytest|mypy|ruff)_cache|nyc_output)$/;

/** What a running program or an editor keeps rewriting. */
const RUN_DEBRIS = /\.(log|pid|swp|(db|sqlite3?)(-wal|-shm|-journal)?)$/;

/** Nobody's work has such a name. A snapshot holds these where nothing tells git to ignore them. */
export const isCache = (name: RawName) =>
  name.split('/').some((part) => NEVER_SOURCE.test(part) || TOOL_CACHE.test(part));

/** Takes out caches, and the build output, logs and databases that git doesn't track. */
export async function withoutOutput(store: Store, names: readonly RawName[]): Promise<RawName[]> {
  const folders = new Map<RawName, boolean>();
  const isOutputFolder = (folder: RawName) => {
    if (!folders.has(folder)) folders.set(folder, isRegenerable(store.project, folder, true));
    return folders.get(folder);
  };
  const mayBeOutput = (name: RawName) =>
    RUN_DEBRIS.test(name) || isRegenerable(store.project, name, false) || foldersAbove(name).some(isOutputFolder);
  const rest = names.filter((name) => !isCache(name));
  const output = new Set(rest.filter(mayBeOutput));
  if (output.size > 0) for (const name of await trackedFiles(store)) output.delete(name);
  return rest.filter((name) => !output.has(name));
}
