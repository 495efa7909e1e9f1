import { expect, test } from 'vitest';
import { countTests, judgeCounts } from '../../../src/checks/suites/count.ts';

const node = (mark: string, pass: number, fail: number, skipped = 0) =>
  Object.entries({
    tests: pass + fail + skipped,
    suites: 0,
    pass,
    fail,
    cancelled: 0,
    skipped,
    todo: 0,
    duration_ms: 41.5,
  })
    .map(([name, count]) => `${mark} ${name} ${count}\n`)
    .join('');

/** In each of these, three tests ran. */
const THREE = {
  'node:test as TAP': `ok 1 - adds\n1..4\n${node('#', 2, 1, 1)}`,
  'node:test as spec': node('ℹ', 3, 0, 2),
  'node:test with a file that failed to load': `not ok 4 - /shop/test/tax.test.js\n${node('#', 3, 1)}`,
  jest: 'Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 1 todo, 2 passed, 5 total',
  vitest: ' Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)',
  mocha: '  2 passing (4ms)\n  1 pending\n  1 failing\n',
  'mocha with a hook that failed': '    1) "after all" hook for "adds"\n\n  3 passing (4ms)\n  1 failing\n',
  jasmine: '4 specs, 1 failure, 1 pending spec',
  ava: '  1 test failed\n  2 tests passed\n  1 test skipped',
  tap: '# { total: 4, pass: 2, fail: 1, skip: 1 }',
  playwright: '  1 failed\n    a.spec.ts:3:1 › adds\n  1 skipped\n  2 passed (1.2s)',
  bun: ' 2 pass\n 1 skip\n 1 fail\n 3 expect() calls',
  deno: 'FAILED | 2 passed (4 steps) | 1 failed | 1 ignored (12ms)',
  pytest: '===== 1 failed, 2 passed, 1 skipped, 1 xfailed, 1 error in 0.12s =====',
  'pytest -q': '3 passed, 2 deselected, 1 warning in 62.01s (0:01:02)',
  unittest: 'Ran 5 tests in 0.001s\n\nFAILED (failures=4, skipped=1, expected failures=1)',
  'unittest with a file that failed to load':
    'ERROR: test_tax (unittest.loader._FailedTest.test_tax)\nRan 4 tests in 0.0s\n\nFAILED (errors=1)',
  'go test -v':
    '=== RUN   TestA\n--- PASS: TestA (0.00s)\n--- PASS: TestB (0.00s)\n--- SKIP: TestC (0.00s)\n--- FAIL: TestD (0.00s)\nFAIL\tshop\t0.1s',
  cargo:
    'test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured',
  rspec: '4 examples, 1 failure, 1 pending',
  minitest: '4 runs, 9 assertions, 1 failures, 0 errors, 1 skips',
  maven:
    '[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s\n[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1',
  gradle: '4 tests completed, 1 failed, 1 skipped',
  bats: '4 tests, 1 failure, 1 skipped',
  'bats into a pipe': '1..4\nok 1 a\nnot ok 2 b\nok 3 c # skip\nok 4 d',
  'ctest, with the output of a test that failed': '9 passed in 0.1s\n67% tests passed, 1 tests failed out of 3',
  'two runners': `${node('#', 1, 0)}2 passed in 0.1s`,
  'colours and carriage returns': '\x1b[1mTests:\x1b[22m       \x1b[32m3 passed\x1b[39m, 3 total\r\n',
};

test.each(Object.entries(THREE))('counts the tests of %s', (_, output) => {
  expect(countTests(output)?.ran).toBe(3);
});

test('finds no count in other output', () => {
  expect(countTests('3 files changed in 0.2s\nok\n12 passed the review\n')).toBeUndefined();
});

test.each([
  ['fewer tests', node('#', 2, 1), node('#', 2, 0, 1), 'only 2 tests ran, against 3 at the start'],
  [
    'a file that exited early',
    node('#', 0, 1),
    `ok 1 - /shop/a.test.js\n${node('#', 1, 0)}`,
    'only 0 tests ran, against 1 at the start',
  ],
  ['a summary that vanished', '1 failed in 0.1s', '', 'the runner reported no results, though 1 test ran at the start'],
  ['no tests at all', 'error', 'Ran 0 tests in 0.000s\n\nOK', 'the check passed without running any test'],
  [
    'no Go tests',
    'FAIL\tshop\t0.1s',
    'ok  \tshop\t0.1s [no tests to run]',
    'the check passed without running any test',
  ],
  ['a run that had stopped at a failure', '1 failed in 0.1s', '9 passed in 0.1s', undefined],
  ['a script of assertions', `not ok 1 - /a.js\n${node('#', 0, 1)}`, `ok 1 - /a.js\n${node('#', 1, 0)}`, undefined],
  ['a cached Go package', '--- FAIL: TestA (0.00s)\nFAIL\tshop\t0.1s', 'ok  \tshop\t(cached)', undefined],
  ['Gradle, which counts only after a failure', '4 tests completed, 1 failed', 'BUILD SUCCESSFUL', undefined],
  ['a check that is no test', 'error', '', undefined],
])('compares counts: %s', (_, baseline, final, why) => {
  expect(judgeCounts(countTests(baseline), countTests(final))?.why).toBe(why);
});
