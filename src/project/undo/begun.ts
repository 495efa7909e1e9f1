// The calls and turns that have begun and not ended. Each is a file, since another process may see its end.
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { listFolder, makeIgnoredFolder, makePrivateFolder, quietly, removeFile } from '../../core/files.ts';
import { JsonStore } from '../../core/json-store.ts';
import { keyOf } from '../key.ts';
import type { History } from './history.ts';
import { type Begun, begunSchema, type Call } from './records.ts';

const KEPT_MS = 7 * 24 * 3600_000;

/** The conversation or session, and what tells the call from its others. */
export type CallKey = readonly [owner: string, call: string];

const folderOf = (config: ConfigFolder) => join(config.data, 'undo', 'begun');
const fileAt = (config: ConfigFolder, name: string) => new JsonStore(join(folderOf(config), name), begunSchema);

export const begunFile = (config: ConfigFolder, key: CallKey): JsonStore<Begun> =>
  fileAt(config, `${key.map((part) => keyOf(part).slice(-16)).join('.')}.json`);

/** Those of one owner, or of all. */
export function begunFiles(config: ConfigFolder, owner?: string): JsonStore<Begun>[] {
  const prefix = owner === undefined ? '' : `${keyOf(owner).slice(-16)}.`;
  const names = listFolder(folderOf(config)).filter((name) => name.startsWith(prefix) && name.endsWith('.json'));
  return names.map((name) => fileAt(config, name));
}

export function runningCalls({ config, root }: History): Call[] {
  return begunFiles(config).flatMap((file) => {
    const begun = quietly(() => file.read());
    return (begun?.root === root && begun.call) || [];
  });
}

const hookMarker = (config: ConfigFolder) => join(folderOf(config), 'hooked');

/** Whether a client's hooks have ever told of a tool call. Without them, nothing tells whose a change is. */
export const seesTools = (config: ConfigFolder) => existsSync(hookMarker(config));

export function noteToolHook(config: ConfigFolder): void {
  if (seesTools(config)) return;
  makeIgnoredFolder(config.data);
  makePrivateFolder(folderOf(config));
  writeFileSync(hookMarker(config), '');
}

export function forgetAbandoned(config: ConfigFolder): void {
  for (const { path } of begunFiles(config))
    quietly(() => Date.now() - statSync(path).mtimeMs > KEPT_MS && removeFile(path));
}
