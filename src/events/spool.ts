import { join } from 'node:path';
import { blockOf } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { listFolder, makePrivateFolder, PROCESS_TAG, replaceFile } from '../core/files.ts';

/** Only the runtime numbers events. A hook, which must not need one, leaves each of its events here as a file. */
function spoolFolder(config: ConfigFolder): string {
  return join(config.mailbox, 'events');
}

export function spoolEvent(config: ConfigFolder, kind: string, fields: object): void {
  const [at, block] = [Date.now(), blockOf(process.env, config.path)];
  makePrivateFolder(spoolFolder(config));
  replaceFile(join(spoolFolder(config), `${at}-${PROCESS_TAG}.json`), JSON.stringify({ at, kind, block, ...fields }));
}

/** The paths of the waiting events, oldest first. */
export function spooledFiles(config: ConfigFolder): string[] {
  const names = listFolder(spoolFolder(config)).filter((name) => name.endsWith('.json'));
  return names.sort().map((name) => join(spoolFolder(config), name));
}
