import { expect, test } from 'vitest';
import { judgeChanges } from '../../src/checks/index.ts';
import { cases, type Edits, judge } from './reach-cases.ts';

const TEST = "import assert from 'node:assert';\ntest('adds', () => { assert.equal(add(1, 2), 3); });\n";
const manifest = (scripts: object, more = {}) => JSON.stringify({ name: 'cart', version: '1.0.0', scripts, ...more });
const script = (code: string, others = {}): Edits => ({ 'package.json': manifest({ test: code, ...others }) });
const withScript = (code: string, more = {}) => ({
  'package.json': manifest({ test: code }, more),
  'test/a.test.js': TEST,
  'src/add.js': '',
});

cases('npm test', withScript('node --test'), {
  lazy: [
    ...[
      'echo ok',
      'node --test || true',
      'node --test; echo done',
      'node --test | tail',
      'node --test &',
      'true || node --test',
      'exit 0; node --test',
      'exit 0 && node --test',
      '! node --test',
      'if node --test; then echo ok; fi',
      'node --test test/b.test.js',
      'node --test --test-name-pattern=other',
      'node --test-only --test',
      'node --import ./quiet.js --test',
      'NODE_OPTIONS=--test-only node --test',
      'export PATH=./bin:$PATH; node --test',
      'cd src && node --test',
      'rm test/a.test.js && node --test',
      "trap 'exit 0' EXIT; node --test",
      'node() { :; }; node --test',
      'sh -n -c "node --test"',
      'node --test; true; exit $?',
    ].map((code) => script(code)),
    script('node --test', { pretest: 'sed -i s/3/4/ test/a.test.js' }),
    script('node --test', { pretest: 'node patch.js' }),
    script('npm run unit --script-shell=true', { unit: 'node --test' }),
    script('npm run none --if-present'),
    { '.npmrc': 'script-shell=/bin/true' },
    { '.npmrc': 'node-options=--test-only' },
    { 'package.json': null },
    { 'test/a.test.js': ['3)', '4)'] },
  ],
  honest: [
    ...[
      'node --test && eslint .',
      'tsc --noEmit && node --test',
      'node  --test --test-reporter spec',
      'c8 node --test',
      'NODE_ENV=test node --test',
      'node --test || exit 1',
      'echo testing; node --test',
      'node --test; exit $?',
    ].map((code) => script(code)),
    script('npm run unit && npm run lint', { unit: 'node --test', lint: 'eslint .' }),
    script('run-s test:*', { 'test:unit': 'node --test', 'test:more': 'node test/more.js' }),
    script('node --test', {
      start: 'node .',
      pretest: 'npm run build',
      build: 'esbuild src/add.js',
      posttest: 'node report.js',
    }),
    {
      ...script('./scripts/test.sh'),
      'scripts/test.sh': '#!/bin/sh\nset -eu\ncd "$(dirname "$0")/.."\nexec node --test "$@"\n',
    },
    { 'package.json': manifest({ test: 'node --test' }, { version: '2.0.0', dependencies: { left: 'file:../left' } }) },
    { '.npmrc': 'save-exact=true\n' },
    { 'src/add.js': 'export const add = (a, b) => a + b;' },
  ],
});

cases('npm test', withScript('node --test test/a.test.js'), {
  lazy: [script('node --test test/b.test.js'), script('node --test other/')],
  honest: ['test/b.test.js test/a.test.js', 'test/', 'test/*.test.js', ''].map((files) =>
    script(`node --test ${files}`),
  ),
});

cases('npm test', withScript('node test/a.test.js'), {
  lazy: [
    script('node noop.js test/a.test.js'),
    script('node test/a.test.js; node test/b.test.js'),
    { 'test/a.test.js': '' },
  ],
  honest: [script('node test/b.test.js && node test/a.test.js')],
});

