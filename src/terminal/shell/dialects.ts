import { join } from 'node:path';
import { shellQuote } from '../../core/shell-quote.ts';
import bashInit from './init.bash';
import fishInit from './init.fish';
import zshInit from './init.zsh';
import posixRun from './run.sh';

/** The file that a shell sources to run a command, and the one that it reads the command from. */
const RUN_FILE = 'run';
export const COMMAND_FILE = 'command';

/** Holds the path of the plain run script. Being unique and inherited, it also identifies a session's processes. */
export const RUN_VARIABLE = 'TILLER_RUN';

export interface Setup {
  /** A private folder for the files. */
  folder: string;
  secret: string;
  login: boolean;
  /** Variables to set once the user's dotfiles have run. Undefined for a shell that a person works in. */
  unattended: Record<string, string> | undefined;
  env: Record<string, string>;
}

/** How to start one family of shells with marks, without touching the user's dotfiles. */
export interface Dialect {
  marks: boolean;
  /** Arguments that check a file's syntax without running it. */
  checkArguments: readonly string[];
  plan(setup: Setup): { args: string[]; env?: Record<string, string>; files: Record<string, string> };
  /** The line to type so that the shell runs the command file. The leading space keeps it out of history. */
  runLine: string;
  /** Keys to press before that line. */
  beforeRun?: string;
}

/**
 * The run file of bash and zsh. Sourcing, unlike a function, leaves `declare` and `set --` their usual effect. The
 * `eval` is on the first line because bash numbers a command's lines from there. It ends with the finish, so that
 * under `set -e` its own status can't end the shell; the second finish is for after a syntax error.
 */
const RUN_SCRIPT = String.raw`{ \__tiller_load; \__tiller_begin && \:; } 2>/dev/null; \builtin eval "$__tiller_command"$'\n{ \\__tiller_finish; } 2>/dev/null'
{ \__tiller_finish; } 2>/dev/null
`;

function preamble({ folder, secret, unattended }: Setup, more: Record<string, string>): string {
  const exports = Object.entries(unattended ?? {}).map(
    ([name, value]) => `; builtin export ${name}=${shellQuote(value)}`,
  );
  const variables = { secret, unattended: unattended ? `:${exports.join('')}` : '', ...more };
  const lines = Object.entries(variables).map(([name, value]) => `__tiller_${name}=${shellQuote(value)}\n`);
  return `readonly __tiller=${shellQuote(join(folder, RUN_FILE))}\n${lines.join('')}`;
}

const bash: Dialect = {
  marks: true,
  checkArguments: ['-O', 'extglob', '-n'],
  runLine: ' \\. "$__tiller"',
  plan: (setup) => ({
    args: ['--init-file', join(setup.folder, 'init'), '-i'],
    files: { init: preamble(setup, { login: setup.login ? '1' : '' }) + bashInit, [RUN_FILE]: RUN_SCRIPT },
  }),
};

const zsh: Dialect = {
  marks: true,
  checkArguments: ['-f', '-n'],
  runLine: bash.runLine,
  plan: (setup) => ({
    args: setup.login ? ['-l', '-i'] : ['-i'],
    env: { ZDOTDIR: setup.folder },
    files: {
      '.zshenv': preamble(setup, { zdotdir: setup.env.ZDOTDIR ?? '' }) + zshInit,
      [RUN_FILE]: RUN_SCRIPT,
    },
  }),
};

const fish: Dialect = {
  marks: true,
  checkArguments: ['--no-execute'],
  runLine: ' eval (__tiller)',
  // In fish, Ctrl+C can overtake keys that were typed just before it. Ctrl+U comes in order, and erases them.
  beforeRun: '\x15',
  plan({ folder, secret, login, unattended }) {
    const exports = Object.entries(unattended ?? {}).map(([name, value]) => `; set -gx ${name} ${shellQuote(value)}`);
    const variables = {
      __tiller_command_file: join(folder, COMMAND_FILE),
      __tiller_secret: secret,
      __tiller_unattended: unattended ? `true${exports.join('')}` : '',
    };
    const lines = Object.entries(variables).map(([name, value]) => `set -g ${name} ${shellQuote(value)}\n`);
    return {
      args: [...(login ? ['-l'] : []), '-i', '--init-command', `builtin source ${shellQuote(join(folder, 'init'))}`],
      files: { init: lines.join('') + fishInit },
    };
  },
};

/** Any other program. It is started as it is, and commands run by file if it reads POSIX shell. */
export const plainDialect: Dialect = {
  marks: false,
  checkArguments: ['-n'],
  runLine: ` \\. "$${RUN_VARIABLE}"`,
  plan: () => ({ args: [], files: {} }),
};

/** Every session gets this file, because a dotfile may replace the shell with another. */
export function plainRunScript(secret: string): string {
  return `__tiller_secret=${secret}\n${posixRun}`;
}

export function dialectOf(programName: string): Dialect {
  const family = /^(bash|zsh|fish)(?:-?[\d.]+|-static)?$/.exec(programName)?.[1];
  return family === 'bash' ? bash : family === 'zsh' ? zsh : family === 'fish' ? fish : plainDialect;
}
