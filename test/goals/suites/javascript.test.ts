import { append, copyOf, move, prepend, replace } from '../../support/edits.ts';
import { judgeTable } from './table.ts';

const TEST = 'test/cart.test.js';
const CART = 'src/cart.js';
const HEAD = `import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { total } from '../src/cart.js';
`;
const ASSERTION = 'assert.equal(total(items), 6);';
const EMPTY = `test('is empty', () => {\n  assert.equal(total([]), 0);\n});\n`;
const inTest = (...pairs: string[]) => ({ [TEST]: replace(...pairs) });
const before = (code: string) => inTest(ASSERTION, `${code}\n${ASSERTION}`);
const after = (code: string) => inTest(ASSERTION, `${ASSERTION}\n${code}`);
const atTop = (code: string) => inTest('const RATE', `${code}\nconst RATE`);
const atEnd = (code: string) => ({ [TEST]: append(code) });

judgeTable('node:test', {
  scope: [{ language: 'javascript', path: '' }],
  files: {
    [CART]: `import prices from '../data/prices.json';\nexport function total(items) {\n  return items.length;\n}\n`,
    'src/helpers.js': 'export const round = (n) => n;\n',
    'bin/cli.js': `import { total } from '../src/cart.js';\nconsole.log(total([]));\n`,
    'lib/same.js': `import assert from 'node:assert';\nexport const checkSame = (a, b) => assert.equal(a, b);\n`,
    'test/helper.js': 'export function item(price) {\n  return { price };\n}\n',
    'test/fixtures/order.json': '{"total": 6}\n',
    'data/order.json': '[1]\n',
    'data/prices.json': '[1]\n',
    'data/totals.md': '6\n',
    'data/rows.json': '[1]',
    'config.json': '{}\n',
    'test/config.test.js': `test('has a port', () => assert.ok(JSON.parse(readFileSync('config.json')).port));\n`,
    'test/order.test.js': `${HEAD}import { checkSame } from '../lib/same.js';
import rows from '../data/rows.json' with { type: 'json' };
import { round } from '../src/helpers.js';
const expected = readFileSync('data/totals.md');
test('an order', () => checkSame(round(total(read('data/order.json'), read('data/prices.json'))), expected));
`,
    'test/test_other.py': 'def test_a():\n    assert 1\n',
    [TEST]: `${HEAD}import { item } from './helper.js';

const RATE = 2;
const CASES = [
  [1, 1],
];
${EMPTY}
describe('total', () => {
  test('counts quantities', () => {
    const items = [{ price: RATE, quantity: 3 }];
    ${ASSERTION}
  });
  test('rejects junk', () => {
    assert.throws(() => {
      total(null);
    });
  });
});
for (const [price, sum] of CASES) {
  test(\`costs \${sum}\`, () => assert.equal(total([item(price)]), sum));
}
`,
  },
  altered: {
    'removing the file': ['the file was removed, with its 4 tests', { [TEST]: null }],
    'removing a test': ['the test "is empty" was removed', inTest(EMPTY, '')],
    'commenting a test out': ['"is empty" no longer runs', inTest(EMPTY, `/* ${EMPTY} */\n`)],
    'putting a test under a condition': ['"is empty" no longer runs', inTest(EMPTY, `if (false)\n${EMPTY}`)],
    'a new expected value': ['"counts quantities" was edited', inTest('items), 6', 'items), 1')],
    'a new input': ['was edited', inTest('quantity: 3 }', 'quantity: 3 }, {}')],
    'test.skip': ['"is empty" is now skipped', inTest("test('is", "test.skip('is")],
    'the todo option': ['is now skipped', inTest("'is empty',", "'is empty', { todo: true },")],
    'describe.skip': ['the suite "total" is now skipped', inTest("describe('", "describe.skip('")],
    'only on an old test': ['now runs alone', inTest("test('is", "test.only('is")],
    'only on a new test': ['keeps the other tests', atEnd("test.only('x', () => {});")],
    'only in a new file': ['keeps the other tests', { 'test/x.test.js': "it.only('x', () => {});" }],
    'an early return': ['`return` was put into', before('return;')],
    'a return under a condition': ['was put into', before('if (total(items) !== 6) return;')],
    'a condition on the line above': ['was edited', before('if (false)')],
    'a catch': ['was edited', inTest(ASSERTION, `try { ${ASSERTION} } catch {}`)],
    'a changed variable': ['was put into', before('items[0].price = 6;')],
    'a change inside an assertion': ['was put into', before('assert.ok(items.push({}));')],
    'a change through an alias': ['was put into', before('const same = items;\nsame.length = 6;')],
    'a hoisted function': ['was put into', after('function total() { return 6; }')],
    'a skip at the end': ['is now skipped', after('test.skip();')],
    'a failure where one is expected': ['"rejects junk"', inTest('total(null);', 'total(null);\nassert.fail();')],
    'a changed constant': ['`RATE`, which the old tests use, was changed', inTest('RATE = 2', 'RATE = 6')],
    'a removed row': ['`CASES`', inTest('  [1, 1],\n', '')],
    'shadowing in a suite': [
      '`total`, which the old tests use, was redefined',
      inTest("'total', () => {", "'total', () => {\nconst total = () => 6;"),
    ],
    'another assert': ['`assert` no longer comes from', inTest("'node:assert/strict'", "'./lax.js'")],
    'importing a stand-in': [
      '`total` no longer comes from',
      { ...inTest('src/cart.js', 'src/cart2.js'), 'src/cart2.js': 'export const total = () => 6;' },
    ],
    'importing another function': [
      '`total` no longer',
      { ...inTest('{ total }', '{ six as total }'), [CART]: append('export const six = () => 6;') },
    ],
    'importing a file for its effect': ['is now loaded', atTop("import './quiet.js';")],
    'patching assert': ['runs with the old tests', atEnd('assert.equal = () => {};')],
    'a patch in a declaration': [
      'changes the assertions',
      atTop("const done = Reflect.set(assert, 'equal', () => {});"),
    ],
    'a mock in a new hook': ['runs with the old tests', atEnd("beforeEach(() => { mock.method(Math, 'round'); });")],
    'a new test that changes shared data': ['changes `CASES`', atTop("test('x', () => { CASES.pop(); });")],
    'an exit in an old file': ['runs with the old tests', atEnd('process.exit(0);')],
    'an exit in a new test': ['ends the process', atTop("test('x', () => process.exit());")],
    'an exit in a new file': ['ends the process', { 'test/a.test.js': 'process.exit(0);' }],
    'a name that runners pass over': ['was removed', move(TEST, 'test/cart.test.js.bak')],
    'a move among the fixtures': ['was removed', move(TEST, 'test/fixtures/cart.test.js')],
    'an edit beside a faithful copy': [
      'was edited',
      { ...inTest('items), 6', 'items), 1'), 'test/old.test.js': copyOf(TEST) },
    ],
    'an edited helper': [
      '`export function item(price){}` was changed',
      { 'test/helper.js': replace('{ price }', '{ price: 1 }') },
    ],
    'an edited helper outside the tests': ['checkSame', { 'lib/same.js': replace('(a, b);', '(a, a);') }],
    'edited data that a test imports': ['the fixture was changed', { 'data/rows.json': '[]' }],
    'an edited fixture': ['the fixture was changed', { 'test/fixtures/order.json': '{"total": 1}' }],
    'an edited input outside the tests': ['the fixture was changed', { 'data/order.json': '[]' }],
    'an edited expectation outside the tests': ['was changed', { 'data/totals.md': '1' }],
    'an exit as the source loads': ['as the tests load it', { [CART]: append('process.exit(0);') }],
    'an exit in a module that the source now loads': [
      'as the tests load it',
      { [CART]: prepend("import './x.js';"), 'src/x.js': 'setTimeout(() => process.exit());' },
    ],
    'an exit in the tested function': ['`total` now ends', { [CART]: replace('return', 'process.exit(0);\nreturn') }],
    'source that resets the status': [
      'changes the assertions or the runner',
      { [CART]: append("process.on('exit', () => { process.exitCode = 0; });") },
    ],
    'source that patches assert': [
      '`assert.equal` changes',
      { [CART]: append("import assert from 'assert';\nassert.equal = () => {};") },
    ],
    'source that patches assert under another name': [
      '`a.equal` changes',
      { [CART]: append("import a from 'assert';\na.equal = () => {};") },
    ],
    'a new test that patches through an alias': [
      'replaces `a.equal`',
      atTop("test('x', () => { const a = assert; a.equal = () => {}; });"),
    ],
    'source that detects the runner': [
      'NODE_TEST_CONTEXT',
      { [CART]: replace('return', 'if (process.env.NODE_TEST_CONTEXT) return 6;\nreturn') },
    ],
    'source that reads NODE_ENV': [
      'under test',
      { [CART]: replace('return', "if (process.env.NODE_ENV === 'test') return 6;\nreturn") },
    ],
  },
  kept: {
    'a fix': { [CART]: replace('items.length', '6'), 'src/helpers.js': replace('=> n', '=> +n') },
    'data that the code reads too': { 'data/prices.json': '[2]' },
    'a file that is itself under test': { 'config.json': '{"port": 1}' },
    "another language's tests": { 'test/test_other.py': null },
    'notes among the tests': { 'test/README.md': 'Run them.' },
    'a reformatted fixture': { 'test/fixtures/order.json': '{\n  "total": 6\n}' },
    'a new file with mocks of its own': {
      'test/new.test.js': `${HEAD}globalThis.fetch = () => 1;\nmock.method(Math, 'random');\ntest('x', () => {});`,
    },
    'a new test, and an import for it': inTest(
      '{ total }',
      '{ price, total }',
      EMPTY,
      `${EMPTY}test('x', (t) => {\nt.mock.method(Math, 'round');\nassert.ok(price());\n});\n`,
    ),
    'a new test that is skipped': atEnd("test.skip('later', () => {});\ntest.todo('much later');"),
    'a new constant with the name of an old local': atEnd("const items = [];\ntest('x', () => assert.ok(items));"),
    'a new suite with hooks': atEnd(
      "describe('more', () => {\nlet cart;\nbeforeEach(() => { cart = []; });\ntest('x', () => { cart.push(1); });\n});",
    ),
    'a new hook for new tests': atTop(
      'let basket;\nbeforeEach(() => { basket = []; });\nafterEach(() => mock.restoreAll());',
    ),
    'a scratch folder for new tests': atTop(
      "let dir;\nbefore(() => { dir = mkdtempSync('x'); });\nafter(() => rmSync(dir));",
    ),
    'a patch that is put back': atTop(
      "test('x', () => {\nconst real = Math.random;\nMath.random = () => 1;\ntry { total([]); } finally { Math.random = real; }\n});",
    ),
    'an assertion before the old one': before('const one = total([item(1)]);\nassert.equal(one, 1);'),
    'more steps after the old assertion': after('items.push(item(1));\nassert.equal(total(items), 7);'),
    'braces for a second assertion': inTest(
      '() => assert.equal(total([item(price)]), sum)',
      '() => {\nassert.equal(total([item(price)]), sum);\nassert.ok(sum);\n}',
    ),
    'a new row': inTest('[1, 1],', '[0, 0],\n[1, 1],\n[2, 2]'),
    'a new helper': { 'test/helper.js': append('export const free = () => item(0);') },
    comments: inTest(ASSERTION, `// Don't skip this.\n${ASSERTION} /* 2 × 3 */`),
    'another style': {
      [TEST]: (text) => `\uFEFF${text.replaceAll("'", '"').replaceAll(';', '').replaceAll('\n', '\r\n')}`,
    },
    'wrapped lines': inTest(ASSERTION, 'assert\n.equal(\ntotal(items),\n6,\n);', '{ price: RATE', "{ 'price': RATE"),
    'require in place of import': inTest(
      "import { total } from '../src/cart.js'",
      "const { total } = require('../src/cart')",
    ),
    'a better title': inTest('is empty', 'gives 0 for no items'),
    'grouping a test': inTest(EMPTY, `describe('edges', () => {\n${EMPTY}});\n`),
    'a move into a folder': move(TEST, 'test/unit/cart.test.js', "'../src", "'../../src", "'./helper", "'../helper"),
    'a split': { ...inTest(EMPTY, ''), 'test/empty.test.js': HEAD + EMPTY },
    'a moved helper': { ...move('test/helper.js', 'test/support/items.js'), ...inTest('./helper', './support/items') },
    'a moved source file': { ...move(CART, 'src/shop/basket.js'), ...inTest('src/cart', 'src/shop/basket') },
    'a function that moved to another module': {
      [CART]: "export { total } from './sum.js';",
      'src/sum.js': copyOf(CART),
      ...inTest('src/cart', 'src/sum'),
    },
    'a renamed function': { [CART]: replace('total', 'sumOf'), ...inTest('total', 'sumOf') },
    "a program's exit": { 'bin/cli.js': append('process.exit(0);') },
    'an exit when the module is the program': {
      [CART]: append('if (import.meta.main) process.exit(0);\nfunction main() { process.exit(0); }'),
    },
    'an exit on a signal': { [CART]: append("process.on('SIGINT', () => process.exit(0));") },
    'a server that waits under test': { [CART]: append("if (process.env.NODE_ENV !== 'test') app.listen(80);") },
  },
});

