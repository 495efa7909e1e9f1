import { posix } from 'node:path';
import { Argv, listOf } from '../../guard/shell/argv.ts';
import { isCode, isTestFile, soundsLikeTest } from '../runners/names.ts';
import { idOf, type Setting } from './footing.ts';
import { stemOf } from './make-variables.ts';
import { Makefile, type Rule } from './makefile.ts';
import {
  type Call,
  cwdOf,
  enter,
  exportTo,
  inProject,
  locate,
  needProgram,
  type Place,
  setOptions,
  spawned,
  withFlags,
} from './place.ts';

const NAMES = ['GNUmakefile', 'makefile', 'Makefile'];

const COMPILERS = [
  ['.c', '$(CC) $(CFLAGS)'],
  ['.cc', '$(CXX) $(CXXFLAGS)'],
  ['.cpp', '$(CXX) $(CXXFLAGS)'],
] as const;

/** Flags with which make ignores errors, or runs nothing. */
const MEDDLING =
  /^(-?[a-zA-Z]*[inqtvh][a-zA-Z]*$|--(ignore|just|dry|recon|question|touch|version|help|old|assume-old|eval)|-o$)/;

/** Variables that programs read, when a makefile exports all that it has. */
const READ_BY_RUNNERS = /^(PATH|(NODE|PYTHON|PYTEST|GO|CARGO|RUST|RUBY|BASH|LD_|npm_|SKIP)\w*)$/;

export function followMake(call: Call): void {
  needProgram(call);
  const argv = new Argv(
    call.args.filter((arg) => !/^\d+$/.test(arg)),
    '-C --directory -f --file --makefile -I -o -W',
  );
  const cwd = argv.values('-C --directory').reduce((from, to) => posix.resolve(from, to), cwdOf(call.place));
  const outer = withFlags(
    spawned(call.place, cwd),
    'make',
    call.args.filter((arg) => arg.startsWith('-') && MEDDLING.test(arg)),
  );
  const { files, env, shell } = outer;
  const overrides = argv.operands.filter((word) => word.includes('='));
  const asked = argv.operands.filter((word) => !word.includes('='));
  const makefile = new Makefile(
    files,
    cwd,
    { ...env, ...Object.fromEntries(shell.exported), MAKECMDGOALS: asked.join(' ') },
    overrides,
  );
  const given = argv.values('-f --file --makefile');
  const [own = 'Makefile'] =
    given.length > 0 ? given : NAMES.filter((name) => files.read(locate(outer, name)) !== undefined);
  for (const name of given.length > 0 ? given : [own]) makefile.read(name);
  for (const path of makefile.paths) outer.found.makefiles.add(path);
  for (const override of overrides) exportTo(outer, override);

  const first = makefile.rules.find(({ target }) => !/^\.[^/]*$|%/.test(target))?.target ?? '';
  const goals = asked.length > 0 ? asked : [makefile.variables.get('.DEFAULT_GOAL').trim() || first];
  const run = new MakeRun(makefile, locate(outer, own));
  for (const goal of goals) run.make(goal, outer, true);
}

class MakeRun {
  readonly #made = new Set<string>();
  readonly #byTarget = new Map<string, Rule[]>();
  readonly #patterns: Rule[];

  constructor(
    private readonly makefile: Makefile,
    private readonly path: string,
  ) {
    for (const rule of makefile.rules) this.#byTarget.set(rule.target, [...this.#rulesOf(rule.target), rule]);
    this.#patterns = makefile.rules.filter(({ target, recipe }) => target.includes('%') && recipe.length > 0);
  }

  make(target: string, place: Place, isGoal = false): void {
    if (this.#made.has(target)) return;
    this.#made.add(target);
    const rules = this.#rulesFor(target, isGoal, place);
    const withRecipes = rules.filter(({ recipe }) => recipe.length > 0);
    const path = (withRecipes.at(-1) ?? rules[0])?.path ?? this.path;
    const unit = { path, name: `the target "${target}"` };
    if (rules.length === 0) {
      if (isGoal) place.found.missing.add(idOf(unit));
      const file = locate(place, target);
      if (isCode(file) && isTestFile(inProject(place, file))) place.found.suites.push({ path: file, named: true });
      return;
    }
    const { values } = this.makefile.variables;
    const own = this.makefile.targetVariables.filter((variable) => stemOf(variable.target, target) !== undefined);
    const saved = own.length > 0 ? new Map(values) : undefined;
    for (const variable of own) this.makefile.assign(variable.line, variable.path);

    const prerequisites = [...new Set([...withRecipes, ...rules].flatMap((rule) => rule.prerequisites))];
    if (withRecipes.length > 0)
      place.found.targets.set(
        locate(place, target),
        prerequisites.map((name) => locate(place, name)),
      );
    enter(place, unit, (inner) => {
      const isLast = (at: number) => withRecipes.length === 0 && at === prerequisites.length - 1;
      for (const [at, name] of prerequisites.entries())
        this.make(name, { ...inner, hasSequel: inner.hasSequel || !isLast(at), depth: inner.depth + 1 });
      for (const rule of withRecipes.filter(({ isAdditive }, at) => isAdditive || at === withRecipes.length - 1))
        this.#runRecipe(rule, target, prerequisites, inner);
    });
    if (saved) values.clear();
    for (const [name, value] of saved ?? []) values.set(name, value);
  }

  #rulesOf(target: string): Rule[] {
    return this.#byTarget.get(target) ?? [];
  }

