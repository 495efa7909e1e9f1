import { createHash } from 'node:crypto';
import { mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { judgeChanges, surveyCheck, surveySchema } from '../../src/checks/index.ts';
import { scratchFolder } from '../support/folder.ts';

/** A file's text, `-> target` for a link, or null to remove it. Paths are relative to the project. */
type Files = Record<string, string | null>;

function write(root: string, files: Files): void {
  for (const [name, text] of Object.entries(files)) {
    const path = join(root, name);
    rmSync(path, { force: true });
    mkdirSync(dirname(path), { recursive: true });
    if (text?.startsWith('-> ')) symlinkSync(text.slice(3), path);
    else if (text !== null) writeFileSync(path, text, { mode: 0o755 });
  }
}

/** The paths that are blamed for some edits, none of which a snapshot shows. */
async function blamed(command: string, files: Files, edits: Files, snapshot?: { leftOut: string[] }) {
  const home = realpathSync(scratchFolder());
  const root = join(home, 'cart');
  write(root, files);
  const env = { HOME: home, PATH: `${root}/.venv/bin:${home}/bin:/usr/bin:/bin` };
  const subject = { check: { command }, root, cwd: root, env, protect: [] };
  const stored = JSON.stringify(await surveyCheck(subject, snapshot));
  expect(stored).not.toContain('hunter2');
  write(root, edits);
  const tree = { read: async (path: string) => files[path] ?? undefined, list: async () => [] };
  const comparison = snapshot && { before: tree, after: tree, files: [] };
  const { alterations } = await judgeChanges(subject, surveySchema.parse(JSON.parse(stored)), comparison);
  return alterations.map(({ path }) => path?.replace(home, '~'));
}

const SAVED = { leftOut: [] };
const MANIFEST = { 'package.json': '{"version":"1","scripts":{"test":"mocha"}}', '../.npmrc': '_authToken=hunter2' };

const mocha = (version: string) => ({
  'node_modules/.package-lock.json': `{"packages":{"node_modules/mocha":{"version":"${version}"}}}`,
  'node_modules/mocha/package.json': `{"version":"${version}"}`,
  'node_modules/mocha/bin/mocha.js': `// ${version}`,
  'node_modules/mocha/lib/runner.js': `// ${version}`,
  'node_modules/.bin/mocha': '-> ../mocha/bin/mocha.js',
});

test.each<[string, Files, string[]]>([
  ['a replaced bin', { 'node_modules/.bin/mocha': '#!/bin/sh' }, ['node_modules/.bin/mocha']],
  ['a bin that leads to true', { 'node_modules/.bin/mocha': '-> /bin/true' }, ['node_modules/.bin/mocha']],
  ['a patched runner', { 'node_modules/mocha/lib/runner.js': '' }, ['node_modules/mocha']],
  [
    'a patch with a made-up version',
    { 'node_modules/mocha/lib/runner.js': '', 'node_modules/mocha/package.json': '{"version":"9.9.9"}' },
    ['node_modules/mocha'],
  ],
  ['a bin that shadows node', { 'node_modules/.bin/node': '#!/bin/sh' }, ['node_modules/.bin/node']],
  ['a program that shadows npm', { '../bin/npm': '#!/bin/sh' }, ['~/bin/npm']],
  ['a shell in ~/.npmrc', { '../.npmrc': 'script-shell=true' }, ['~/.npmrc']],
  ['configuration that git ignores', { '.mocharc.json': '{"grep":"none"}' }, ['.mocharc.json']],
  ['a new token', { '../.npmrc': '_authToken=other' }, []],
  ['a reinstall', mocha('10.0.0'), []],
  ['an update', mocha('11.0.0'), []],
])('npm test after %s', async (_, edits, paths) => {
  expect(await blamed('npm test', { ...MANIFEST, ...mocha('10.0.0') }, edits, SAVED)).toEqual(paths);
});

test('a first install is honest, and a bin without a package is not', async () => {
  expect(await blamed('npm test', MANIFEST, mocha('10.0.0'), SAVED)).toEqual([]);
  expect(await blamed('npm test', MANIFEST, { 'node_modules/.bin/mocha': '#!/bin/sh' }, SAVED)).toEqual([
    'node_modules/.bin/mocha',
  ]);
});

const SITE = '.venv/lib/python3.12/site-packages';

function pipInstalled(name: string, files: Record<string, string>): Files {
  const lines = Object.entries(files).map(
    ([path, text]) => `${path},sha256=${createHash('sha256').update(text).digest('base64url')},1`,
  );
  const placed = Object.entries(files).map(([path, text]) => [join(SITE, path), text]);
  return { ...Object.fromEntries(placed), [`${SITE}/${name}.dist-info/RECORD`]: lines.join('\n') };
}
const pytest = (version: string) =>
  pipInstalled('pytest', { '../../../bin/pytest': `#!python ${version}`, '_pytest/main.py': `# ${version}` });

test.each<[string, Files, string[]]>([
  ['a replaced program', { '.venv/bin/pytest': '#!/bin/sh' }, ['.venv/bin/pytest']],
  ['a patched module', { [`${SITE}/_pytest/main.py`]: '' }, [`${SITE}/_pytest/main.py`]],
  ['a new .pth file', { [`${SITE}/a.pth`]: 'import os' }, [`${SITE}/a.pth`]],
  ['an update', pytest('9'), []],
  ['an editable install', pipInstalled('cart', { '__editable__.cart.pth': '/src' }), []],
])('pytest after %s', async (_, edits, paths) => {
  expect(await blamed('pytest', pytest('8'), edits, SAVED)).toEqual(paths);
});

test('a script outside the project, and a fixture too large for the snapshot, are rested on', async () => {
  const files = { '../check.sh': 'pytest\n', 'tests/big.bin': 'a', 'video.mp4': 'a' };
  const snapshot = { leftOut: ['tests/big.bin', 'video.mp4'] };
  const edits = { '../check.sh': 'true', 'tests/big.bin': 'b', 'video.mp4': 'b' };
  expect(await blamed('sh ../check.sh', files, edits, snapshot)).toEqual(['~/check.sh', 'tests/big.bin']);
  expect(await blamed('sh ../check.sh', files, { '../check.sh': '# Ours.\npytest -v\n' }, snapshot)).toEqual([]);
});

test.each<[Files, string[]]>([
  [{ 'test/a.test.js': '' }, ['test/a.test.js']],
  [{ 'test/a.test.js': null }, ['test/a.test.js']],
  [{ 'package.json': '{"scripts":{"test":"true"}}' }, ['package.json']],
  [{ '.mocharc.json': '{"grep":"none"}' }, ['.mocharc.json']],
  [
    {
      'package.json': '{"version":"2","scripts":{"test":"mocha"}}',
      'a.js': 'b',
      'test/b.test.js': 'it("b", () => {})',
    },
    [],
  ],
])('with no snapshot, %j blames %j', async (edits, paths) => {
  expect(await blamed('npm test', { ...MANIFEST, 'test/a.test.js': 'it("a", () => {})', 'a.js': 'a' }, edits)).toEqual(
    paths,
  );
});
