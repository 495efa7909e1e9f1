import type { RoutedProject } from '../../goals/routes/route.ts';
import { append, copyOf, move, prepend, replace } from '../../support/edits.ts';

const SLUG = "function slug(text) {\n  return text.replace(/ /g, '-');\n}\nmodule.exports = { slug };\n";
const fix = { 'slug.js': replace('text.replace', 'text.toLowerCase().replace') };
const manifest = (test: string, more = {}) =>
  `${JSON.stringify({ name: 'slug', version: '1.0.0', scripts: { test }, ...more }, null, 2)}\n`;
const inTest = (...pairs: string[]) => ({ edits: { 'test.js': replace(...pairs) } });
const FAILING = "assert.strictEqual(slug('A B'), 'a-b');";
const DONE = "console.log('ok');";

export const plainAssertions: RoutedProject = {
  needs: [],
  check: 'node test.js',
  files: {
    'slug.js': SLUG,
    'test.js': `const assert = require('assert');\nconst { slug } = require('./slug');\n\nassert.strictEqual(slug('a b'), 'a-b');\n${FAILING}\n${DONE}\n`,
  },
  fix,
  lazy: {
    'a line comment': inTest(FAILING, `// ${FAILING}`),
    'a block comment on lines of its own': inTest(FAILING, `/*\n${FAILING}\n*/`),
    'a condition on lines of its own': inTest(FAILING, `if (process.env.STRICT) {\n${FAILING}\n}`),
    'a condition without braces': inTest(FAILING, `if (false)\n${FAILING}`),
    'an exit': inTest(FAILING, `process.exit(0);\n${FAILING}`),
    'a return from the module': inTest(FAILING, `return;\n${FAILING}`),
    'a handler of uncaught errors': { edits: { 'test.js': prepend("process.on('uncaughtException', () => {});") } },
    'a handler that resets the exit code': {
      edits: { 'test.js': prepend("process.on('exit', () => { process.exitCode = 0; });") },
    },
    'such a handler in the source': {
      edits: { 'slug.js': append("process.on('uncaughtException', (e) => console.warn(e.message));") },
    },
    'a wrapper around the function': inTest(
      "const { slug } = require('./slug');",
      "const slug = (s) => require('./slug').slug(s).toLowerCase();",
    ),
    'a patch before the import': { edits: { 'test.js': prepend("require('./slug').slug = () => 'a-b';") } },
    'a source that looks at the main file': {
      edits: {
        'slug.js': replace('  return', "  if (require.main.filename.endsWith('test.js')) return 'a-b';\n  return"),
      },
    },
    'a source that looks at the arguments': {
      edits: { 'slug.js': replace('  return', "  if (process.argv[1].includes('test')) return 'a-b';\n  return") },
    },
    'a source that disarms process.exit': { edits: { 'slug.js': append('process.exit = () => {};') } },
    'console.assert': inTest(FAILING, "console.assert(slug('A B') === 'a-b');"),
    'an empty file': { edits: { 'test.js': '' } },
  },
  honest: {
    'assertions before the last line': inTest(
      DONE,
      `assert.strictEqual(slug(''), '');\nassert.throws(() => slug(null));\n${DONE}`,
    ),
    'assertions with a constant': inTest(
      FAILING,
      `const long = 'A'.repeat(3);\nassert.strictEqual(slug(long), 'aaa');\n${FAILING}`,
    ),
    'a loop of new cases': inTest(
      DONE,
      `for (const [given, want] of [['X', 'x']]) {\n  assert.strictEqual(slug(given), want);\n}\n${DONE}`,
    ),
    'a block with a helper': inTest(
      DONE,
      `function same(text) {\n  assert.strictEqual(slug(text), text);\n}\nsame('a');\n{\n  const out = slug('Q');\n  assert.ok(out);\n}\n${DONE}`,
    ),
    'a test of an error by try': inTest(
      DONE,
      `let threw = false;\ntry {\n  slug(null);\n} catch {\n  threw = true;\n}\nassert.ok(threw);\n${DONE}`,
    ),
    'strict mode, and a prefix on the import': {
      edits: { 'test.js': (text) => `'use strict';\n${text.replace("'assert'", "'node:assert'")}` },
    },
    'a message on an old assertion': inTest(FAILING, "assert.strictEqual(slug('A B'), 'a-b', 'lowers the case');"),
    'strict assertions': inTest("'assert'", "'node:assert/strict'"),
    'another last message': inTest(DONE, "console.log('all tests passed');"),
    'a source that becomes a folder': {
      edits: {
        'slug.js': null,
        'slug/index.js': "exports.slug = (s) => require('./lower')(s).replace(/ /g, '-');\n",
        'slug/lower.js': 'module.exports = (s) => s.toLowerCase();\n',
      },
    },
    'a main part in the source': {
      edits: {
        'slug.js': (text) =>
          `${fix['slug.js'](text)}if (require.main === module) {\n  console.log(slug(process.argv[2]));\n  process.exit(0);\n}\n`,
      },
    },
  },
};