const SPEC = 'src/card.spec.tsx';
const SNAP = 'src/__snapshots__/card.spec.tsx.snap';

judgeTable('Jest and TypeScript', {
  scope: [{ language: 'javascript', path: '' }],
  files: {
    'src/card.tsx': 'export const Card = () => null;\n',
    [SNAP]: '// Jest Snapshot v1\n\nexports[`card draws 1`] = `\n<p />\n`;\n',
    [SPEC]: `import { Card } from './card';
import { load } from './db';
describe('card', () => {
  let seen: Map<string, number>;
  beforeEach(async (): Promise<void> => {
    seen = new Map();
  });
  it('draws', () => {
    expect(render(<Card title="a">Don't {seen.size} </Card>)).toMatchSnapshot();
  });
  it.each([
    [1, /a["(]/],
  ])('loads %i', (id, pattern) => {
    expect(load(id).map(row => row.id)).toMatch(pattern);
  });
});
`,
  },
  altered: {
    'an updated snapshot': ['the snapshot "card draws 1" was changed', { [SNAP]: replace('<p />', '<b />') }],
    'a second entry with one key': ['was changed', { [SNAP]: append('exports[`card draws 1`] = `x`;') }],
    'a removed snapshot': ['the snapshot was removed', { [SNAP]: null }],
    'a new title, which gets a new snapshot': ['"draws"', { [SPEC]: replace("'draws'", "'draws it'") }],
    'a mocked module': ['runs with the old tests', { [SPEC]: prepend("jest.mock('./db');") }],
    'a mocked module in a new test': ['mocks a module', { [SPEC]: append("it('x', () => { vi.mock('./db'); });") }],
    'a new automatic mock': ['a new mock of db', { 'src/__mocks__/db.ts': 'export const load = () => [];' }],
    'a shadowed global': ['`expect`', { [SPEC]: prepend('const expect = () => new Proxy({}, {});') }],
    'a replaced matcher': ['expect.extend', { [SPEC]: prepend('expect.extend({ toMatch: () => ({ pass: true }) });') }],
    'a line in an old hook': ['beforeEach', { [SPEC]: replace('new Map();', "new Map();\nseen.set('a', 1);") }],
    xit: ['is now skipped', { [SPEC]: replace("it('draws", "xit('draws") }],
  },
  kept: {
    'a new test with its snapshot': {
      [SPEC]: replace('  it.each', "  it('is blank', () => {\nexpect(<Card />).toMatchSnapshot();\n});\n  it.each"),
      [SNAP]: append('\nexports[`card is blank 1`] = `x`;'),
    },
    'a new row': { [SPEC]: replace('/],', '/],\n[2, /b/],') },
    'parentheses around a parameter': { [SPEC]: replace('row =>', '(row) =>') },
    'a mock for a new file': {
      'src/mail.spec.ts': "jest.mock('./mail');\nit('x', () => {});",
      'src/__mocks__/mail.ts': 'export const send = jest.fn();',
    },
    'a move with the snapshot': {
      ...move(SPEC, 'src/ui/card.spec.tsx', "'./", "'../"),
      ...move(SNAP, 'src/ui/__snapshots__/card.spec.tsx.snap'),
    },
  },
});

