import { join } from 'node:path';
import { shellQuote } from '../../core/shell-quote.ts';
import common from './common.sh';
import bashContain from './contain.bash';
import posixContain from './contain.sh';
import { type CommandKind, containInFish, containInPosix, containWithHooks } from './contain.ts';
import zshContain from './contain.zsh';
import type { PathOrder } from './environment.ts';
import bashInit from './init.bash';
import fishInit from './init.fish';
import zshInit from './init.zsh';
import posixRun from './run.sh';

/** The file that a shell sources to run a command, and the one that it reads the command from. */
const RUN_FILE = 'run';
export const COMMAND_FILE = 'command';

/** Sourced before a command if it is there, to take over another session's variables. */
export const IMPORT_FILE = 'import';

/** Holds the path of the plain run script. Being unique and inherited, it also identifies a session's processes. */
export const RUN_VARIABLE = 'TILLER_RUN';

interface Setup {
  /** A private folder for the files. */
  folder: string;
  secret: string;
  login: boolean;
  /** Variables to set or unset once the user's dotfiles have run. Undefined for a shell that a person works in. */
  unattended: Record<string, string | undefined> | undefined;
  path: PathOrder;
  env: Record<string, string>;
}

/** How to start one family of shells with marks, without touching the user's dotfiles. */
export interface Dialect {
  marks: boolean;
  /** Arguments that check a file's syntax without running it. */
  checkArguments: readonly string[];
  plan(setup: Setup): { args: string[]; env?: Record<string, string>; files: Record<string, string> };
  /** Code that exports a variable, or without a value unsets it. */
  assignment(name: string, value: string | undefined): string;
  /** Code that calls one of our functions in the middle of a command, unseen by `set -x` and `set -e`. */
  call(name: string): string;
  /** Rewrites a command so that it runs in a folder, if that can be entered, and the shell ends up where it was. */
  inFolder(command: string, folder: string): string;
  /** Rewrites a command so that `exit` and `set -e` end it, and not the shell. */
  contain(command: string, kind: CommandKind): string;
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
const RUN = String.raw`{ \__tiller_load; \__tiller_may_exit && \__tiller_contain; \__tiller_begin && \:; } 2>/dev/null; \builtin eval "$__tiller_command"$'\n{ \\__tiller_finish; } 2>/dev/null'`;
export const FINISH = '{ \\__tiller_finish; } 2>/dev/null\n';

/** Only in a loop does every bash give up the rest of a list when Ctrl+C or Ctrl+Z hits one of its commands. */
export const BASH_RUN = `for __tiller_once in 1; do ${RUN}; done`;

/**
 * An interrupt, which is also how a command is abandoned, skips all but an `always` block. The shell's EXIT trap and
 * xtrace can only be set outside a function.
 */
export const ZSH_RUN = String.raw`{ ${RUN}; ${FINISH} } always { { [[ -z $__tiller_contained ]] || { \__tiller_release; \builtin eval "$__tiller_after_release" } } 2>/dev/null }`;

const assignWith = (prefix: string) => (name: string, value: string | undefined) =>
  value === undefined ? `${prefix}unset ${name}` : `${prefix}export ${name}=${shellQuote(value)}`;

function afterDotfiles({ unattended = {} }: Setup, { assignment }: Dialect): string {
  const assignments = Object.entries(unattended).map(([name, value]) => assignment(name, value));
  return assignments.join('; ');
}

/** What the start-up scripts are told. `nothing` is the dialect's command that does nothing. */
function variablesOf(setup: Setup, dialect: Dialect, nothing: string): Record<string, string | string[]> {
  const { secret, unattended, path } = setup;
  return {
    secret,
    unattended: unattended ? afterDotfiles(setup, dialect) || nothing : '',
    listings: '0',
    // A person's variables are not written out at each prompt. Only the first one lists them, for the dotfiles.
    lists_once: unattended ? '' : '1',
    path_first: path.first,
    path_head: path.head,
    path_all: path.all,
  };
}

function preamble(setup: Setup, own: Record<string, string>): string {
  const lines = Object.entries({ ...variablesOf(setup, bash, ':'), ...own }).map(([name, value]) => {
    const text = Array.isArray(value) ? value.map((folder) => `${folder}:`).join('') : value;
    return `__tiller_${name}=${shellQuote(text)}\n`;
  });
  return `readonly __tiller=${shellQuote(join(setup.folder, RUN_FILE))}\n${lines.join('')}${common}`;
}

const bash: Dialect = {
  marks: true,
  checkArguments: ['-O', 'extglob', '-n'],
  assignment: assignWith('builtin '),
  call: (name) => `{ ${name} && \\:; } 2>/dev/null`,
  inFolder: (command, folder) => `\\__tiller_enter ${shellQuote(folder)} && { \\:; ${command}\n}`,
  contain: containWithHooks,
  runLine: ' \\. "$__tiller"',
  plan: (setup) => ({
    args: ['--init-file', join(setup.folder, 'init'), '-i'],
    files: {
      init: preamble(setup, { login: setup.login ? '1' : '' }) + bashContain + bashInit,
      [RUN_FILE]: `${BASH_RUN}\n${FINISH}`,
    },
  }),
};

const zsh: Dialect = {
  ...bash,
  checkArguments: ['-f', '-n'],
  plan: (setup) => ({
    args: setup.login ? ['-l', '-i'] : ['-i'],
    env: { ZDOTDIR: setup.folder },
    files: {
      '.zshenv': preamble(setup, { zdotdir: setup.env.ZDOTDIR ?? '' }) + zshContain + zshInit,
      [RUN_FILE]: `${ZSH_RUN}\n`,
    },
  }),
};

const fish: Dialect = {
  marks: true,
  checkArguments: ['--no-execute'],
  assignment: (name, value) => (value === undefined ? `set -eg ${name}` : `set -gx ${name} ${shellQuote(value)}`),
  call: (name) => name,
  inFolder: (command, folder) => `__tiller_enter ${shellQuote(folder)}; and begin; ${command}\nend`,
  contain: containInFish,
  runLine: ' eval (__tiller)',
  // In fish, Ctrl+C can overtake keys that were typed just before it. Ctrl+U comes in order, and erases them.
  beforeRun: '\x15',
  plan(setup) {
    const { folder, login } = setup;
    const lines = Object.entries({ folder, ...variablesOf(setup, fish, 'true') }).map(
      ([name, value]) => `set -g __tiller_${name} ${[value].flat().map(shellQuote).join(' ')}\n`,
    );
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
  assignment: assignWith('\\'),
  call: bash.call,
  // Without hooks, nothing could take the shell back after Ctrl+C.
  inFolder: (command, folder) => `(\\cd ${shellQuote(folder)} && { \\:; ${command}\n})`,
  contain: containInPosix,
  runLine: ` \\. "$${RUN_VARIABLE}"`,
  plan: () => ({ args: [], files: {} }),
};

/** Every session gets this file, because a dotfile may replace the shell with another. */
export function plainRunScript(setup: Setup): string {
  const unattended = shellQuote(afterDotfiles(setup, plainDialect));
  const variables = `__tiller_secret=${setup.secret} __tiller_unattended=${unattended}`;
  return `{ ${variables}; } 2>/dev/null\n${posixContain}${posixRun}`;
}

export function dialectOf(programName: string): Dialect {
  const family = /^(bash|zsh|fish)(?:-?[\d.]+|-static)?$/.exec(programName)?.[1];
  return family === 'bash' ? bash : family === 'zsh' ? zsh : family === 'fish' ? fish : plainDialect;
}
