import { existsSync, readdirSync } from 'node:fs';
import fc from 'fast-check';
import { expect } from 'vitest';
import type { Part } from '../../src/goals/report/document.ts';
import { toMarkdown } from '../../src/goals/report/markdown.ts';
import { Project } from '../support/project.ts';
import { check } from '../support/property.ts';
import { test } from '../support/window.ts';

const MARKUP = '<script>alert(1)</script> | **now**';
const testOf = (total: number) =>
  `require('node:test')('adds up', () => require('node:assert').equal(require('../cart')(), ${total}));\n`;
const FILES = { 'cart.js': 'module.exports = () => 2;\n', 'test/cart.test.js': testOf(3) };

test('the Markdown, the page and the goals view tell a reviewer the same', async ({ box, win }) => {
  const shop = new Project(box).commit({ ...FILES, 'test/cart.test.js': testOf(5) });
  const commit = shop.git('rev-parse', '--short=7', 'HEAD').trim();
  shop.write('test/cart.test.js', testOf(3));
  await shop.json(
    'goal',
    'start',
    `Count ${MARKUP}`,
    '--check',
    'node --test',
    '--check',
    'test -f cart.js 2>&1',
    '--criterion',
    'Documented',
  );
  await shop.json('goal', 'status', 'g1');
  shop.write('cart.js', 'module.exports = () => 4;\n');
  shop.write('test/cart.test.js', testOf(4));
  await shop.json(
    'goal',
    'update',
    'g1',
    '--amend',
    '{"criterion":2,"text":"Explained","check":{"command":"grep -q 4 cart.js"}}',
    '--reason',
    'No docs here',
  );
  expect(await shop.json('goal', 'update', 'g1', '--status', 'completed', '--reason', `Tax ${MARKUP}`)).toMatchObject({
    proof: 'altered',
  });
  shop.write('cart.js', 'module.exports = () => 6;\n');

  const facts = [
    ...[
      'altered',
      'shop',
      'main',
      commit,
      'with uncommitted changes',
      'files have changed since',
      'already passed at the start',
    ],
    ...[
      'uncommitted changes before the goal',
      'test/cart.test.js',
      'Reason',
      'Tax',
      '-require',
      '3));',
      '+require',
      '4));',
    ],
    ...['failed', '→', 'passed'],
  ];
  const inOrder = new RegExp(facts.map((fact) => fact.replace(/[+.()]/g, '\\$&')).join('.*?'), 's');
  const markdown = (await shop.run(['goal', 'report', 'g1'])).stdout;
  const page = (await shop.run(['goal', 'report', 'g1', '--format', 'html'])).stdout;
  await win.run('button', 'goals');
  await expect.poll(() => win.run('read')).toContain('stale');
  const view = await win.run('read');
  for (const report of [markdown, page, view]) {
    expect(report).toMatch(inOrder);
    expect(report).toMatch(/Explained.*Documented.*No docs here/s);
    expect(report).toContain('+2');
  }
  for (const report of [markdown, page]) {
    expect(report).toContain('./test/cart.test.js');
    for (const hidden of [box.home, encodeURI(box.home), '<script>', '://']) expect(report).not.toContain(hidden);
  }
  expect(view).toContain(`Reason: Tax ${MARKUP}`);
  expect(markdown).toContain('| node --test | altered | failed → passed |');
  expect(markdown).toContain('| `test -f cart.js 2>&1` | verified |');
  expect(markdown).toContain('<details><summary>Output at the start</summary>');
});

test('added tests are tried on the starting code, in a folder that goes even when the runtime is killed', async ({
  box,
}) => {
  box.variables.TMPDIR = box.write('tmp/.keep', '').replace('/.keep', '');
  const scratchFolders = () => readdirSync(box.path('tmp')).filter((name) => name.startsWith('tiller-goal-'));
  const shop = new Project(box).commit({
    ...FILES,
    'test/cart.test.js': `require('node:test')('loads', () => { require('../cart'); });\n`,
  });
  // Only the scratch folder lacks a repository.
  const command = 'test -d .git || test -e "$HOME/waited" || { touch "$HOME/waited"; sleep 300; }; node --test';
  await shop.json('goal', 'start', 'Count', '--check', command);
  await shop.json('goal', 'status', 'g1');
  shop.write('cart.js', 'module.exports = () => 3;\n');
  shop.write('test/total.test.js', testOf(3));
  await shop.json('goal', 'update', 'g1', '--status', 'completed', '--wait-ms', '0');
  await expect.poll(() => existsSync(box.path('waited'))).toBe(true);
  expect(scratchFolders()).not.toEqual([]);
  await box.killRuntime();
  await expect.poll(scratchFolders).toEqual([]);

  expect(await shop.json('goal', 'update', 'g1', '--status', 'completed')).toMatchObject({ proof: 'verified' });
  const { stdout } = await shop.run(['goal', 'report', 'g1']);
  expect(stdout).toContain('| verified | passed → passed | yes |');
  expect(stdout).toContain('The tests added in `test/total.test.js` fail without the change.');
  expect(stdout).not.toContain('already passed');
  expect(scratchFolders()).toEqual([]);
});

test('Markdown of any size fits a pull request, with every fence and fold closed', () => {
  const long = fc
    .tuple(fc.constantFrom('x', '`', '<', '|', '界', '\n', '</details>'), fc.constantFrom(1, 1500))
    .map(([text, times]) => text.repeat(times));
  const part = long.chain((text) =>
    fc.constantFrom<Part>(
      { type: 'paragraph', line: ['Noted: ', text] },
      { type: 'table', header: ['File'], rows: Array.from({ length: 60 }, () => [[text]]) },
      { type: 'fold', summary: 'Output', parts: [{ type: 'output', text }] },
    ),
  );
  const fits = fc.property(fc.noShrink(fc.array(part, { maxLength: 30, size: 'max' })), (parts) => {
    const markdown = toMarkdown([{ type: 'heading', level: 1, line: ['Goal'] }, ...parts]);
    expect(markdown.length).toBeLessThan(65_536);
    const outside = markdown.replace(/^(`{3,})text\n.*?^\1$/gms, '').replace(/\\.|^_The rest.*/gm, '');
    expect(outside.replaceAll('<details><summary>Output</summary>\n\n\n\n</details>', '')).toMatch(/^## Goal\n[^<`]*$/);
  });
  check(fits, 8);
});
