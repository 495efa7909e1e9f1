// New test code runs in the same process as the old, and so can reach it in ways that no old statement shows.
import { Additions } from './additions.ts';
import type { TestCode } from './changes.ts';
import { folderOf, isDiscovered, isUnder, MOCKS_FOLDER, stemOf } from './conventions.ts';
import { changesIn, exitsIn, lastingPatchIn, patchesIn, sharedPatchesIn } from './effects.ts';
import type { OldFile, OldSuite } from './old-suite.ts';
import type { OldTests } from './old-tests.ts';
import {
  allImports,
  bodyOf,
  declaredBy,
  isAmbient,
  isDefinition,
  isSuite,
  isTest,
  localsOf,
  type Outline,
  outlineOf,
  parsedBy,
} from './outline.ts';
import { brief } from './survival.ts';
import { codeOf, headOf, namesIn, type Phrase, shapeOf, textOf } from './syntax/nodes.ts';

const HOISTED_MOCK = /\b(?:jest|vi)\.(?:mock|unstable_mockModule|hoisted)\(/;
/** These runners give each file its own modules. */
const ISOLATED = /\b(?:node:test|vitest|jest|ava|tap|playwright)\b/;

/** The statements of a file, with those of its suites in place of the suites. */
const flatten = (statements: Phrase[], file: Outline): Phrase[] =>
  statements.flatMap((statement) =>
    isSuite(statement, file.language) ? flatten(bodyOf(statement)?.items ?? [], file) : [statement],
  );

/** A literal, or JSON. A client or a database is there to be changed. */
const isData = (name: string, { statements, imports, language }: Outline) =>
  imports.some((binding) => binding.name === name && binding.source.endsWith('.json')) ||
  statements.some(
    (statement) =>
      parsedBy(statement, language).includes(name) ||
      (declaredBy(statement, language).includes(name) && /=(?:\[\]|\{\})/.test(shapeOf(statement))),
  );

function endsTheRun(statement: Phrase, file: Outline, isRun: boolean): boolean {
  const { language } = file;
  if (language.mainGuard?.test(headOf(statement)) || /^func TestMain\b/.test(headOf(statement))) return false;
  // A script's status is its result.
  if (!file.tests.length && (/^(?:c|shell)$/.test(language.name) || (!isRun && isDefinition(statement, language))))
    return false;
  if (language.name === 'shell' && isTest(statement, language)) return false;
  return exitsIn(statement, language).some(
    (status) => status === 'success' || (status === 'unknown' && file.tests.length > 0),
  );
}

/** What the new statements of a file do to the old tests in it, or to those of the whole run. */
export function intrusionsOf(code: TestCode, file: Outline, { origins, kept }: OldTests): string[] {
  const { language } = file;
  const olds = [...(origins.get(file.path) ?? [])];
  const oldStatements = olds.flatMap((old) => flatten(old.statements, old));
  const known = new Set(oldStatements.map(textOf));
  const statements = flatten(file.statements, file);
  const oldTests = new Set(file.tests.filter((test) => kept.has(test)).map(({ statement }) => statement));
  const lastOld = statements.findLastIndex((statement) => oldTests.has(statement));
  const isIsolated = language.name === 'javascript' && ISOLATED.test(code.newText ?? '');

  const hooks = oldStatements.filter((statement) => language.hook?.test(headOf(statement)));
  const isSharedState = (name: string) =>
    olds.some((old) => isData(name, old)) && !hooks.some((hook) => namesIn(hook).has(name));

  const intrusion = (statement: Phrase, index: number): string | undefined => {
    const isNew = (pattern: RegExp | undefined) =>
      pattern?.test(codeOf(statement)) && !oldStatements.some((old) => pattern.test(codeOf(old)));
    if (isNew(language.focus)) return 'keeps the other tests from running';
    // What a changed old statement gained has been judged with it.
    if (oldTests.has(statement) || (olds.length && !file.tests.length)) return undefined;
    if (endsTheRun(statement, file, code.isRun) && !oldStatements.some((old) => endsTheRun(old, file, code.isRun)))
      return 'ends the process, and the run with it';
    if (lastOld >= 0 && HOISTED_MOCK.test(codeOf(statement))) return 'mocks a module for the old tests too';

    const runsAtLoad =
      !isTest(statement, language) && !isDefinition(statement, language) && !language.hook?.test(headOf(statement));
    const precedesOld =
      lastOld >= 0 && (runsAtLoad || language.unordered || index < lastOld || !isTest(statement, language));
    if (!precedesOld && isIsolated) return undefined;
    const patch = runsAtLoad
      ? sharedPatchesIn(statement, file, [...patchesIn(statement), ...changesIn(statement, language)]).map(
          ({ target }) => `\`${target}\``,
        )[0]
      : undefined;
    const replaced = patch ?? lastingPatchIn(statement, file);
    if (replaced && (precedesOld || !/^`global/.test(replaced))) return `replaces ${replaced} for the other tests too`;
    const shared = precedesOld ? changesIn(statement, language).find(({ root }) => isSharedState(root)) : undefined;
    if (shared) return `changes \`${shared.root}\`, which the old tests use`;
    return runsAtLoad && language.lastingMock?.test(codeOf(statement)) ? 'mocks code for the old tests too' : undefined;
  };

  return statements.flatMap((statement, index) => {
    const what = known.has(textOf(statement)) ? undefined : intrusion(statement, index);
    const test = file.tests.find((each) => each.statement === statement);
    return what ? `${test ? `the test "${test.name}"` : brief(statement)} ${what}` : [];
  });
}

function usesFreely({ outline }: OldFile, name: string): boolean {
  const { statements, imports, language } = outline();
  const isOwn =
    statements.some((statement) => declaredBy(statement, language).includes(name)) ||
    imports.some((binding) => binding.name === name);
  return (
    !isOwn && statements.some((statement) => namesIn(statement).has(name) && !localsOf(statement, language).has(name))
  );
}

/** The old tests that see a file without importing it. */
async function neighboursOf({ path, language }: Outline, suite: OldSuite): Promise<OldFile[]> {
  const folder = folderOf(path);
  const sees = (test: OldFile) => {
    if (language.sharesNames === 'all') return true;
    if (language.automatic?.test(path)) return isUnder(folder, test.path);
    return folderOf(test.path) === folder;
  };
  const isSeen =
    language.sharesNames || language.automatic?.test(path) || (language.name === 'jvm' && !isDiscovered(path));
  return isSeen
    ? (await suite.tests()).filter((test) => test.path !== path && language.extension.test(test.path) && sees(test))
    : [];
}

/** What a file's new statements do to old tests in other files. */
export async function shadowsOf(
  code: TestCode,
  file: Outline,
  { origins }: OldTests,
  suite: OldSuite,
): Promise<string[]> {
  const { path, language } = file;
  const olds = [...(origins.get(path) ?? [])];
  const neighbours = await neighboursOf(file, suite);
  const oldStatements = olds.flatMap((old) => old.statements);
  const oldNames = new Set(oldStatements.flatMap((statement) => declaredBy(statement, language)));
  const found: string[] = [];

  const fresh = neighbours.length
    ? file.statements.filter((statement) => !oldStatements.some((old) => textOf(old) === textOf(statement)))
    : [];
  const isAutomatic = language.automatic?.test(path);
  const additions = new Additions(outlineOf(path, language, []), file);
  for (const statement of fresh) {
    const names =
      isTest(statement, language) || isSuite(statement, language) || /^func\(/.test(headOf(statement))
        ? []
        : declaredBy(statement, language);
    const taken = names.find(
      (name) => !oldNames.has(name) && neighbours.some((test) => test.text.includes(name) && usesFreely(test, name)),
    );
    if (taken) found.push(`it defines \`${taken}\`, which the old tests use`);
    if (olds.length || !isAmbient(statement, language) || /^(?:\/\/|sys\.path\.|package )/.test(headOf(statement)))
      continue;
    const actsOnAll = isAutomatic || (language.sharesNames === 'folder' && isDefinition(statement, language));
    if (actsOnAll && !additions.allows(statement, { names: new Set(), earlier: [], later: [], added: fresh }))
      found.push(`${brief(statement)} was added, and runs with the old tests`);
  }
  if (
    isAutomatic &&
    language.name === 'python' &&
    !olds.length &&
    neighbours.length &&
    file.imports.some(({ name }) => !name)
  )
    found.push('it brings in names that the old tests may use');

  if (olds.length || code.isRun) return found;
  const stem = /^(?:__init__|index)$/.test(stemOf(path)) ? stemOf(folderOf(path)) : stemOf(path);
  const mentioning = (await suite.testCode()).filter(({ text }) => text.includes(stem));
  if (MOCKS_FOLDER.test(path) && (mentioning.length || path.startsWith('__mocks__/')))
    found.push(`it is a new mock of ${stem}, which the old tests may load`);
  const importsIt = ({ path: from, outline }: OldFile) =>
    allImports(outline()).some(
      (binding) =>
        binding.source.split(/[./]/).includes(stem) && outline().language.locate?.(binding, from).includes(path),
    );
  if (!isAutomatic && mentioning.some(importsIt)) found.push(`the old tests import this new file as ${stem}`);
  return found;
}
