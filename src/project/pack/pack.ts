import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename } from 'node:path';
import type { ConfigFolder } from '../../core/config-folder.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { isWithin } from '../../core/paths.ts';
import type { Events } from '../../events/events.ts';
import { type CleanFile, ignoreUnreadable, scan, statOf } from './content.ts';
import { describe, printable } from './description.ts';
import { PackGit } from './git.ts';
import { addIgnoredKeys } from './ignored.ts';
import { profileOf } from './profile.ts';
import { groupOmissions, type Omission } from './rules.ts';
import { selectEntries } from './selection.ts';
import { saveZip } from './zip.ts';

const MAX_NAMES_A_REPLY = 200;

/** Leaves room for a number and an ending within a file name's 255 bytes. */
const MAX_NAME_CHARACTERS = 60;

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
  const job = { ...(await locateProject(folder, config, env.HOME || undefined)), deadline };
  const { root, name } = job;
  const git = new PackGit(env, deadline);
  const selection = await selectEntries(job, git);

  deadline.step(`looking for keys in ${root}`);
  const files: CleanFile[] = [];
  for (const file of selection.files) {
    const outcome = await scan(job, file);
    if (typeof outcome === 'string') selection.omissions.set(file.path, outcome);
    else files.push(outcome);
  }
  const isWhole = await addIgnoredKeys(job, selection.omissions);
  const omissions = groupOmissions(selection.omissions);
  const warnings = [...(git.hasFailed ? [GIT_FAILED] : []), ...(isWhole ? [] : [SEARCH_CUT])];

  deadline.step(`writing the archive of ${root}`);
  const changes = await git.lastChanges(root);
  const description = describe({ ...(await profileOf(job, files)), name, changes, omissions, warnings });
  const { folders, links } = selection;
  const path = await saveZip(job, { description, folders, links, files });
  events.emit('project.packed', { folder: root, path });

  const named = (all: readonly Omission[]) => {
    if (all.length > MAX_NAMES_A_REPLY)
      warnings.push(`${all.length - MAX_NAMES_A_REPLY} more were left out, which the archive's description names.`);
    return all.slice(0, MAX_NAMES_A_REPLY).map(({ path, reason }) => ({ path: printable(path), reason }));
  };
  return {
    path,
    folder: root,
    /** Files and links, less the description. */
    files: files.length + links.length,
    left_out_for_keys: named(omissions.keys),
    /** What else one would expect to find: not dependencies, builds or what git ignores. */
    left_out_otherwise: named(omissions.unexpected),
    warnings,
  };
}

async function locateProject(folder: string, config: ConfigFolder, home = homedir()) {
  const real = async (path: string) => (await realpath(path).catch(ignoreUnreadable)) ?? path;
  const [root, configFolder, realHome] = await Promise.all([real(folder), real(config.path), real(home)]);
  if (!(await statOf(root))?.isDirectory())
    throw new TillerError('folder_not_found', `${folder} is no folder that can be read. Name the project's folder.`);
  const refuse = (what: string) =>
    new TillerError('not_a_project', `${root} ${what}, so it was not packed. Name a project's own folder.`);
  if (root === '/') throw refuse('is the whole disk');
  if (isWithin(realHome, root)) throw refuse(root === realHome ? 'is the home folder' : 'holds the home folder');
  if (isWithin(root, configFolder)) throw refuse("is Tiller's config folder or a part of it");
  const name = [...basename(root).replace(/[\\:\p{Cc}]/gu, '_')].slice(0, MAX_NAME_CHARACTERS).join('');
  return { root, configFolder, name };
}
