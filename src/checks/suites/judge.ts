import type { Comparison, Verdict } from '../model.ts';
import { isTestPath } from './conventions.ts';
import type { Scope } from './scope.ts';

/** What has become of the tests in a scope. */
export async function judgeSuites(scope: Scope, { before, after, files }: Comparison): Promise<Verdict> {
  const verdict: Verdict = { alterations: [], addedTests: [] };
  for (const { path, change } of files) {
    if (!scope.some((suite) => path.startsWith(suite.path) && (suite.named || isTestPath(path)))) continue;
    const [old = '', now = ''] = await Promise.all([before.read(path), after.read(path)]);
    if (now.startsWith(old)) verdict.addedTests.push(path);
    else verdict.alterations.push({ path, why: `the file was ${change}` });
  }
  return verdict;
}
