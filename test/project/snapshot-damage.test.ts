import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { cleanTest } from '../support/clean-home.ts';
import { Project } from '../support/project.ts';
import { releaseIf } from '../support/release.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { contents, snapshot, storeFiles } from '../support/snapshots.ts';

const cut = (path: string) => truncateSync(path, statSync(path).size >> 1);
const empty = (path: string) => truncateSync(path, 0);
const remove = (path: string) => rmSync(path);
const leaveLock = (path: string) => writeFileSync(`${path}.lock`, '');

function garble(path: string): void {
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.fill('garbled', bytes.length >> 1, (bytes.length >> 1) + 8));
}

const INDEX = /\/(index|sharedindex\.\w+)$/;
const LOOSE = /objects\/\w\w\//;

const DAMAGE: [what: string, files: RegExp, harms: ((path: string) => void)[]][] = [
  ['index', INDEX, [cut, garble, remove, leaveLock]],
  ['loose objects', LOOSE, [empty, garble, remove]],
  ['packs', /\.pack$/, [cut, garble, remove]],
  ["packs' indexes", /\.idx$/, [garble, remove]],
  ['HEAD, config and refs', /\/(HEAD|config|info\/\w+|refs\/.*)$/, [garble, empty, remove]],
  ['notes and inventory', /\/((notes|inventory)\.json|bytes)$/, [cut, remove]],
];

function harm(box: Sandbox, files: RegExp, how: (path: string) => void): void {
  const paths = storeFiles(box, files);
  expect(paths).not.toEqual([]);
  for (const path of paths) {
    chmodSync(path, 0o600);
    how(path);
  }
}

const storeOf = (box: Sandbox) => dirname(storeFiles(box, /\/HEAD$/)[0] ?? '');

for (const [what, files, harms] of DAMAGE) {
  cleanTest(
    `a store heals after damage to its ${what}`,
    releaseIf(!['loose objects', 'packs'].includes(what)),
    async ({ box }) => {
      const project = new Project(box).commit({ '.gitignore': '.env', 'crlf.txt': 'a\r\n' });
      project.write('.env', 'private', 0o600);
      project.write('secret', 'private', 0o600);
      // So many files are packed.
      for (let file = 0; file < (/pack/.test(what) ? 60 : 2); file++) project.write(`src/${file}`, `text ${file}`);
      const whole = contents(project.path);
      const first = await snapshot(project);
      for (const how of harms) {
        harm(box, files, how);
        const id = await snapshot(project);
        expect((await project.json('snapshots', 'list')).snapshots[0].files).toBe(/pack/.test(what) ? 64 : 6);
        execFileSync('git', ['--git-dir', storeOf(box), 'fsck'], { env: box.env, stdio: 'pipe' });
        for (const name of ['src', '.env', 'secret']) rmSync(join(project.path, name), { recursive: true });
        await project.json('snapshots', 'restore', how === remove ? first : id);
        expect(contents(project.path)).toEqual(whole);
      }
    },
  );
}

cleanTest('a store that is whole is not repaired', async ({ box }) => {
  const project = new Project(box).commit({ a: 'first' });
  const id = await snapshot(project);
  const madeAt = () => statSync(join(storeOf(box), 'HEAD')).ctimeMs;
  const before = madeAt();
  project.write('a', 'second');
  await snapshot(project);
  await project.json('snapshots', 'restore', id);
  await snapshot(project);
  expect([madeAt(), project.read('a')]).toEqual([before, 'first']);
});

cleanTest('a repair leaves whole records as they are on the disk', async ({ box }) => {
  const project = new Project(box).commit({ a: 'first' });
  const id = await snapshot(project);
  const writtenAt = () => statSync(join(storeOf(box), `list/${id}.json`)).ctimeMs;
  const before = writtenAt();
  harm(box, INDEX, cut);
  await snapshot(project);
  expect(writtenAt()).toBe(before);
});

