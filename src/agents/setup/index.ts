import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { originOf } from '../../core/caller.ts';
import { ConfigFolder } from '../../core/config-folder.ts';
import { errnoOf, messageOf, TillerError } from '../../core/errors.ts';
import { quietly, readText } from '../../core/files.ts';
import { keepLauncher, launcherOf } from '../../core/launcher.ts';
import { type Client, filesOf } from './clients.ts';
import { type ConfigEntry, UneditableFile } from './entry.ts';
import { type FilePlan, inspectFile, planAdding, planRemoving } from './plan.ts';
import { type Records, readRecords, writeRecords } from './record.ts';
import { formerNote, keptNote, notesAfterAdding, reportFile } from './report.ts';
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

interface Edit {
  path: string;
  before: string | undefined;
  plan: FilePlan;
}

export type SetupReport = ReturnType<typeof setUp>;

/** Puts Tiller into a client's files, or takes it out. Either all of them are changed, or none. */
export function setUp({ client, config, dist, env, dryRun = false, remove = false }: SetupOptions) {
  if (remove && originOf(env) === 'agent') {
    const message = `An agent may not take Tiller out of a client, since the guard would go with it. Ask the person to run \`tiller setup ${client} --remove\`.`;
    throw new TillerError('guard_refused', message);
  }
  const records = readRecords(config, client);
  const edits = filesOf(client, launcherOf(config), env).map(({ path, entries }) =>
    withClientErrors(path, (): Edit => {
      const before = readUserFile(path);
      const recordOf = (launcher: string) =>
        quietly(() => readRecords(new ConfigFolder(dirname(dirname(launcher))), client)[path]);
      const file = inspectFile(before, entries, records[path], recordOf);
      return { path, before, plan: remove ? planRemoving(file) : planAdding(file) };
    }),
  );
  const former = [...new Set(edits.flatMap(({ plan }) => plan.former))];
  if (originOf(env) === 'agent' && former.some((launcher) => existsSync(launcher))) {
    const message = `${client} is set up with another config folder, and an agent may not choose whose guard settings bind it. Ask the person to run \`tiller setup ${client}\`.`;
    throw new TillerError('guard_refused', message);
  }
  if (!dryRun) {
    if (!remove) keepLauncher(config, dist);
    applyEdits(edits, records, (next) => writeRecords(config, client, next));
    if (remove) removeEmptyFolders(edits.flatMap(({ plan }) => plan.emptied ?? []));
  }
  return {
    client,
    dry_run: dryRun,
    remove,
    files: edits.map(({ path, before, plan }) => reportFile(path, before, plan)),
    /** Sentences for the person: what is left to do, and what to know. */
    notes: [
      ...former.map((launcher) => formerNote(launcher, remove)),
      ...edits.flatMap(({ path, plan }) => plan.kept.map((entry) => keptNote(path, entry, remove))),
      ...(remove ? [] : notesAfterAdding(client)),
    ],
  };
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

function applyEdits(edits: readonly Edit[], records: Records, save: (records: Records) => void): void {
  const folders = new Map(edits.map(({ path }) => [path, missingFolders(path)]));
  const next = Object.fromEntries(Object.entries(records).filter(([path]) => !folders.has(path)));
  for (const { path, plan } of edits) {
    if (!plan.record) continue;
    next[path] = { ...plan.record, folders: [...new Set([...plan.record.folders, ...(folders.get(path) ?? [])])] };
  }
  const written: Edit[] = [];
  try {
    for (const edit of edits.filter(({ before, plan }) => plan.text !== before)) {
      withClientErrors(edit.path, () => writeUserFile(edit.path, edit.plan.text));
      written.push(edit);
    }
    save(next);
  } catch (error) {
    for (const { path, before } of written) writeUserFile(path, before);
    removeEmptyFolders([...folders.values()].flat());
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
