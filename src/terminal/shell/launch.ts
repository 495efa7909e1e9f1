import { realpathSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ORIGIN_VARIABLE, type Origin } from '../../core/caller.ts';
import { makePrivateFolder, PRIVATE_FILE } from '../../core/files.ts';
import { type Dialect, dialectOf, plainRunScript, RUN_VARIABLE } from './dialects.ts';
import { editorsOff, pagersOff, pathOrder, terminalEnvironment, withheldOff } from './environment.ts';
import { newSecret } from './marks.ts';

const PLAIN_RUN_FILE = 'run.sh';

export interface LaunchRequest {
  program: string;
  cwd: string;
  /** A private folder for the shell's start-up files. */
  folder: string;
  /** A folder for what all sessions share. */
  sharedFolder: string;
  origin: Origin;
  /** A person works in it, so it keeps its pagers and its history. */
  attended?: boolean;
  inheritedEnv: Record<string, string>;
  /** Variables that the caller named. They win over everything but Tiller's own. */
  chosenEnv: Record<string, string>;
  ownEnv: Record<string, string>;
}

export interface Launch extends LaunchRequest {
  args: string[];
  env: Record<string, string>;
  /** `env` without what only this shell's start-up needs. */
  plainEnv: Record<string, string>;
  dialect: Dialect;
  secret: string;
  /** What is set or unset once the dotfiles have run. Undefined for a shell that a person works in. */
  unattended: Record<string, string | undefined> | undefined;
}

/** The environment entry that every process started from a shell with this folder inherits. */
export function processMarker(folder: string): string {
  return `${RUN_VARIABLE}=${join(folder, PLAIN_RUN_FILE)}`;
}

/** Writes a shell's start-up files, and says how to start it. */
export function prepareLaunch(request: LaunchRequest): Launch {
  const { folder, origin, attended, chosenEnv } = request;
  const dialect = dialectFor(request.program);
  const secret = newSecret();
  const editors = origin === 'agent' && !attended ? editorsOff(request.sharedFolder, chosenEnv) : {};
  const unattended = attended
    ? undefined
    : { ...withheldOff(request.inheritedEnv, chosenEnv), ...pagersOff(chosenEnv), ...editors };
  const inherited = Object.entries({ ...terminalEnvironment(request.inheritedEnv), ...unattended });
  const env = {
    ...Object.fromEntries(inherited.filter((entry): entry is [string, string] => entry[1] !== undefined)),
    ...chosenEnv,
    ...request.ownEnv,
    ...(origin === 'agent' && { [ORIGIN_VARIABLE]: origin }),
    [RUN_VARIABLE]: join(folder, PLAIN_RUN_FILE),
    PWD: request.cwd,
  };
  const path = pathOrder(env, 'PATH' in chosenEnv);
  // Terminals on macOS start login shells, so that is where people there keep their PATH.
  const setup = { folder, secret, unattended, path, env, login: process.platform === 'darwin' };
  const plan = dialect.plan(setup);

  makePrivateFolder(folder);
  for (const [name, content] of Object.entries({ ...plan.files, [PLAIN_RUN_FILE]: plainRunScript(setup) }))
    writeFileSync(join(folder, name), content, { mode: PRIVATE_FILE });
  return { ...request, args: plan.args, env: { ...env, ...plan.env }, plainEnv: env, dialect, secret, unattended };
}

/** A link counts as its target, but bash and zsh behave as plain `sh` when called by that name. */
function dialectFor(program: string): Dialect {
  const byName = dialectOf(basename(program));
  return byName.marks || basename(program) === 'sh' ? byName : dialectOf(basename(realpathSync(program)));
}
