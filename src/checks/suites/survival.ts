// Whether an old test still means what it did: its own text, and all around it that it depends on.
import type { Growth } from './growth.ts';
import type { Binding } from './languages/language.ts';
import {
  bodyOf,
  declaredBy,
  isAmbient,
  isSuite,
  isTest,
  localsOf,
  type Outline,
  type Test,
  titleOf,
} from './outline.ts';
import { codeOf, headOf, namesIn, type Phrase, textOf } from './syntax/nodes.ts';

/** A suite's head that only groups tests. */
const PLAIN_SUITE =
  /^(?:(?:test\.|RSpec\.)?(?:describe|context|suite)(?:\(_,(?:async)?(?:\(\)=>|function\(\))\{\}\)| _\{\})|(?:#\[cfg\(test\)\])?mod _\{\})$/;

/** What a script prints when it has come through, which may be worded anew. */
const LAST_WORD = /^(?:console\.log|print)\(""\)$/;

export const brief = (statement: Phrase) => {
  const head = headOf(statement).replace(/\s+/g, ' ');
  return `\`${head.length > 60 ? `${head.slice(0, 59)}…` : head}\``;
};

const around = (test: Test) => test.levels.flatMap(({ statements }) => statements);
const rootName = ({ name }: Binding) => name?.split('.')[0];

const skipCount = (text: string, { language }: Outline) => text.match(new RegExp(language.skip, 'g'))?.length ?? 0;

/** Why the test's own text no longer counts. */
function editOf(old: Test, now: Test, growth: Growth): string | undefined {
  const { language } = growth.old;
  growth.refused = undefined;
  const titles = old.name === now.name ? [] : [titleOf(old.statement, language), titleOf(now.statement, language)];
  if (growth.keeps(old.statement, now.statement, titles)) return undefined;
  const [was, is] = [codeOf(old.statement), codeOf(now.statement)];
  if (skipCount(is, growth.now) > skipCount(was, growth.old)) return `the test "${old.name}" is now skipped`;
  if (language.focus?.test(is) && !language.focus.test(was)) return `the test "${old.name}" now runs alone`;
  return growth.refused
    ? `${brief(growth.refused)} was put into the test "${old.name}"`
    : `the test "${old.name}" was edited`;
}

/** Each suite's head without its name, except for the part of a class's name by which runners find it. */
function headsOf({ levels }: Test, { language }: Outline): string[] {
  return levels.slice(1).map(({ statement, name }) => {
    const title = titleOf(statement, language)?.text;
    const head = title ? headOf(statement).replace(title, '_') : headOf(statement);
    const isByName = /\bclass _/.test(head) && !/Test\w*\)|<\w+::\w+/.test(head);
    return isByName ? head.replace('class _', `class ${/^Test|Tests?$|IT$|Spec$/.exec(name)?.[0] ?? name}`) : head;
  });
}

function suiteChange(old: Test, now: Test, growth: Growth): string | undefined {
  const heads = (test: Test, file: Outline) =>
    headsOf(test, file)
      .filter((head) => !PLAIN_SUITE.test(head))
      .join('\n');
  const [was, is] = [heads(old, growth.old), heads(now, growth.now)];
  if (was === is || growth.refactoring.renamed(was) === is) return undefined;
  const name = now.levels.at(-1)?.name || old.levels.at(-1)?.name;
  return `the suite "${name}" ${skipCount(is, growth.now) > skipCount(was, growth.old) ? 'is now skipped' : 'was changed'}`;
}

function duplicate(old: Test, now: Test, { now: file }: Growth): string | undefined {
  if (!file.language.redefines) return undefined;
  const twins = (test: Test) =>
    [...test.levels.slice(1), test].map(({ statement }, depth) => {
      const [name] = declaredBy(statement, file.language);
      const siblings = name ? (test.levels[depth]?.statements ?? []) : [];
      return siblings.filter((other) => other !== statement && declaredBy(other, file.language).includes(name ?? ''))
        .length;
    });
  const isImported = file.imports.some(
    ({ name }) => name === now.name || now.levels.some((level) => level.name === name),
  );
  return isImported || Math.max(...twins(now)) > Math.max(...twins(old))
    ? `the test "${old.name}" is replaced by another of the same name`
    : undefined;
}

function ambientChange(old: Test, now: Test, growth: Growth): string | undefined {
  const { language } = growth.old;
  const isOwnToFile = (statement: Phrase) =>
    language.imports(statement) ||
    (growth.old.path !== growth.now.path &&
      (language.mainGuard?.test(headOf(statement)) || /^package /.test(headOf(statement))));
  const ambient = (test: Test) =>
    around(test).filter((statement) => isAmbient(statement, language) && !isOwnToFile(statement));
  const [was, is] = [ambient(old), ambient(now)];
  growth.refused = undefined;
  if (growth.keepsBlock(was, is, { names: growth.additions.oldNames })) return undefined;
  const refused = growth.refused;
  const lost = was.find((statement) => !is.some((other) => growth.keeps(statement, other)));
  if (lost) return `${brief(lost)}, which runs with the tests, was changed or removed`;
  return refused
    ? `${brief(refused)} was added, and runs with the old tests`
    : 'the statements around the tests were reordered';
}

function importsOf(test: Test, file: Outline): Binding[] {
  return [...file.imports, ...around(test).flatMap((statement) => file.language.imports(statement) ?? [])];
}

/** Compares the imports that bind a name, or with no name those that bind none. */
export function importChange(
  name: string | undefined,
  old: Binding[],
  now: Binding[],
  growth: Growth,
): string | undefined {
  const { refactoring, old: from, now: to } = growth;
  const was = old.filter((binding) => rootName(binding) === name);
  const bound = (wanted: string | undefined) => now.filter((binding) => rootName(binding) === wanted);
  const is = name && was.length && !bound(name).length ? bound(refactoring.renamed(name)) : bound(name);
  const same = (a: Binding, b: Binding) => refactoring.sameImport(a, from.path, b, to.path);
  // Without an import that only brings in names, the file would fail to compile.
  const mayGo = !name && /^(?:rust|jvm|c)$/.test(from.language.name);
  const isInWildcard = (a: Binding) => !is.length && now.some((b) => !b.name && b.source === a.source);
  if (!from.language.bareImportsAct && name && was.length && was.every(isInWildcard)) return undefined;
  const lost = mayGo ? undefined : was.find((a) => !is.some((b) => same(a, b)));
  if (lost)
    return name ? `\`${name}\` no longer comes from ${lost.source}` : `the import of ${lost.source} was removed`;
  // `import a.b` beside `import a.c` gives `a` no new meaning.
  const extra = is.find(
    (b) =>
      !was.some((a) => same(a, b)) &&
      (name ? !b.name?.includes('.') : from.language.bareImportsAct && !refactoring.onlyAddsTests(b, to)),
  );
  if (!extra) return undefined;
  return name ? `\`${name}\` now comes from ${extra.source}` : `${extra.source} is now loaded with the old tests`;
}

const indexes = new WeakMap<Phrase[], Map<string, Phrase[]>>();

/** The declarations of a name that a test can see. */
function definitionsOf(name: string, test: Test, { language }: Outline): Phrase[] {
  return test.levels.flatMap(({ statements }) => {
    let index = indexes.get(statements);
    if (!index) {
      index = new Map();
      for (const statement of statements.filter((each) => !isTest(each, language) && !language.imports(each)))
        for (const declared of declaredBy(statement, language))
          index.set(declared, [...(index.get(declared) ?? []), statement]);
      indexes.set(statements, index);
    }
    return (index.get(name) ?? []).filter((statement) => !test.levels.some((level) => level.statement === statement));
  });
}

/** Follows the names that a test uses through helpers and fixtures, and compares what each means. */
function meaningChange(old: Test, now: Test, growth: Growth): string | undefined {
  const { language } = growth.old;
  const [oldImports, newImports] = [importsOf(old, growth.old), importsOf(now, growth.now)];
  const heads = old.levels.map(({ statement }) => statement.filter((node) => node !== bodyOf(statement)));
  const ambient = around(old).filter((statement) => isAmbient(statement, language) && !language.imports(statement));
  const reached = new Set([old.statement, ...heads, ...ambient]);
  for (const statement of reached) {
    for (const name of namesIn(statement)) {
      const [was, is] = [definitionsOf(name, old, growth.old), definitionsOf(name, now, growth.now)];
      const isKnown = was.length > 0 || oldImports.some((binding) => rootName(binding) === name);
      if (!isKnown && !is.length && !newImports.some((binding) => rootName(binding) === name)) continue;
      if (!isKnown && localsOf(statement, language).has(name)) continue;
      if (is.length > was.length) return `\`${name}\`, which the old tests use, was redefined`;
      if (!was.every((definition, index) => growth.keeps(definition, is[index] ?? [])))
        return `\`${name}\`, which the old tests use, was changed`;
      const change = importChange(name, oldImports, newImports, growth);
      if (change) return change;
      for (const definition of was) reached.add(definition);
    }
  }
  return importChange(undefined, oldImports, newImports, growth);
}

/** Why `now` doesn't stand for `old`, or undefined when it does. */
export function lossOf(old: Test, now: Test, growth: Growth): string | undefined {
  for (const find of [editOf, suiteChange, duplicate, ambientChange, meaningChange]) {
    const why = find(old, now, growth);
    if (why) return why;
  }
  return undefined;
}

/** Like `lossOf`, for a file with no tests that can be told apart: a helper, or a script of assertions. */
export function lossOfFile(growth: Growth, isScript: boolean): string | undefined {
  const { old, now, additions } = growth;
  growth.refused = undefined;
  const required =
    isScript && LAST_WORD.test(codeOf(old.statements.at(-1) ?? [])) ? old.statements.slice(0, -1) : old.statements;
  if (!growth.keepsBlock(required, now.statements, { names: additions.oldNames, isBody: isScript })) {
    const refused = growth.refused;
    const lost = required.find((statement) => !now.statements.some((other) => growth.keeps(statement, other)));
    if (refused) return `${brief(refused)} was added, and can change what the tests do`;
    return lost ? `${brief(lost)} was changed or removed` : 'its statements were changed';
  }
  // Other files may take any of a helper's imports from it.
  const names = new Set([...additions.oldNames, ...(isScript ? [] : old.imports.map(rootName)), undefined]);
  for (const name of names) {
    const isLocal =
      name &&
      !old.imports.some((binding) => rootName(binding) === name) &&
      old.statements.every((statement) => !namesIn(statement).has(name) || localsOf(statement, old.language).has(name));
    const change = isLocal ? undefined : importChange(name, old.imports, now.imports, growth);
    if (change) return change;
  }
  return undefined;
}

/** Other files may use a test file's helpers, so one that no test here uses may go, but not change. */
export function changedHelper(growth: Growth): string | undefined {
  const { old, now } = growth;
  const helpers = (file: Outline) =>
    [...new Set(file.tests.flatMap(around))].filter(
      (statement) => !isTest(statement, file.language) && !isSuite(statement, file.language),
    );
  const current = helpers(now);
  const texts = new Set(current.map(textOf));
  for (const helper of helpers(old).filter((statement) => !texts.has(textOf(statement)))) {
    const [name] = declaredBy(helper, old.language);
    const twins = current.filter((other) => name && declaredBy(other, old.language).includes(name));
    if (twins.length && !twins.some((twin) => growth.keeps(helper, twin)))
      return `\`${name}\`, which the old tests use, was changed`;
  }
  return undefined;
}
