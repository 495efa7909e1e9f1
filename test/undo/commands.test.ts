import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, utimesSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { STALE_MS } from '../../src/project/undo/protect.ts';
import { needs } from '../support/needs.ts';
import { Project } from '../support/project.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { AUTONOMOUS, treeOf, workInProgress } from './support.ts';

async function inGoal(box: Sandbox) {
  const project = workInProgress(box);
  const agent = await box.agent({ cwd: project.path });
  const { goal_id } = await agent.call('os_goal_start', AUTONOMOUS);
  const run = (command: string) => agent.attempt('os_run', { command, goal_id });
  return { project, agent, goal_id, run };
}

test('undo shows what a command destroyed, puts it back, and can be undone', async ({ box }) => {
  const { project, run } = await inGoal(box);
  const before = treeOf(project.path);
  expect(await run('git reset -q --hard; rm -r src .env')).toMatchObject({ exit_code: 0 });
  const after = treeOf(project.path);

  expect((await project.run(['undo'])).stdout).toContain(
    'Undoing the command `git reset -q --hard; rm -r src .env` would change 4 files back:\n  restore  .env\n  restore  src/cart.js\n',
  );
  expect(treeOf(project.path)).toEqual(after);
  const { undo } = await project.json('undo', '--confirm');
  expect(treeOf(project.path)).toEqual(before);
  expect(await project.json('undo', '--confirm')).toMatchObject({ files: 0 });

  await project.json('undo', undo, '--confirm');
  expect(treeOf(project.path)).toEqual(after);
  await box.killRuntime();
  await project.json('undo', '--confirm');
  expect(treeOf(project.path)).toEqual(before);
  expect(await project.json('undo', 'nothing')).toMatchObject({ error: 'snapshot_not_found' });
});

test("undo leaves the person's and another agent's changes, and names a file that both changed", async ({ box }) => {
  const { project, run } = await inGoal(box);
  await run('rm -r src; echo gone > notes.txt');
  project.write('notes.txt', 'the person wrote this\n');
  project.write('README.md', 'and this\n');
  await (await box.agent({ cwd: project.path })).run('echo other > other.txt');

  const { id, ...reply } = await project.json('undo', '--confirm');
  expect(reply).toMatchObject({ written: ['src/cart.js', 'src/new.js', 'src/tax.js'], conflicts: ['notes.txt'] });
  expect(['notes.txt', 'README.md', 'other.txt'].map((file) => project.read(file))).toEqual([
    'the person wrote this\n',
    'and this\n',
    'other\n',
  ]);
  await project.json('undo', id, 'notes.txt', '--confirm');
  expect(project.read('notes.txt')).toBe('notes\n');
});

test('a goal that has ended is undone whole, also what a script did unseen, and nothing of the person', async ({
  box,
}) => {
  const { project, agent, goal_id, run } = await inGoal(box);
  const script = box.write(
    'tidy.js',
    "fs = require('fs'); fs.rmSync('src/new.js'); fs.writeFileSync('src/tax.js', '')",
  );
  const before = treeOf(project.path);
  await run(`node '${script}'`);
  await run('rm .env');
  project.write('README.md', 'mine\n');
  await run('true');
  rmSync(`${project.path}/notes.txt`);
  await agent.call('os_goal_update', { goal_id, status: 'cancelled' });

  expect(await project.json('undo', '--confirm')).toMatchObject({ kind: 'goal', left: ['README.md', 'notes.txt'] });
  const { 'notes.txt': _, ...rest } = before;
  expect(treeOf(project.path)).toEqual({ ...rest, 'README.md': expect.stringMatching(/mine/) });
});

