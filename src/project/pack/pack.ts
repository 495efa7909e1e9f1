import type { ConfigFolder } from '../../core/config-folder.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { Events } from '../../events/events.ts';
import { type CleanFile, scan } from './content.ts';
import { describe, printable } from './description.ts';
import { PackGit } from './git.ts';
import { keysAmongIgnored } from './ignored.ts';
import { locateProject } from './location.ts';
import { profileOf } from './profile.ts';
import { groupOf } from './rules.ts';
import { saveBeside } from './save.ts';
import { selectEntries } from './selection.ts';
import { zipOf } from './zip.ts';

const MAX_NAMES_A_REPLY = 200;

const GIT_FAILED =
  "git is missing or couldn't read a repository here, so what it ignores was packed, and build folders that it tracks were not.";
const SEARCH_CUT = 'Not all that git ignores was searched for keys to name. None of it was packed.';

export interface PackServices {
  config: ConfigFolder;
  /** The caller's, for its home folder and its git. */
  env: Readonly<Record<string, string>>;
  events: Pick<Events, 'emit'>;
}

/** Writes a zip of a project beside it, without its keys. `folder` is absolute. */
export async function packProject(folder: string, { config, env, events }: PackServices, deadline: Deadline) {
  const location = await locateProject(folder, config, env.HOME || undefined);
  const { root, name } = location;
  const git = new PackGit(env, deadline);
  const selection = await selectEntries(location, git, deadline);

  deadline.step(`looking for keys in ${root}`);
  const files: CleanFile[] = [];
  const reasons = new Map(selection.omissions.map(({ path, reason }) => [path, reason]));
  for (const file of selection.files) {
    const outcome = await scan(root, file, deadline);
    if (typeof outcome === 'string') reasons.set(file.path, outcome);
    else files.push(outcome);
  }
  const ignored = selection.omissions.flatMap(({ path, reason }) => (reason === 'ignored' ? path : []));
  const { found, isWhole } = await keysAmongIgnored(location, ignored, deadline);
  for (const { path, reason } of found) reasons.set(path, reason);
  const omissions = [...reasons].map(([path, reason]) => ({ path, reason })).sort((a, b) => (a.path < b.path ? -1 : 1));
  const warnings = [...(git.hasFailed ? [GIT_FAILED] : []), ...(isWhole ? [] : [SEARCH_CUT])];

  deadline.step(`writing the archive of ${root}`);
  const changes = await git.lastChanges(root);
  const description = describe({ ...(await profileOf(root, files, deadline)), name, changes, omissions, warnings });
  const { folders, links } = selection;
  const path = await saveBeside(location, zipOf(location, { description, folders, links, files }, deadline));
  events.emit('project.packed', { folder: root, path });

  const named = (group: ReturnType<typeof groupOf>) => {
    const all = omissions.filter((omission) => groupOf(omission) === group);
    if (all.length > MAX_NAMES_A_REPLY)
      warnings.push(`${all.length - MAX_NAMES_A_REPLY} more were left out, which the archive's description names.`);
    return all.slice(0, MAX_NAMES_A_REPLY).map(({ path, reason }) => ({ path: printable(path), reason }));
  };
  return {
    path,
    folder: root,
    /** Files and links, less the description. */
    files: files.length + links.length,
    left_out_for_keys: named('keys'),
    /** What else one would expect to find: not dependencies, builds or what git ignores. */
    left_out_otherwise: named('unexpected'),
    warnings,
  };
}
