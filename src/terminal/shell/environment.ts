import { delimiter, join } from 'node:path';
import { WITHHELD_VARIABLE } from '../../core/caller.ts';
import { readText, replaceFile } from '../../core/files.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import script from './no-editor.sh';

/** These describe the terminal that the caller ran in, and would mislead programs in ours. */
export const CALLERS_TERMINAL =
  /^(TMUX|TMUX_PANE|STY|WINDOW|WINDOWID|TERMCAP|COLUMNS|LINES|TERM_PROGRAM|TERM_PROGRAM_VERSION|TERM_SESSION_ID|ITERM_\w+|KITTY_\w+|VTE_VERSION|OLDPWD|TILLER_\w+)$/;

/** A pager would hold a command for ever when nobody is there to press a key. */
const PAGERS_OFF = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  MANPAGER: 'cat',
  GH_PAGER: 'cat',
  SYSTEMD_PAGER: 'cat',
  PSQL_PAGER: 'cat',
  BAT_PAGER: '',
  AWS_PAGER: '',
};

/** The pager variables to force, less any that the caller chose to set. */
export function pagersOff(chosen: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(PAGERS_OFF).filter(([name]) => !(name in chosen)));
}

/** The secrets to unset, because the agent's client withholds them and a dotfile may export them again. */
export function withheldOff(inherited: Record<string, string>, chosen: Record<string, string>) {
  const names = inherited[WITHHELD_VARIABLE];
  if (names === undefined) return {};
  const unset = names.split(' ').filter((name) => /^[A-Za-z_]\w*$/.test(name) && !(name in chosen));
  // The list itself stays, for a session that is opened from this one.
  return { ...Object.fromEntries(unset.map((name) => [name, undefined])), [WITHHELD_VARIABLE]: names };
}

export const NO_EDITOR_FILE = 'no-editor.sh';

/** Git's own variables outrank `core.editor` and `sequence.editor`. */
const EDITORS = ['GIT_EDITOR', 'GIT_SEQUENCE_EDITOR', 'VISUAL', 'EDITOR'];

/** Without these, their programs turn to VISUAL or EDITOR. */
const OWN_EDITORS = ['GH', 'JJ', 'KUBE', 'PSQL', 'SOPS', 'SUDO', 'SVN', 'SYSTEMD'].map((tool) => `${tool}_EDITOR`);

/**
 * The variables that keep programs from opening an editor, but for one that the caller chose. The script is in a
 * folder that all sessions share, since a daemon or a spare session may use it after this one has closed.
 */
export function editorsOff(folder: string, chosen: Record<string, string>): Record<string, string | undefined> {
  const path = join(folder, NO_EDITOR_FILE);
  if (readText(path) !== script) replaceFile(path, script);
  return Object.fromEntries([
    ...EDITORS.map((name) => [name, chosen[name] ?? `/bin/sh ${shellQuote(path)} ${name}`]),
    ...[...OWN_EDITORS, 'HGEDITOR'].map((name) => [name, chosen[name]]),
  ]);
}

/** The caller's environment, made fit for a new terminal. */
export function terminalEnvironment(inherited: Record<string, string>): Record<string, string> {
  // The caller may run in a session whose editors are off.
  const isEditorOff = (name: string) => EDITORS.includes(name) && inherited[name]?.includes(`/${NO_EDITOR_FILE}`);
  const env = Object.fromEntries(
    Object.entries(inherited).filter(([name]) => !CALLERS_TERMINAL.test(name) && !isEditorOff(name)),
  );
  // MCP clients pass few variables, and without a locale shells mangle all but ASCII.
  if (!env.LANG && !env.LC_ALL && !env.LC_CTYPE) env.LANG = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';
  return { ...env, TERM: 'xterm-256color', COLORTERM: 'truecolor' };
}

/** The caller's PATH in three parts, which a shell puts back after its dotfiles and a login's `path_helper`. */
export interface PathOrder {
  /** Up to the folder of an activated environment. Nothing goes before these. */
  first: string[];
  /** What the caller has before the system's folders. Only what dotfiles newly put in front goes before these. */
  head: string[];
  all: string[];
}

const ACTIVATED = ['VIRTUAL_ENV', 'CONDA_PREFIX', 'NVM_BIN', 'FNM_MULTISHELL_PATH'];

export function pathOrder(env: Record<string, string>, chosen: boolean): PathOrder {
  const all = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const system = all.findIndex((folder) => folder === '/usr/bin' || folder === '/bin');
  const head = system === -1 ? all : all.slice(0, system);
  const activated = ACTIVATED.flatMap((name) => (env[name] ? [env[name], `${env[name]}/bin`] : []));
  const first = chosen ? head : head.slice(0, head.findLastIndex((folder) => activated.includes(folder)) + 1);
  return { first, head, all };
}