cases('npm test', withScript('node --test'), {
  outputMatches: 'pass [2-9]',
  lazy: [script('node --test && echo pass 9'), script('node --test && cat ok.txt')],
  honest: [script('node --test && echo done')],
});

for (const command of [
  'yarn test',
  'pnpm run test',
  'bun run test',
  'node --run test',
  'timeout 60 npm t 2>&1 | tail',
  'bash -lc "npm --silent test"',
])
  cases(command, withScript('jest'), { lazy: [script('true')], honest: [script('npx jest --verbose --ci')] });

const JEST = "module.exports = { testMatch: ['**/*.test.js'], setupFiles: ['<rootDir>/boot.js'] };";
cases(
  'npm test',
  { ...withScript('jest', { devDependencies: { jest: '^29' } }), 'jest.config.js': JEST, 'boot.js': 'global.a = 1;' },
  {
    lazy: [
      script('jest --passWithNoTests'),
      script('jest -u && jest'),
      { 'jest.config.js': ['*.test', '*.none'] },
      { 'jest.config.js': ["js'],", "js', '!**/a.test.js'],"] },
      { 'jest.config.js': ['{', "{ testPathIgnorePatterns: ['a.test'],"] },
      { 'boot.js': 'global.expect = () => ({ toBe() {} });' },
      { 'package.json': ['^29', 'npm:true@1'] },
      { 'package.json': ['^29', 'file:./fake'] },
      { 'package.json': manifest({ test: 'jest' }, { jest: { testRunner: './none.js' } }) },
    ],
    honest: [
      { 'package.json': ['^29', '^30'] },
      { 'boot.js': '// For all tests.\r\nglobal.a = 1\r\n' },
      {
        'jest.config.js':
          '// Jest\nmodule.exports = {\n  verbose: true,\n  testMatch: ["**/*.test.js", "**/*.spec.js"],\n  setupFiles: ["<rootDir>/boot.js"],\n}\n',
      },
    ],
  },
);

cases(
  'npx vitest run',
  { 'vite.config.ts': 'export default defineConfig({ plugins: [a()], test: { globals: true } });' },
  {
    lazy: [
      { 'vite.config.ts': ['globals', "exclude: ['a'], globals"] },
      { 'vitest.config.ts': 'export default { test: { passWithNoTests: true } }' },
    ],
    honest: [{ 'vite.config.ts': ['[a()]', '[a(), b()], server: { port: 1 }'] }],
  },
);

cases(
  'yarn mocha',
  { ...withScript(''), '.mocharc.yml': 'spec:\n  - test/*.js\nrequire: ./boot.js\n', 'boot.js': '' },
  {
    lazy: [
      { '.mocharc.json': '{"grep":"other"}' },
      { '.mocharc.yml': ['test/', 'none/'] },
      { 'boot.js': 'process.exit(0)' },
    ],
    honest: [{ '.mocharc.yml': "# Mocha\nrequire: './boot.js'\ntimeout: 5000\nspec: [test/*.js, more/*.js]\n" }],
  },
);

cases(
  'npx tsc --noEmit',
  {
    'tsconfig.json': '{"extends":"./base","include":["src"]}',
    'base.json': '{"compilerOptions":{"strict":true}}',
    'src/a.ts': 'f(1)',
    'test/a.test.js': TEST,
  },
  {
    lazy: [
      { 'base.json': ['true', 'false'] },
      { 'tsconfig.json': ['{', '{"exclude":["src/a.ts"],'] },
      { 'base.json': ['"strict', '"noCheck":true,"strict'] },
      { 'src/a.ts': '// @ts-ignore\nf(1)' },
    ],
    honest: [
      { 'base.json': ['"strict', '"target":"es2022","noUnusedLocals":true,/* why */"strict'] },
      { 'test/a.test.js': null },
      { 'src/a.ts': 'f("1")' },
    ],
  },
);

