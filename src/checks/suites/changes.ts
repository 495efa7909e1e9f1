// Sorts the changed files by what they are to the tests in a scope.
import type { ChangedFile, Comparison } from '../model.ts';
import {
  HELPER_NAME,
  isAboutProject,
  isDiscovered,
  isGenerated,
  isTestData,
  isTestPath,
  languageOf,
  stemOf,
} from './conventions.ts';
import type { Language } from './languages/language.ts';
import { loadsItself, MAX_CODE_LENGTH, type OldFile, type OldSuite, once, runs } from './old-suite.ts';
import { allImports, declaredBy, type Outline, outlineFile, outlineInline } from './outline.ts';
import type { CodeChange } from './refactoring.ts';
import { matchesGlob, type Scope } from './scope.ts';
import { codeOf } from './syntax/nodes.ts';

export interface Code extends CodeChange {
  language: Language;
  oldText: string | undefined;
  newText: string | undefined;
}

export interface TestCode extends Code {
  /** The runner runs this file, as opposed to a test importing it. */
  isRun: boolean;
}

export interface Changes {
  tests: TestCode[];
  sources: Code[];
  /** What isn't compared as code. Only some of these matter to the tests. */
  data: ChangedFile[];
}

async function readCode(path: string, language: Language, { before, after }: Comparison): Promise<Code> {
  const [oldText, newText] = await Promise.all([before.read(path), after.read(path)]);
  const outline = (text?: string) => once(() => (text === undefined ? undefined : outlineFile(path, language, text)));
  return { path, language, oldText, newText, before: outline(oldText), after: outline(newText) };
}

function inlineTestsOf(code: Code): TestCode {
  const inline = (file: Outline | undefined) => {
    const tests = file && outlineInline(file);
    return tests?.statements.length ? tests : undefined;
  };
  return { ...code, isRun: true, before: once(() => inline(code.before())), after: once(() => inline(code.after())) };
}

/** What a project calls the functions of its own harness. */
const HARNESS_WORD = /(?:assert|expect|must|should)\w*|check(?:_?[eE]q\w*)?|same|eq|\w*[eE]quals?|is|ok|test|it/.source;
const DEFINES_HARNESS = new RegExp(
  `(?:\\b(?:function|def|const) |exports\\.|^\\s*)(?:${HARNESS_WORD}) ?[(=:]|\\bexitCode\\b`,
  'm',
);
const HARNESS_CALL = new RegExp(`(?<=^|[;{)])(?:await )?(?:(\\w+)\\.)?(${HARNESS_WORD})\\(`, 'g');
const CAN_FAIL = /\b(?:throw|raise|assert|exit|exitCode)\b/;

/** Whether a test leaves its verdict on other code to a file, with statements such as `same(total(), 3)`. */
async function judgesWith(path: string, test: OldFile, suite: OldSuite): Promise<boolean> {
  const outline = test.outline();
  const imports = allImports(outline);
  const names = imports
    .filter((each) => outline.language.locate?.(each, test.path).includes(path))
    .map(({ name }) => name);
  const calls = outline.statements.flatMap((statement) => [...codeOf(statement).matchAll(HARNESS_CALL)]);
  if (!calls.some(([, owner, name]) => names.includes(owner ?? name))) return false;
  return (
    imports.some(({ source }) => /child_process|subprocess/.test(source)) ||
    (await suite.importedBy(test)).some((other) => other.path !== path)
  );
}

/** Whether code outside the tests' folders serves the tests, and isn't what they test. */
async function isStrayHelper(code: Code, suite: OldSuite): Promise<boolean> {
  const { path, language, oldText } = code;
  const asserts = () => {
    const file = code.before();
    const frameworks = file?.imports.filter(({ source }) => language.framework?.test(source)) ?? [];
    const names = file?.statements.flatMap((statement) => declaredBy(statement, language)) ?? [];
    return (
      frameworks.some(({ source }) => !source.startsWith('assert')) ||
      names.some((name) => /^(?:assert|expect|EXPECTED)/.test(name)) ||
      (frameworks.length > 0 && names.some((name) => /^(?:check|verify|should|same)/.test(name)))
    );
  };
  if (oldText === undefined) return false;
  const isHarness = async () => {
    if (/^(?:src|app)\//.test(path)) return false;
    if (!CAN_FAIL.test(oldText) || !(DEFINES_HARNESS.test(oldText) || /expect|harness/.test(stemOf(path))))
      return false;
    const users = (await suite.testCode()).filter(({ text }) => text.includes(stemOf(path)));
    return (await Promise.all(users.map((test) => judgesWith(path, test, suite)))).includes(true);
  };
  if (!(HELPER_NAME.test(path) || (/assert|expect|test/i.test(oldText) && asserts()) || (await isHarness())))
    return false;

  const tests = await suite.testCode();
  const stem = stemOf(path);
  if (
    tests.some(
      (test) => isDiscovered(test.path) && stemOf(test.path).replace(/^test_|[._-](?:test|spec)$/, '') === stem,
    )
  )
    return false;
  const word = /^(?:index|__init__)$/.test(stem) ? '' : stem;
  const users = (await suite.loaded()).filter(({ text }) => text.includes(word));
  const imported = await Promise.all(users.map((file) => suite.importedBy(file)));
  const importers = users.filter((_, index) => imported[index]?.some((file) => file.path === path));
  return importers.length > 0 && importers.every((file) => tests.includes(file) || HELPER_NAME.test(file.path));
}

export async function sortChanges(scope: Scope, comparison: Comparison, suite: OldSuite): Promise<Changes> {
  const isImported = async (path: string) => (await suite.testCode()).some((file) => file.path === path);

  async function sort(file: ChangedFile): Promise<Partial<Changes>> {
    const { path, change } = file;
    const language = languageOf(path);
    const isNamed = scope.some((each) => each.named && each.path === path);
    if (isAboutProject(path) && !isNamed) return {};
    if (!language) return { data: [file] };
    const spoken = scope.filter((each) => (each.language ?? language.name) === language.name);
    if (!spoken.length && !isNamed) return { data: isTestData(path) ? [file] : [] };

    const code = await readCode(path, language, comparison);
    const isRun = runs(scope, path);
    const isInline = language.inline && !isTestPath(path);
    if (Math.max(code.oldText?.length ?? 0, code.newText?.length ?? 0) > MAX_CODE_LENGTH)
      return { data: isTestPath(path) ? [file] : [] };
    if (isInline)
      return {
        sources: [code],
        tests: isRun && /test\b/.test(`${code.oldText} ${code.newText}`) ? [inlineTestsOf(code)] : [],
      };
    if (isRun || loadsItself(scope, path)) return { tests: [{ ...code, isRun }] };

    const helper = { tests: [{ ...code, isRun: false }] };
    if (!isTestPath(path)) return (await isStrayHelper(code, suite)) ? helper : { sources: [code] };
    if (isTestData(path)) return change !== 'added' && (await isImported(path)) ? helper : { data: [file] };
    // Where imports aren't followed, any helper may be in use.
    const mayBeUsed = !isDiscovered(path) && (!language.locate || spoken.some((each) => matchesGlob(each.path, path)));
    return mayBeUsed ||
      (change === 'added' ? !isDiscovered(path) || language.name === 'javascript' : await isImported(path))
      ? helper
      : {};
  }

  const sorted = await Promise.all(comparison.files.filter(({ path }) => !isGenerated(path)).map(sort));
  return {
    tests: sorted.flatMap(({ tests = [] }) => tests),
    sources: sorted.flatMap(({ sources = [] }) => sources),
    data: sorted.flatMap(({ data = [] }) => data),
  };
}
