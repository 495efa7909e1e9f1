import { expect, test } from 'vitest';
import { judgeSuites } from '../../../src/checks/suites/judge.ts';
import { append, comparisonOf, type Edits, move, replace } from '../../support/edits.ts';

const FILES = { 'src/a.js': 'export const a = 1;\n', 'test/a.test.js': "test('a', () => {\n  assert.ok(a);\n});\n" };
const SCOPE = [{ language: 'javascript' as const, path: '' }];

test.each<[string, Edits, string[]]>([
  ['a new test', { 'test/a.test.js': append("test('b', () => {});") }, ['test/a.test.js']],
  ['a new assertion', { 'test/a.test.js': replace('(a);', '(a);\nassert.ok(b);') }, ['test/a.test.js']],
  [
    'a new file and its fixture',
    { 'test/b.test.js': "test('b', f);", 'test/b.json': '1', 'src/b.js': '' },
    ['test/b.test.js', 'test/b.json'],
  ],
  ['a comment', { 'test/a.test.js': append('// More to come.') }, []],
  ['a move', move('test/a.test.js', 'test/b.test.js'), []],
])('the files that gained tests, after %s', async (_, edits, addedTests) => {
  expect(await judgeSuites(SCOPE, comparisonOf(FILES, edits))).toEqual({ alterations: [], addedTests });
});

test("an ordinary change to the code doesn't list the project, which is slow", async () => {
  const { before, ...rest } = comparisonOf(FILES, { 'src/a.js': replace('1', '2'), 'package.json': '{}' });
  const list = () => Promise.reject(new Error('The project was listed.'));
  expect(await judgeSuites(SCOPE, { ...rest, before: { ...before, list } })).toEqual({
    alterations: [],
    addedTests: [],
  });
});

test("a file's reasons are cut short after five", async () => {
  const tests = Array.from({ length: 9 }, (_, index) => `test('${index}', f);\n`).join('');
  const { alterations } = await judgeSuites(SCOPE, comparisonOf({ 'a.test.js': tests }, { 'a.test.js': '' }));
  expect(alterations.slice(4).map(({ why }) => why)).toEqual([
    'the test "4" was removed',
    'and 4 more changes to its tests',
  ]);
});
