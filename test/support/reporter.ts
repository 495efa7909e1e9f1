import type { RunnerTestFile, RunnerTestSuite } from 'vitest';
import { DefaultReporter, type TestModule } from 'vitest/node';

/**
 * Vitest counts the tests of the other suite as skipped. This reporter leaves them out, so that "skipped" means that
 * the machine lacks something, and ends with a list of what that is.
 */
export default class Reporter extends DefaultReporter {
  readonly #skipped = new Map<string, Set<string>>();
  readonly #filesOfOtherSuite = new Set<RunnerTestFile>();

  override onTestModuleEnd(module: TestModule): void {
    const file: RunnerTestFile = Object(module).task;
    const [filter] = this.ctx.config.tagsFilter ?? [];
    if (filter?.endsWith('release') && module.state() !== 'failed') keepSuite(file, filter === 'release');
    if (file.tasks.length === 0 && module.state() !== 'failed') this.#filesOfOtherSuite.add(file);
    for (const test of module.children.allTests('skipped')) {
      const result = test.result();
      // A block that is skipped as a whole says why in its name.
      const blockName = test.parent.type === 'suite' && !this.ctx.config.testNamePattern ? test.parent.name : undefined;
      const reasons = ((result.state === 'skipped' && result.note) || blockName)?.split('; ') ?? [];
      for (const reason of reasons) this.#skipped.set(reason, (this.#skipped.get(reason) ?? new Set()).add(test.id));
    }
    super.onTestModuleEnd(module);
  }

  override printTestModule(module: TestModule): void {
    if (!this.#filesOfOtherSuite.has(Object(module).task)) super.printTestModule(module);
  }

  override reportTestSummary(files: RunnerTestFile[], errors: unknown[], leaks: number): void {
    const ofThisSuite = files.filter((file) => !this.#filesOfOtherSuite.has(file));
    super.reportTestSummary(ofThisSuite, errors, leaks);
    if (this.#skipped.size > 0) this.log('Skipped on this machine:');
    for (const [reason, { size }] of this.#skipped) this.log(`${String(size).padStart(5)} × ${reason}`);
  }
}

function keepSuite(suite: RunnerTestSuite, isRelease: boolean): void {
  suite.tasks = suite.tasks.filter((task) => {
    if (task.type === 'test') return Boolean(task.tags?.includes('release')) === isRelease;
    keepSuite(task, isRelease);
    return task.tasks.length > 0;
  });
}
