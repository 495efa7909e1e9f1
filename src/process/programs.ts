import { accessSync, constants, type Stats, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { quietly } from '../core/files.ts';

const FALLBACK_PATH = '/usr/local/bin:/usr/bin:/bin';

/** The executable file that a name on PATH, or a path, stands for. */
export function findProgram(program: string, env: Record<string, string>, cwd: string): string | undefined {
  return findOnPath(program, `${env.PATH ?? ''}${delimiter}${FALLBACK_PATH}`, cwd);
}

/** Like `findProgram`, but in these folders alone. */
export function findOnPath(program: string, searched: string | undefined, cwd: string): string | undefined {
  const folders = (searched ?? '').split(delimiter).filter(Boolean);
  const candidates = program.includes('/') ? [program] : folders.map((folder) => join(folder, program));
  return candidates.map((candidate) => resolve(cwd, candidate)).find((path) => enterable(path)?.isFile());
}

/** A folder that a process can be started in. */
export function isFolder(path: string): boolean {
  return enterable(path)?.isDirectory() === true;
}

function enterable(path: string): Stats | undefined {
  return quietly(() => {
    accessSync(path, constants.X_OK);
    return statSync(path);
  });
}

/** The command that installs a package on this machine, for a message. */
export function installLine(debian: string, homebrew = debian): string {
  return process.platform === 'darwin' ? `brew install ${homebrew}` : `sudo apt install ${debian}`;
}
