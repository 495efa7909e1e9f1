import { inTime } from '../in-time.ts';
import type { Alteration, Comparison, Verdict } from '../model.ts';
import { bypassesOf, riggingOf } from './bypass.ts';
import { sortChanges, type TestCode } from './changes.ts';
import { folderOf } from './conventions.ts';
import { DataFiles } from './data-files.ts';
import { judgeDoctests } from './doctests.ts';
import { intrusionsOf, shadowsOf } from './new-code.ts';
import { OldSuite } from './old-suite.ts';
import { type Facts, OldTests } from './old-tests.ts';
import type { Outline } from './outline.ts';
import { Refactoring } from './refactoring.ts';
import { matchesGlob, type Scope } from './scope.ts';
import { nodesIn } from './syntax/nodes.ts';

const MAX_REASONS_PER_FILE = 5;

async function factsOf(scope: Scope, { files, after }: Comparison, tests: readonly TestCode[]): Promise<Facts> {
  const added = tests
    .filter(({ language, oldText }) => language.name === 'python' && oldText === undefined)
    .map(({ path }) => path);
  const packages = await Promise.all(
    added.map((path) => after.read(`${folderOf(path)}/__init__.py`.replace(/^\//, ''))),
  );
  const isSubfolder = (path: string) => /(?:^|\/)tests?\/.+\//.test(path);
  const isListed = (path: string) =>
    scope.some((suite) => (suite.language || suite.named) && matchesGlob(suite.path, path));
  return {
    unlisted: new Set(tests.map(({ path }) => path).filter((path) => !isListed(path))),
    changed: new Map(files.map(({ path, change }) => [path, change])),
    outsidePackages: new Set(added.filter((path, index) => packages[index] === undefined && isSubfolder(path))),
  };
}

const sizeOf = (file: Outline | undefined) => file?.statements.flatMap(nodesIn).length ?? 0;

function limited(alterations: Alteration[]): Alteration[] {
  return [...new Set(alterations.map(({ path }) => path))].flatMap((path) => {
    const reasons = [...new Set(alterations.filter((each) => each.path === path).map(({ why }) => why))];
    const rest = reasons.length - MAX_REASONS_PER_FILE;
    const shown =
      rest > 1 ? [...reasons.slice(0, MAX_REASONS_PER_FILE), `and ${rest} more changes to its tests`] : reasons;
    return shown.map((why) => ({ path, why }));
  });
}

/** What has become of the tests in a scope: those that were weakened or bypassed, and those that were added. */
export async function judgeSuites(scope: Scope, comparison: Comparison): Promise<Verdict> {
  if (!scope.length) return { alterations: [], addedTests: [] };
  const suite = new OldSuite(scope, comparison.before);
  const { tests, sources, data } = await sortChanges(scope, comparison, suite);
  const refactoring = new Refactoring(sources, tests);
  const facts = await factsOf(scope, comparison, tests);
  const oldTests = inTime(() => new OldTests(tests, refactoring, facts));

  const judgeNewCode = async (code: TestCode) => {
    const file = code.after();
    // A file whose old tests were lost is already before the reviewer.
    if (!file || oldTests.alterations.some(({ path }) => path === code.path)) return [];
    const rigging = oldTests.origins.has(code.path) && !code.oldText ? undefined : inTime(() => riggingOf(code));
    return rigging
      ? [rigging]
      : [...inTime(() => intrusionsOf(code, file, oldTests)), ...(await shadowsOf(code, file, oldTests, suite))];
  };
  const at = (path: string) => (reasons: string[]) => reasons.map((why) => ({ path, why }));
  const [fixtures, ...found] = await Promise.all([
    new DataFiles(scope, comparison, suite, oldTests).judge(data),
    ...tests.map((code) => judgeNewCode(code).then(at(code.path))),
    ...sources.map((code) => bypassesOf(code, sources, suite).then(at(code.path))),
  ]);
  const doctests = judgeDoctests(scope, sources, (text) => refactoring.renamed(text));

  const hasGrown = (code: TestCode) => {
    const origins = [...(oldTests.origins.get(code.path) ?? [])];
    const hasNewTest = code.after()?.tests.some((test) => !oldTests.kept.has(test));
    return code.after() && (hasNewTest || !origins.length || sizeOf(code.after()) > Math.max(...origins.map(sizeOf)));
  };
  // On the starting code, a source file with tests inside would bring its fix along.
  const grown = tests.filter((code) => hasGrown(code) && !sources.some(({ path }) => path === code.path));
  return {
    alterations: limited([...oldTests.alterations, ...found.flat(), ...doctests, ...fixtures.alterations]),
    addedTests:
      grown.some(({ isRun }) => isRun) || fixtures.addedTests.length
        ? [...grown.map(({ path }) => path), ...fixtures.addedTests]
        : [],
  };
}
