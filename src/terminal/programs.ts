import { basename } from 'node:path';
import type { ProcessInfo } from '../process/facts.ts';
import { NO_EDITOR_FILE } from './shell/environment.ts';

/** What a program's name and arguments say about it, for the moments when the system can't tell yet. */

type Program = { name: string; args: string[] };

const SHELL = /^(?:(?:ba|z|da|a|k|mk|t?c|ya|el?vi|xon)?sh|fish|nu|pwsh)(?:-?[\d.]+|-static)?$/;
const INTERPRETER = /^(?:(?:python|pypy|lua|php)[\d.]*|node|deno|bun|R|julia|ghci|erl|scala|clj)$/i;
const PROMPTS = /^(?:ipython\d?|irb|pry|iex|jshell|gdb|lldb|telnet|sftp|mosh(?:-client)?|tmux|screen|zellij|byobu)$/;
const DATABASE = /^(?:psql|mysql|mariadb|sqlite3|duckdb|mongosh|redis-cli)$/;
const CONTAINER = /^(?:docker|podman|nerdctl|kubectl|oc)$/;
const OPENS_SHELL =
  /^(?:(?:poetry|pipenv|hatch|pixi|devbox|adb|multipass|limactl) shell|(?:vagrant|fly|minikube|gcloud \w+|gh \w+) ssh|nix (?:develop|shell|repl)|(?:toolbox|distrobox) enter|aws ssm start-session|rails (?:c|console)|manage\.py (?:db)?shell)(?: |$)/;
const SSH_OPTION_WITH_VALUE = /^-[^BbcDEeFIiJLlmOoPpQRSWw]*[BbcDEeFIiJLlmOoPpQRSWw]$/;
const SCRIPT_RUNNER = /^(?:python[\d.]*|node|ruby|perl|(?:ba|da)?sh)$/i;

const EDITOR =
  /^(?:[gmn]?vim?(?:\.\w+)?|view|nano|pico|emacs(?:client|-\w+)?|editor|micro|hx|helix|kak|joe|mg|mcedit|ed)$/;
const GIT_EDITS = /\/(?:\w+_EDITMSG|MERGE_MSG|EDIT_DESCRIPTION|git-rebase-todo|addp-hunk-edit\.diff|ADD_EDIT\.patch)$/;

const nameOf = (path = '') => basename(path).replace(/^-/, '');
const operandsOf = (args: readonly string[]) => args.filter((arg) => !/^[-+]/.test(arg));

/** The command line as typed: a script's interpreter is left out. */
export function wordsOf({ name, args }: Program): string[] {
  const [first = name, ...rest] = args;
  const script = SCRIPT_RUNNER.test(nameOf(first)) && rest[0] && !/^[-+]/.test(rest[0]);
  return script ? rest : [first, ...rest];
}

/** A shell that was given nothing to run. */
export function isInteractiveShell({ name, args }: Program): boolean {
  if (!SHELL.test(name) && !SHELL.test(nameOf(args[0]))) return false;
  const hasValue = (option = '') => /^(?:--rcfile|--init-file|--init-command|-C|[-+][oO])$/.test(option);
  const rest = args.slice(1).filter((_, index) => !hasValue(args[index]));
  return operandsOf(rest).length === 0;
}

/** Whether it is on its way to a prompt of its own, or at one. */
export function opensPrompt(program: Program): boolean {
  if (isInteractiveShell(program)) return true;
  const [first, ...args] = wordsOf(program);
  const name = nameOf(first);
  const has = (option: RegExp) => args.some((arg) => option.test(arg));
  const operands = operandsOf(args);
  if (name === 'ssh' || program.name === 'ssh') return sshOpensPrompt(args);
  if (name === 'su') return !has(/^(?:-\w*c|--command)/);
  if (name === 'sudo' || name === 'doas') return has(/^(?:-[A-Za-z]*[is]|--login|--shell)$/) && operands.length <= 1;
  if (name === 'nix-shell') return !has(/^--run$/);
  if (INTERPRETER.test(name)) return /^(?:-i|--interactive|repl)$/.test(args[0] ?? '') || args.every(isQuietFlag);
  if (DATABASE.test(name))
    return !has(/^(?:-[cef]|--(?:command|execute|eval|file))/) && !(/^(sq|du)/.test(name) && operands.length > 1);
  if (CONTAINER.test(name))
    return has(/^(?:exec|run|attach|debug)$/) && has(/^(?:-it|-ti|-i|--interactive|--stdin|attach|(?:ba|z)?sh)$/);
  return PROMPTS.test(name) || OPENS_SHELL.test([name, ...operands].join(' '));
}

/** Any other flag may be what the interpreter is to do, as `--test` is. */
const isQuietFlag = (arg: string) => /^(?:-[qua]|--quiet|--inspect.*)$/.test(arg);

/** `flags` are the options' letters, without their values. */
export function parseSsh(args: readonly string[]) {
  const flags: string[] = [];
  const operands: string[] = [];
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? '';
    if (operands.length > 1 || !arg.startsWith('-')) operands.push(arg);
    else flags.push(arg.replace(/[BbcDEeFIiJLlmOoPpQRSWw].*/, (option) => option.charAt(0)));
    if (operands.length <= 1 && SSH_OPTION_WITH_VALUE.test(arg)) index++;
  }
  return { flags: flags.join(''), destination: operands[0], remote: operands.slice(1) };
}

function sshOpensPrompt(args: readonly string[]): boolean {
  const { flags, remote } = parseSsh(args);
  if (/[NWO]/.test(flags)) return false;
  return remote.length === 0 || flags.includes('t') || opensPrompt({ name: '', args: remote.join(' ').split(' ') });
}

export const isMultiplexer = ({ name }: ProcessInfo) => /^(?:tmux|screen|zellij)\b/.test(name);

export const isEditor = ({ name }: ProcessInfo) => EDITOR.test(name);

/** Whether a child of git was given one of git's files to edit. Hooks are given those files too. */
export function editsForGit({ args }: Program): boolean {
  return GIT_EDITS.test(args.at(-1) ?? '') && !args.some((arg) => /(?:hooks|\.husky)\/|commit-msg$/.test(arg));
}

/** Undefined for what only leads to the editor: `sh -c`, or the script that stands in for one. */
export function editorName(program: Program): string | undefined {
  const name = nameOf(wordsOf(program)[0]);
  return SHELL.test(name) || name === NO_EDITOR_FILE || name === 'git' ? undefined : name;
}
