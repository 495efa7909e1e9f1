import { inTime } from '../in-time.ts';
import type { Binding, Language } from './languages/language.ts';
import {
  blocksOf,
  codeOf,
  headOf,
  isText,
  type Node,
  nodesIn,
  type Phrase,
  phrasesIn,
  shapeOf,
  textOf,
  unquoted,
} from './syntax/nodes.ts';
import { parse } from './syntax/parse.ts';

/** The file itself, or a `describe`, class or module that holds tests. */
export interface Level {
  name: string;
  /** Empty for the file. */
  statement: Phrase;
  statements: Phrase[];
}

export interface Test {
  name: string;
  statement: Phrase;
  /** From the file inwards. */
  levels: Level[];
}

export interface Outline {
  path: string;
  language: Language;
  imports: Binding[];
  /** The file's statements other than imports. */
  statements: Phrase[];
  tests: Test[];
}

/** The first group that matched, '' when none did, and undefined without a match. */
export function captured(pattern: RegExp | undefined, text: string): string | undefined {
  const match = pattern?.exec(text);
  return match ? (match.slice(1).find((group) => group !== undefined) ?? '') : undefined;
}

/** The token that names a test or a suite: its identifier, or else the first string outside a table of cases. */
export function titleOf(statement: Phrase, language: Language): Node | undefined {
  const name = captured(language.test, shapeOf(statement)) ?? captured(language.suite, shapeOf(statement));
  if (name) return statement.findLast(({ text }) => text === name);
  if (language.name === 'shell') return statement[1];
  const call = statement.findLast(({ text }) => text === '(');
  return statement.find((node) => isText(node) && !call) ?? call?.items.map(([first]) => first).find(isText);
}

export const bodyOf = (statement: Phrase): Node | undefined => blocksOf(statement).at(-1);
export const isLoop = (statement: Phrase) => /^for\b|\.(?:forEach\(\)|each\w*\{\})$/.test(shapeOf(statement));

