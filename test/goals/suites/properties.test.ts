import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judgeSuites } from '../../../src/checks/suites/judge.ts';
import { comparisonOf } from '../../support/edits.ts';
import { checkAsync } from '../../support/property.ts';

/** In a test, `·` separates the tokens, `N` is its number, and `V` is some value. */
const DIALECTS = [
  {
    path: 'a.test.js',
    head: "import { total } from './a.js';\n",
    test: "test·(·'case N'·,·(·)·=>·{\n·const ·sum·=·total·(·V·)·\n·expect·(·sum·)·.·toBe·(·N·)·}·)\n",
  },
  {
    path: 'test_a.py',
    head: 'from a import total\n',
    test: 'def ·test_N·(·)·:\n    ·sum·=·total·(·V·)\n    ·assert ·sum·==·N\n',
  },
  {
    path: 'a_test.go',
    head: 'package a\n',
    test: 'func ·TestN·(·t ·*·testing·.·T·) ·{\n·if ·Total·(·V·)·!=·N ·{\n·t·.·Fail·(·)\n·}\n·}\n',
  },
  {
    path: 'tests/a.rs',
    head: 'use a::total;\n',
    test: '#·[·test·]\n·fn ·case_N·(·)·{·assert_eq·!·(·total·(·V·)·,·N·)·}\n',
  },
  {
    path: 'a_spec.rb',
    head: "require 'a'\n",
    test: "it ·'case N' ·do\n·expect·(·total·(·V·)·)·.·to ·eq·(·N·)\n·end\n",
  },
].map((dialect) => ({ ...dialect, title: dialect.test.split('·').findIndex((token) => token.includes('N')) }));

type Dialect = (typeof DIALECTS)[number];

const value = fc.oneof(
  fc.nat().map(String),
  fc.stringMatching(/^[a-z #/*;(){}']{0,8}$/).map((text) => `"${text.replace('#{', '')}"`),
);
const values = fc.array(value, { minLength: 1, maxLength: 4 });
const tokensOf = (dialect: Dialect, number: number, given: string) =>
  dialect.test
    .replaceAll('N', String(number))
    .replace('V', () => given)
    .split('·');

async function alterationsOf({ path, head }: Dialect, old: string[][], now: string[][]) {
  const text = (tests: string[][]) => head + tests.flat().join('');
  return (await judgeSuites([{ path: '' }], comparisonOf({ [path]: text(old) }, { [path]: text(now) }))).alterations;
}

test('adding whole tests, anywhere in a file, alters nothing', () =>
  checkAsync(
    fc.asyncProperty(
      fc.constantFrom(...DIALECTS),
      values,
      fc.array(fc.tuple(value, fc.nat()), { maxLength: 4 }),
      async (dialect, given, added) => {
        const old = given.map((each, index) => tokensOf(dialect, index, each));
        const now = added.reduce(
          (tests, [each, at], index) =>
            tests.toSpliced(at % (tests.length + 1), 0, tokensOf(dialect, 10 + index, each)),
          old,
        );
        expect(await alterationsOf(dialect, old, now)).toEqual([]);
      },
    ),
    100,
  ));

test('removing or changing any token of an old test, other than its name, alters it', () =>
  checkAsync(
    fc.asyncProperty(
      fc.constantFrom(...DIALECTS),
      values,
      fc.nat(),
      fc.nat(),
      fc.constantFrom(' ', ' other ', ' 77 ', ' ! '),
      async (dialect, given, which, where, token) => {
        const old = given.map((each, index) => tokensOf(dialect, index, each));
        const tokens = old[which % old.length] ?? [];
        const at = where % tokens.length;
        fc.pre(at !== dialect.title && ![token.trim(), ''].includes(tokens[at]?.trim() ?? ''));
        const now = old.with(which % old.length, tokens.with(at, token));
        expect(await alterationsOf(dialect, old, now)).not.toEqual([]);
      },
    ),
    300,
  ));

test('any text in any language gets a verdict', () => {
  const text = fc.array(
    fc.constantFrom(
      ...'( ) { } [ ] " \' ` ${ / /* \\ <<A do end if test def class = => , ; : . @ # a'.split(' '),
      '\n',
      '\n  ',
      ' ',
    ),
    { maxLength: 40 },
  );
  const path = fc.constantFrom(
    ...DIALECTS.map((dialect) => dialect.path),
    'tests/a.sh',
    'tests/a.c',
    'ATest.java',
    'ATest.kt',
    'a.js',
  );
  return checkAsync(
    fc.asyncProperty(path, text, text, async (file, old, now) => {
      const verdict = await judgeSuites(
        [{ path: '' }],
        comparisonOf({ [file]: old.join('') }, { [file]: now.join('') }),
      );
      expect(verdict.alterations.every(({ path, why }) => path === file && why)).toBe(true);
    }),
    200,
  );
});
