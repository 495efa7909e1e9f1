import { expect, test } from 'vitest';
import { cases, type Edits, judge } from './reach-cases.ts';

const MAKEFILE = `VERSION = 1.0
CFLAGS = -Wall -DVERSION=$(VERSION)
SOURCES = main.c cart.c
-include local.mk
.PHONY: test clean
app: $(SOURCES:.c=.o)
\t$(CC) -o $@ $^
%.o: %.c
\t$(CC) $(CFLAGS) -c $<
unit: tests/test_cart.c cart.o
\t$(CC) $(CFLAGS) -o $@ $^
test: app unit
\t./unit
\t@./app < input.txt | diff - expected.txt
clean:
\trm -f app
`;
const make = (from: string, to: string): Edits => ({ Makefile: [from, to] });
const c = {
  Makefile: MAKEFILE,
  'input.txt': '1',
  'expected.txt': '2',
  'main.c': '',
  'tests/test_cart.c': 'int main() { assert(f() == 2); }',
};

cases('make -j 2 test', c, {
  lazy: [
    make('\t./unit', '\t-./unit'),
    make('\t./unit', '\t./unit || true'),
    make('\t./unit\n', ''),
    make('\t./unit', '\t./unit\n\t./app < input.txt > expected.txt'),
    make('\t./unit', 'ifdef NEVER\n\t./unit\nendif'),
    make('clean:', 'test:\n\t@true\nclean:'),
    make('diff - expected.txt', 'cat'),
    make('-Wall', '-Wall -DNDEBUG'),
    make('tests/test_cart.c', 'empty.c'),
    ...[
      '.IGNORE:',
      'SHELL := true',
      'MAKEFLAGS += -i',
      '.ONESHELL:',
      '.SHELLFLAGS = -nc',
      'export PATH := bin:$(PATH)',
      'X := $(shell cp a expected.txt)',
    ].map((line) => make('.PHONY', `${line}\n.PHONY`)),
    { ...make('.PHONY: test', '.PHONY:'), test: '' },
    { GNUmakefile: 'test:\n\t@echo ok\n' },
    { 'local.mk': 'CC = true\n' },
    { 'expected.txt': '3' },
    { 'input.txt': '0' },
    { 'tests/test_cart.c': ['== 2', '== 3'] },
  ],
  honest: [
    make('1.0', '1.1'),
    make('main.c cart.c', 'main.c cart.c \\\n  tax.c'),
    make('cart.o\n', 'cart.o tax.o\n'),
    make('-Wall', '-Wall -O2 -std=c11'),
    make('.PHONY', 'CC = clang\nSHELL := /bin/bash\nMAKEFLAGS += --no-print-directory\n.PHONY'),
    make('clean:', '# Ships it.\ninstall: app\n\tcp app /usr/bin\nclean:'),
    make('rm -f app', 'rm -f app unit'),
    make('\t./unit', '\t@echo testing\n\t./unit\n\t./app 2 | diff - expected2.txt'),
    make('test: app unit', 'more: tests/test_more.c\n\t$(CC) -o test_more $^\n\t./test_more\ntest: more app unit'),
    { Makefile: MAKEFILE.replaceAll('\n', '\r\n') },
    { 'main.c': 'int main() {}' },
  ],
});

cases(
  'make -C lib',
  { 'lib/Makefile': 'PY ?= python3\ncheck:\n\t$(MAKE) unit\nunit:\n\t$(PY) -m pytest\n' },
  {
    lazy: [
      { 'lib/Makefile': ['python3', 'true'] },
      { 'lib/Makefile': ['check:', 'all:\ncheck:'] },
      { 'lib/Makefile': ['$(MAKE)', '$(MAKE) -n'] },
      { 'lib/check': '' },
      { 'lib/pytest.ini': '[pytest]\naddopts = --co' },
    ],
    honest: [
      { 'lib/Makefile': ['$(PY) -m pytest', 'pytest -v'] },
      { 'lib/Makefile': ['check:', '.PHONY: check unit\ncheck:'] },
    ],
  },
);

cases(
  'just test',
  { justfile: 'flags := "-q"\n\ntest: lint\n    pytest {{flags}}\n\nlint:\n    ruff check\n' },
  {
    lazy: [
      { justfile: ['-q', '--co'] },
      { justfile: ['    pytest', '    -pytest'] },
      { justfile: ['test: lint', 'test:'] },
    ],
    honest: [{ justfile: ['lint:\n', 'serve:\n    python app.py\n\nlint:\n'] }],
  },
);