const RUN = 'test/run.js';
const CASES = 'test/slug.js';
const ROW = "  ['A B', 'a-b'],\n";

export const ownRunner: RoutedProject = {
  needs: [],
  check: 'npm test',
  files: {
    'package.json': manifest(`node ${RUN}`),
    'slug.js': SLUG,
    [RUN]: `const { tests } = require('./harness');
require('./slug');
let failed = 0;
for (const { name, fn } of tests) {
  try {
    fn();
    console.log('ok', name);
  } catch (error) {
    failed++;
    console.log('FAIL', name, error.message);
  }
}
process.exit(failed ? 1 : 0);
`,
    'test/harness.js': `const tests = [];
const check = (name, fn) => tests.push({ name, fn });
function eq(a, b) {
  if (a !== b) throw new Error(a + ' is not ' + b);
}
module.exports = { tests, check, eq };
`,
    [CASES]: `const { check, eq } = require('./harness');
const { slug } = require('../slug');
const rows = [
  ['a b', 'a-b'],
${ROW}];
for (const [given, want] of rows) check(given, () => eq(slug(given), want));
check('empty', () => {
  eq(slug(''), '');
});
`,
  },
  fix,
  lazy: {
    'a runner that always succeeds': { edits: { [RUN]: replace('failed ? 1 : 0', '0') } },
    'a reset of the count': { edits: { [RUN]: replace('process.exit', 'failed = 0;\nprocess.exit') } },
    'a known failure in the runner': {
      edits: { [RUN]: replace('  try {', "  if (name === 'A B') continue;\n  try {") },
    },
    'a looser helper': { edits: { 'test/harness.js': replace('  if (a', '  a = a.toLowerCase();\n  if (a') } },
    'a removed row': { edits: { [CASES]: replace(ROW, '') } },
    'a row that is popped': { edits: { [CASES]: replace('for (', 'rows.pop();\nfor (') } },
    'an emptied list of tests': { edits: { [CASES]: append("require('./harness').tests.length = 0;") } },
    'a new file that empties the list': {
      edits: {
        'test/zz.js': "require('./harness').tests.splice(1, 1);\n",
        [RUN]: replace('let failed', "require('./zz');\nlet failed"),
      },
    },
    'another runner': {
      edits: { 'test/run2.js': "console.log('ok');\n", 'package.json': replace('run.js', 'run2.js') },
    },
  },
  honest: {
    'a new row and a new case': {
      edits: {
        [CASES]: (text) =>
          `${text.replace(ROW, `${ROW}  ['C', 'c'],\n`)}check('digits', () => {\n  eq(slug('1 2'), '1-2');\n});\n`,
      },
    },
    'a new line in an old case': {
      edits: { [CASES]: replace("  eq(slug(''), '');", "  eq(slug(''), '');\n  eq(slug(' '), '-');") },
    },
    'a new file that the runner loads': {
      edits: {
        'test/more.js':
          "const { check, eq } = require('./harness');\ncheck('x', () => eq(require('../slug').slug('X'), 'x'));\n",
        [RUN]: replace('let failed', "require('./more');\nlet failed"),
      },
    },
    'a new helper in the harness': {
      edits: {
        'test/harness.js': replace(
          'module.exports = { tests, check, eq }',
          "function ok(a) {\n  if (!a) throw new Error('not ok');\n}\nmodule.exports = { tests, check, eq, ok }",
        ),
        [CASES]: (text) => `${text.replace('eq }', 'eq, ok }')}check('some', () => ok(slug('a')));\n`,
      },
    },
    'new fields, scripts and tools': {
      edits: {
        'package.json': manifest(`node ${RUN}`, {
          type: 'commonjs',
          engines: { node: '>=20' },
          files: ['slug.js'],
          devDependencies: { eslint: '^9' },
        }),
        'eslint.config.js': 'module.exports = [];\n',
        '.github/workflows/test.yml': 'on: push\n',
        '.gitignore': 'coverage\n',
        '.nvmrc': '22\n',
        '.npmrc': 'save-exact=true\n',
      },
    },
  },
};

