import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { originOf } from '../../core/caller.ts';
import { ConfigFolder } from '../../core/config-folder.ts';
import { errnoOf, messageOf, TillerError } from '../../core/errors.ts';
import { quietly, readText } from '../../core/files.ts';
import { keepLauncher, launcherOf } from '../../core/launcher.ts';
import { type Client, filesOf, notesAfterAdding } from './clients.ts';
import { type ConfigEntry, commandOf, UneditableFile } from './entry.ts';
import { type FilePlan, type FileState, inspectFile, planAdding, planRemoving } from './plan.ts';
import { readRecords, writeRecords } from './record.ts';
import { missingFolders, readUserFile, removeEmptyFolders, writeUserFile } from './user-file.ts';

export { CLIENTS, type Client } from './clients.ts';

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

type Edit = FileState & { path: string; plan: FilePlan };

/** Puts Tiller into a client's files, or takes it out. Either all of them are changed, or none. */
export function setUp({ client, config, dist, env, dryRun = false, remove = false }: SetupOptions) {
  const refuseAgent = (why: string) => {
    const advice = `Ask the person to run \`tiller setup ${client}${remove ? ' --remove' : ''}\`.`;
    if (originOf(env) === 'agent') throw new TillerError('guard_refused', `${why} ${advice}`);
  };
  if (remove) refuseAgent('An agent may not take Tiller out of a client, since the guard would go with it.');
  const records = readRecords(config, client);
  const edits = filesOf(client, launcherOf(config), env).map(({ path, entries }) =>
    withClientErrors(path, (): Edit => {
      const recordOf = (launcher: string) =>
        quietly(() => readRecords(new ConfigFolder(dirname(dirname(launcher))), client)[path]);
      const file = inspectFile(readUserFile(path), entries, records[path], recordOf);
      return { ...file, path, plan: remove ? planRemoving(file) : planAdding(file) };
    }),
  );
  const former = [...new Set(edits.flatMap((edit) => edit.former))];
  if (former.some(existsSync))
    refuseAgent(
      `${client} is set up with another config folder, and an agent may not choose whose guard settings bind it.`,
    );
  if (!dryRun) {
    if (!remove) keepLauncher(config, dist);
    applyEdits(edits, config, client);
    if (remove) removeEmptyFolders(edits.flatMap(({ record }) => record?.folders ?? []));
  }
  return {
    client,
    dry_run: dryRun,
    remove,
    files: edits.map((edit) => reportFile(edit, remove)),
    /** Sentences for the person: what is left to do, and what to know. */
    notes: [
      ...former.map((launcher) => formerNote(launcher, remove)),
      ...edits.flatMap(({ path, kept }) => kept.map((entry) => keptNote(path, entry, remove))),
      ...(remove ? [] : notesAfterAdding(client)),
    ],
  };
}

function reportFile({ path, whole, plan, absent, ours, outdated, kept }: Edit, remove: boolean) {
  const change = whole === undefined ? 'created' : plan.text === undefined ? 'deleted' : 'changed';
  const describe = (entry: ConfigEntry) => ({ at: entry.at, command: commandOf(entry) });
  return {
    path,
    change: plan.text === whole ? 'unchanged' : change,
    entries: (remove ? ours : absent).map(describe),
    updated: remove ? [] : outdated.map(describe),
    kept: kept.map(({ at }) => at),
  } as const;
}

function formerNote(launcher: string, remove: boolean): string {
  return `Tiller's entries from another config folder, which ran ${launcher}, are ${remove ? 'taken out too' : 'updated'}.`;
}

function keptNote(path: string, entry: ConfigEntry, remove: boolean): string {
  const kept = `Your own ${entry.at} in ${path} stays as it is.`;
  return remove ? kept : `${kept} To have it run ${commandOf(entry)} instead, rename or delete it and run setup again.`;
}

/** Whether a client has any of Tiller's hooks or, if it takes none, a server named `tiller`. It reads one file. */
export function isSetUp(client: Client, config: ConfigFolder, env: NodeJS.ProcessEnv): boolean {
  const file = filesOf(client, launcherOf(config), env).at(-1);
  const works = (entry: ConfigEntry, text: string) => {
    const { launchers, isTaken } = entry.findIn(text);
    return isTaken || (launchers.length > 0 && launchers.every((path) => path === entry.launcher || existsSync(path)));
  };
  const text = quietly(() => file && readText(file.path)) ?? '';
  return quietly(() => file?.entries.some((entry) => entry.at !== 'statusLine' && works(entry, text))) === true;
}

function applyEdits(edits: readonly Edit[], config: ConfigFolder, client: Client): void {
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
