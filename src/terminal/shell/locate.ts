import { accessSync, constants, statSync } from 'node:fs';
import { errnoOf, TillerError } from '../../core/errors.ts';
import { findProgram } from '../../process/programs.ts';

type Env = Record<string, string>;

/** A fork can't report why its folder or program is bad, so both are checked before it. */
export function checkFolder(path: string): string {
  try {
    if (!statSync(path).isDirectory())
      throw new TillerError('cwd_not_found', `${path} is not a folder.`, { field: 'cwd' });
    accessSync(path, constants.X_OK);
    return path;
  } catch (error) {
    const errno = errnoOf(error);
    if (errno === undefined) throw error;
    const problem = errno === 'EACCES' ? "can't be entered: permission denied" : "doesn't exist";
    throw new TillerError('cwd_not_found', `The folder ${path} ${problem}. Choose another.`, { field: 'cwd' });
  }
}

export function locateShell(shell: string, env: Env, cwd: string, field: string): string {
  const found = findProgram(shell, env, cwd);
  if (found) return found;
  const problem = shell.includes('/') ? 'is not an executable file' : 'is not on PATH';
  const message = `The shell ${shell} ${problem}. Set ${field} to a program's name or path, such as bash, without arguments.`;
  throw new TillerError('shell_not_found', message, { field });
}

/** The user's own shell, or else one that this machine has. */
export function defaultShell(env: Env): string {
  const usable = (shell: string | undefined) =>
    shell && !/\/(nologin|false)$/.test(shell) && findProgram(shell, env, '/');
  return usable(env.SHELL) || usable('bash') || usable('zsh') || '/bin/sh';
}

/** The shell for a script that no terminal runs. Such scripts are written for bash, whatever the user's own shell is. */
export function scriptShell(env: Env): string {
  return findProgram('bash', env, '/') ?? '/bin/sh';
}
