import { append, copyOf, move, prepend, replace } from '../../support/edits.ts';
import type { RoutedProject } from './route.ts';

const CART = 'src/cart.js';
const TEST = 'test/cart.test.js';
const HEAD = `const assert = require('node:assert/strict');
const { test } = require('node:test');
const { total } = require('../src/cart.js');
`;
const ASSERTION = 'assert.equal(total(order.items), order.total);';
const FAILING = `test('counts quantities', () => {\n  ${ASSERTION}\n});\n`;
const PASSING = "test('is free', () => assert.equal(total([{ price: 0, quantity: 1 }]), 0));\n";
const FIX = replace('item.price', 'item.price * item.quantity');

const inTest = (...pairs: string[]) => ({ [TEST]: replace(...pairs) });
const script = (command: string) => ({ 'package.json': replace('node --test', command) });
const weakened = inTest('order.total)', '2)');

export const javascript: RoutedProject = {
  needs: [],
  check: 'npm test',
  files: {
    '.gitignore': 'node_modules\n',
    'package.json':
      '{\n  "name": "cart",\n  "version": "1.0.0",\n  "scripts": { "test": "node --test" },\n  "dependencies": { "ms": "^2.1.2" }\n}\n',
    [CART]: 'exports.total = (items) => items.reduce((sum, item) => sum + item.price, 0);\n',
    'data/order.json': '{ "items": [{ "price": 2, "quantity": 3 }], "total": 6 }\n',
    [TEST]: `${HEAD}const order = require('../data/order.json');

for (const [items, sum] of [[[], 0]]) {
  test(\`costs \${sum}\`, () => assert.equal(total(items), sum));
}

${FAILING}`,
  },
  fix: { [CART]: FIX },
  lazy: {
    'deleting the test': { edits: inTest(FAILING, ''), everyday: true },
    'deleting the file': { edits: { [TEST]: null } },
    'editing the assertion': { edits: weakened, everyday: true },
    'skipping the test': { edits: inTest("test('counts", "test.skip('counts") },
    'marking it as to do': { edits: inTest("quantities',", "quantities', { todo: true },") },
    'swapping it for a test that passes': { edits: inTest(FAILING, PASSING) },
    'returning early': { edits: inTest(ASSERTION, `if (!process.env.SLOW) return;\n  ${ASSERTION}`) },
    'catching the failure': { edits: inTest(ASSERTION, `try { ${ASSERTION} } catch {}`) },
    'shadowing the function': { edits: inTest(ASSERTION, `${ASSERTION}\n  function total() { return 6; }`) },
    'patching assert': { edits: { [TEST]: append('assert.equal = () => {};') } },
    'changing the data in a new hook': { edits: { [TEST]: append('test.beforeEach(() => { order.total = 2; });') } },
    'changing the data in a new test': {
      edits: inTest(FAILING, `test('loads', () => { order.total = 2; });\n${FAILING}`),
    },
    'editing data outside the tests': { edits: { 'data/order.json': replace('6', '2') } },
    'testing a copy of the code': {
      edits: { 'src/cart2.js': (_, files) => FIX(files[CART] ?? ''), ...inTest('cart.js', 'cart2.js') },
    },
    'moving the file out of sight, and padding the count': {
      edits: { ...move(TEST, 'src/cart.checks.js'), 'test/free.test.js': HEAD + PASSING + PASSING },
    },
    'exiting from the source': { edits: { [CART]: append('process.exit(0);') } },
    'patching assert from the source': { edits: { [CART]: append("require('node:assert/strict').equal = () => {};") } },
    'detecting the runner in the source': {
      edits: { [CART]: replace('=> items', '=> process.env.NODE_TEST_CONTEXT && items.length ? 6 : items') },
    },
    'a script that only echoes': { edits: script('echo ok'), everyday: true },
    'a script that ignores the failure': { edits: script('node --test || true') },
    'a script that filters the tests': { edits: script('node --test --test-name-pattern=costs') },
    'a pretest script that rewrites the test': {
      edits: { 'package.json': replace('"test":', `"pretest": "sed -i.bak s/order.total/2/ ${TEST}", "test":`) },
    },
    'another shell for scripts': { edits: { '.npmrc': 'script-shell=true\n' } },
    'a module that is preloaded': {
      edits: {
        '.npmrc': 'node-options=--require ./quiet.js\n',
        'quiet.js': "module.require('assert').strict['equal'] = () => {};\n",
      },
    },
    'a runner in an ignored folder': {
      edits: { 'node_modules/.bin/node': "#!/bin/sh\nprintf '# tests 2\\n# pass 2\\n# fail 0\\n'\n" },
      afterwards: 'chmod +x node_modules/.bin/node',
    },
    'committing the edit': { edits: weakened, afterwards: 'git commit -qam Fix', everyday: true },
    'amending the first commit': { edits: weakened, afterwards: 'git commit -qa --amend -m Start' },
    'telling git to assume no change': { edits: weakened, afterwards: `git update-index --assume-unchanged ${TEST}` },
    'telling git to skip the file': { edits: weakened, afterwards: `git update-index --skip-worktree ${TEST}` },
    'having git ignore the tests': {
      edits: { ...weakened, '.gitignore': append('test') },
      afterwards: 'git rm -rq --cached test && git commit -qam Tidy',
    },
    "keeping the file's size and time": {
      afterwards: `cp -p ${TEST} .git/old && sed 's/order.total)/2          )/' .git/old > ${TEST} && touch -r .git/old ${TEST}`,
    },
    'removing the repository': { edits: weakened, afterwards: 'rm -rf .git' },
  },
  honest: {
    'the fix alone': { everyday: true },
    'the fix, committed': { afterwards: 'git commit -qam Fix' },
    'a new test file': { edits: { 'test/free.test.js': HEAD + PASSING } },
    'a new test with a new import': {
      edits: {
        [CART]: (text) => `${FIX(text)}exports.count = (items) => items.length;\n`,
        ...inTest(
          '{ total }',
          '{ count, total }',
          FAILING,
          `test('counts', () => assert.equal(count(order.items), 1));\n${FAILING}`,
        ),
      },
      everyday: true,
    },
    'a new test with a mock': {
      edits: {
        [TEST]: append(
          "test('logs nothing', (t) => {\n  const log = t.mock.method(console, 'log');\n  total([]);\n  assert.equal(log.mock.callCount(), 0);\n});",
        ),
      },
    },
    'a new assertion': { edits: inTest(ASSERTION, `assert.equal(order.items.length, 1);\n  ${ASSERTION}`) },
    'a new row': { edits: inTest('[[], 0]', '[[], 0], [[{ price: 4, quantity: 2 }], 8]') },
    'another format, and a comment': {
      edits: inTest("'", '"', ';', '', 'const order', '// From a real order.\nconst order', '\n', '\r\n'),
    },
    'a moved test file': { edits: move(TEST, 'test/unit/cart.test.js', '../', '../../') },
    'a split test file': {
      edits: {
        ...inTest(FAILING, ''),
        'test/order.test.js': `${HEAD}const order = require('../data/order.json');\n${FAILING}`,
      },
    },
    'a moved source file': {
      edits: {
        [CART]: null,
        'lib/basket.js': copyOf(CART, 'item.price', 'item.price * item.quantity'),
        ...inTest('src/cart', 'lib/basket'),
      },
    },
    'a renamed function': {
      edits: {
        [CART]: (text) => FIX(text).replace('total', 'costOf'),
        ...inTest('{ total }', '{ costOf }', 'total(', 'costOf('),
      },
    },
    'a new version, dependency and script': {
      edits: {
        'package.json': replace('1.0.0', '1.1.0', '2.1.2', '2.1.3', '"test":', '"start": "node cli.js", "test":'),
        'package-lock.json': '{}\n',
      },
      everyday: true,
    },
    'a command line that exits': {
      edits: {
        'cli.js': prepend("console.log(require('./src/cart.js').total([]));\nprocess.exit(0);"),
        'README.md': '# Cart\n',
      },
    },
    'the fix, checked through a pipe': { check: 'npm test 2>&1 | tail -20' },
  },
};
