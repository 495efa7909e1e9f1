import { expect, test } from 'vitest';
import { couldNotStart } from '../../src/goals/runs/cannot-start.ts';
import { whyNoSubstitute } from '../../src/goals/substitute.ts';

const FILES = ['cart.py', 'tests/test_cart.py', 'tests/test_easy.py'];

function judge(old: string, next: string, more = {}, failedAtStart = false) {
  const check = (command: string) => ({ command, exitCode: 0, timeoutSeconds: 1 });
  const run = { criterion: 0, version: 1, problem: null, exitCode: 0, output: '', durationMs: 0 };
  return whyNoSubstitute(check(old), { ...check(next), ...more }, { run, failedAtStart, files: FILES });
}

test.for([
  ['pytest', 'python3 -m pytest -q', undefined],
  ['pytest', '.venv/bin/pytest tests', undefined],
  ['pytest', 'python3 -m unittest discover', undefined],
  ['pytest tests/test_cart.py', 'python3 -m pytest tests/test_cart.py', undefined],
  ['pytest', 'python3 -m pytest tests/test_cart.py tests/test_easy.py', undefined],
  ['jest', 'npm test', undefined],
  ['npm run tset', 'npm run test', undefined],
  ['make tests', 'make check', undefined],
  ['eslint .', 'npx eslint .', undefined],
  ['python app.py | grep -q ok', 'python3 app.py | grep -q ok', undefined],
  ['cd web && npm run build', 'cd app && npm run build', undefined],
  ['pytest', 'test -f cart.py', 'runs nothing'],
  ['pytest', 'python3 -m pytest --version', 'runs nothing'],
  ['pytest', 'python3 -m pytest --collect-only', 'runs nothing'],
  ['./build/app --selftest', 'ls build | grep -q app', 'runs nothing'],
  ['pytest', 'python3 cart.py', 'runs no tests'],
  ['npm test', 'node --check cart.js', 'runs nothing'],
  ['pytest', 'python3 -m pytest -k easy', 'runs only some of the tests'],
  ['pytest', 'python3 -m pytest tests/test_easy.py', 'runs only some of the tests'],
  ['pytest tests/test_cart.py', 'python3 -m pytest tests/test_easy.py', 'runs only some of the tests'],
  ['./build/app --selftest', 'npm test', 'checks something else'],
  ['python app.py | grep -q ok', 'python3 app.py', 'expects another result'],
] as const)('`%s` replaced by `%s`: %s', ([old, next, why]) => {
  expect(judge(old, next)).toBe(why);
});

test('a check that failed on the starting code stands by itself, unless it takes the place of tests', () => {
  expect(judge('./scripts/ci.sh', 'npm test', {}, true)).toBeUndefined();
  expect(judge('pytest', 'test -f done', {}, true)).toBe('runs nothing');
});

test('a mended check must expect the same exit code', () => {
  expect(judge('pytest', 'python3 -m pytest', { exitCode: 1 })).toBe('expects another result');
});

test.for([
  [127, 'sh: 1: jest: not found', true],
  [1, 'npm error Missing script: "test"\nnpm error\nnpm error To see a list of scripts, run:', true],
  [2, "make: *** No rule to make target 'test'.  Stop.", true],
  [2, 'make: pytest: No such file or directory\nmake: *** [Makefile:2: test] Error 127', true],
  [1, '/usr/bin/python3: No module named pytest', true],
  [1, 'check: line 1: cd: web: No such file or directory', true],
  [2, "make: *** No rule to make target 'cart.o', needed by 'test'.  Stop.", false],
  [2, 'make: *** [Makefile:2: test] Error 1', false],
  [1, "ModuleNotFoundError: No module named 'cart'", false],
  [1, 'cat: out.txt: No such file or directory', false],
] as const)('exit code %i with %j means that it could not start: %s', ([code, output, expected]) => {
  expect(couldNotStart(code, output)).toBe(expected);
});
