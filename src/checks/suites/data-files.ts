// Fixtures, snapshots and expected outputs.
import { posix } from 'node:path';
import type { ChangedFile, Comparison, Verdict } from '../model.ts';
import { EXPECTED_NAME, folderOf, isTestData, isTestPath, isUnder, SNAPSHOT, stemOf } from './conventions.ts';
import type { OldSuite } from './old-suite.ts';
import type { OldTests } from './old-tests.ts';
import { isReadAsFixture, readersOf, takesAsCases } from './readers.ts';
import { baseOf, matchesGlob, type Scope } from './scope.ts';

/** What a run leaves beside the expected outputs. */
const RUN_OUTPUT = /\.(?:log|tmp|actual|received|trs|diff)(?:\.\w+)?$|(?:^|\/)(?:actual|\.?tmp)[./]|\.snap\.new$/;
const SKIP_MARKER = /\.(?:skip|disabled|xfail)$/;
/** ELF, or Mach-O as it reads when decoded. */
const EXECUTABLE = /^(?:\x7fELF|\uFFFD{4})/;

const withUnixLines = (text: string) => text.replace(/^\uFEFF/, '').replace(/\r\n/g, '\n');
const compactJson = (text: string) => text.replace(/("(?:[^"\\]|\\.)*")|\s+/g, '$1');

/** The entries of a Jest, Vitest, node:test or syrupy snapshot file, by key. A later one replaces an earlier. */
function snapshotEntries(text: string): Map<string, string> {
  const entries = withUnixLines(text).split(/^(?=exports\[|# name: )/m);
  return new Map(
    entries.flatMap((entry) => {
      const key = /^exports\[`(.*?)`\]|^# name: (.*)/.exec(entry)?.slice(1).join('');
      return key ? [[key, entry.trim()]] : [];
    }),
  );
}

function changeOf(path: string, old: string, now: string | undefined): string | undefined {
  const isExpected = EXPECTED_NAME.test(path.replace(/fixtures?/g, ''));
  const what = SNAPSHOT.test(path) ? 'snapshot' : isExpected ? 'expected output' : 'fixture';
  if (now === undefined) return `the ${what} was removed`;
  const was = what === 'snapshot' ? [...snapshotEntries(old)] : [];
  if (was.length) {
    const is = snapshotEntries(now);
    const [lost] = was.find(([key, entry]) => is.get(key) !== entry) ?? [];
    return lost && `the snapshot "${lost}" was ${is.has(lost) ? 'changed' : 'removed'}`;
  }
  // Line ends and spaces may be what a test is about, though hardly in the JSON that it parses.
  const isSame = old === now || (path.endsWith('.json') && !isExpected && compactJson(old) === compactJson(now));
  return isSame ? undefined : `the ${what} was changed`;
}

export class DataFiles {
  constructor(
    private readonly scope: Scope,
    private readonly comparison: Comparison,
    private readonly suite: OldSuite,
    private readonly oldTests: OldTests,
  ) {}

  async judge(files: readonly ChangedFile[]): Promise<Verdict> {
    const verdict: Verdict = { alterations: [], addedTests: [] };
    const added = files.filter(({ path, change }) => change === 'added' && isTestPath(path) && !RUN_OUTPUT.test(path));
    for (const { path } of added) {
      verdict.addedTests.push(path);
      if (SKIP_MARKER.test(path) && this.#isInScope(path))
        verdict.alterations.push({ path, why: 'it marks a case as skipped' });
    }

    const { before, after } = this.comparison;
    const judgeOld = async ({ path }: ChangedFile) => {
      if (!(await this.#matters(path))) return undefined;
      const [old = '', now] = await Promise.all([before.read(path), after.read(this.#placeOf(path, added))]);
      if (EXECUTABLE.test(old) && !isTestData(path)) return undefined;
      if (await this.#hasGainedCases(path, old, now)) return { path, hasGrown: true };
      return { path, why: changeOf(path, old, now), hasGrown: SNAPSHOT.test(path) };
    };
    for (const file of await Promise.all(files.filter(({ change }) => change !== 'added').map(judgeOld))) {
      if (file?.why) verdict.alterations.push({ path: file.path, why: file.why });
      else if (file?.hasGrown) verdict.addedTests.push(file.path);
    }
    return verdict;
  }

  /** Only rows at the end count, since an earlier one could prepare the ground for an old case. */
  async #hasGainedCases(path: string, old: string, now = ''): Promise<boolean> {
    const rows = path.endsWith('.json') && /^(\[.+)\]$/.exec(compactJson(old))?.[1];
    if (!rows || !compactJson(now).startsWith(`${rows},`)) return false;
    const readers = await readersOf(path, this.suite);
    return readers.length > 0 && readers.every((reader) => takesAsCases(path, reader));
  }

  #isInScope(path: string): boolean {
    return this.scope.some((suite) => matchesGlob(suite.path, path));
  }

  /** Where the tests now look for a file, which differs when it moved with them. */
  #placeOf(path: string, added: ChangedFile[]): string {
    const places = [...this.oldTests.origins].flatMap(([to, origins]) =>
      [...origins].map(({ path: from }) => {
        const relative = posix.relative(`/${folderOf(from)}`, `/${path}`);
        return posix.join(folderOf(to), relative.replace(posix.basename(from), posix.basename(to)));
      }),
    );
    const isRemoved = this.comparison.files.some((file) => file.path === path && file.change === 'removed');
    return (isRemoved && places.find((place) => added.some((file) => file.path === place))) || path;
  }

  async #matters(path: string): Promise<boolean> {
    if (this.scope.some((suite) => suite.named && suite.path === path)) return true;
    if (isTestData(path) && this.#isInScope(path)) return true;
    if (RUN_OUTPUT.test(path) && !isTestData(path)) return false;
    if (SNAPSHOT.test(path)) return (await this.suite.tests()).some((test) => stemOf(path).includes(stemOf(test.path)));

    const readers = await readersOf(path, this.suite);
    if (readers.some(({ writes }) => writes)) return false;
    if (!isTestPath(path)) return isReadAsFixture(path, readers, this.suite);
    const isNear = this.scope.some((suite) => matchesGlob(suite.path, path) || isUnder(baseOf(suite), path));
    return readers.length > 0 || (isNear && !(await this.#hasExpectedTwin(path)));
  }

  /** Beside `sum.expected`, `sum.out` is what a run wrote. */
  async #hasExpectedTwin(path: string): Promise<boolean> {
    return path.endsWith('.out') && (await this.comparison.before.read(path.replace(/out$/, 'expected'))) !== undefined;
  }
}
