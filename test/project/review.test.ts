import {
  chmodSync,
  existsSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { describe, expect } from 'vitest';
import { installStandInGh, Project, TWENTY_LINES } from '../support/project.ts';
import { installStandInAgent, sharedTest } from '../support/window.ts';

/** The window's active block, its second, is a terminal in the project. */
const test = sharedTest.extend<{ project: Project }>({
  project: async ({ box, win }, use) => {
    const project = new Project(box).commit({
      'a.txt': TWENTY_LINES,
      'b #1.txt': 'b\n',
      gone: 'gone\n',
      'run.sh': '',
      kind: 'file\n',
    });
    await win.do('tab.new:shop');
    await use(project);
  },
});

const COPY = '.local/share/tiller/copies/shop-copy-1';

describe('the review', () => {
  test("accepts and puts back every kind of change, whatever the user's git prints", async ({ win, project }) => {
    for (const setting of ['diff.noprefix true', 'color.ui always', 'diff.external false', 'apply.whitespace error'])
      project.git('config', ...setting.split(' '));
    project.write('a.txt', `added \r\n${TWENTY_LINES.replace('line-10.\n', '').replace('line-20.\n', 'no end')}`);
    project.write('b #1.txt', 'diff --git a/x b/x\n@@ -1 +1 @@\n');
    project.write('新 *.txt', '<button>');
    writeFileSync(`${project.path}/binary`, Buffer.from([0, 1]));
    for (const name of ['gone', 'kind']) rmSync(`${project.path}/${name}`);
    symlinkSync('a.txt', `${project.path}/kind`);
    chmodSync(`${project.path}/run.sh`, 0o755);
    await win.run('button', 'review');
    expect(project.git('diff', '--cached', '--name-only')).toBe('');
    const controls = await win.ui();
    expect(controls.filter(({ id }) => !id)).toEqual([]);
    expect(controls.filter(({ kind }) => kind === 'row').map(({ name }) => name)).toEqual([
      'a.txt',
      'b #1.txt',
      'binary',
      'gone',
      'kind',
      'run.sh',
      '新 *.txt',
    ]);

    await win.run('press', 'review.accept:a.txt#2');
    expect((await win.run('read')).match(/^a\.txt.*/gm)).toEqual(['a.txt#1', 'a.txt#2 (accepted)', 'a.txt#3']);
    await win.do('review.accept:a.txt#3');
    expect(project.git('show', ':a.txt')).toBe(project.read('a.txt').replace('added \r\n', ''));
    for (const change of ['b #1.txt', 'binary']) await win.do(`review.accept:${change}`);
    for (const change of ['a.txt#3', 'a.txt#1', 'a.txt#1', 'b #1.txt', 'binary', 'gone', 'kind', 'run.sh', '新 *.txt'])
      await win.do(`review.put-back:${change}`);
    expect(project.git('status', '--porcelain')).toBe('');
    const { snapshots } = await project.json('snapshots', 'list');
    await project.json('snapshots', 'restore', snapshots.at(-1).id);
    expect(project.read('新 *.txt')).toBe('<button>');
  });

  test('refuses a hunk whose file has changed since it was shown, even once the view has caught up', async ({
    win,
    project,
    box,
  }) => {
    project.write('a.txt', TWENTY_LINES.replace('line-2.', 'seen'));
    await win.do('view.open:review');
    const { action = '' } = (await win.control('review.put-back:a.txt')) ?? {};
    project.write('a.txt', TWENTY_LINES.replace('line-2.', 'never seen'));
    project.write('more', '');
    await win.run('wait', 'tabs.1.blocks.1.files', '2');
    for (const stale of ['review.put-back:a.txt#1', 'review.accept:a.txt'])
      expect(await box.json('do', stale)).toMatchObject({ error: 'file_changed' });
    expect(await win.run('read')).toContain('+never seen');
    expect(await box.json('do', action)).toMatchObject({ error: 'file_changed' });
    expect(await box.json('do', 'review.accept:a.txt#2')).toMatchObject({ error: 'change_not_found' });
    const agent = await box.agent({ cwd: project.path });
    expect(await win.answer('refuse', agent.attempt('window_do', { action: 'review.put-back:a.txt' }))).toMatchObject({
      error: 'approval_refused',
    });
    expect(project.read('a.txt')).toContain('never seen');
  });

  test('puts nothing back over what no snapshot holds, and keeps a private file private', async ({
    win,
    project,
    box,
  }) => {
    project.commit({ data: 'file', '.env': 'old', 'd/a': '', secret: 'one' });
    project.git('rm', '--cached', '.env');
    for (const name of ['data', 'd', 'gone']) rmSync(`${project.path}/${name}`, { recursive: true });
    project.write('.git/info/exclude', '*.db\n.env\n/d\n');
    const precious = ['data/my.db', '.env', 'd'];
    for (const name of [...precious, 'secret']) project.write(name, 'precious');
    project.git('init', 'gone');
    chmodSync(`${project.path}/secret`, 0o600);
    await win.do('view.open:review');
    for (const change of ['data', '.env', 'd/a', 'gone'])
      expect(await box.json('do', `review.put-back:${change}`)).toMatchObject({ error: 'file_exists' });
    for (const name of precious) expect(project.read(name)).toBe('precious');
    await win.do('review.put-back:secret');
    expect([project.read('secret'), statSync(`${project.path}/secret`).mode & 0o777]).toEqual(['one', 0o600]);
  });

  test('refuses to put back a file that is too large for its snapshot', async ({ win, project, box }) => {
    truncateSync(project.write('data.sqlite', ''), 3 * 2 ** 20);
    box.settings({ snapshots: { maxMiB: 1 } });
    project.write('small', '');
    await win.do('review.put-back:small');
    expect(await box.json('do', 'review.put-back:data.sqlite')).toMatchObject({ error: 'snapshot_skipped' });
    const agent = await box.agent({ cwd: project.path });
    expect(
      await win.answer('approve', agent.attempt('window_do', { action: 'review.put-back:data.sqlite' })),
    ).toMatchObject({
      error: 'snapshot_skipped',
    });
    expect(project.git('status', '--porcelain')).toBe('?? data.sqlite\n');
    await win.run('do', 'review.put-back:data.sqlite', '--confirm');
    expect(project.git('status', '--porcelain')).toBe('');
  });

  test('commits only what was shown, and a commit that fails leaves the index alone', async ({ win, project, box }) => {
    const submodule = new Project(box, 'shop/module').commit({ one: '' });
    project.commit({});
    submodule.commit({ two: '' });
    project.write('meant', 'text');
    project.git('add', '--intent-to-add', 'meant');
    project.write('a.txt', TWENTY_LINES.replace('line-2.', 'one').replace('line-19.', '\x1b[2Jtwo'));
    await win.do('review.accept:a.txt#1');
    project.write('late', '');
    project.git('init', 'inner');
    project.write('inner/file', '');
    for (const action of ['review.commit:Work', 'review.put-back:late'])
      expect(await box.json('do', action)).toMatchObject({ error: 'file_changed', path: 'late' });
    expect(await win.run('read')).toContain('+\\x1b[2Jtwo');
    const index = project.read('.git/index');
    const hook = project.write('.git/hooks/pre-commit', '#!/bin/sh\necho no >&2; exit 1\n', 0o755);
    expect(await box.json('do', 'review.commit:Work')).toMatchObject({ message: 'git commit failed: no' });
    expect(project.read('.git/index')).toBe(index);
    rmSync(hook);
    await win.do('review.commit:Work');
    expect(project.git('status', '--porcelain')).toBe(' M a.txt\n A meant\n M module\n?? inner/\n?? late\n');
  });

  test('works before the first commit, and says when there is no repository', async ({ win, box }) => {
    const project = new Project(box, 'young');
    project.write('first', 'one\n');
    await win.do('tab.new:young');
    expect(await box.json('do', 'review.commit:First')).toMatchObject({ error: 'not_a_repository' });
    project.git('init');
    expect(await box.json('do', 'copy.new')).toMatchObject({ error: 'no_commit' });
    await win.do('review.commit:-m "First" $(x)');
    expect(project.git('log', '--format=%s', '--name-only')).toBe('-m "First" $(x)\n\nfirst\n');
  });
});

describe('a copy', () => {
  test('that holds changes or commits is kept, and can be opened again', async ({ win, project, box }) => {
    await win.do('copy.new');
    box.write(`${COPY}/new.txt`, 'work');
    await win.do('block.close');
    await win.do('copy.open:copy-1');
    await win.do('review.commit:Work');
    await win.do('tab.close');
    expect(await win.events(/copy\.(kept|removed)/)).toMatchObject([
      { kind: 'copy.kept', root: project.path, dirty: true, ahead: 0 },
      { kind: 'copy.kept', dirty: false, ahead: 1 },
    ]);
    expect(box.read(`${COPY}/new.txt`)).toBe('work');
    expect(await box.json('do', 'copy.new:copy-1')).toMatchObject({ error: 'copy_exists' });
    await win.do('copy.new');
    await win.run('quit');
    expect(existsSync(box.path(COPY.replace('-1', '-2')))).toBe(true);
  });

  test("is kept for work that git's status doesn't show", async ({ win, project, box }) => {
    project.commit({ '.gitignore': 'vendor/\n' });
    await win.do('copy.new');
    project.git('-C', box.path(COPY), 'update-index', '--assume-unchanged', 'gone');
    await win.do('block.close');
    await win.do('copy.open:copy-1');
    project.git('-C', box.path(COPY), 'update-index', '--no-assume-unchanged', 'gone');
    project.git('init', box.path(`${COPY}/vendor/library`));
    await win.do('block.close');
    expect(await win.events(/copy\.(kept|removed)/)).toMatchObject([{ kind: 'copy.kept' }, { kind: 'copy.kept' }]);
  });

  test('is not merged over an ignored file, or from the middle of a rebase', async ({ win, project, box }) => {
    project.commit({ 'old/file': 'text' }).git('config', 'merge.directoryRenames', 'true');
    await win.do('copy.new');
    box.write(`${COPY}/old/.env`, 'theirs');
    await win.do('review.commit:Theirs');
    project.git('mv', 'old', 'new');
    project.commit({ '.gitignore': '.env\n', 'new/.env': 'mine' });
    expect(await box.json('do', 'review.merge')).toMatchObject({
      error: 'merge_refused',
      message: expect.stringContaining('.env'),
    });
    expect(project.read('new/.env')).toBe('mine');
    project.git('-C', box.path(COPY), '-c', 'sequence.editor=sed -i.old s/^pick/edit/', 'rebase', '-i', 'HEAD~');
    expect(await box.json('do', 'review.merge')).toMatchObject({
      message: expect.stringContaining('middle of a merge or a rebase'),
    });
  });

  for (const trouble of ['a conflict', 'an edit in the project', 'a hook that refuses'] as const) {
    test(`whose merge meets ${trouble} leaves the project exactly as it was`, async ({ win, project, box }) => {
      await win.do('copy.new');
      for (const file of ['a.txt', 'new.txt']) box.write(`${COPY}/${file}`, 'theirs\n');
      await win.do('review.commit:Theirs');
      project.commit(trouble === 'a conflict' ? { 'a.txt': 'ours\n' } : { other: '' });
      project.write(trouble === 'an edit in the project' ? 'a.txt' : 'b #1.txt', 'not committed\n');
      if (trouble === 'a hook that refuses') project.write('.git/hooks/pre-merge-commit', '#!/bin/sh\nexit 1\n', 0o755);
      const state = () => [
        project.git('rev-parse', 'HEAD'),
        project.git('status', '--porcelain'),
        project.git('diff'),
        existsSync(`${project.path}/.git/MERGE_HEAD`),
      ];
      const before = state();
      expect(await box.json('do', 'review.merge')).toMatchObject(
        trouble === 'a conflict' ? { error: 'merge_conflict', files: ['a.txt'] } : { error: 'git_failed' },
      );
      expect(state()).toEqual(before);
    });
  }
});

test('a private repository and a pull request go through gh, which may be missing or logged out', async ({
  win,
  project,
  box,
  skip,
}) => {
  skip(['/usr/bin/gh', '/usr/local/bin/gh'].some(existsSync), 'needs a machine without gh');
  expect(await box.json('do', 'project.github')).toMatchObject({ error: 'gh_not_found' });
  installStandInGh(box);
  box.write('gh-logged-out', '');
  expect(await box.json('do', 'review.pr')).toMatchObject({
    error: 'gh_logged_out',
    message: expect.stringContaining('gh auth login'),
  });
  rmSync(box.path('gh-logged-out'));
  expect(await box.json('do', 'project.github')).toMatchObject({ asked: true });
  expect(existsSync(box.path('gh-calls'))).toBe(false);
  await win.run('press', 'confirm.yes');

  project.git('init', '--bare', box.path('remote.git'));
  project.git('remote', 'add', 'origin', box.path('remote.git'));
  expect(await box.json('do', 'review.pr')).toMatchObject({ error: 'pr_refused' });
  await win.do('copy.new');
  box.write(`${COPY}/new.txt`, 'work');
  await win.do('review.commit:Work');
  await win.do('review.pr');
  expect(project.git('ls-remote', 'origin')).toContain('refs/heads/tiller/copy-1');
  expect(readFileSync(box.path('gh-calls'), 'utf8')).toBe(
    `repo create shop --private --source ${project.path} --remote origin --push\npr create --fill --head tiller/copy-1\n`,
  );
  expect(await win.events(/github|\.pr/)).toMatchObject([
    { kind: 'project.github', folder: project.path, url: 'https://github.example/me/shop/repo' },
    { kind: 'review.pr', branch: 'tiller/copy-1', url: 'https://github.example/me/shop/pr' },
  ]);
});

test('publishing asks first, and then goes to the agent; packing and snapshots are actions too', async ({
  win,
  project,
  box,
}) => {
  expect(await box.json('do', 'project.publish')).toMatchObject({ error: 'agent_not_found' });
  installStandInAgent(box);
  await win.do('agent.claude');
  expect(await box.json('do', 'project.publish')).toMatchObject({ asked: true });
  await win.do('confirm.yes');
  await win.shows(/heard Publish this project/, win.id(2));
  await win.do('project.pack');
  expect(await win.events(/^project/)).toMatchObject([
    { kind: 'project.publish', folder: project.path },
    { kind: 'project.packed' },
  ]);

  await win.do('snapshots.take:Before the mistake');
  project.write('a.txt', 'a mistake');
  await win.do('snapshots.list');
  await win.run('press', 'Before the mistake');
  expect(project.read('a.txt')).toBe(TWENTY_LINES);
});