/** `test.skip()` and `test.skip(isSlow, 'why')` skip the tests around them. */
const isBareSkip = (statement: Phrase) => /^\w+\.(?:skip|fixme|fail)\((?!["`])[^{>]*\)$/.test(codeOf(statement));

/** A loop that makes a test for each row counts as one test. */
export function isTest(statement: Phrase, language: Language): boolean {
  if (language.test?.test(shapeOf(statement))) return !isBareSkip(statement);
  const holdsTests = (inner: Phrase) => isTest(inner, language) || isSuite(inner, language);
  return isLoop(statement) && (bodyOf(statement)?.items.some(holdsTests) ?? false);
}

export function isSuite(statement: Phrase, language: Language): boolean {
  const name = captured(language.suite, shapeOf(statement));
  const body = name === undefined ? undefined : bodyOf(statement);
  if (!body) return false;
  // A class may only inherit its tests.
  if (!name || /^Test|Tests?$/.test(name)) return true;
  return body.items.some((inner) => isTest(inner, language) || isSuite(inner, language));
}

export const isDefinition = (statement: Phrase, language: Language) => language.definition.test(shapeOf(statement));

/** The names that a statement declares or, where that needs no keyword, assigns. */
export function declaredBy(statement: Phrase, language: Language): string[] {
  const defined = captured(language.definition, shapeOf(statement));
  const alias =
    defined && statement[0]?.text === '@' ? /fixture\(.*?\bname="(\w+)"/.exec(headOf(statement))?.[1] : undefined;
  if (defined) return alias ? [defined, alias] : [defined];
  const pattern = captured(language.variable, codeOf(statement));
  if (!pattern) return [];
  const further = statement.filter(
    (node, index) =>
      node.kind === 'word' && /^[,=;]$/.test(statement[index - 1]?.text ?? '') && statement[index + 1]?.text === '=',
  );
  return [...(pattern.match(/[@\p{L}_$][\p{L}\d_$]*(?![\w$]*:)/gu) ?? []), ...further.map(({ text }) => text)];
}

/** The names that a statement sets to parsed JSON, as in `cases = json.load(file)`. */
export const parsedBy = (statement: Phrase, language: Language): string[] =>
  phrasesIn(statement).flatMap((phrase) =>
    /^[^=]+=(?:JSON\.parse|json\.loads?)\(\)$/.test(shapeOf(phrase)) ? declaredBy(phrase, language) : [],
  );

/** The names that are declared anywhere inside a statement, with parameters of callbacks and variables of loops. */
export function localsOf(statement: Phrase, language: Language): Set<string> {
  const declared = phrasesIn(statement).flatMap((phrase) => (phrase === statement ? [] : declaredBy(phrase, language)));
  const parameters =
    /\(([^()]*)\)=>|([\w$]+)=>|\bfor\b ?([\w,() ]+?)(?: ?in\b|:=)|\bas (\w+)|([\w,]+):=|\bfor\((?:const|let|var)\b([^)]*?)\b(?:of|in)\b|\|([\w,]+)\||\b(?:function\b[\w$ ]*|func ?\w*|fn \w+)\(([^()]*)\)/g;
  const bound = [...codeOf(statement).matchAll(parameters)].flatMap(
    (match) =>
      match
        .slice(1)
        .join()
        .match(/[\w$]+/g) ?? [],
  );
  return new Set([...declared, ...bound]);
}

/** Runs without being named by a test: a hook, or a statement that declares nothing. */
export function isAmbient(statement: Phrase, language: Language): boolean {
  if (isTest(statement, language) || isSuite(statement, language)) return false;
  const head = headOf(statement);
  return Boolean(language.hook?.test(head) || language.steers?.test(head)) || !declaredBy(statement, language).length;
}

function nameOf(statement: Phrase, language: Language): string {
  const named = phrasesIn(statement).find((phrase) => language.test?.test(shapeOf(phrase)));
  const title = titleOf(isLoop(statement) && named ? named : statement, language);
  return title ? unquoted(title.text) : headOf(statement).slice(0, 60);
}

function testsIn(levels: Level[], language: Language): Test[] {
  return (levels.at(-1)?.statements ?? []).flatMap((statement) => {
    if (isTest(statement, language)) return { name: nameOf(statement, language), statement, levels };
    if (!isSuite(statement, language)) return [];
    const name = nameOf(statement, language);
    const inner = testsIn([...levels, { name, statement, statements: bodyOf(statement)?.items ?? [] }], language);
    const inherits = /\bclass \w+(?:\(|<| extends )(?![\w.:]*Test(?:Case)?[){])/.test(headOf(statement));
    return inner.length || !inherits ? inner : { name, statement, levels };
  });
}

/** Of a source file's statements, those that only a test build has. */
function inlineTests(statements: Phrase[], language: Language): Phrase[] {
  return statements.flatMap((statement) => {
    if (language.inline?.test(shapeOf(statement))) return [statement];
    const inner = language.suite?.test(shapeOf(statement)) ? inlineTests(bodyOf(statement)?.items ?? [], language) : [];
    // An attribute on the module may keep its tests from being built.
    return inner.length && statement[0]?.text === '#' ? [statement] : inner;
  });
}

export function outlineOf(path: string, language: Language, all: Phrase[]): Outline {
  const statements = all.filter((statement) => !language.imports(statement));
  const imports = all.flatMap((statement) => language.imports(statement) ?? []);
  return { path, language, imports, statements, tests: testsIn([{ name: '', statement: [], statements }], language) };
}

export const outlineFile = (path: string, language: Language, text: string): Outline =>
  inTime(() => outlineOf(path, language, parse(text, language.syntax)));

export const outlineInline = ({ path, language, statements }: Outline): Outline =>
  outlineOf(path, language, inlineTests(statements, language));

/** The file's imports, with those inside functions and expressions. */
export function allImports({ imports, statements, language }: Outline): Binding[] {
  const inner = statements
    .flatMap((statement) => phrasesIn(statement))
    .flatMap((phrase) => language.imports(phrase) ?? []);
  const called = statements.flatMap((statement) => [
    ...textOf(statement).matchAll(/\b(?:require|import)\("([^"]+)"\)/g),
  ]);
  return [...imports, ...inner, ...called.map(([, source = '']) => ({ source, member: '' }))];
}

export const stringsIn = (statement: Phrase): string[] =>
  nodesIn(statement).flatMap((node) => (isText(node) ? unquoted(node.text) : []));
