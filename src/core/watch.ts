import { constants, type FSWatcher, watch, writeSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, quietly, withFile } from './files.ts';

/** macOS reports changes to a folder late and changes to a file at once, so there each folder has a doorbell. */
const USES_DOORBELL = process.platform !== 'linux';
const DOORBELL = '.doorbell';

/** When the system has no watch left to give, a quick rescan stands in. */
const UNWATCHED_RESCAN_MS = 10;

/** A failure is no loss, since the other side's rescan finds the file anyway. */
export function ringDoorbell(folder: string): void {
  if (!USES_DOORBELL) return;
  quietly(() => withFile(join(folder, DOORBELL), constants.O_WRONLY | constants.O_CREAT, (fd) => writeSync(fd, '.')));
}

/** Calls `onChange` with the files that may have arrived. Returns the function that stops watching. */
export function watchFolder(folder: string, onChange: (files: string[]) => void): () => void {
  const watchers: FSWatcher[] = [];
  let rescan: NodeJS.Timeout | undefined;
  const onEvent = (_: unknown, file?: string | null) => onChange(file && !USES_DOORBELL ? [file] : listFolder(folder));
  const fallBack = () => {
    rescan ??= setInterval(onEvent, UNWATCHED_RESCAN_MS).unref();
  };
  ringDoorbell(folder);
  try {
    for (const path of USES_DOORBELL ? [folder, join(folder, DOORBELL)] : [folder]) {
      watchers.push(watch(path, { persistent: false }, onEvent).on('error', fallBack));
    }
  } catch {
    fallBack();
  }
  return () => {
    for (const watcher of watchers) watcher.close();
    clearInterval(rescan);
  };
}
