import { chmodSync, readFileSync, rmSync, statSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { cleanTest } from '../support/clean-home.ts';
import { Project } from '../support/project.ts';
import { test } from '../support/sandbox.ts';
import { contents, raw, snapshot, storeFiles } from '../support/snapshots.ts';

const RULES = '.env*\n*.db*\ndata/\nnode_modules\ndist\n';

cleanTest(
  'a restore brings back the ignored files that are missing, and nothing that can be made again',
  async ({ box }) => {
    const project = new Project(box).commit({ '.gitignore': RULES, 'web/a': '' });
    project.write('.git/info/exclude', 'notes\n');
    box.write('.config/git/ignore', '*.mine\n');
    const own = ['.env', 'web/.env.local', 'data/deep/one', 'notes', 'new/a.mine', 'inner/.env'];
    for (const file of [...own, 'inner/code']) project.write(file, `first ${file}`, 0o600);
    project.write('inner/.gitignore', '.env');
    project.git('init', 'inner');
    writeFileSync(raw(project.path, '\xff\n.db'), 'odd');
    symlinkSync('.env', `${project.path}/.env.link`);
    chmodSync(`${project.path}/data`, 0o700);
    const before = contents(project.path);
    for (const file of ['node_modules/a/.env', 'web/dist/a', 'data/__pycache__/a']) project.write(file, 'made');
    const id = await snapshot(project);

    for (const name of [...own, '\xff\n.db', '.env.link', 'node_modules', 'web/dist', 'data', 'new'])
      rmSync(raw(project.path, name), { recursive: true });
    project.write('added', '');
    expect(await project.json('snapshots', 'restore', id)).toMatchObject({
      written: [...own, '\ufffd\n.db', '.env.link'].sort(),
      deleted: ['added'],
      left: [],
    });
    expect(contents(project.path)).toEqual(before);
    expect(statSync(`${project.path}/data`).mode & 0o777).toBe(0o700);
  },
);

cleanTest('a changed one is named, and is put back by its path, which can be undone', async ({ box }) => {
  const project = new Project(box).commit({ '.gitignore': RULES, code: 'first' });
  for (const file of ['.env', 'data/a,b', 'other.db']) project.write(file, 'first');
  const id = await snapshot(project);
  for (const file of ['.env', 'data/a,b', 'other.db', 'data/new', 'code']) project.write(file, 'later');
  const { stdout } = await project.run(['snapshots', 'restore', id]);
  expect(stdout).toMatch(/stayed: \.env, data\/a,b, other\.db\. .*\nwrote code\n$/);
  expect(project.read('.env')).toBe('later');

  project.write('code', 'later');
  const before = contents(project.path);
  for (const [path, error] of [
    ['../x', 'invalid_argument'],
    ['typo', 'file_not_found'],
  ] as const)
    expect(await project.json('snapshots', 'restore', id, '.env', path)).toMatchObject({ error });
  expect(contents(project.path)).toEqual(before);
  const { undo, written } = await new Project(box, 'shop/data').json('snapshots', 'restore', id, '../.env', '.', 'a,b');
  expect(written).toEqual(['.env', 'data/a,b']);
  const texts = ['.env', 'data/a,b', 'other.db', 'data/new', 'code'].map((file) => project.read(file));
  expect(texts).toEqual(['first', 'first', 'later', 'later', 'later']);
  await project.json('snapshots', 'restore', undo);
  expect(contents(project.path)).toEqual(before);
});

cleanTest("a database's journal comes and goes only with the database", async ({ box }) => {
  const project = new Project(box).commit({ '.gitignore': RULES });
  for (const file of ['dev.db', 'dev.db-wal']) project.write(file, 'first');
  const id = await snapshot(project);
  rmSync(`${project.path}/dev.db-wal`);
  for (const file of ['dev.db', 'dev.db-journal']) project.write(file, 'later');
  expect(await project.json('snapshots', 'restore', id)).toMatchObject({ files: 0, left: ['dev.db'] });
  expect(await project.json('snapshots', 'restore', id, 'dev.db')).toMatchObject({
    written: ['dev.db', 'dev.db-wal'],
    deleted: ['dev.db-journal'],
  });
});

cleanTest('large ones are named and never touched, and crowd out no small one', async ({ box }) => {
  const project = new Project(box).commit({ '.gitignore': RULES });
  for (const file of ['.env', 'dev.db', 'data/0']) project.write(file, 'first');
  const id = await snapshot(project);
  truncateSync(`${project.path}/dev.db`, 11 * 2 ** 20);
  for (let file = 0; file < 1001; file++) project.write(`data/${file}`, 'later');
  rmSync(`${project.path}/.env`);
  const { written, deleted, leftOut } = await project.json('snapshots', 'restore', id, '.');
  expect([written, deleted, leftOut.sort()]).toEqual([['.env'], [], ['data/', 'dev.db']]);
  expect([statSync(`${project.path}/dev.db`).size, project.read('data/0')]).toEqual([11 * 2 ** 20, 'later']);
});

test("they are private, in no backup, and never Tiller's own files", async ({ box }) => {
  const project = new Project(box).commit({ '.gitignore': `${RULES}.tiller` });
  box.config = `${project.path}/.tiller`;
  project.write('.env', 'the password');
  await snapshot(project);
  expect(await project.json('snapshots', 'take')).toMatchObject({ files: 2 });
  expect(storeFiles(box).filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  await box.run('backup', box.path('backup.zip'));
  expect(readFileSync(box.path('backup.zip'), 'latin1')).not.toMatch(/snapshots|\.env/);
});

test('an agent needs consent to put one back, and never reverts the settings that bind it', async ({ box }) => {
  const project = new Project(box).commit({ '.gitignore': RULES });
  box.config = `${project.path}/tiller`;
  project.write('.env', 'first');
  project.write('tiller/settings.json', '{}');
  const id = await snapshot(project);
  project.write('.env', 'later');
  project.write('tiller/settings.json', '{"guard": {"fence": true}}');
  const agent = await box.agent({ cwd: project.path });
  const request = { operation: 'restore', id, paths: ['.env', 'tiller'] };
  expect(await agent.attempt('window_snapshots', request)).toMatchObject({
    error: 'confirmation_required',
    what: expect.stringContaining('.env'),
  });
  expect(await agent.call('window_snapshots', { ...request, confirm: true })).toMatchObject({ written: ['.env'] });
  expect(project.read('tiller/settings.json')).toContain('fence');
});
