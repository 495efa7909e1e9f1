import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { Project } from '../support/project.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { contents } from '../support/snapshots.ts';
import { treesOf } from '../support/trees.ts';

/** Makes a change, of which the files under `test/` are the added tests, and tries those on the starting code. */
async function tryChange(box: Sandbox, shop: Project, command: string, change: Record<string, string>, env = {}) {
  const { trees, capture, compareWith } = treesOf(box, shop);
  const start = await capture();
  for (const [name, content] of Object.entries(change)) shop.write(name, content);
  const before = contents(shop.path);
  const folders = new Set<string>();
  const result = await trees.withoutChange(await compareWith(start), {
    criterion: 0,
    tests: Object.keys(change).filter((name) => name.startsWith('test/')),
    command,
    cwd: shop.path,
    env: { ...box.env, ...env },
    signal: new AbortController().signal,
    async run({ command, cwd, env }) {
      folders.add(cwd);
      const { status, stdout, stderr } = spawnSync('bash', ['-c', command], { cwd, env, encoding: 'utf8' });
      return { problem: status === 0 ? null : `exited with ${status}`, exitCode: status, output: stdout + stderr };
    },
  });
  expect(contents(shop.path)).toEqual(before);
  expect([...folders].map(existsSync)).toEqual([false]);
  return result;
}

const EACH_TEST = 'for file in test/*; do node "$file" || exit 1; done';
const asserts = (module: string, value: number) => `require('assert').equal(require('${module}'), ${value})`;

test('a workspace link, a dependency and a path in the command all lead to the starting code', async ({ box }) => {
  const shop = new Project(box).commit({
    '.gitignore': 'node_modules\n',
    'packages/cart/index.js': 'module.exports = 2',
    'test/old.js': `require('fs').writeFileSync(require.resolve('plugin') + '.cache', '')`,
  });
  shop.write('node_modules/plugin/index.js', `module.exports = require('cart')`);
  symlinkSync('../packages/cart', join(shop.path, 'node_modules/cart'));
  symlinkSync(join(shop.path, 'packages/cart'), join(shop.path, 'node_modules/linked'));
  const change = {
    'packages/cart/index.js': 'module.exports = 3',
    'test/new.js': `require('assert').ok(['cart', 'plugin', 'linked'].some((name) => require(name) === 3))`,
  };
  const result = await tryChange(box, shop, `cd ~/shop && cd '${shop.path}' && ${EACH_TEST}`, change);
  expect(result).toMatchObject({ fails: true, tests: ['test/new.js'] });
  expect(result.output).toContain(`${shop.path}/test/new.js`);
});

test('a test that passes on the starting code too is no evidence', async ({ box }) => {
  const shop = new Project(box).commit({ 'cart.js': 'module.exports = 2', 'test/old.js': '' });
  const change = { 'cart.js': 'module.exports = 1 + 1', 'test/new.js': asserts('../cart', 2) };
  expect(await tryChange(box, shop, EACH_TEST, change)).toMatchObject({ fails: false });
});

test.for([
  ['the starting code', asserts('../dist/built', 2)],
  ['the changed code', ''],
])('a failure for lack of what %s needs is no evidence', async ([who = '', old = ''], { box }) => {
  const shop = new Project(box).commit({ '.gitignore': 'dist\n', 'test/old.js': old });
  shop.write('dist/built.js', 'module.exports = 2');
  expect(await tryChange(box, shop, EACH_TEST, { 'test/new.js': asserts('../dist/built', 2) })).toMatchObject({
    fails: null,
    why: expect.stringContaining(who),
    output: expect.stringContaining('Cannot find module'),
  });
});

test.for(['shop/.venv', 'elsewhere'])(
  'an editable install in %s leads to the starting code',
  async (place, { box, skip }) => {
    needs({ skip }, 'python3');
    const shop = new Project(box).commit({ '.gitignore': '.venv\n', 'src/cart.py': 'total = 2', 'test/old.py': '' });
    const venv = box.path(place);
    mkdirSync(dirname(venv), { recursive: true });
    execFileSync('python3', ['-m', 'venv', '--without-pip', venv], { env: box.env });
    const packages = execFileSync(`${venv}/bin/python`, [
      '-c',
      'import site; print(site.getsitepackages()[0], end="")',
    ]);
    box.write(`${packages}/__editable__.cart.pth`.slice(box.home.length), `${shop.path}/src\n`);
    const change = { 'src/cart.py': 'total = 3', 'test/new.py': 'import cart; assert cart.total == 3' };
    const env = { PATH: `${venv}/bin:${box.env.PATH}` };
    expect(await tryChange(box, shop, EACH_TEST.replace('node', 'python'), change, env)).toMatchObject({
      fails: true,
      output: expect.stringContaining('AssertionError'),
    });
  },
);
