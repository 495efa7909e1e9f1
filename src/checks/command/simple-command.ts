// The ways in which one simple command can end.
import type { Command } from 'unbash';
import { UNKNOWN } from '../../guard/effects.ts';
import { unwrap } from '../../guard/programs/wrappers.ts';
import { constantOf } from './constants.ts';
import { type Course, either, ended, FAILURE, printing, type Shell, TooHard, valueIn } from './course.ts';
import { SHELL, shellArgv, spell, wordsOf } from './syntax.ts';

/** Wrappers that can fail for a reason of their own, which may be what the check is about. */
const JUDGING_WRAPPERS = /^(sudo|doas|su|flock|watch|valgrind|not|and|or|script|setsid)$/;
const SET_UP = /^(cd|pushd|mkdir -p|nvm use) |^(source|\.) \S*(activate|nvm\.sh|env|rc|profile)$/;
const SETS_VARIABLES = /^(read|let|declare|typeset|readonly|local|export|unset|getopts|mapfile|readarray|printf)$/;
const MAX_CALL_DEPTH = 12;

export function runCommand(node: Command, course: Course, shell: Shell): Course[] {
  const text = shell.code.slice(node.pos, node.end);
  const known = valueIn(course);
  const assignments = node.prefix.filter((item) => item.type === 'Assignment');
  const values = assignments.map((item) => spell(item, known).slice(item.name.length + 1));
  if (node.name)
    return run(
      wordsOf(node).map((word) => spell(word, known)),
      text,
      course,
      shell,
    );

  const variables = { ...course.variables };
  for (const [at, { name, append, index }] of assignments.entries()) {
    const value = values[at] ?? '';
    variables[name] = !append && !index && assignments.length === 1 && /^[\w.-]+$/.test(value) ? value : UNKNOWN;
  }
  // An assignment has the status of a command that is substituted in it.
  return /\$\(|`/.test(text) ? either({ ...course, variables }, text) : [ended({ ...course, variables }, 0, text)];
}

function run([name = '', ...args]: string[], text: string, course: Course, shell: Shell): Course[] {
  const defined = shell.functions.get(name);
  if (defined) {
    if (shell.depth > MAX_CALL_DEPTH) throw new TooHard();
    const ends = shell.walk(defined.body, course, { ...shell, code: defined.code, depth: shell.depth + 1 });
    return ends.map((end) => (end.leaves === 'function' ? { ...end, leaves: undefined } : end));
  }
  const program = name.replace(/^(\/usr)?\/bin\//, '');
  if (shell.trustsSetUp && SET_UP.test([program, ...args].join(' ')))
    return [ended({ ...course, variables: {} }, 0, text)];
  const start = SETS_VARIABLES.test(program) ? { ...course, variables: {} } : course;
  const ends = builtin(program, args, text, start, shell) ?? nested(program, args, text, start, shell);
  if (ends) return ends;
  const constant = constantOf(program, args, shell.input);
  return constant ? [printing(ended(start, constant.status, text), constant.prints)] : either(start, text);
}

function builtin(program: string, args: string[], text: string, course: Course, shell: Shell): Course[] | undefined {
  const [first] = args;
  switch (program) {
    case 'exit':
    case 'return': {
      const leaves = program === 'exit' ? 'shell' : 'function';
      if (args.length > 1 || (first === undefined && /\btrap\b/.test(shell.code))) throw new TooHard();
      if (first === undefined) return [{ ...course, leaves }];
      const statuses = /^\d+$/.test(first) ? [Number(first) % 256] : [0, FAILURE];
      return statuses.map((status) => ({ ...ended(course, status, text), leaves }));
    }
    case 'break':
    case 'continue':
      if (first !== undefined || !/\bfor\b/.test(shell.code)) throw new TooHard();
      return [{ ...ended(course, 0, text), leaves: program === 'break' ? 'loop' : 'round' }];
    case 'set':
      return [ended(withOptions(course, args), 0, text)];
    case 'trap': {
      const signals = args.slice(1);
      if (first === undefined || first.includes(UNKNOWN) || /^-.|\b(exit|return)\s*($|[;}])/.test(first))
        throw new TooHard();
      const onError = signals.includes('ERR');
      if ((onError && first !== 'exit 0') || signals.some((signal) => /DEBUG|RETURN|[a-z]/.test(signal)))
        throw new TooHard();
      const trap = signals.some((signal) => /^(EXIT|0)$/.test(signal)) ? first.replace(/^-$/, '') : course.trap;
      return [ended({ ...course, trap, exitsZeroOnError: onError || course.exitsZeroOnError }, 0, text)];
    }
    case 'eval':
      if (args.join().includes(UNKNOWN)) throw new TooHard();
      return shell.script(args.join(' '), course, shell);
    case 'source':
    case '.':
    case 'shopt':
      throw new TooHard();
    case 'kill':
      if (/\$\$|\$PPID|\$BASHPID| 0$/.test(text)) throw new TooHard();
      return undefined;
    default:
      return undefined;
  }
}

function withOptions(course: Course, args: readonly string[]): Course {
  const changed = { ...course };
  for (const [at, arg] of args.entries()) {
    if (arg.includes(UNKNOWN)) throw new TooHard();
    if (!/^[-+][a-z]+$/i.test(arg)) continue;
    const long = arg.endsWith('o') ? args[at + 1] : undefined;
    if (arg.includes('e') || long === 'errexit') changed.stopsOnError = arg.startsWith('-');
    if (long === 'pipefail') changed.failsWithPipe = arg.startsWith('-');
    if (arg.includes('u') || long === 'nounset') changed.stopsOnUnset = arg.startsWith('-');
  }
  return changed;
}

/** A shell or a wrapper, which ends as the command inside it does. */
function nested(program: string, args: string[], text: string, course: Course, shell: Shell): Course[] | undefined {
  const fresh = { ...shell, functions: new Map(), isTested: false };
  const inNewShell = (code: string, options: string[] = []) => {
    if (code.includes(UNKNOWN)) return undefined;
    const { printed, failed } = course;
    const start = withOptions({ status: 0, printed, failed, variables: {} }, options);
    return shell.subshell(course, fresh, () => shell.script(code, start, fresh));
  };
  if (SHELL.test(program)) {
    const argv = shellArgv(args);
    const [code] = argv.operands;
    return argv.has('-c') && !argv.has('-n') && code !== undefined
      ? inNewShell(code, args.slice(0, -argv.operands.length))
      : undefined;
  }
  const wrapped = unwrap(program, args);
  if (!wrapped || wrapped.wrapper.remote || wrapped.runsNothing || JUDGING_WRAPPERS.test(program)) return undefined;
  const { line, words, folders, wrapper } = wrapped;
  if (folders.length > 0 && !shell.trustsSetUp) return undefined;
  if (line !== undefined) return inNewShell(line);
  if (program === 'exec' && words.length === 0) {
    if (!/^exec 2>&1$/.test(text)) throw new TooHard();
    return [ended(course, 0, text)];
  }
  if (words.length === 0 || (program.endsWith('timeout') && /\bsleep\b/.test(text))) return undefined;
  if (wrapper.inPlace) return run(words, text, course, { ...shell, functions: new Map() });
  if (/^(exit|return|:|set|trap|eval|export|cd|wait)$/.test(words[0] ?? '') && program !== 'exec') return undefined;
  const ends = shell.subshell(course, fresh, (inner) => run(words, text, inner, fresh));
  return program === 'exec' ? ends.map((end) => ({ ...end, leaves: 'shell', trap: undefined })) : ends;
}
