import { posix } from 'node:path';
import type { Command, CommandArgument, Word, WordPart } from 'unbash';
import { UNKNOWN } from '../../guard/effects.ts';
import { unwrap } from '../../guard/programs/wrappers.ts';
import { Argv } from '../../guard/shell/argv.ts';

export const SHELL = /^(ba|da|z|k|mk|a)?sh$/;

export const shellArgv = (args: readonly string[]) => new Argv(args, '-o -O --rcfile --init-file', true);

export const wordsOf = ({ name, args }: Command): CommandArgument[] => [...(name ? [name] : []), ...args];

/** A word's text without its quotes. `expand` gives what stands for a part that only a running shell could know. */
export function spell(word: CommandArgument, expand: (part: WordPart) => string = () => UNKNOWN): string {
  if (word.type === 'Assignment')
    return `${word.name}=${word.value.type === 'Word' ? spell(word.value, expand) : UNKNOWN}`;
  const textOf = (part: WordPart): string => {
    if (part.type === 'DoubleQuoted') return part.parts.map(textOf).join('');
    const isFixed = part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted';
    return isFixed ? part.value : expand(part);
  };
  return word.parts ? word.parts.map(textOf).join('') : word.value;
}

/** The program that some words come to once their wrappers are taken off, and its arguments. */
export function innermost(words: readonly string[]): string[] {
  const [name = '', ...args] = words;
  const inner = unwrap(posix.basename(name), args)?.words;
  return inner?.length ? innermost(inner) : [posix.basename(name), ...args];
}

export const programOf = (command: Command) => innermost(wordsOf(command).map((word) => spell(word)));

/** The word that holds the code of `sh -c CODE` or `eval CODE`, behind any wrappers. */
export function codeWordOf(command: Command): Word | undefined {
  const [program = '', ...args] = programOf(command);
  const argv = shellArgv(args);
  const takesCode = SHELL.test(program) ? argv.has('-c') : program === 'eval' && args.length === 1;
  const word = takesCode && argv.operands.length > 0 ? command.args.at(-argv.operands.length) : undefined;
  return word?.type === 'Word' ? word : undefined;
}

/** Code as a message quotes it. It is cut at a space, so that no key is left too short to be masked. */
export function quoted(code: string): string {
  const line = code.trim().replace(/\s+/g, ' ').replaceAll(UNKNOWN, '…');
  return `\`${line.length > 80 ? `${line.slice(0, 80).replace(/\S*$/, '')}…` : line}\``;
}
