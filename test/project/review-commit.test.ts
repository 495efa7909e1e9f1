import { chmodSync, existsSync, rmSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { installStandInGh, Project, TWENTY_LINES } from '../support/project.ts';
import { sharedTest } from '../support/window.ts';

const test = sharedTest.extend<{ project: Project }>({
  project: async ({ box, win }, use) => {
    const project = new Project(box).commit({ 'a.txt': TWENTY_LINES, b: 'b\n', gone: 'gone\n', quiet: 'quiet\n' });
    await win.do('tab.new:shop');
    await use(project);
  },
});

const COPY = '.local/share/tiller/copies/shop-copy-1';

const lines = (...changed: number[]) =>
  changed.reduce((text, at) => text.replace(`line-${at}.`, `new ${at}`), TWENTY_LINES);
const lastCommit = (project: Project) => project.git('show', '--format=', '--name-status', '--ignore-submodules=none');

describe('a commit', () => {
  test('holds only what was accepted, and leaves the rest in the working tree and the index', async ({
    win,
    project,
    box,
  }) => {
    project.write('a.txt', lines(10));
    project.write('quiet', 'staged elsewhere\n');
    project.git('add', '.');
    project.write('quiet', 'quiet\n');
    project.write('a.txt', lines(2, 19));
    chmodSync(`${project.path}/a.txt`, 0o755);
    for (const name of ['b', 'junk', 'slip']) project.write(name, 'accepted\n');
    rmSync(`${project.path}/gone`);
    for (const change of ['a.txt#1', 'b']) await win.do(`review.accept:${change}`);
    project.write('b', 'written after it was accepted\n');
    await win.run('read');
    await win.do('review.commit:Part');
    expect(lastCommit(project)).toBe('M\ta.txt\nM\tb\n');
    expect(project.git('show', 'HEAD:a.txt', 'HEAD:b')).toBe(`${lines(2)}accepted\n`);
    expect(project.git('ls-tree', 'HEAD', 'a.txt')).toMatch(/^100644/);
    expect(project.git('show', ':a.txt', ':quiet')).toBe(`${lines(2, 10)}staged elsewhere\n`);
    expect(project.git('status', '--porcelain')).toBe('MM a.txt\n M b\n D gone\nMM quiet\n?? junk\n?? slip\n');

    await win.do('review.accept:slip');
    project.git('reset', '-q', 'slip');
    expect(await box.json('do', 'review.commit:Rest')).toMatchObject({ error: 'file_changed', path: 'slip' });
    await win.do('review.accept:slip');
    await win.run('press', 'review.unaccept:slip');
    await win.do('review.commit:Rest');
    expect(lastCommit(project)).toBe('M\ta.txt\nM\tb\nD\tgone\nA\tjunk\nA\tslip\n');
    expect(project.git('status', '--porcelain')).toBe('MM quiet\n');
  });

  test('holds what its dialog listed, whatever is written while that is open', async ({ win, project, box }) => {
    project.write('b', 'shown\n');
    await win.do('view.open:review');
    await win.run('press', 'review.commit');
    project.write('late', '');
    await win.run('wait', 'tabs.1.blocks.1.files', '2');
    await win.ui();
    await win.run('type', 'prompt.text', 'First\n');
    expect(lastCommit(project)).toBe('M\tb\n');

    await win.run('press', 'review.commit');
    project.write('late', 'never shown');
    project.write('later', '');
    await win.run('wait', 'tabs.1.blocks.1.files', '2');
    for (const _ of ['once', 'again']) {
      await win.ui();
      expect(await box.json('type', 'prompt.text', 'Second\n')).toMatchObject({ error: 'file_changed', path: 'late' });
    }
    await win.do('panel.close');
    await win.run('press', 'review.commit');
    expect(await win.control('prompt.text')).toMatchObject({ value: 'Second' });
    project.write('.git/hooks/pre-commit', '#!/bin/sh\necho formatted > late; git add late; echo > by-hook\n', 0o755);
    expect((await box.json('press', 'prompt.submit')).note).toMatch(/hooks changed or added late\.$/);
    expect(project.git('show', 'HEAD:late')).toBe('formatted\n');
    expect(project.git('status', '--porcelain')).toBe('?? by-hook\n');
    expect(await box.json('do', 'review.commit:Third')).toMatchObject({ error: 'file_changed', path: 'by-hook' });
  });

  test("and a merge leave out files past the list's end, or cut from a read", async ({ win, project, box }) => {
    await win.do('copy.new');
    const copy = new Project(box, COPY);
    for (let number = 1000; number < 1303; number++) copy.write(`f${number}`, '');
    await win.do('view.open:review');
    expect(await win.run('read', '--max-bytes', '20')).toMatch(/^[^f]*f1302 added\n$/);
    await win.do('review.commit:Listed');
    expect(copy.git('status', '--porcelain')).toBe('?? f1300\n?? f1301\n');
    expect(await box.json('do', 'review.commit:More')).toMatchObject({ error: 'nothing_to_commit' });
    copy.commit({});
    expect(await box.json('do', 'review.merge')).toMatchObject({ error: 'merge_refused' });
    await win.run('press', 'review.more');
    await win.do('review.merge');
    expect(existsSync(`${project.path}/f1301`)).toBe(true);
  });

  test("in a copy doesn't take earlier commits for acceptance, and keeps them", async ({ win, project: _, box }) => {
    await win.do('copy.new');
    const copy = new Project(box, COPY).commit({ 'a.txt': lines(2), b: 'unwanted\n' });
    copy.write('a.txt', lines(2, 10, 19));
    await win.do('review.put-back:b');
    await win.do('review.accept:a.txt#3');
    await win.do('review.commit:Part');
    expect(copy.git('show', 'HEAD:a.txt')).toBe(lines(2, 19));
    expect((await win.run('read')).match(/^(a\.txt|b ).*/gm)).toEqual([
      'a.txt#1 (committed)',
      'a.txt#2',
      'a.txt#3 (committed)',
      'b is back as the project has it, which is not committed',
    ]);
    await win.do('review.commit:Rest');
    expect([lastCommit(copy), copy.git('status', '--porcelain')]).toEqual(['M\ta.txt\nM\tb\n', '']);
  });

  test("doesn't end a merge without all of it", async ({ win, project, box }) => {
    project.git('checkout', '-qb', 'side');
    project.commit({ b: 'side\n', gone: 'side\n' }).git('checkout', '-q', 'main');
    project.git('merge', '--no-ff', '--no-commit', 'side');
    project.write('b', 'edited\n');
    expect(await box.json('do', 'review.commit:Merge')).toMatchObject({ error: 'merge_conflict' });
    await win.do('review.accept:b');
    await win.do('review.commit:Merge');
    expect(project.git('show', 'HEAD:b', 'HEAD^2:b')).toBe('edited\nside\n');
  });
});

test('a submodule that is moved, added or removed in a copy is shown, whatever hides it from git', async ({
  win,
  project,
  box,
}) => {
  const library = new Project(box, 'library').commit({ one: '' });
  const withFiles = ['-c', 'protocol.file.allow=always', 'submodule', '-q'];
  for (const name of ['moved', 'removed']) project.git(...withFiles, 'add', library.path, name);
  project.git('config', '-f', '.gitmodules', 'submodule.moved.ignore', 'all');
  project.git('config', 'diff.ignoreSubmodules', 'all');
  project.commit({});
  await win.do('copy.new');
  const copy = new Project(box, COPY);
  copy.git(...withFiles, 'update', '--init');
  const inner = new Project(box, `${COPY}/moved`).commit({ two: '' });
  const hash = inner.git('rev-parse', 'HEAD').trim();
  await win.do('view.open:review');
  expect(await win.run('read')).toMatch(new RegExp(`^moved modified, submodule\n.*\\+Subproject commit ${hash}`, 's'));
  await win.do('review.put-back:moved');
  expect([await win.run('read'), existsSync(`${inner.path}/two`)]).toEqual(['', false]);

  inner.git('checkout', '-q', hash);
  await win.run('read');
  await win.do('review.accept:moved');
  await win.do('review.commit:Move');
  expect(lastCommit(copy)).toBe('M\tmoved\n');
  copy.git('rm', '-q', 'removed');
  copy.git(...withFiles, 'add', library.path, 'added');
  copy.commit({});
  expect(await box.json('do', 'review.merge')).toMatchObject({ error: 'file_changed' });
  expect((await win.run('read')).match(/^.*, submodule.*/gm)).toEqual([
    'added added, submodule (committed)',
    'moved modified, submodule (committed)',
    'removed deleted, submodule (committed)',
  ]);
  expect(await box.json('do', 'review.put-back:added')).toMatchObject({ error: 'file_exists' });
  expect((await box.json('do', 'review.merge')).note).toContain('git submodule update');
  expect(project.git('rev-parse', 'HEAD:moved').trim()).toBe(hash);
});

test('a merge or a pull request takes no commit that the review has not shown', async ({ win, project, box }) => {
  installStandInGh(box);
  project.git('init', '--bare', box.path('remote.git'));
  project.git('remote', 'add', 'origin', box.path('remote.git'));
  project.git('push', '-q', 'origin', 'main');
  project.commit({ 'private.txt': '' }).git('tag', '-am', 'Private', 'private');
  project.git('config', 'push.followTags', 'true');
  await win.do('copy.new');
  const copy = new Project(box, COPY).commit({ b: 'shown\n' });
  await win.do('view.open:review');
  const refused = async () => {
    for (const action of ['review.merge', 'review.pr'])
      expect(await box.json('do', action)).toMatchObject({ error: 'file_changed' });
  };
  copy.commit({ '.env': 'secret' });
  await refused();
  copy.git('rm', '-q', '.env');
  copy.commit({});
  await refused();
  expect((await win.run('read')).match(/(?<=^commit \w+ ).*/gm)).toEqual([
    'Work; also holds .env',
    'Work; also holds .env',
    'Work',
    '(in the project, not pushed) Work; also holds private.txt',
  ]);
  await win.do('review.pr');
  expect(project.git('ls-remote', 'origin').match(/refs\/.*/g)).toEqual([
    'refs/heads/main',
    'refs/heads/tiller/copy-1',
  ]);
});