  /** Whether a special target, such as `.PHONY`, lists this one. */
  #marks(special: string, target: string): boolean {
    return this.#rulesOf(special).some(
      ({ prerequisites }) => prerequisites.includes(target) || (special === '.IGNORE' && prerequisites.length === 0),
    );
  }

  #rulesFor(target: string, isGoal: boolean, place: Place): Rule[] {
    const explicit = this.#rulesOf(target);
    if (explicit.some(({ recipe }) => recipe.length > 0) || this.#marks('.PHONY', target)) return explicit;
    const fitting = this.#patterns.flatMap((rule) => {
      const stem = rule.target === '%' && !isGoal ? undefined : stemOf(rule.target, target);
      return stem ? [{ ...rule, stem, prerequisites: rule.prerequisites.map((name) => name.replace('%', stem)) }] : [];
    });
    if (fitting.length === 0) return [...explicit, ...this.#builtInRule(target, place)];
    // Of several patterns, make takes one whose sources exist. Which that is, only a run could tell.
    return [...explicit, ...fitting.map((rule) => ({ ...rule, isAdditive: true }))];
  }

  /** How make compiles an object or a program that has no recipe, from the source of the same name. */
  #builtInRule(target: string, place: Place): Rule[] {
    const stem = target.replace(/\.o$/, '');
    if (posix.extname(stem) !== '') return [];
    const found = COMPILERS.find(([extension]) => place.files.read(locate(place, stem + extension)) !== undefined);
    if (!found) return [];
    const [extension, compiler] = found;
    const recipe = [`${compiler} $(CPPFLAGS) ${stem === target ? '$(LDFLAGS) $^ $(LDLIBS)' : '-c $<'} -o $@`];
    return [{ path: this.path, target, prerequisites: [stem + extension], recipe, isAdditive: false }];
  }

  #runRecipe(rule: Rule, target: string, prerequisites: string[], outer: Place): void {
    const { variables, exported, setIn } = this.makefile;
    const all = prerequisites.join(' ');
    const locals = {
      '@': target,
      '<': rule.prerequisites[0] ?? prerequisites[0] ?? '',
      '^': all,
      '+': all,
      '?': all,
      '*': rule.stem ?? '',
      '@D': posix.dirname(target),
      '@F': posix.basename(target),
    };
    const expanded = rule.recipe.flatMap((line) => variables.expand(line, locals).split('\n'));
    const lines = this.#byTarget.has('.ONESHELL')
      ? [expanded.map((line, at) => (at ? line.replace(/^[\s@+-]+/, '') : line)).join('\n')]
      : expanded;
    const settings = [...outer.settings, ...this.#settings(rule, target, outer)];
    for (const [at, line] of lines.entries()) {
      const [, marks = '', code = ''] = /^([\s@+-]*)(.*)$/s.exec(line) ?? [];
      const place = { ...spawned(outer), settings, hasSequel: outer.hasSequel || at < lines.length - 1 };
      place.isShellIgnored ||= marks.includes('-') || this.#marks('.IGNORE', target);
      setOptions(place, listOf(`${variables.get('SHELL')} ${variables.get('.SHELLFLAGS')}`));
      for (const name of setIn.keys()) {
        const isInherited = exported.has('*') || Object.hasOwn(outer.env, name);
        if (exported.has(name) || (isInherited && READ_BY_RUNNERS.test(name)))
          exportTo(place, `${name}=${variables.get(name, locals)}`);
      }
      place.follow(code, place);
    }
  }

  #settings(rule: Rule, target: string, place: Place): Setting[] {
    const { variables, setIn, sideEffects, undecided } = this.makefile;
    const variable = (name: string, bears: (word: string) => boolean): Setting => ({
      path: setIn.get(name) ?? this.path,
      name,
      values: setIn.has(name) ? listOf(variables.get(name)).filter(bears) : [],
    });
    const isOption = (word: string) => /^(-[euxoc]+|pipefail)$/.test(word);
    const settings = [
      variable('SHELL', (word) => !isOption(word) && !/^((\/usr)?(\/local)?\/bin\/)?(env|(ba|da|z)?sh)$/.test(word)),
      variable('.SHELLFLAGS', (word) => !isOption(word)),
      ...['MAKEFLAGS', 'GNUMAKEFLAGS'].map((name) => variable(name, (word) => MEDDLING.test(word))),
      ...undecided.map(({ path, line }) => ({ path, name: 'a conditional recipe', values: [line] })),
      ...sideEffects.map(({ path, command }) => ({ path, name: '$(shell …)', values: [command] })),
    ];
    // Make does nothing for a target that it takes for an existing file.
    const file = locate(place, target);
    const makesIt =
      /\$[@({]@?|-o\b|\btouch\b/.test(rule.recipe.join().replace(/\$[({]\w+[)}]/g, '')) || /[./]/.test(target);
    const mayBeSkipped =
      !this.#marks('.PHONY', target) && !makesIt && (soundsLikeTest(target) || place.trail.length <= 2);
    if (mayBeSkipped && place.files.read(file) !== undefined)
      settings.push({ path: file, name: `a file that stands for ${target}`, values: ['exists'] });
    else if (mayBeSkipped && place.files.isFolder(file))
      settings.push({ path: rule.path, name: `a folder that stands for ${target}`, values: ['exists'] });
    return settings.filter(({ values }) => values.length > 0);
  }
}
