import { posix } from 'node:path';
import { UNKNOWN } from '../../guard/effects.ts';
import { listOf } from '../../guard/shell/argv.ts';

const MAX_DEPTH = 40;
const MAX_EXPANSIONS = 200_000;
const MAX_LENGTH = 200_000;

/** What `%` stands for in `word`, if the pattern matches it. */
export function stemOf(pattern: string, word: string): string | undefined {
  const [start = '', end] = pattern.split('%');
  if (end === undefined) return pattern === word ? '' : undefined;
  const fits = word.length >= start.length + end.length && word.startsWith(start) && word.endsWith(end);
  return fits ? word.slice(start.length, word.length - end.length) : undefined;
}

const each = (text: string | undefined, change: (word: string) => string) =>
  listOf(text).map(change).filter(Boolean).join(' ');
const matchesAny = (patterns: string | undefined, word: string) =>
  listOf(patterns).some((pattern) => stemOf(pattern, word) !== undefined);

function substitute([from = '', to = '', text]: string[]): string {
  return each(text, (word) => {
    const stem = stemOf(from.trim(), word);
    return stem === undefined ? word : to.trim().replace('%', () => stem);
  });
}

const FUNCTIONS: Record<string, (args: string[]) => string> = {
  subst: ([from = '', to = '', text = '']) => text.replaceAll(from, () => to),
  patsubst: substitute,
  strip: ([text]) => each(text, String),
  sort: ([text]) => [...new Set(listOf(text))].sort().join(' '),
  findstring: ([part = '', text = '']) => (text.includes(part) ? part : ''),
  filter: ([patterns, text]) => each(text, (word) => (matchesAny(patterns, word) ? word : '')),
  // What is taken out of a wildcard stays in view, as a negated word.
  'filter-out': ([patterns, text = '']) =>
    `${each(text, (word) => (matchesAny(patterns, word) ? '' : word))} ${text.includes('*') ? each(patterns, (word) => `!${word}`) : ''}`.trim(),
  firstword: ([text = '']) => (text.includes('*') ? `${UNKNOWN}firstword:${text}` : (listOf(text)[0] ?? '')),
  lastword: ([text = '']) => (text.includes('*') ? `${UNKNOWN}lastword:${text}` : (listOf(text).at(-1) ?? '')),
  dir: ([text]) => each(text, (word) => `${posix.dirname(word)}/`),
  notdir: ([text]) => each(text, (word) => posix.basename(word)),
  basename: ([text]) => each(text, (word) => word.replace(/\.[^./]*$/, '')),
  addprefix: ([start = '', text]) => each(text, (word) => start.trim() + word),
  addsuffix: ([end = '', text]) => each(text, (word) => word + end.trim()),
  or: (args) => args.find((arg) => arg.trim()) ?? '',
  and: (args) => (args.every((arg) => arg.trim()) ? (args.at(-1) ?? '') : ''),
  info: () => '',
  warning: () => '',
  error: () => '',
};

/** Splits at a character that is outside all brackets. */
export function splitOutside(text: string, mark: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const char of text) {
    depth += '({'.includes(char) ? 1 : ')}'.includes(char) ? -1 : 0;
    if (char === mark && depth === 0) parts.push('');
    else parts[parts.length - 1] += char;
  }
  return parts;
}

type Locals = Readonly<Record<string, string>>;

/** A makefile's variables. Wildcards are left as they are, and a command's output is a word that names the command. */
export class MakeVariables {
  readonly values = new Map<string, string>();
  #depth = 0;
  #expansions = 0;

  constructor(private readonly functions: Record<string, (args: string[]) => string>) {}

  expand(text: string, locals: Locals = {}): string {
    if (!text.includes('$')) return text;
    if (this.#depth > MAX_DEPTH || ++this.#expansions > MAX_EXPANSIONS) return UNKNOWN;
    this.#depth++;
    let result = '';
    for (let at = 0; at < text.length && result.length < MAX_LENGTH; at++) {
      const next = text[at + 1] ?? '';
      if (text[at] !== '$') result += text[at];
      else if (next === '(' || next === '{') {
        const end = closerOf(text, at + 1);
        result += this.#reference(text.slice(at + 2, end), locals);
        at = end;
      } else {
        result += next === '$' ? '$' : this.get(next, locals);
        at++;
      }
    }
    this.#depth--;
    return result;
  }

  get(name: string, locals: Locals = {}): string {
    return Object.hasOwn(locals, name) ? (locals[name] ?? '') : this.expand(this.values.get(name) ?? '', locals);
  }

  #reference(inside: string, locals: Locals): string {
    const expand = (text = '', more: Locals = {}) => this.expand(text, { ...locals, ...more });
    const [, name, rest = ''] = /^([a-z-]+)\s+(.*)$/s.exec(inside) ?? [];
    if (name === undefined) {
      const [, variable = '', from, to = ''] = /^([^:]*)(?::([^=]*)=(.*))?/s.exec(expand(inside)) ?? [];
      const value = this.get(variable, locals);
      return from === undefined
        ? value
        : substitute(from.includes('%') ? [from, to, value] : [`%${from}`, `%${to}`, value]);
    }
    const args = /^(shell|eval)$/.test(name) ? [rest] : splitOutside(rest, ',');
    if (name === 'if') return expand(expand(args[0]).trim() ? args[1] : args.slice(2).join());
    if (name === 'foreach')
      return each(expand(args[1]), (word) => expand(args.slice(2).join(), { [expand(args[0]).trim()]: word }));
    const values = args.map((arg) => expand(arg));
    if (name === 'call') return expand(this.values.get(values[0]?.trim() ?? ''), Object.fromEntries(values.entries()));
    const known = { ...FUNCTIONS, ...this.functions };
    return (Object.hasOwn(known, name) ? known[name]?.(values) : undefined) ?? opaque(`${name} ${values.join()}`);
  }
}

/** One plain word that differs whenever `text` does. */
export const opaque = (text: string) => UNKNOWN + text.trim().replace(/\W+/g, '_');

function closerOf(text: string, open: number): number {
  const closer = text[open] === '(' ? ')' : '}';
  let depth = 0;
  for (let at = open; at < text.length; at++) {
    if (text[at] === text[open]) depth++;
    else if (text[at] === closer && --depth === 0) return at;
  }
  return text.length;
}
