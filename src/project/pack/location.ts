import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename } from 'node:path';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { TillerError } from '../../core/errors.ts';
import { isWithin } from '../../core/paths.ts';
import { ifReadable, statOf } from './entries.ts';

/** Leaves room for a number and an ending within a file name's 255 bytes. */
const MAX_NAME_CHARACTERS = 60;

/** Where a project is. Both paths are real. */
export interface ProjectLocation {
  root: string;
  configFolder: string;
  /** For the archive, and for the folder in it. */
  name: string;
}

export async function locateProject(folder: string, config: ConfigFolder, home = homedir()): Promise<ProjectLocation> {
  const real = async (path: string) => (await ifReadable(realpath(path))) ?? path;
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