for (const how of [empty, garble, remove]) {
  cleanTest(
    `a restore that needs a lost object touches nothing: ${how.name}`,
    releaseIf(how !== garble),
    async ({ box }) => {
      box.settings({ snapshots: { keep: 1 } });
      const project = new Project(box).commit({ lost: 'the first text', fine: 'first' });
      const id = await snapshot(project);
      const blob = project.git('rev-parse', 'HEAD:lost').trim();
      for (const file of ['lost', 'fine', 'added']) project.write(file, 'second');
      harm(box, new RegExp(blob.slice(2)), how);
      const before = contents(project.path);
      expect(await project.json('snapshots', 'restore', id)).toMatchObject({
        error: 'snapshot_damaged',
        message: expect.stringContaining('has lost lost'),
      });
      expect(contents(project.path)).toEqual(before);
      expect(await project.json('snapshots', 'restore', id, 'fine')).toMatchObject({ written: ['fine'] });
    },
  );
}

cleanTest('a lost list of files and a damaged record are refused, and stop no later snapshot', async ({ box }) => {
  const project = new Project(box).commit({ a: 'first' });
  const withoutTree = await snapshot(project);
  project.write('a', 'second');
  const withoutRecord = await snapshot(project);
  project.write('a', 'third');
  harm(box, new RegExp(project.git('rev-parse', 'HEAD^{tree}').trim().slice(2)), empty);
  harm(box, new RegExp(`list/${withoutRecord}`), cut);
  for (const id of [withoutRecord, withoutTree])
    expect(await project.json('snapshots', 'restore', id)).toMatchObject({ error: 'snapshot_damaged' });
  expect(project.read('a')).toBe('third');
  harm(box, INDEX, cut);
  const id = await snapshot(project);
  project.write('a', 'fourth');
  await project.json('snapshots', 'restore', id);
  expect(project.read('a')).toBe('third');
  expect((await box.run('log')).stdout).toContain(`list/${withoutRecord}.json`);
});

cleanTest('dropping old snapshots from packs frees their objects, and keeps the rest', async ({ box }) => {
  box.settings({ snapshots: { keep: 1 } });
  const project = new Project(box);
  const write = (text: string, count: number) => {
    for (let file = 0; file < count; file++) project.write(`${file}`, `${text} ${file}`);
  };
  write('first', 80);
  await snapshot(project);
  write('second', 60);
  await Promise.all(Array.from({ length: 11 }, () => project.cli(['snapshot'], '{}')));
  const objects = ['--git-dir', storeOf(box), 'cat-file', '--batch-all-objects', '--batch-check'];
  expect(project.git(...objects).match(/ blob /g)).toHaveLength(80);
  const [whole, id] = [contents(project.path), await snapshot(project)];
  write('third', 80);
  await project.json('snapshots', 'restore', id);
  expect(contents(project.path)).toEqual(whole);
});

cleanTest('a store in the first layout, with no inventory, lists and restores', async ({ box }) => {
  const project = new Project(box).commit({ '.gitignore': '.env', secret: 'first' });
  await snapshot(project);
  const store = storeOf(box);
  rmSync(store, { recursive: true });
  const git = (...args: string[]) => project.git('--git-dir', store, '--work-tree', project.path, ...args).trim();
  project.git('init', '--bare', '--template=', store);
  git('-c', 'core.splitIndex=true', 'add', '-A');
  const tree = git('write-tree');
  git('update-ref', 'refs/snapshots/mfy3k2a1', tree);
  const modes = { format: 1, umask: 0o022, unusual: [['secret', 0o600]] };
  const listed = { at: 1, prompt: 'long ago', files: 2, cwd: project.path };
  mkdirSync(join(store, 'list'));
  writeFileSync(join(store, 'list/mfy3k2a1.json'), JSON.stringify({ ...modes, ...listed, tree }));
  writeFileSync(join(store, 'notes.json'), JSON.stringify({ ...modes, recent: [], userStamp: '1,2' }));

  for (const file of ['secret', 'added', '.env']) project.write(file, 'second');
  expect((await project.json('snapshots', 'list')).snapshots).toEqual([{ id: 'mfy3k2a1', ...listed }]);
  expect(await project.json('snapshots', 'restore', 'mfy3k2a1')).toMatchObject({ files: 2 });
  const { mode } = statSync(join(project.path, 'secret'));
  expect([project.read('secret'), mode & 0o777, project.read('.env')]).toEqual(['first', 0o600, 'second']);
});