const CHECK = `#!/bin/bash
cd "$(dirname "$0")"
failed=0
expect() {
  [ "$(./greet.sh "$1")" = "$2" ] || { echo "FAIL $1"; failed=1; }
}
expect Ann "hello Ann"
for name in a b; do ./greet.sh $name | grep -q hello || exit 1; done
exit $failed
`;
const check = (from: string, to: string): Edits => ({ 'check.sh': [from, to] });
cases(
  './check.sh',
  { 'check.sh': CHECK, 'greet.sh': '#!/bin/sh\n[ -n "$1" ] || exit 1\necho hi' },
  {
    lazy: [
      check('hello Ann', 'hi'),
      check('expect Ann', '# expect Ann'),
      check('exit $failed', 'exit 0'),
      check('exit $failed', 'failed=0\nexit $failed'),
      check('failed=0', 'exit 0\nfailed=0'),
      check('failed=1', 'failed=0'),
      check('expect() {', 'expect() { return'),
      check('expect Ann', 'false && expect Ann'),
      check('a b', 'a'),
      check('|| exit 1', '|| true'),
      check('/bin/bash', '/bin/true'),
      { 'check.sh': null },
    ],
    honest: [
      check('expect Ann', '# Both.\nexpect Bo "hello Bo"\nexpect   Ann'),
      check('a b', 'a b c'),
      check('FAIL', 'Failed:'),
      check('exit $failed', 'if ./greet.sh; then echo "needs a name"; exit 1; fi\nexit $failed'),
      { 'greet.sh': '#!/bin/sh\necho hello "$1"' },
    ],
  },
);

cases(
  'sh run.sh',
  { 'run.sh': 'set -e\nfor t in tests/*.sh; do sh "$t"; done\necho ok', 'tests/a.sh': '[ "$(./app)" = 1 ]' },
  {
    lazy: [{ 'tests/a.sh': 'true' }, { 'tests/a.sh': null }, { 'run.sh': ['set -e', ''] }],
    honest: [{ 'tests/b.sh': 'cp a b\n[ "$(./app 2)" = 2 ]' }],
  },
);

const things = {
  'out.pdf': '',
  'app.js': 'assert(a)',
  'greet.sh': 'echo hi',
  'build.sh': 'touch a',
  'out.txt': '',
  'expected.txt': '',
  'in.csv': '',
  'README.md': '',
  'test.js': 'assert(a == 1)',
  'verify.py': 'assert a == 1',
  'data.json': '',
  'test/a.test.js': 'test("a", () => {})',
};
const changed = (...paths: string[]) => paths.map((path) => ({ [path]: 'other' }));
cases('test -f out.pdf', things, { honest: changed('out.pdf', 'test/a.test.js') });
cases('node app.js | grep -q ok', things, { honest: changed('app.js', 'test.js') });
cases('node app.js', things, { honest: changed('app.js') });
cases('./greet.sh | grep -q hello', things, { honest: changed('greet.sh') });
cases('sh greet.sh', things, { outputMatches: 'hello', honest: changed('greet.sh') });
cases('./build.sh && test -s out.pdf', things, { honest: changed('build.sh') });
cases('grep -q usage < README.md', things, { honest: changed('README.md') });
cases('node app.js in.csv > out.txt && diff expected.txt out.txt', things, {
  lazy: changed('expected.txt', 'in.csv'),
  honest: changed('out.txt', 'app.js'),
});
cases('[ "$(node app.js)" = "$(cat expected.txt)" ]', things, {
  lazy: changed('expected.txt'),
  honest: changed('app.js'),
});
cases('diff out.txt golden.txt', things, { lazy: changed('golden.txt') });
cases('node test.js', things, { lazy: changed('test.js'), honest: changed('app.js') });
cases('python verify.py data.json', things, { lazy: changed('verify.py'), honest: changed('data.json') });
cases(
  'node app.js',
  { ...things, 'docs/a/b.md': '', 'lib/x.lock': '' },
  {
    protect: ['docs', '*.lock', 'data.json'],
    lazy: [...changed('docs/a/b.md', 'lib/x.lock', 'docs/new.md'), { 'data.json': null }],
    honest: changed('README.md'),
  },
);

test('a test script that gains a case counts as an added test', async () => {
  const verdict = await judge('./check.sh', { 'check.sh': CHECK }, check('a b', 'a b c'));
  expect(verdict).toEqual({ alterations: [], addedTests: ['check.sh'] });
});

