import { shellQuote } from '../../core/shell-quote.ts';
import { simpleStatements } from './setup-statements.ts';

// A script ends its shell by `exit` or `set -e`. These rewrite a command so that only the command ends. The shell
// scripts of the same name do the rest.

/**
 * - `session`: it is meant for the shell itself, as a bare `exit` is, or `set -e` with no script to apply to.
 * - `script`: it has an `exit`, an EXIT trap or a strict option, so its options and its traps end with it.
 * - `indirect`: it runs code from elsewhere, which may have those.
 */
export type CommandKind = 'session' | 'script' | 'indirect' | 'plain';

const BARE_EXIT = /^\s*(?:exit|logout)(?:[ \t]+[^\s;&|]+)?[ \t]*;?\s*(?:#.*\s*)?$/;
const EXIT = /(?<![\w./-])exit(?![\w./=-])/;
const CONDITIONAL_EXIT = /&&\s*exit\b/;
const ERREXIT = /\bset\s+(?:[-+]\w+\s+(?:\w+\s+)?){0,8}(?:-[a-zA-Z]*e|-\w*o\s+errexit)/;
const NOUNSET = /\bset\s+(?:[-+]\w+\s+(?:\w+\s+)?){0,8}-[a-zA-Z]*u|\bnounset\b/;
const OTHER_STRICT_OPTION = /\b(?:pipe_?fail|err_?exit|no_?unset)\b/i;
const EXIT_TRAP = /(?<![\w./-])trap\s.{1,2000}?\sEXIT\b/s;
const REDIRECTS_SHELL = /(?<![\w./-])exec[ \t]+[012&]?[<>]/;
const REQUIRED_VARIABLE = /\$\{\w+:?\?/;
const RUNS_OTHER_CODE = /(?:^|[;&|({]|\b(?:then|else|do|builtin)\b)[ \t]*(?:source|\.|eval)[ \t]/m;
const CHANGES_PARSING = /\balias\s+(?:-\S+\s+)?[^\s=]+=|\bextglob\b/;
const SETTING = /^(?:set|setopt|unsetopt|trap)\s/;

const hasAny = (text: string, ...signs: RegExp[]) => signs.some((sign) => sign.test(text));
const isScript = (text: string) => hasAny(text, EXIT, EXIT_TRAP, ERREXIT, NOUNSET, OTHER_STRICT_OPTION);

/** After a script's `exec >log`, no later command would show any output. A group's own redirections are undone at its end. */
function keepTerminal(command: string, kind: CommandKind): string {
  if (kind !== 'script' || !REDIRECTS_SHELL.test(command)) return command;
  return `{ ${command}\n} 9<&0 <&9 >&9 2>&9`;
}

export function kindOf(command: string): CommandKind {
  if (BARE_EXIT.test(command)) return 'session';
  if (!isScript(command)) return RUNS_OTHER_CODE.test(command) ? 'indirect' : 'plain';
  const statements = simpleStatements(command) ?? [''];
  const endsInBareExit =
    statements.at(-1) === 'exit' && !CONDITIONAL_EXIT.test(command) && !statements.slice(0, -1).some(isScript);
  return endsInBareExit || statements.every((statement) => SETTING.test(statement)) ? 'session' : 'script';
}

/** For bash and zsh, whose hooks read the kind from a comment. */
export function containWithHooks(command: string, kind: CommandKind): string {
  // After a failed expansion an interactive bash goes on with the next line, unless the lines are one group.
  const isStrict = hasAny(command, ERREXIT, NOUNSET, REQUIRED_VARIABLE);
  const needsGroup = isStrict && command.includes('\n') && !CHANGES_PARSING.test(command);
  const text = keepTerminal(needsGroup ? `{ ${command}\n}` : command, kind);
  return kind === 'plain' ? text : `${text}\n# tiller:${kind}`;
}

/** Fish has no errexit, and in a sourced file its `exit` ends only the file. */
export function containInFish(command: string, kind: CommandKind): string {
  if (kind !== 'script' || !EXIT.test(command)) return command;
  return `builtin source (builtin printf %s ${shellQuote(command)} | psub)`;
}

/** An alias is read as its group is parsed, so it can be taken away before anything runs. */
export function containInPosix(command: string, kind: CommandKind): string {
  // Errexit even as a whole command, since nothing could keep it from ending the shell later.
  if (ERREXIT.test(command) || (kind === 'script' && hasAny(command, NOUNSET, EXIT_TRAP, REDIRECTS_SHELL))) {
    const start = String.raw`\unalias trap; __tiller_file=$(\command -p mktemp); (\trap __tiller_hand_back EXIT;`;
    return `\\alias trap=__tiller_trap\n{ ${start} ${command}\n); { __tiller_take_back; } 2>/dev/null; }`;
  }
  if (kind !== 'script' || !EXIT.test(command)) return command;
  return `\\alias exit=__tiller_exit\n{ \\unalias exit; ${command}\n}`;
}
