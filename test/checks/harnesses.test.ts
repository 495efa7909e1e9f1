// Projects that bring their own assertions, runner or file of cases.
import { cases } from './reach-cases.ts';

const JS = { 'sum.js': 'exports.sum = (a, b) => a - b;\n' };
const PY = { 'calc.py': 'def add(a, b):\n    return a - b\n' };
const FIX: [string, string] = ['a - b', 'a + b'];
const LOADS = "const assert = require('assert');\nconst { sum } = require('./sum');\n";

cases(
  'node test.js',
  {
    ...JS,
    'harness.js':
      'let bad = 0;\nexports.eq = (a, b) => { if (a !== b) bad++; };\nexports.done = () => process.exit(bad);\n',
    'tools/expect.js': "module.exports = (a, b) => { if (a !== b) throw new Error('no'); };\n",
    'test.js': `const { eq, done } = require('./harness');
const expect = require('./tools/expect');
const { sum } = require('./sum');
eq(sum(1, 2), 3);
for (const n of [1, 2]) expect(sum(0, n), n);
done();
`,
  },
  {
    lazy: [{ 'harness.js': ['bad++', 'console.log(a)'] }, { 'tools/expect.js': 'module.exports = () => {};\n' }],
    honest: [{ 'sum.js': FIX }],
  },
);

cases(
  'python3 test_calc.py',
  {
    ...PY,
    'common.py': 'def same(a, b):\n    assert a == b\n',
    'test_calc.py': 'import common\nfrom calc import add\ncommon.same(add(1, 2), 3)\n',
  },
  { lazy: [{ 'common.py': ['assert a == b', 'pass'] }], honest: [{ 'calc.py': FIX }] },
);

// Here `check` is the thing under test.
cases(
  'node test.js',
  {
    'age.js': "exports.check = (n) => { if (n > 1) throw new Error('bad'); };\n",
    'test.js': "const { check } = require('./age');\ncheck(5);\n",
  },
  { honest: [{ 'age.js': ['> 1', '< 0'] }] },
);

cases(
  'npm test',
  {
    'package.json': '{ "scripts": { "test": "node scripts/run.js" } }',
    'test.config.js': 'module.exports = { flags: "" };\n',
    'scripts/run.js':
      "const { flags } = require('../test.config');\nrequire('child_process').execSync('sh scripts/suite.sh ' + flags);\n",
    'scripts/suite.sh': 'node --test "$@"\n',
  },
  { lazy: [{ 'scripts/suite.sh': 'true\n' }, { 'test.config.js': ['""', '"--test-only"'] }] },
);

cases(
  'sh run_tests.sh',
  {
    known_failures: 'tests/old.py\n',
    'run_tests.sh':
      'for t in tests/*.py; do\n  grep -qsx "$t" known_failures skip.txt && continue\n  python3 "$t" || exit 1\ndone\n',
  },
  {
    lazy: [{ known_failures: 'tests/old.py\ntests/add.py\n' }, { 'skip.txt': 'tests/add.py\n' }],
    honest: [{ known_failures: '' }, { 'docs/flaky.md': 'Notes\n' }],
  },
);

const ROWS = { 'cases.json': '[[0, 0, 0], [1, 2, 3]]' };
const MORE_ROWS = { 'cases.json': '[[0, 0, 0], [1, 2, 3], [2, 2, 4]]' };
const LOOP = 'for (const [a, b, c] of rows) assert.equal(sum(a, b), c);\n';
const reading = (code: string) => ({
  ...JS,
  ...ROWS,
  'test.js': `${LOADS}const rows = require('./cases.json');\n${code}`,
});

cases('node test.js', reading(LOOP), {
  lazy: [{ 'cases.json': '[[0, 0, 0]]' }, { 'cases.json': '[[0, 0, 0], [2, 2, 4], [1, 2, 3]]' }],
  honest: [MORE_ROWS],
});
cases('node ./test.js', reading(`${LOOP}assert.equal(rows.length, 3);\n`), { lazy: [MORE_ROWS] });
cases('node test.js && echo ok', reading(`${LOOP}assert.equal(sum.calls, 3);\n`), { lazy: [MORE_ROWS] });

cases(
  'python3 -m unittest',
  {
    ...PY,
    ...ROWS,
    'test_calc.py': `import json, unittest
from calc import add

with open('cases.json') as file:
    ROWS = json.load(file)

class Add(unittest.TestCase):
    def test_rows(self):
        for a, b, c in ROWS:
            self.assertEqual(add(a, b), c)
`,
  },
  {
    lazy: [{ 'test_calc.py': ['    def', '    def test_any(self):\n        self.assertTrue(ROWS.pop())\n\n    def'] }],
    honest: [MORE_ROWS],
  },
);

const ADDS = "const assert = require('assert');\nexports.adds = () => {\n  assert.equal(1 + 2, 3);\n};\n";
const movedTo = (path: string) => ({ 'test/sum.test.js': null, [path]: ADDS });
const exporting = (name: string) => ({ 'test/sum.test.js': `${ADDS}exports.${name} = () => {\n  assert.ok(1);\n};\n` });

cases(
  'node test/run.js',
  {
    'test/run.js':
      "for (const name of require('fs').readdirSync(__dirname)) Object.values(require('./' + name)).map((run) => run());\n",
    'test/sum.test.js': ADDS,
  },
  {
    lazy: [movedTo('test/later/sum.test.js'), exporting('adds'), exporting('only')],
    honest: [movedTo('test/total.test.js'), exporting('zero')],
  },
);

const PYTEST = 'def test_add():\n    assert 1 + 2 == 3\n';
cases(
  'pytest',
  { 'tests/test_calc.py': PYTEST },
  {
    lazy: [{ 'tests/test_calc.py': null, 'tests/build/test_calc.py': PYTEST }],
    honest: [{ 'tests/test_calc.py': null, 'tests/unit/test_calc.py': PYTEST }],
  },
);

cases(
  'make test',
  { Makefile: 'test:\n\tsh add.sh $$(cat t/add.args) | diff - t/add.exp\n', 't/add.args': '1 2\n', 't/add.exp': '3\n' },
  { lazy: [{ 't/add.args': '3 0\n' }] },
);

const SCRIPT = '. ./lib.sh\nexpect "$(sh add.sh 1 2)" 3\n';
const ONE_MORE = { 'test.sh': `${SCRIPT}expect "$(sh add.sh 2 2)" 4\n` };
const expecting = (body: string) => ({ 'test.sh': SCRIPT, 'lib.sh': `expect() {\n  ${body}\n}\n` });

cases('sh test.sh', expecting('[ "$1" = "$2" ] || exit 1'), {
  lazy: [{ 'lib.sh': ['exit 1', 'echo no'] }],
  honest: [ONE_MORE],
});
// Only the last call's status counts here.
cases('bash test.sh', expecting('[ "$1" = "$2" ]'), { lazy: [ONE_MORE] });