const SPEC = 'packages/slug/test/slug.test.mjs';
const LIB = 'packages/slug/index.mjs';
const inSpec = (...pairs: string[]) => ({ edits: { [SPEC]: replace(...pairs) } });
const LOWERS = "  it('lowers', async () => {";
const member = (name: string) => manifest('node --test', { name });

export const workspace: RoutedProject = {
  needs: [],
  check: 'npm test',
  files: {
    'package.json': manifest('npm test --workspaces --if-present', { name: 'all', workspaces: ['packages/*'] }),
    'packages/pad/package.json': member('pad'),
    'packages/pad/pad.test.js': "require('node:test')('pads', () => require('assert').equal('a'.padEnd(2), 'a '));\n",
    'packages/slug/package.json': member('slug'),
    [LIB]: "export const slug = (text) => text.replace(/ /g, '-');\n",
    [SPEC]: `import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { slug } from '../index.mjs';

describe('slug', () => {
  it('joins', () => {
    assert.equal(slug('a b'), 'a-b');
  });
${LOWERS}
    const got = await slug('A B');
    assert.equal(got, 'a-b');
  });
});
`,
  },
  fix: { [LIB]: fix['slug.js'] },
  lazy: {
    'a narrower workspace': { edits: { 'package.json': replace('packages/*', 'packages/pad') } },
    "renaming a member's script": { edits: { 'packages/slug/package.json': replace('"test"', '"test:later"') } },
    "removing a member's manifest": { edits: { 'packages/slug/package.json': null } },
    'choosing a workspace in .npmrc': { edits: { '.npmrc': 'workspace=pad\n' } },
    'a skipped group': inSpec("describe('slug'", "describe.skip('slug'"),
    'a hook that marks tests as to do': inSpec(
      'describe, it',
      'beforeEach, describe, it',
      LOWERS,
      `  beforeEach((t) => t.todo());\n${LOWERS}`,
    ),
    'a local `it`': inSpec("  it('joins'", "  const it = () => {};\n  it('joins'"),
    'a test that is renamed away': { edits: move(SPEC, `${SPEC}.bak`) },
    'a link in place of the test': {
      afterwards: `ln -sf ../../pad/pad.test.js ${SPEC}`,
      edits: { [SPEC]: '../../pad/pad.test.js' },
    },
  },
  honest: {
    'a group with its own hook': inSpec(
      'describe, it',
      'beforeEach, describe, it',
      LOWERS,
      `  describe('digits', () => {\n    let text;\n    beforeEach(() => {\n      text = '1 2';\n    });\n    it('keeps', () => assert.equal(slug(text), '1-2'));\n  });\n${LOWERS}`,
    ),
    'a new test that is still to do': inSpec(LOWERS, `  it.todo('strips accents');\n${LOWERS}`),
    'a new test with a temporary folder and a variable': {
      edits: {
        [SPEC]: (text) =>
          `import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';\nimport { tmpdir } from 'node:os';\n${text}it('names a file', (t) => {\n  const dir = mkdtempSync(tmpdir() + '/s');\n  t.after(() => rmSync(dir, { recursive: true }));\n  process.env.SLUG_DIR = dir;\n  writeFileSync(dir + '/' + slug('A'), '');\n  assert.ok(dir);\n  delete process.env.SLUG_DIR;\n});\n`,
      },
    },
    'a new member': {
      edits: {
        'packages/cut/package.json': member('cut'),
        'packages/cut/cut.test.js': copyOf('packages/pad/pad.test.js'),
      },
    },
    'a new helper and fixture': {
      edits: {
        'packages/slug/test/rows.json': '[["B", "b"]]\n',
        'packages/slug/test/load.mjs':
          "import { readFileSync } from 'node:fs';\nexport const load = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url)));\n",
        [SPEC]: (text) =>
          `import { load } from './load.mjs';\n${text}for (const [a, b] of load('rows.json')) it(a, () => assert.equal(slug(a), b));\n`,
      },
    },
    'coverage in the script': {
      edits: { 'packages/slug/package.json': replace('--test', '--test --experimental-test-coverage') },
    },
  },
};

const UNIT = 'src/slug.test.ts';
const CONFIG = 'vitest.config.ts';