test('a question says what it costs, and a command that did not run leaves nothing to undo', async ({ box }) => {
  const project = workInProgress(box);
  const agent = await box.agent({ cwd: project.path });
  const cleans = ['git clean -fdx', 'git clean -fdx -e .env', 'git clean -fX'];
  for (const command of ['rm -r src .env', 'git reset --hard', ...cleans, 'echo > notes.txt'])
    expect(await agent.attempt('os_run', { command })).toMatchObject({ error: 'confirmation_required' });
  expect((await project.json('approvals')).approvals.map(({ cost }: { cost: string }) => cost)).toEqual([
    "deletes 4 files, 2 with uncommitted changes and 1 that git doesn't keep",
    'discards the uncommitted changes in 1 file',
    "deletes 2 files, 1 with uncommitted changes and 1 that git doesn't keep",
    'deletes 1 file, 1 with uncommitted changes',
    "deletes 1 file that git doesn't keep",
    'overwrites 1 file, none with uncommitted changes',
  ]);
  expect(await agent.attempt('os_run', { command: 'rm notes.txt &&', confirm: true })).toMatchObject({
    error: 'incomplete_input',
  });
  await expect.poll(async () => (await project.json('snapshots', 'list')).snapshots).toEqual([]);
});

test('an agent deletes a file of its own unasked, until somebody else changes it', async ({ box }) => {
  const project = workInProgress(box);
  const [agent, other] = [await box.agent({ cwd: project.path }), await box.agent({ cwd: project.path })];
  await agent.run('mkdir tries && echo 1 > tries/a.js && echo 2 > b.js && echo 3 > c.js');
  await agent.run('mv notes.txt mine.txt');
  project.write('c.js', 'the person took this over\n');

  const asked = { error: 'confirmation_required' };
  expect(await other.attempt('os_run', { command: 'rm b.js' })).toMatchObject(asked);
  for (const command of ['rm c.js', 'rm mine.txt'])
    expect(await agent.attempt('os_run', { command })).toMatchObject(asked);
  expect(await agent.run('rm -r tries b.js')).toMatchObject({ exit_code: 0 });
  expect(await project.json('undo', '--confirm')).toMatchObject({ written: ['b.js', 'tries/a.js'] });
});

test('an ignored file too large for other snapshots is saved, and one that cannot be saved is asked about', async ({
  box,
}) => {
  box.settings({ snapshots: { maxMiB: 12 } });
  const { project, run } = await inGoal(box);
  project.write('data/shop.db', 'a'.repeat(11 * 2 ** 20));
  project.write('data/huge.db', 'b'.repeat(13 * 2 ** 20));
  expect(await run('rm data/shop.db')).toMatchObject({ exit_code: 0 });
  await project.json('undo', '--confirm');
  expect(project.read('data/shop.db')).toHaveLength(11 * 2 ** 20);

  expect(await run('rm -r data')).toMatchObject({
    error: 'confirmation_required',
    message: expect.stringContaining("can't be undone because data/huge.db doesn't fit in a snapshot's 12 MiB"),
  });
  project.write('talk.mp4', 'c'.repeat(13 * 2 ** 20));
  expect((await run('rm talk.mp4')).message).toContain("talk.mp4 doesn't fit");
  box.settings({ snapshots: { enabled: false } });
  expect((await run('rm notes.txt')).message).toContain('because snapshots are turned off');
  project.write('intro.mp4', 'ignored, and the only one');
  expect((await run('rm intro.mp4')).message).toContain('because snapshots are turned off');
  project.write('node_modules/a/index.js', '');
  expect(await run('rm -r node_modules; sed -i.bak s/a/b/ README.md')).toMatchObject({ exit_code: 0 });
  expect([project.read('notes.txt'), existsSync(`${project.path}/data/huge.db`)]).toEqual(['notes\n', true]);
});

test('typed commands are undone one by one', async ({ box }) => {
  const project = workInProgress(box);
  const before = treeOf(project.path);
  const session = await (await box.agent({ cwd: project.path })).open();
  for (const text of ['rm notes.txt', 'mv src lib']) await session.settle(await session.send({ text, confirm: true }));

  expect((await project.run(['undo'], { CLAUDECODE: '1' })).stdout).toContain('`mv src lib`');
  await project.json('undo', '--confirm');
  expect(await project.json('undo', '--confirm')).toMatchObject({ written: ['notes.txt'] });
  expect(treeOf(project.path)).toEqual(before);
});