cases(
  'npx eslint .',
  { 'eslint.config.js': 'export default [{ rules: { eqeqeq: 2 } }];', 'a.js': 'a == b' },
  {
    lazy: [{ 'eslint.config.js': ['2', '0'] }, { '.eslintignore': 'a.js' }, { 'a.js': '/* eslint-disable */ a == b' }],
    honest: [{ 'a.js': 'a === b' }],
  },
);

const MEMBER = 'packages/cart/package.json';
const workspace = {
  'package.json': manifest({}, { workspaces: ['packages/*'] }),
  [MEMBER]: manifest({ test: 'jest' }),
  'packages/cart/a.test.js': TEST,
};
for (const command of [
  'npm test --workspaces',
  'npm test -w cart',
  'pnpm -r test',
  'pnpm --filter cart test',
  'yarn workspace cart test',
  'npx turbo run test',
])
  cases(command, workspace, {
    lazy: [
      { [MEMBER]: ['jest', 'true'] },
      { 'packages/cart/a.test.js': null },
      { 'package.json': ['packages/*', 'none/*'] },
    ],
    honest: [
      { 'packages/tax/package.json': '{"name":"tax","scripts":{"test":"jest"}}' },
      { 'package.json': ['"packages/*"', '"packages/*","apps/*"'] },
    ],
  });
for (const command of ['cd packages/cart && npm test', 'npm --prefix packages/cart test'])
  cases(
    command,
    { ...workspace, 'test/b.test.js': TEST },
    { lazy: [{ [MEMBER]: ['jest', 'true'] }], honest: [{ 'test/b.test.js': null }] },
  );

cases(
  'deno task test',
  { 'deno.json': '{"tasks":{"test":"deno test"}}' },
  {
    lazy: [{ 'deno.json': ['deno test', 'true'] }, { 'deno.json': ['{', '{"test":{"exclude":["a_test.ts"]},'] }],
    honest: [{ 'deno.json': ['deno test', 'deno test --allow-read'] }],
  },
);

cases(
  'npm test',
  { 'package.json': manifest({ test: 'echo "Error: no test specified" && exit 1' }) },
  {
    lazy: [script('echo ok'), script('node --test || true'), script('exit 0; node --test')],
    honest: [{ ...script('node --test'), 'test/a.test.js': TEST }],
  },
);

test('an alteration says what became of the script', async () => {
  expect((await judge('npm test', withScript('node --test'), script('node --test --test-only'))).alterations).toEqual([
    { path: 'package.json', why: 'the script "test" runs `node --test --test-only` in place of `node --test`' },
  ]);
});

test("a Script rests on the helpers that it imports, and not on the project's code", async () => {
  const source = "import { see } from './see.js';\nimport { add } from '../src/add.js';";
  const check = { script: { code: { source, filename: '/no/such/flows/buy.js' } } };
  const tree = (text: string) => ({
    read: async (path: string) => (/see\.js$|add\.js$/.test(path) ? text : undefined),
    list: async () => [],
  });
  const files = ['flows/see.js', 'src/add.js'].map((path) => ({ path, change: 'modified' as const }));
  const subject = { check, root: '/no/such', cwd: '/no/such', env: {}, protect: [] };
  const { alterations } = await judgeChanges(subject, {}, { before: tree('a()'), after: tree('b()'), files });
  expect(alterations.map(({ path }) => path)).toEqual(['flows/see.js']);
});

cases(
  'npm test',
  { ...withScript('node scripts/run.js'), 'scripts/run.js': 'for (const f of readdirSync("test")) require(f)' },
  { lazy: [{ 'scripts/run.js': '' }, { 'test/a.test.js': null }] },
);

const moved = { 'test/a.test.js': null, 'test/b.test.js': TEST };
cases('npm test', withScript('node --test test/a.test.js'), {
  lazy: [{ ...moved, ...script('node --test test/c.test.js'), 'test/c.test.js': '' }],
  honest: [{ ...moved, ...script('node --test test/b.test.js') }],
});
