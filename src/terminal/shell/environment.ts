import { isEditorOff } from './editors.ts';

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

/** The caller's environment, made fit for a new terminal. */
export function terminalEnvironment(inherited: Record<string, string>): Record<string, string> {
  const env = Object.fromEntries(
    Object.entries(inherited).filter(([name, value]) => !CALLERS_TERMINAL.test(name) && !isEditorOff(name, value)),
  );
  // MCP clients pass few variables, and without a locale shells mangle all but ASCII.
  if (!env.LANG && !env.LC_ALL && !env.LC_CTYPE) env.LANG = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';
  return { ...env, TERM: 'xterm-256color', COLORTERM: 'truecolor' };
}
