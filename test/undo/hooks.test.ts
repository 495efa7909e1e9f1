import { rmSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../support/sandbox.ts';
import { HookedChat, treeOf, workInProgress } from './support.ts';

test("the hook saves what the client's shell destroys, with no runtime", async ({ box }) => {
  const project = workInProgress(box);
  const before = treeOf(project.path);
  const chat = new HookedChat(project);
  await chat.tool('Bash', { command: 'echo hi' }, () => {});
  await chat.tool('Bash', { command: 'git reset --hard && git clean -fdx' }, () => {
    project.git('reset', '--hard');
    project.git('clean', '-fdx');
  });
  // A client may never tell of a command's end.
  expect(await chat.before('Bash', { command: 'rm README.md; echo > notes.txt' })).toBe('');
  rmSync(`${project.path}/README.md`);
  expect(box.runtimePid).toBeUndefined();

  expect((await project.json('snapshots', 'list')).snapshots).toHaveLength(2);
  expect(await project.json('undo', '--confirm')).toMatchObject({ written: ['README.md'] });
  expect(await project.json('undo', '--confirm')).toMatchObject({ written: ['.env', 'src/cart.js', 'src/new.js'] });
  expect(treeOf(project.path)).toEqual(before);
});

test('the hook asks where the files cannot be saved', async ({ box }) => {
  box.settings({ snapshots: { maxMiB: 1 } });
  const project = workInProgress(box);
  project.write('data/shop.db', 'a'.repeat(11 * 2 ** 20));
  expect(JSON.parse(await new HookedChat(project).before('Bash', { command: 'rm -r data' }))).toMatchObject({
    hookSpecificOutput: {
      permissionDecision: 'ask',
      permissionDecisionReason: expect.stringMatching(/deletes 1 file.*data\/shop.db doesn't fit/),
    },
  });
});

test("undoing a turn puts back that agent's files alone", async ({ box }) => {
  const project = workInProgress(box);
  const [chat, other] = [new HookedChat(project), new HookedChat(project, 'chat-2')];
  const agent = await box.agent({ cwd: project.path });
  await chat.hook('snapshot', { prompt: 'Rework the cart' });
  await chat.write('src/cart.js', 'reworked\n');
  await chat.write('src/helper.js', 'helper\n');
  await chat.write('notes.txt', 'by the agent\n');
  const removal = { command: 'rm src/tax.js', confirm: true };
  await chat.tool('mcp__tiller__os_run', removal, () => agent.call('os_run', removal));
  project.write('README.md', 'by the person\n');
  project.write('notes.txt', 'by both\n');
  await other.write('src/new.js', 'by another agent\n');
  await chat.hook('note done');
  project.write('later.txt', 'later\n');

  expect(await project.json('undo', '--confirm')).toMatchObject({
    kind: 'turn',
    what: 'Rework the cart',
    written: ['src/cart.js', 'src/tax.js'],
    deleted: ['src/helper.js'],
    conflicts: ['notes.txt'],
    left: ['README.md', 'src/new.js'],
  });
  expect(
    ['src/cart.js', 'notes.txt', 'README.md', 'src/new.js', 'later.txt'].map((file) => project.read(file)),
  ).toEqual(['cart, with a day of work\n', 'by both\n', 'by the person\n', 'by another agent\n', 'later\n']);
  expect(await project.json('undo')).toMatchObject({ files: 0 });
});

test("a file that the agent wrote with its client's tool is its own in Tiller's shell", async ({ box }) => {
  const project = workInProgress(box);
  await new HookedChat(project).write('try.js', 'a try\n');
  expect(await (await box.agent({ cwd: project.path })).run('rm try.js')).toMatchObject({ exit_code: 0 });
});
