import { lstatSync, readdirSync, rmSync } from 'node:fs';
import { ifPresent } from '../core/files.ts';
import { foldersAbove, pathOfRaw, type RawName } from './names.ts';

/** What writing a file of this name would replace: a file or link at it or above it, or a folder that holds one. */
export function obstacleAt(root: string, name: RawName): RawName | undefined {
  const isFolder = (part: RawName) => ifPresent(() => lstatSync(pathOfRaw(root, part)))?.isDirectory();
  const holdsFile = (part: RawName): boolean =>
    isFolder(part) === false ||
    readdirSync(pathOfRaw(root, part), 'latin1').some((entry) => holdsFile(`${part}/${entry}`));
  const above = foldersAbove(name).findLast((folder) => isFolder(folder) === false);
  return above ?? (isFolder(name) !== undefined && holdsFile(name) ? name : undefined);
}

/** Takes away empty folders where a file should go. False when anything else is there. */
export function clearWay(root: string, name: RawName): boolean {
  if (obstacleAt(root, name) !== undefined) return false;
  rmSync(pathOfRaw(root, name), { recursive: true, force: true });
  return true;
}
