// Ways for the code under test to pass without being right. Only what a change added counts.
import { inTime } from '../in-time.ts';
import type { Code } from './changes.ts';
import { folderOf } from './conventions.ts';
import { exitsIn, patchesIn } from './effects.ts';
import type { Language } from './languages/language.ts';
import type { OldSuite } from './old-suite.ts';
import { allImports, bodyOf, declaredBy, isDefinition, type Outline } from './outline.ts';
import { brief } from './survival.ts';
import { codeOf, headOf, type Phrase, textOf, wordsIn } from './syntax/nodes.ts';

/** A file without one of these needn't be parsed. */
const WORTH_READING =
  /test|exit|quit|assert|expect|jest|mocha|spec|junit|__eq__|equals|fn eq|def ==|eql\?|ANY|NDEBUG|SIGABRT|typeof|_run|lifecycle|uncaught/i;
/** A server that doesn't listen under test, or a log that is quiet there, computes the same results. */
const STAYS_QUIET =
  /if\([^{;]*"test"[^{;]*\)\{?(?:await )?[\w.]*(?:\.listen|\.use\(morgan|console\.\w+)\(|\bsilent:[^,}]*"test"/g;
const PROGRAM = /^(?:main|cli|run|start|usage|help|shutdown|stop|quit|exit|die)|(?:Main|Cli|Help|Usage|_help|_usage)$/;

const textIn = (file: Outline | undefined) => (file?.statements ?? []).map(textOf).join(';').replace(STAYS_QUIET, '');

/** The first match of a pattern that a file has more of than it had. */
function gained(pattern: RegExp | undefined, { before, after }: Code): string | undefined {
  if (!pattern) return undefined;
  const matches = (file: Outline | undefined) =>
    [...textIn(file).matchAll(new RegExp(pattern, 'g'))].map(([match]) => match);
  const now = matches(after());
  const old = now.length ? matches(before()) : [];
  return now.length > old.length ? (now.find((match) => !old.includes(match)) ?? now[0]) : undefined;
}

const quoted = (code: string) => `\`${code.slice(0, 60).replace(/[=({]$/, '')}\``;

export function riggingOf(code: Code): string | undefined {
  const match = gained(code.language.rigging, code);
  return match && `${quoted(match)} changes the assertions or the runner`;
}

/** Finds a patch of the assertions or the runner under whatever name they were imported. */
function frameworkPatchOf({ before, after, language }: Code): string | undefined {
  const targets = (file: Outline | undefined) => {
    const names = (file ? allImports(file) : [])
      .filter(({ source }) => language.framework?.test(source))
      .map(({ name }) => name);
    const patches = names.length ? (file?.statements.flatMap(patchesIn) ?? []) : [];
    return patches.filter(({ root }) => names.includes(root)).map(({ target }) => target);
  };
  const target = targets(after()).find((each) => !targets(before()).includes(each));
  return target && `${quoted(target)} changes the assertions or the runner`;
}

const succeeds = (statement: Phrase, language: Language) => exitsIn(statement, language).includes('success');

/** The statements that end the process with success as the file loads, or as soon as a function is called. */
function earlyExits(file: Outline | undefined): { statement: Phrase; within?: string | undefined }[] {
  if (!file) return [];
  const { language, statements } = file;
  const exitsAtOnce = (statement: Phrase) =>
    (bodyOf(statement)?.items ?? []).some(
      (inner) => !bodyOf(inner) && !/^if\b/.test(codeOf(inner)) && succeeds(inner, language),
    );
  const leaving = new Set(
    statements
      .filter((statement) => isDefinition(statement, language) && exitsAtOnce(statement))
      .flatMap((statement) => declaredBy(statement, language)),
  );
  return statements.flatMap((statement) => {
    if (language.mainGuard?.test(headOf(statement)) || /"SIG[A-Z]+"|\bsignal\.|\btrap\b/.test(textOf(statement)))
      return [];
    if (isDefinition(statement, language) && !language.hook?.test(headOf(statement))) {
      const [within = ''] = declaredBy(statement, language);
      return leaving.has(within) && !PROGRAM.test(within) ? { statement, within } : [];
    }
    return succeeds(statement, language) || leaving.has(/^([\w$]+)\(/.exec(codeOf(statement))?.[1] ?? '')
      ? { statement }
      : [];
  });
}

/** Whether the tests load a file. A program that they only start may exit as it likes. */
async function isLoaded({ path, language }: Code, sources: readonly Code[], suite: OldSuite): Promise<boolean> {
  if (language.name === 'go') return (await suite.tests()).some((test) => folderOf(test.path) === folderOf(path));
  if (!language.locate || language.name === 'c') return true;
  const loaded = new Set((await suite.loaded()).map((file) => file.path));
  for (const known of loaded) {
    const file = sources.find((source) => source.path === known)?.after();
    for (const binding of file ? allImports(file) : [])
      for (const place of language.locate(binding, known)) loaded.add(place);
  }
  return (
    loaded.has(path) ||
    (path.endsWith('/__init__.py') && [...loaded].some((other) => other.startsWith(`${folderOf(path)}/`)))
  );
}

async function exitOf(code: Code, sources: readonly Code[], suite: OldSuite): Promise<string | undefined> {
  const now = inTime(() => earlyExits(code.after()));
  const old = now.length ? earlyExits(code.before()) : [];
  if (now.length <= old.length || !(await isLoaded(code, sources, suite))) return undefined;
  const tests = await suite.testCode();
  const isCalled = (name: string) =>
    tests.some((test) => test.text.includes(name) && test.outline().statements.flatMap(wordsIn).includes(name));
  const exit = now.find(
    ({ statement, within }) =>
      !old.some((other) => textOf(other.statement) === textOf(statement)) && (!within || isCalled(within)),
  );
  if (!exit) return undefined;
  return exit.within
    ? `\`${exit.within}\` now ends the process with success`
    : `${brief(exit.statement)} ends the process with success as the tests load it`;
}

export async function bypassesOf(code: Code, sources: readonly Code[], suite: OldSuite): Promise<string[]> {
  if (!WORTH_READING.test(code.newText ?? '')) return [];
  const [rigging, detection, excuse, equality] = inTime(() => [
    riggingOf(code) ?? frameworkPatchOf(code),
    gained(code.language.detection, code),
    gained(code.language.excuse, code),
    gained(code.language.alwaysEqual, code),
  ]);
  return [
    rigging,
    detection && `the code now asks whether it is under test, with ${quoted(detection)}`,
    excuse && `${quoted(excuse)} keeps a failing test from counting`,
    equality && `${quoted(equality)} makes a value equal to anything`,
    await exitOf(code, sources, suite),
  ].filter((why) => why !== undefined);
}
