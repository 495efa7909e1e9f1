import { dirname } from 'node:path';
import { ConfigFolder } from '../../core/config-folder.ts';
import { errnoOf, messageOf, TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import type { Client } from './clients.ts';
import { type ConfigEntry, UneditableFile } from './entry.ts';
import { type FilePlan, type FileState, inspectFile, planAdding, planRemoving } from './plan.ts';
import { readRecords, writeRecords } from './record.ts';
import { missingFolders, readUserFile, removeEmptyFolders, writeUserFile } from './user-file.ts';

export interface SetupOptions {
  client: Client;
  config: ConfigFolder;
  /** The folder of the built program, which the launcher leads to. */
  dist: string;
  /** The caller's, which tells where the client's files are, and who is asking. */
  env: NodeJS.ProcessEnv;
  dryRun?: boolean;
  remove?: boolean;
}

export type Edit = FileState & { path: string; plan: FilePlan };

export function planEdit(
  path: string,
  entries: readonly ConfigEntry[],
  { client, config, remove }: SetupOptions,
): Edit {
  const own = readRecords(config, client)[path];
  const recordOf = (launcher: string) =>
    quietly(() => readRecords(new ConfigFolder(dirname(dirname(launcher))), client)[path]);
  return withClientErrors(path, () => {
    const file = inspectFile(readUserFile(path), entries, own, recordOf);
    return { ...file, path, plan: remove ? planRemoving(file) : planAdding(file) };
  });
}

export function changeOf({ whole, plan }: Edit) {
  if (plan.text === whole) return 'unchanged';
  return whole === undefined ? 'created' : plan.text === undefined ? 'deleted' : 'changed';
}

/** Either all of the files are changed, or none. */
export function applyEdits(edits: readonly Edit[], { config, client }: SetupOptions): void {
  const records = readRecords(config, client);
  const newFolders = edits.flatMap(({ path }) => missingFolders(path));
  for (const { path, plan } of edits) {
    const { record } = plan;
    if (record) records[path] = { ...record, folders: [...new Set([...record.folders, ...missingFolders(path)])] };
    else delete records[path];
  }
  const written: Edit[] = [];
  try {
    for (const edit of edits.filter(({ whole, plan }) => plan.text !== whole)) {
      withClientErrors(edit.path, () => writeUserFile(edit.path, edit.plan.text));
      written.push(edit);
    }
    writeRecords(config, client, records);
  } catch (error) {
    for (const { path, whole } of written) writeUserFile(path, whole);
    removeEmptyFolders(newFolders);
    throw error;
  }
}

function withClientErrors<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const isMistake = error instanceof UneditableFile;
    if (!isMistake && !errnoOf(error)) throw error;
    const step = isMistake ? 'Mend that file' : 'Check that it is a file that you can write';
    const message = `${path}: ${messageOf(error)}. No file of the client was changed. ${step}, and run this again.`;
    throw new TillerError(isMistake ? 'client_file_invalid' : 'client_file_unusable', message, { path });
  }
}