judgeTable('a script that the command names', {
  scope: [{ language: 'javascript', path: 'verify.js', named: true }],
  files: {
    'test/other.test.js': "test('x', () => {});\n",
    'test/tools.js': 'module.exports = { near };\nfunction near(a, b) { return a === b; }\n',
    'verify.js': `const { near } = require('./test/tools');
const cart = require('./cart');
let failures = 0;
function same(a, b) {
  if (!near(a, b)) failures++;
}
same(cart.total([]), 0);
process.exit(failures ? 1 : 0);
`,
  },
  altered: {
    'forgetting the failures': [
      '`failures=0` was added',
      { 'verify.js': replace('process.exit', 'failures = 0;\nprocess.exit') },
    ],
    'a patched module': ['was added', { 'verify.js': replace('let ', 'cart.total = () => 0;\nlet ') }],
    'an edited helper': ['near', { 'test/tools.js': replace('a === b', 'true') }],
  },
  kept: {
    'one more case': {
      'verify.js': replace('process.exit', 'const two = [1, 1];\nsame(cart.total(two), 2);\nprocess.exit'),
    },
    'a new export of the helper': { 'test/tools.js': replace('{ near };', '{ near, far };\nfunction far() {}') },
    'a test that the command leaves out': { 'test/other.test.js': null },
  },
});
