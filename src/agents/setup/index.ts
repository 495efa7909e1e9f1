import { existsSync } from 'node:fs';
import { originOf } from '../../core/caller.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { TillerError } from '../../core/errors.ts';
import { quietly, readText } from '../../core/files.ts';
import { keepLauncher, launcherOf } from '../../core/launcher.ts';
import { type Client, filesOf, NEXT_STEPS, notesAfterAdding } from './clients.ts';
import { applyEdits, changeOf, type Edit, planEdit, type SetupOptions } from './edit.ts';
import { type ConfigEntry, commandOf } from './entry.ts';
import { pluginOf } from './plugin.ts';
import { setUpSkills } from './skills.ts';
import { removeEmptyFolders } from './user-file.ts';

export { CLIENTS, type Client } from './clients.ts';
export type { SetupOptions };

export type SetupReport = ReturnType<typeof setUp>;

/** Puts Tiller into a client's files, or takes it out. */
export function setUp(options: SetupOptions) {
  const { client, config, dist, env, dryRun = false, remove = false } = options;
  const refuseAgent = (why: string) => {
    const advice = `Ask the person to run \`tiller setup ${client}${remove ? ' --remove' : ''}\`.`;
    if (originOf(env) === 'agent') throw new TillerError('guard_refused', `${why} ${advice}`);
  };
  if (remove) refuseAgent('An agent may not take Tiller out of a client, since the guard would go with it.');
  const plugin = pluginOf(client, env);
  // Beside the plugin's hooks, a second set would run as well. A plugin can't have a status line.
  const isProvided = plugin !== undefined && !remove;
  const edits = filesOf(client, launcherOf(config), env).map(({ path, entries }) =>
    planEdit(path, isProvided ? entries.filter(({ at }) => at === 'statusLine') : entries, options),
  );
  const former = [...new Set(edits.flatMap((edit) => edit.former))];
  if (former.some(existsSync))
    refuseAgent(
      `${client} is set up with another config folder, and an agent may not choose whose guard settings bind it.`,
    );
  if (!dryRun) {
    if (!remove) keepLauncher(config, dist);
    applyEdits(edits, options);
  }
  const skills = isProvided ? { edits: [], notes: [] } : setUpSkills(options);
  if (remove && !dryRun) removeEmptyFolders([...edits, ...skills.edits].flatMap(({ record }) => record?.folders ?? []));
  return {
    client,
    dry_run: dryRun,
    remove,
    files: edits.map((edit) => reportFile(edit, remove)),
    skills: skills.edits.map((edit) => ({ path: edit.path, change: changeOf(edit) }) as const),
    /** Sentences for the person: what is left to do, and what to know. */
    notes: [
      ...former.map((launcher) => formerNote(launcher, remove)),
      ...edits.flatMap(({ path, kept }) => kept.map((entry) => keptNote(path, entry, remove))),
      ...skills.notes,
      ...(plugin ? [`Tiller's ${plugin.kind} is installed, and brings the server, the hooks and the skills.`] : []),
      ...(remove ? [] : [NEXT_STEPS[client] ?? [], notesAfterAdding(client)].flat()),
    ],
  };
}

function reportFile(edit: Edit, remove: boolean) {
  const { path, absent, ours, outdated, kept } = edit;
  const describe = (entry: ConfigEntry) => ({ at: entry.at, command: entry.words && commandOf(entry) });
  return {
    path,
    change: changeOf(edit),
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

/** Whether a client has any of Tiller's hooks or, if it takes none, a server named `tiller`. Its plugin has them all. */
export function isSetUp(client: Client, config: ConfigFolder, env: NodeJS.ProcessEnv): boolean {
  if (pluginOf(client, env)) return true;
  const file = filesOf(client, launcherOf(config), env).at(-1);
  const works = (entry: ConfigEntry, text: string) => {
    const { launchers, isTaken } = entry.findIn(text);
    return isTaken || (launchers.length > 0 && launchers.every((path) => path === entry.launcher || existsSync(path)));
  };
  const text = quietly(() => file && readText(file.path)) ?? '';
  return quietly(() => file?.entries.some((entry) => entry.at !== 'statusLine' && works(entry, text))) === true;
}
