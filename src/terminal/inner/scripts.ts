import { shellQuote } from '../../core/shell-quote.ts';
import common from '../shell/common.sh';
import bashContain from '../shell/contain.bash';
import shContain from '../shell/contain.sh';
import zshContain from '../shell/contain.zsh';
import { BASH_RUN, type Dialect, dialectOf, FINISH, ZSH_RUN } from '../shell/dialects.ts';
import bashInit from '../shell/init.bash';
import fishInit from '../shell/init.fish';
import zshInit from '../shell/init.zsh';
import bashInner from './inner.bash';
import fishInner from './inner.fish';
import shInner from './inner.sh';
import zshInner from './inner.zsh';
import type { Family } from './inner-shell.ts';
import { RECEIVE } from './transfer.ts';

// An inner shell gets the hooks of a session's own, and then a script that replaces those which use files.

/** A start-up script, less the end that reads the dotfiles. */
const functionsOf = (script: string) => script.slice(0, script.lastIndexOf('\n}\n') + 3);

const SH_RUN = String.raw`{ \__tiller_load; \__tiller_begin && \:; } 2>/dev/null; \command eval "$__tiller_command
{ \\__tiller_finish; } 2>/dev/null"`;

/** `$?` is noted first for sh, whose prompt has no hook to do that. */
const runWith = (run: string) =>
  `{ __tiller_last_status=$?; \\__tiller_fetch; } 2>/dev/null\n` +
  `case $__tiller_text in ?*) ${run}\n${FINISH};; esac`;

function partsOf(family: Family): { hooks: string[]; run: string } {
  if (family === 'bash')
    return { hooks: [common, bashContain, functionsOf(bashInit), bashInner], run: runWith(BASH_RUN) };
  if (family === 'zsh') return { hooks: [common, zshContain, functionsOf(zshInit), zshInner], run: runWith(ZSH_RUN) };
  return family === 'fish'
    ? { hooks: [fishInit, fishInner], run: '' }
    : { hooks: [shContain, shInner], run: runWith(SH_RUN) };
}

const FETCH = `__tiller_fetch() {
  __tiller_text=
  \\eval "$(s=$__tiller_secret i=; \\eval "$__tiller_receive")"
}`;

function assign(family: Family, values: Record<string, string>): string {
  const line = ([name, value]: [string, string]) =>
    family === 'fish' ? `set -g __tiller_${name} ${shellQuote(value)}\n` : `__tiller_${name}=${shellQuote(value)}\n`;
  return Object.entries(values).map(line).join('');
}

/** The line to type differs from an own shell's, and means nothing to one. */
export function innerDialect(family: Family): Dialect {
  const runLine = family === 'fish' ? ' eval (__tiller_run)' : ' \\eval "$__tiller_run"';
  return { ...dialectOf(family), runLine };
}

/** The code that installs the hooks. `variables` are those to set or unset, unless a person works in the session. */
export function setUpCode(family: Family, secret: string, variables?: Record<string, string | undefined>): string {
  const { assignment } = dialectOf(family);
  const { hooks, run } = partsOf(family);
  const assignments = Object.entries(variables ?? {}).map(([name, value]) => assignment(name, value));
  const unattended = variables ? assignments.join('; ') || 'true' : '';
  const values = {
    secret,
    unattended,
    run,
    receive: RECEIVE,
    lists_once: '',
    ...(family !== 'fish' && { path_all: '' }),
  };
  // A zsh at its prompt may not take comments.
  const code = [family === 'fish' ? '' : FETCH, ...hooks].join('\n').replace(/^\s*#.*\n/gm, '');
  return assign(family, values) + code;
}

/** What a shell is sent for one command. Its prompt may spell out the secret that this replaces. */
export function commandCode(family: Family, text: string, secret: string): string {
  const renew = family === 'bash' || family === 'zsh' ? `\\__tiller_renew ${secret}\n` : '';
  return renew + assign(family, { secret, text });
}
