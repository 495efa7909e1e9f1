import { chmodSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { cleanTest } from '../support/clean-home.ts';
import { Project } from '../support/project.ts';
import { releaseIf } from '../support/release.ts';
import { finish } from '../support/sandbox.ts';
import { contents, raw, snapshot } from '../support/snapshots.ts';

const ODD_NAMES = ['-rf', ':(top)*', 'new\nline "q" \\b', 'caf\xe9', Buffer.from('語.txt').toString('latin1'), ' '];

for (const kind of ['a repository', 'a repository with no commit', 'a plain folder']) {
  cleanTest(
    `restoring is exact and can be undone in ${kind}, whose git is untouched`,
    releaseIf(kind === 'a repository with no commit'),
    async ({ box }) => {
      const project = new Project(box);
      const at = (name: string) => raw(project.path, name);
      const first = {
        'crlf.txt': 'a\r\nb\n$Id$',
        '.gitattributes': '* text=auto ident',
        gone: 'x',
        'dir/file': 'x',
        'linked/file': 'x',
        plain: 'x',
        secret: 'x',
        same: '1',
      };
      for (const [file, content] of Object.entries(first)) project.write(file, content);
      if (kind === 'a repository') {
        project.commit({});
        project.write('gone', 'stashed');
        project.git('stash');
      }
      if (kind !== 'a plain folder') {
        project.git('init');
        project.git('config', 'core.autocrlf', 'true');
        project.git('add', 'plain');
      }
      for (const name of ODD_NAMES) writeFileSync(at(name), name);
      writeFileSync(at('binary'), Buffer.from([0, 255, 13, 10, 128]));
      project.write('run.sh', '', 0o750);
      symlinkSync('/no/such', at('link'));
      await snapshot(project);
      chmodSync(at('secret'), 0o600);
      const id = await snapshot(project);
      const before = contents(project.path);

      for (const name of [...ODD_NAMES, 'gone', 'dir', 'link', 'plain', 'linked'])
        rmSync(at(name), { recursive: true });
      for (const file of ['dir', 'link', 'plain/inner', 'fresh/deep/file', 'binary', 'crlf.txt', 'same'])
        project.write(file, '2');
      box.write('outside/file', 'not ours');
      symlinkSync(box.path('outside'), at('linked'));
      chmodSync(at('secret'), 0o644);
      chmodSync(at('run.sh'), 0o444);
      const after = contents(project.path);

      const { undo, left } = await project.json('snapshots', 'restore', id);
      expect(contents(project.path)).toEqual(before);
      expect([left, existsSync(at('fresh')), box.read('outside/file')]).toEqual([[], false, 'not ours']);
      await project.json('snapshots', 'restore', undo);
      expect(contents(project.path)).toEqual(after);
    },
  );
}

cleanTest('a file that has become ignored keeps its text, and empty folders are no obstacle', async ({ box }) => {
  const project = new Project(box).commit({ '.gitignore': '', file: 'text' });
  project.write('.env', 'first');
  const id = await snapshot(project);
  project.write('.gitignore', '.env\n');
  project.write('.env', 'second');
  rmSync(`${project.path}/file`);
  mkdirSync(`${project.path}/file/empty/too`, { recursive: true });
  expect((await project.json('snapshots', 'restore', id)).left).toEqual(['.env']);
  expect([project.read('.env'), project.read('file')]).toEqual(['second', 'text']);
});

cleanTest(
  'ignored files are left alone, whichever side ignores them, and tracked ones never count as ignored',
  async ({ box }) => {
    const project = new Project(box).commit({ 'kept.log': 'tracked' });
    box.write('ignore-everywhere', '*.mine\n');
    project.git('config', 'core.excludesFile', box.path('ignore-everywhere'));
    project.write('.git/info/exclude', '*.local\n');
    for (const file of ['.env', 'a.log', 'a.local', 'a.mine', 'inner/code']) project.write(file, 'first');
    project.git('init', 'inner');
    project.write('.gitignore', '.env\n*.log\n');
    const id = await snapshot(project);
    project.write('built', 'output');
    await snapshot(project);
    for (const file of ['.env', 'a.log', 'a.local', 'a.mine', 'kept.log', 'inner/code']) project.write(file, 'second');
    project.write('.gitignore', 'built\n');

    expect((await project.json('snapshots', 'restore', id)).left.sort()).toEqual([
      '.env',
      'a.local',
      'a.log',
      'a.mine',
      'built',
    ]);
    const files = ['.env', 'a.log', 'a.local', 'a.mine', 'built', 'kept.log', 'inner/code', '.gitignore'];
    expect(files.map((file) => project.read(file))).toEqual([
      'second',
      'second',
      'second',
      'second',
      'output',
      'tracked',
      'first',
      '.env\n*.log\n',
    ]);
  },
);

cleanTest('the list is newest first, old ones go, and hooks that race each get theirs', async ({ box }) => {
  const project = new Project(box);
  box.settings({ snapshots: { keep: 2 } });
  project.write('a', '1');
  await Promise.all(Array.from({ length: 12 }, () => project.cli(['snapshot'], '{"prompt": "racing"}')));
  expect((await project.json('snapshots', 'list')).snapshots).toHaveLength(12);
  const id = await snapshot(project, 'last');
  expect(JSON.parse((await project.run(['snapshots', 'list'])).stdout)).toEqual([
    { id, at: expect.any(Number), prompt: 'last', cwd: project.path, files: 1 },
    expect.objectContaining({ prompt: 'racing' }),
  ]);
  project.write('a', '2');
  expect(await project.json('snapshots', 'restore', 'nothing')).toMatchObject({ error: 'snapshot_not_found' });
  const agent = await box.agent({ cwd: project.path });
  expect(await agent.attempt('window_snapshots', { operation: 'restore', id })).toMatchObject({
    error: 'confirmation_required',
  });
  await agent.call('window_snapshots', { operation: 'restore', id, confirm: true });
  expect(project.read('a')).toBe('1');
  expect((await box.run('events', '--no-follow')).stdout).toMatch(
    /"kind":"snapshot.restored".*"prompt":"last","files":1/,
  );
});

cleanTest('the home folder is skipped with a note, and the turn goes on', async ({ box }) => {
  const hook = box.spawn(['snapshot']);
  hook.stdin?.end('{}');
  expect(await finish(hook)).toMatchObject({ code: 0, stdout: '', stderr: expect.stringContaining('home folder') });
});

cleanTest('an agent that was started further down in a repository finds its snapshots from there', async ({ box }) => {
  new Project(box).commit({ 'web/a': 'first' });
  const web = new Project(box, 'shop/web');
  await web.cli(['snapshot'], '{}', { CLAUDE_PROJECT_DIR: web.path });
  web.write('a', 'second');
  await web.json('snapshots', 'restore', (await web.json('snapshots', 'list')).snapshots[0].id);
  expect(web.read('a')).toBe('first');
});
