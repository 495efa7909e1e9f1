import { type } from 'node:os';
import { posix } from 'node:path';
import { UNKNOWN } from '../../guard/effects.ts';
import { listOf } from '../../guard/shell/argv.ts';
import { isGlob } from '../runners/names.ts';
import type { Files } from './files.ts';
import { MakeVariables, opaque, splitOutside, stemOf } from './make-variables.ts';

const MAX_FILES = 100;
const ASSIGNMENT = /^((?:(?:export|override|private)\s+)*)([^\s:#=]+?)\s*(:{1,3}=|[?+!]?=)\s*(.*)$/s;
const CHANGES_FILES = /\b(rm|mv|cp|touch|ln|truncate|sed -i|git (checkout|stash|restore))\b|>(?!&|\s*\/dev\/null)/;
const DEFAULTS = { CC: 'cc', CXX: 'g++', AR: 'ar', RM: 'rm -f', MAKE: 'make' };

export interface Rule {
  path: string;
  target: string;
  prerequisites: string[];
  recipe: string[];
  /** With `::`, every rule's recipe runs, and not only the last. */
  isAdditive: boolean;
  stem?: string | undefined;
}

/** What make would know once it had read a folder's makefiles. */
export class Makefile {
  readonly rules: Rule[] = [];
  readonly variables: MakeVariables;
  /** The file in which each variable was last set. */
  readonly setIn = new Map<string, string>();
  readonly exported = new Set<string>();
  readonly targetVariables: { target: string; line: string; path: string }[] = [];
  /** Commands that change files while the makefile is only being read. */
  readonly sideEffects: { path: string; command: string }[] = [];
  /** Recipe lines that were passed over for a condition that only a run could decide. */
  readonly undecided: { path: string; line: string }[] = [];
  readonly paths: string[] = [];
  readonly #fixed = new Set<string>();
  #path = '';
  #reads = 0;

  constructor(
    private readonly files: Files,
    private readonly cwd: string,
    env: Readonly<Record<string, string>>,
    overrides: readonly string[],
  ) {
    const absolute = ([text]: string[]) =>
      listOf(text)
        .map((name) => posix.resolve(cwd, name))
        .join(' ');
    this.variables = new MakeVariables({
      wildcard: ([text]) =>
        listOf(text)
          .filter((name) => isGlob(name) || files.read(posix.resolve(cwd, name)) !== undefined)
          .join(' '),
      abspath: absolute,
      realpath: absolute,
      shell: ([command = '']) => this.#shell(command),
      eval: ([text = '']) => {
        if (this.#reads++ < MAX_FILES * 10) this.#parse(text);
        return '';
      },
    });
    for (const [name, value] of Object.entries({ ...DEFAULTS, ...env, CURDIR: cwd, PWD: cwd }))
      if (name !== 'SHELL') this.variables.values.set(name, value.replaceAll('$', '$$$$'));
    for (const override of overrides) {
      this.assign(override);
      this.#fixed.add(override.replace(/\W.*/s, ''));
    }
  }

  read(name: string): void {
    const path = posix.resolve(this.cwd, name);
    const text = this.files.read(path);
    if (text === undefined || this.#reads++ > MAX_FILES) return;
    const outer = this.#path;
    this.#path = path;
    this.paths.push(path);
    this.assign(`MAKEFILE_LIST += ${name}`);
    this.#parse(text);
    this.#path = outer;
  }

  /** False when the line is no assignment. */
  assign(line: string, path = this.#path): boolean {
    const [, modifiers = '', written, operator, value = ''] = ASSIGNMENT.exec(line) ?? [];
    if (written === undefined) return false;
    const { variables } = this;
    const name = variables.expand(written);
    const old = variables.values.get(name);
    if (modifiers.includes('export')) this.exported.add(name);
    if ((this.#fixed.has(name) && !modifiers.includes('override')) || (operator === '?=' && old !== undefined))
      return true;
    if (operator === '!=') variables.values.set(name, this.#shell(variables.expand(value)));
    else if (operator?.startsWith(':')) variables.values.set(name, variables.expand(value).replaceAll('$', '$$$$'));
    else variables.values.set(name, operator === '+=' && old ? `${old} ${value}` : value);
    this.setIn.set(name, path);
    return true;
  }

  #shell(command: string): string {
    if (CHANGES_FILES.test(command)) this.sideEffects.push({ path: this.#path, command });
    if (/^uname( -s)?$/.test(command.trim())) return type();
    const found = /^(?:command -v|which) ([\w.-]+)/.exec(command)?.[1] ?? /^ls (\S+)$/.exec(command)?.[1];
    return command.trim() === 'pwd' ? this.cwd : (found ?? opaque(command));
  }

  #parse(text: string): void {
    const lines = text
      .replaceAll('\r\n', '\n')
      .replace(/[ \t]*\\\n\s*/g, ' ')
      .split('\n');
    const branches: { isTaken: boolean; wasTaken: boolean; isGuess: boolean }[] = [];
    let recipe: string[] | undefined;
    for (let at = 0; at < lines.length; at++) {
      const raw = lines[at] ?? '';
      const isActive = branches.every(({ isTaken }) => isTaken);
      if (!isActive && raw.startsWith('\t') && branches.some(({ isGuess }) => isGuess))
        this.undecided.push({ path: this.#path, line: raw.trim() });
      if (recipe && raw.startsWith(this.variables.get('.RECIPEPREFIX')[0] ?? '\t')) {
        if (isActive) recipe.push(raw.slice(1));
        continue;
      }
      const line = raw.replace(/(?<!\\)#.*/, '').trim();
      const [, word = '', rest = ''] = /^(\S*)\s*(.*)$/.exec(line) ?? [];
      const branch = branches.at(-1);
      if (/^ifn?(eq|def)\b/.test(line)) {
        const isTaken = isActive && this.#holds(line);
        branches.push({
          isTaken,
          wasTaken: isTaken,
          isGuess: isActive && this.variables.expand(line).includes(UNKNOWN),
        });
      } else if (word === 'else' && branch) {
        branch.isTaken = !branch.wasTaken && (!rest || this.#holds(rest));
        branch.wasTaken ||= branch.isTaken;
      } else if (word === 'endif') branches.pop();
      else if (word === 'define') {
        const length = [...lines.slice(at + 1), 'endef'].findIndex((next) => next.trim() === 'endef');
        if (isActive)
          this.assign(`${rest.replace(/\s*:?=$/, '')} = ${lines.slice(at + 1, at + 1 + length).join('\n')}`);
        at += length + 1;
      } else if (line && isActive) recipe = this.#statement(line, word, rest);
    }
  }

  #holds(line: string): boolean {
    const [, negation, kind, rest = ''] = /^if(n?)(eq|def)\s*(.*)$/.exec(line) ?? [];
    const sides = rest.startsWith('(') ? splitOutside(rest.slice(1, -1), ',') : rest.split(/["']\s+["']/);
    const [left = '', right] = sides.map((side) => this.variables.expand(side.replace(/^["']|["']$/g, '')).trim());
    return (kind === 'def' ? Boolean(this.variables.values.get(left)) : left === right) !== (negation === 'n');
  }

  /** Gives the recipe that the following lines add to, when the line begins a rule. */
  #statement(line: string, word: string, rest: string): string[] | undefined {
    if (this.assign(line)) return undefined;
    const words = (text: string | undefined) => listOf(this.variables.expand(text ?? ''));
    if (/^(-|s)?include$/.test(word)) {
      const names = words(rest).flatMap((name) =>
        isGlob(name) ? this.files.expand(posix.resolve(this.cwd, name)) : name,
      );
      for (const name of names) this.read(name);
      return undefined;
    }
    if (word === 'export') {
      for (const name of rest ? words(rest) : ['*']) this.exported.add(name);
      return undefined;
    }
    const [head = '', ...inline] = splitOutside(line, ';');
    const [left, ...parts] = splitOutside(head, ':');
    const targets = words(left);
    const right = parts.join(':').replace(/^:/, '').trim();
    if (parts.length === 0) return undefined;
    if (ASSIGNMENT.test(right)) {
      this.targetVariables.push(...targets.map((target) => ({ target, line: right, path: this.#path })));
      return undefined;
    }
    const recipe = inline.length > 0 ? [inline.join(';')] : [];
    const isAdditive = parts.length > 1 && parts[0] === '';
    const pattern = parts.length > 1 && !isAdditive ? words(parts[0])[0] : undefined;
    const needed = words(parts.at(-1)).filter((name) => name !== '|');
    for (const target of targets) {
      const stem = pattern === undefined ? undefined : stemOf(pattern, target);
      const prerequisites = stem === undefined ? needed : needed.map((name) => name.replace('%', stem));
      this.rules.push({ path: this.#path, target, prerequisites, recipe, isAdditive, stem });
    }
    return recipe;
  }
}