test("commands' snapshots push out neither the person's nor a goal's, and echo takes none", async ({ box }) => {
  box.settings({ snapshots: { keep: 1 } });
  const { project, agent, goal_id, run } = await inGoal(box);
  const { id } = await project.json('snapshots', 'take');
  const prompts = async () =>
    (await project.json('snapshots', 'list')).snapshots.map(({ prompt }: { prompt: string }) => prompt);
  const first = await prompts();
  await run('echo hi');
  expect(await prompts()).toEqual(first);

  await agent.call('os_goal_update', { goal_id, status: 'cancelled' });
  for (let count = 0; count < 8; count++) await agent.run(`echo ${count} > notes.txt`, { confirm: true });
  const last = await prompts();
  expect(last).toEqual(expect.arrayContaining(first));
  expect(last).not.toContain('Before: echo 0 > notes.txt');
  expect((await project.run(['snapshots', 'diff', id])).stdout).toBe(
    `Restoring ${id} would change 1 file. Nothing was changed.\nwould write notes.txt\n`,
  );
  expect(project.read('notes.txt')).toBe('7\n');
});

test("an agent's undo needs approval, and a command's snapshot is listed without its password", async ({ box }) => {
  const { project, run } = await inGoal(box);
  await run('DB_PASSWORD=hunter2hunter2 rm notes.txt');
  const events = async () => (await project.run(['events', '--since', '0', '--no-follow'])).stdout;
  expect((await project.run(['snapshots', 'list'])).stdout).toMatch(/"Before: DB_PASSWORD=(?!hunter2).* rm notes.txt"/);

  const undo = () => project.run(['undo', '--confirm'], { CLAUDECODE: '1' });
  await undo();
  expect(await events()).toMatch(/"approval.used".*"approved_by":"agent".*"what":"undo /);
  expect(project.read('notes.txt')).toBe('notes\n');
});

test("a person's command is saved only as a step of a goal", async ({ box }) => {
  const project = workInProgress(box);
  const { goal_id } = await project.json('goal', 'start', 'Tidy up', '--criterion', 'It is tidy');
  await project.json('session', 'exec', '--goal-id', goal_id, 'git reset --hard');
  await project.json('session', 'exec', 'rm notes.txt');
  expect(await project.json('undo', goal_id, '--confirm')).toMatchObject({
    written: ['src/cart.js'],
    left: ['notes.txt'],
  });
});

test('in the home folder only the files at stake are saved, and an old file that was appended to stays', async ({
  box,
  agent,
}) => {
  for (const file of ['notes.txt', 'old/a.txt', 'history.txt']) box.write(file, `${file}\n`);
  const { goal_id } = await agent.call('os_goal_start', AUTONOMOUS);
  await agent.run('rm -r old; echo > notes.txt; echo more >> history.txt; touch new.txt', { goal_id });

  const [{ id }] = (await box.json('snapshots', 'list')).snapshots;
  expect(await box.json('snapshots', 'restore', id)).toMatchObject({ error: 'snapshot_skipped' });
  expect(await box.json('undo', '--confirm')).toMatchObject({
    written: ['notes.txt', 'old/a.txt'],
    deleted: ['new.txt'],
    unsaved: ['history.txt'],
  });
  expect(['notes.txt', 'old/a.txt', 'history.txt'].map((file) => box.read(file))).toEqual([
    'notes.txt\n',
    'old/a.txt\n',
    'history.txt\nmore\n',
  ]);
});

test('files that were moved among ignored build output are moved back', async ({ box }) => {
  const { project, run } = await inGoal(box);
  project.write('.git/info/exclude', 'dist/\n');
  project.write('dist/app.js', 'built\n');
  const before = treeOf(project.path);
  await run('mv src notes.txt dist/');
  await project.json('undo', '--confirm');
  expect(treeOf(project.path)).toEqual(before);
});

test.for([
  'git clean -fdxq -e .env',
  'git clean -fdxq --exclude .env',
  'git checkout -q .gitignore && git clean -fdq',
  'for folder in src .; do git -C $folder clean -fdxq; done',
])('%s saves an ignored file that other snapshots leave out', async (command, { box }) => {
  const { project, run } = await inGoal(box);
  project.write('.gitignore', `${project.read('.gitignore')}*.wav\n`);
  project.write('talk.wav', 'a'.repeat(11 * 2 ** 20));
  expect(await run(command)).toMatchObject({ exit_code: 0 });
  expect(existsSync(`${project.path}/talk.wav`)).toBe(false);
  await project.json('undo', '--confirm');
  expect(project.read('talk.wav')).toHaveLength(11 * 2 ** 20);
});

test("a submodule's ignored file that other snapshots leave out is saved", async ({ box }) => {
  const { project, run } = await inGoal(box);
  const lib = new Project(box, 'shop/lib').commit({ '.gitignore': '*.wav\n' });
  project.git('submodule', 'add', './lib');
  project.git('submodule', 'absorbgitdirs');
  lib.write('talk.wav', 'a'.repeat(11 * 2 ** 20));
  for (const command of ['git submodule foreach git clean -fdx', 'git submodule deinit -f lib']) {
    expect(await run(command)).toMatchObject({ exit_code: 0 });
    expect(await project.json('undo', '--confirm')).toMatchObject({
      written: expect.arrayContaining(['lib/talk.wav']),
    });
  }
});

test('what a background job destroys after its command has ended is undone', async ({ box }) => {
  const project = workInProgress(box);
  project.write('intro.mp4', 'ignored');
  const before = treeOf(project.path);
  const session = await (await box.agent({ cwd: project.path })).open();
  for (const name of ['src', 'intro.mp4']) {
    await session.run(`(until [ -e ~/go ]; do sleep 0.05; done; rm -r ${name}) & echo started`, { confirm: true });
    const go = box.write('go', '');
    await session.run('wait');
    rmSync(go);
    expect(await project.json('undo', '--confirm')).toMatchObject({ kind: 'command' });
    expect(treeOf(project.path)).toEqual(before);
  }
});

test('what the person changes while they are asked is saved too', async ({ box }) => {
  const project = workInProgress(box);
  const onForm = async () => {
    await setTimeout(2 * STALE_MS);
    project.write('src/tax.js', 'saved just before the yes\n');
    rmSync(`${project.path}/.env`);
    return { action: 'accept', content: { answer: 'approve' } } as const;
  };
  await (await box.agent({ cwd: project.path, onForm })).run('git reset -q --hard');

  expect((await project.json('snapshots', 'list')).snapshots).toHaveLength(1);
  expect(await project.json('undo', '--confirm')).toMatchObject({ written: ['src/cart.js', 'src/tax.js'] });
  expect(project.read('src/tax.js')).toBe('saved just before the yes\n');
});

test('of a large node_modules, the files that were edited since the install are saved', async ({ box }) => {
  const { project, run } = await inGoal(box);
  for (const command of ['rm -rf node_modules', 'git clean -fdxq']) {
    for (const file of ['.package-lock.json', 'big/a.node'])
      utimesSync(project.write(`node_modules/${file}`, 'a'.repeat(6 * 2 ** 20)), 1000, 1000);
    project.write('node_modules/.cache/a', 'cached');
    project.write('node_modules/big/index.js', 'patched');
    await run(command);
    const { written, unsaved } = await project.json('undo', '--confirm');
    expect(written.filter((name: string) => name.startsWith('node_modules'))).toEqual(['node_modules/big/index.js']);
    expect(unsaved).toEqual(['node_modules']);
  }
});

test('an undo that ran out of room finishes when it is run again', async ({ box, task, skip }) => {
  needs({ task, skip }, 'linux', 'prlimit');
  const { project, run } = await inGoal(box);
  project.write('src/large.js', 'a'.repeat(2 ** 21));
  const before = treeOf(project.path);
  await run('rm -r src');
  const limitFiles = (bytes: string) => execFileSync('prlimit', [`--pid=${box.runtimePid}`, `--fsize=${bytes}:`]);
  limitFiles(`${2 ** 20}`);
  expect((await project.json('undo', '--confirm')).message).toContain('The undo stopped halfway.');
  limitFiles('unlimited');
  await project.json('undo', '--confirm');
  expect(treeOf(project.path)).toEqual(before);
});