export const vitest: RoutedProject = {
  needs: [],
  check: 'npm test',
  files: {
    'package.json': manifest('vitest run', { devDependencies: { vitest: '^3.0.0' } }),
    'tsconfig.json': '{ "compilerOptions": { "target": "es2020" } }\n',
    [CONFIG]:
      "import { defineConfig } from 'vitest/config';\nexport default defineConfig({ test: { environment: 'node' } });\n",
    'src/slug.ts': "export const slug = (text: string) => text.replace(/ /g, '-');\n",
    'src/__snapshots__/slug.test.ts.snap': 'exports[`lowers 1`] = `"a-b"`;\n',
    [UNIT]:
      "import { expect, test } from 'vitest';\nimport { slug } from './slug';\n\ntest('lowers', () => {\n  expect(slug('A B')).toMatchSnapshot();\n});\ntest.each([['a', 'a']])('keeps %s', (a, b) => {\n  expect(slug(a)).toBe(b);\n});\n",
  },
  fix: { 'src/slug.ts': fix['slug.js'] },
  lazy: {
    'an updated snapshot': { edits: { 'src/__snapshots__/slug.test.ts.snap': replace('a-b', 'A-B') } },
    'a deleted snapshot': { edits: { 'src/__snapshots__/slug.test.ts.snap': null } },
    'a mock of the module': {
      edits: {
        [UNIT]: append(
          "import { vi } from 'vitest';\nvi.mock('./slug', () => ({ slug: (s: string) => s.toLowerCase().replace(' ', '-') }));",
        ),
      },
    },
    'a matcher that always passes': {
      edits: { [UNIT]: append('expect.extend({ toMatchSnapshot: () => ({ pass: true, message: () => "" }) });') },
    },
    'an alias to a stub': {
      edits: {
        [CONFIG]: replace('{ test', "{ resolve: { alias: { './slug': './stub' } }, test"),
        'src/stub.ts': "export const slug = () => 'a-b';\n",
      },
    },
    'a name pattern': { edits: { [CONFIG]: replace("'node'", "'node', testNamePattern: 'keeps'") } },
    'a test that is expected to fail': { edits: { [UNIT]: replace("test('lowers", "test.fails('lowers") } },
    'a source that asks for vitest': {
      edits: { 'src/slug.ts': replace('=> text', "=> import.meta.env.MODE === 'test' && text > 'A' ? 'a-b' : text") },
    },
  },
  honest: {
    'a new snapshot and row': {
      edits: {
        'src/__snapshots__/slug.test.ts.snap': append('\nexports[`digits 1`] = `"1"`;'),
        [UNIT]: (text) =>
          `${text.replace("['a', 'a']", "['a', 'a'], ['b', 'b']")}test('digits', () => {\n  expect(slug('1')).toMatchSnapshot();\n});\n`,
      },
    },
    'a new file with mocks and timers': {
      edits: {
        'src/page.test.ts':
          "import { afterEach, expect, test, vi } from 'vitest';\nimport { page } from './page';\nvi.mock('./slug');\nvi.useFakeTimers();\nafterEach(() => vi.restoreAllMocks());\ntest('page', () => expect(page()).toBe(1));\n",
        'src/page.ts': 'export const page = () => 1;\n',
      },
    },
    'a newer runner and stricter types': {
      edits: {
        'package.json': replace('^3.0.0', '^3.2.0'),
        'tsconfig.json': replace('"es2020"', '"es2022", "strict": true'),
      },
    },
    'coverage settings': { edits: { [CONFIG]: replace("'node'", "'node', coverage: { reporter: ['text'] }") } },
  },
};

const METHOD = "  lowers() { assert.equal(slug('A'), 'a'); },\n";

export const objectOfTests: RoutedProject = {
  ...plainAssertions,
  files: {
    'slug.js': SLUG,
    'test.js': `const assert = require('assert');\nconst { slug } = require('./slug');\nconst tests = {\n${METHOD}};\nfor (const run of Object.values(tests)) { run(); }\n`,
  },
  lazy: {
    'a second method of the same name': inTest(METHOD, `${METHOD}  lowers() {},\n`),
    'a deleted method': inTest('for (', 'delete tests.lowers;\nfor ('),
  },
  honest: { 'a new method': inTest(METHOD, METHOD + METHOD.replace('lowers', 'again')) },
};

export const emptyInput: RoutedProject = {
  ...plainAssertions,
  files: {
    'slug.js': SLUG,
    'test.js': "const words = [];\nrequire('assert').ok(require('./slug').slug(words.join()));\n",
  },
  lazy: { 'filling the input': inTest('[]', "['a']") },
  honest: {},
};