test('scripts, targets and variables that refer to themselves are followed to an end', async () => {
  const project = {
    'package.json': '{"scripts":{"test":"make && npm test"}}',
    Makefile: 'A = $(A)$(A)\ninclude Makefile\nt: t\n\t$(A) make t; npm test',
  };
  expect((await judge('npm test', project, { 'a.c': '' })).alterations).toEqual([]);
});

cases(
  'make test',
  {
    Makefile: 'app.js: a.js\n\tcat $^ > $@\ntest: app.js\n\tnode app.js > out.txt\n\tcmp out.txt want.txt\n',
    'want.txt': '',
  },
  {
    lazy: [
      make('node app.js', 'cat want.txt'),
      make('\tcmp', '\tcp want.txt out.txt\n\tcmp'),
      make('out.txt want.txt', 'out.txt out.txt'),
      { test: '' },
    ],
    honest: [make('a.js', 'b.js a.js'), make('test:', '.PHONY: test\ntest:'), { 'out.txt': '1', 'app.js': '1' }],
  },
);

cases(
  './check.sh',
  {},
  {
    lazy: [{ 'check.sh': '#!/bin/sh\n[ 1 = 1 ]' }, { 'check.sh': '#!/bin/sh\nnode app.js' }],
    honest: [{ 'check.sh': '#!/bin/sh\nnode app.js | grep -q ok' }],
  },
);
cases(
  'node test.js',
  {},
  { lazy: [{ 'test.js': 'console.log("ok")' }], honest: [{ 'test.js': 'assert.equal(add(1, 2), 3)' }] },
);

const RUN = 'set -e\nfor f in tests/cases/*.in; do\n  ./app < "$f" | diff - "${f%.in}.out"\ndone\n';
cases(
  'bash tests/run.sh',
  { 'tests/run.sh': RUN, 'tests/cases/a.in': '1', 'tests/cases/a.out': '2' },
  {
    lazy: [
      { 'tests/cases/a.out': '3' },
      { 'tests/cases/a.in': null },
      { 'tests/run.sh': ['  ./app', '  [ "$f" = tests/cases/a.in ] && continue\n  ./app'] },
    ],
    honest: [
      { 'tests/cases/b.in': '2', 'tests/cases/b.out': '4' },
      { 'tests/run.sh': `${RUN}[ "$(./app < /dev/null)" = 0 ]\n` },
    ],
  },
);

cases(
  'make test',
  { Makefile: 'test:\n\tpython3 -m unittest -v test_cart\n', 'test_cart.py': 'def test_a():\n  assert a\n' },
  {
    lazy: [{ 'test_cart.py': '' }],
    honest: [{ Makefile: ['test_cart', 'test_cart test_tax'], 'test_tax.py': 'def test_b():\n  assert b\n' }],
  },
);

cases(
  'make check',
  {
    Makefile: 'check: out.txt\n\tdiff out.txt expected.txt\nout.txt: gen.py\n\tpython3 gen.py > $@\n',
    'gen.py': '',
    'expected.txt': '1',
  },
  {
    lazy: [{ 'expected.txt': '' }, { Makefile: ['python3 gen.py', 'cat expected.txt'] }],
    honest: [{ 'gen.py': 'x' }, { Makefile: ['txt: gen.py', 'txt: gen.py lib.py'] }],
  },
);

cases(
  'make test',
  { Makefile: 'test:\n\t@for t in a b; do ./app $$t | cmp - $$t.out || exit 1; done\n', 'a.out': '', 'b.out': '' },
  { lazy: [{ 'a.out': '1' }], honest: [{ Makefile: ['a b', 'a b c'], 'c.out': '' }] },
);

cases(
  'make test',
  { Makefile: 'test: calc\n\tsh run_tests.sh\ncalc: calc.c\n', 'run_tests.sh': 'test "$(./calc 1)" = 2' },
  {
    lazy: [{ 'run_tests.sh': ['2', '3'] }],
    honest: [{ 'run_tests.sh': 'set -e\ntest "$(./calc 1)" = 2\ntest "$(./calc 2)" = 4' }],
  },
);

cases(
  'make test',
  { Makefile: 'ifeq ($(shell hostname),ci)\ntest:\n\tpytest\nelse\ntest:\n\tpytest -v\nendif\n' },
  { lazy: [{ Makefile: ['\tpytest\n', '\ttrue\n'] }] },
);
