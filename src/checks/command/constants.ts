// Commands whose result is known without running them.
import { UNKNOWN } from '../../guard/effects.ts';
import { Argv } from '../../guard/shell/argv.ts';
import { SEARCHES } from './filters.ts';

export interface Constant {
  status: number;
  /** With UNKNOWN for what isn't known of it. */
  prints: string;
}

const SUCCEEDS =
  /^(pwd|date|whoami|id|uname|hostname|ls( -[alh1]+)?( \.\/?)?|env|printenv|wait|sleep [\d.]+|cd \.\/?)$/;
const DECLARES = /^(export|unset|local|alias|umask)$/;
const EMPTY_CODE = /^(pass|0|1|true|(process\.|import sys; ?sys\.)?exit(\(0?\)| 0)?|)$/;
const PRINTING_CODE = /^(?:console\.log|print|puts)[( ](['"])([^'"\\]*)\1\)?$/;

const COMPARISONS: Record<string, (a: number, b: number) => boolean> = {
  '-eq': (a, b) => a === b,
  '-ne': (a, b) => a !== b,
  '-lt': (a, b) => a < b,
  '-le': (a, b) => a <= b,
  '-gt': (a, b) => a > b,
  '-ge': (a, b) => a >= b,
};

/** What `test` answers, when that depends on nothing but its words. */
export function truthOf(words: readonly string[]): boolean | undefined {
  if (words.some((word) => word.includes(UNKNOWN))) return undefined;
  const [first = '', second = '', third = ''] = words;
  if (words.length < 2) return first !== '';
  if (words.length === 3 && /^(==?|!=)$/.test(second)) return (first === third) === (second !== '!=');
  if (words.length === 3 && /^-?\d+ -?\d+$/.test(`${first} ${third}`))
    return Object.hasOwn(COMPARISONS, second) ? COMPARISONS[second]?.(Number(first), Number(third)) : undefined;
  if (first === '!') {
    const inner = truthOf(words.slice(1));
    return inner === undefined ? undefined : !inner;
  }
  if (words.length > 2) return undefined;
  if (first === '-n' || first === '-z') return (second === '') === (first === '-z');
  return /^-[de] (\.\.?\/?|\/)$|^-e \/dev\/null$/.test(`${first} ${second}`) || undefined;
}

/** `input` is what a pipe gives the command, if one does. */
export function constantOf(program: string, args: string[], input: string | undefined): Constant | undefined {
  const passes = (prints = '') => ({ status: 0, prints });
  if (program === 'true' || program === ':' || DECLARES.test(program)) return passes();
  if (program === 'false') return { status: 1, prints: '' };
  if (program === 'echo') return passes(echoed(args));
  if (program === 'printf') return /^[^-%][^%]*$|^%s(\\n)?$/.test(args[0] ?? '') ? passes(printed(args)) : undefined;
  if (program === 'test' || (program === '[' && args.at(-1) === ']')) {
    const truth = truthOf(program === '[' ? args.slice(0, -1) : args);
    return truth === undefined ? undefined : { status: truth ? 0 : 1, prints: '' };
  }
  if (SUCCEEDS.test([program, ...args].join(' '))) return passes(UNKNOWN);
  if (/^(node|python[\d.]*|ruby|perl)$/.test(program) && args.length === 2 && /^-[ec]$/.test(args[0] ?? '')) {
    const code = (args[1] ?? '').trim().replace(/;$/, '');
    const text = PRINTING_CODE.exec(code)?.[2];
    if (text !== undefined && !text.includes(UNKNOWN)) return passes(`${text}\n`);
    return EMPTY_CODE.test(code) ? passes() : undefined;
  }
  return input === undefined ? undefined : filtered(program, args, input);
}

function echoed(args: string[]): string {
  if (args[0] === '-n') return args.slice(1).join(' ');
  return args[0]?.startsWith('-') || args.join().includes('\\') ? UNKNOWN : `${args.join(' ')}\n`;
}

function printed([format = '', ...values]: string[]): string {
  if (/\\[^n]/.test(format)) return UNKNOWN;
  const text = format.replaceAll('\\n', '\n');
  return text.includes('%s') ? values.map((value) => text.replace('%s', () => value)).join('') : text;
}

function filtered(program: string, args: string[], input: string): Constant | undefined {
  if (/^(cat|tee( \/dev\/null)?)$/.test([program, ...args].join(' '))) return { status: 0, prints: input };
  if (/^(tail|head|wc|sort|uniq|less|more)( -?\w\d*| -?\d+)*$/.test([program, ...args].join(' ')))
    return new Argv(args, '-n -c').operands.length === 0 && !/^sort.* -c/i.test(`${program} ${args.join(' ')}`)
      ? { status: 0, prints: UNKNOWN }
      : undefined;
  const [word = '', ...others] = args.filter((arg) => arg !== '-q');
  const isFound = SEARCHES.test(program) && others.length === 0 && /^\w[\w ]*$/.test(word) && input.includes(word);
  return isFound ? { status: 0, prints: UNKNOWN } : undefined;
}
