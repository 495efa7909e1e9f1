// People's own rules about commands. They meet each program as the guard follows it, inside whatever wraps it.
import { basename } from 'node:path';
import { matchesCommand } from '../core/command-pattern.ts';
import type { Effect } from './effects.ts';

const INTERPRETER = /^((ba|da|z)?sh|python[\d.]*|node|tsx|ruby|perl|php)$/;

const isFlag = (word: string | undefined) => word?.startsWith('-') === true;

/** The guard knows a program by its name, wherever it is installed. */
const wordsOf = (pattern: string) =>
  pattern
    .trim()
    .replace(/^\S+/, (path) => basename(path))
    .split(/\s+/);

/** A rule that holds something back errs towards a match: `git push -f` is in `git -C api push origin -f` too. */
export function restricts(pattern: string, line: string): boolean {
  const words = wordsOf(pattern);
  if (matchesCommand(words.join(' '), line)) return true;
  const [program = '', ...args] = line.split(/\s+/);
  if (INTERPRETER.test(program) && args[0] && restricts(pattern, wordsOf(args.join(' ')).join(' '))) return true;
  const letters = args.filter((arg) => /^-\w+$/.test(arg)).join('');
  const hasFlag = (flag: string) =>
    (/^-\w{1,3}$/.test(flag) && [...flag].every((letter) => letters.includes(letter))) ||
    args.some((arg) => matchesCommand(flag, arg.replace('=', ' ')) || matchesCommand(flag, arg));
  if (!words.filter(isFlag).every(hasFlag)) return false;

  // Each of the pattern's other words comes in its turn, after any flags and what may be their values.
  const [name = '', ...rest] = words.filter((word) => !isFlag(word));
  const operands = args.flatMap((arg, at) => {
    const parts = isFlag(arg) ? arg.split('=').slice(1) : [arg];
    return parts.map((word) => ({ word, mayBeValue: isFlag(arg) || isFlag(args[at - 1]) }));
  });
  let found = 0;
  for (const { word, mayBeValue } of operands) {
    const wanted = rest[found];
    // A refspec such as `HEAD:main` names its branch last.
    const names = program === 'git' ? [word, word.replace(/^\+?(.*:)?(refs\/heads\/)?/, '')] : [word];
    if (wanted !== undefined && names.some((each) => matchesCommand(wanted, each))) found++;
    else if (!mayBeValue) break;
  }
  return found === rest.length && matchesCommand(name, program);
}

/** Each program that one of the patterns holds back, with that pattern. */
export function restrictedAmong(effects: readonly Effect[], patterns: readonly string[]) {
  return effects.flatMap((effect) => {
    const pattern = effect.type === 'run' ? patterns.find((each) => restricts(each, effect.line)) : undefined;
    return pattern === undefined ? [] : [{ effect, pattern }];
  });
}

/** The pattern that allows an effect. It covers one program, and no redirection or other part of the line. */
export function allowing({ by = [] }: Effect, patterns: readonly string[]): string | undefined {
  return patterns.find((pattern) => by.some((line) => matchesCommand(wordsOf(pattern).join(' '), line)));
}
