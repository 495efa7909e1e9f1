import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { type Agent, ERAS } from '../support/agent.ts';
import { Project } from '../support/project.ts';
import { test } from '../support/sandbox.ts';
import { test as windowTest } from '../support/window.ts';
import { AUTONOMOUS, Shop } from './shop.ts';

const errorOf = async (agent: Agent, command: string, args = {}) =>
  (await agent.attempt('os_run', { command, ...args })).error;

test('a session in another project changes it only after a yes, which lasts for that session', async ({ box }) => {
  const shop = new Shop(box);
  const api = new Project(box, 'api').commit({ 'a.js': '' });
  const agent = await box.agent({ cwd: shop.path });
  const there = await agent.open({ cwd: api.path });
  expect((await there.run('ls')).output).toBe('a.js\n');

  const { goal_id } = await agent.call('os_goal_start', { ...AUTONOMOUS, session_id: there.id });
  const held = await there.attempt('os_run', { command: 'touch b.js', goal_id });
  expect(held).toMatchObject({ error: 'confirmation_required', kind: 'outside' });
  expect(existsSync(box.path('api/b.js'))).toBe(false);
  await shop.run(['approve', held.approval_id]);
  await there.run('touch b.js', { goal_id });
  await there.run('touch c.js');
  expect(existsSync(box.path('api/c.js'))).toBe(true);

  expect(await errorOf(agent, 'touch ../api/d.js')).toBe('guard_refused');
  const again = await agent.open({ cwd: api.path });
  expect(await errorOf(agent, 'touch d.js', { session_id: again.id })).toBe('confirmation_required');
  for (const cwd of [box.home, '/']) {
    const { id } = await agent.open({ cwd });
    expect(await errorOf(agent, 'touch ~/.profile', { session_id: id, confirm: true })).toBe('guard_refused');
  }
});

windowTest("a block in another project doesn't move the fence either", async ({ box, win }) => {
  const shop = new Shop(box);
  const api = new Project(box, 'api').commit({ 'a.js': '' });
  const asAgent = async (...words: string[]) =>
    JSON.parse((await shop.run(['--json', ...words], { CLAUDECODE: '1' })).stdout);
  const { block } = await asAgent('do', `tab.new:${api.path}`);
  await expect.poll(async () => (await win.block(block)).prompts).toBeGreaterThan(0);
  const reply = await win.answer('refuse', asAgent('send', '--block', String(block), 'touch b.js\n'));
  expect(reply).toMatchObject({ error: 'approval_refused', request: { kind: 'outside' } });
  expect(existsSync(box.path('api/b.js'))).toBe(false);
});

test("an agent in a copy can commit, but can't reach the main checkout or another copy", async ({ box }) => {
  const shop = new Shop(box);
  for (const name of ['one', 'two']) shop.git('worktree', 'add', '-q', `.copies/${name}`);
  const agent = await box.agent({ cwd: `${shop.path}/.copies/one` });
  expect(await agent.run('touch new && git add new && git commit -qm New')).toMatchObject({ exit_code: 0 });
  for (const command of ['touch ../../new', 'git -C ../.. merge one', 'touch ../two/new'])
    expect(await errorOf(agent, command)).toBe('guard_refused');
  const { id } = await agent.open({ cwd: shop.path });
  expect(await errorOf(agent, 'touch new', { session_id: id, confirm: true })).toBe('guard_refused');

  const inMain = await box.agent({ cwd: shop.path });
  expect(await errorOf(inMain, 'touch .copies/two/new')).toBeUndefined();
});

test('caches and temporary folders are writable, and a new folder beside the project can be approved', async ({
  box,
}) => {
  const shop = new Shop(box);
  const agent = await box.agent({ cwd: shop.path, env: { TMPDIR: box.path('tmp') } });
  await agent.run('mkdir -p ~/.cache/build "$TMPDIR" && touch "$TMPDIR/a" && rm -r ~/.cache/build');
  const held = await agent.attempt('os_run', { command: 'git clone -q . ../trial' });
  expect(held).toMatchObject({ error: 'confirmation_required', kind: 'outside' });
  await shop.run(['approve', held.approval_id]);
  expect(await agent.run('git clone -q . ../trial')).toMatchObject({ exit_code: 0 });
  expect(await errorOf(agent, 'mkdir ../.ssh')).toBe('guard_refused');
});

test.for(ERAS)("the client's roots are the fence, on protocol %s", async (era, { box }) => {
  const shop = new Shop(box);
  for (const name of ['api', 'docs']) box.write(`${name}/keep`, '');
  const roots = [shop.path, box.path('api')];
  const chat = { name: 'claude-code', env: { CLAUDE_CODE_SESSION_ID: 'chat' } };
  // As an editor does, it starts the server in the home folder.
  const agent = await box.agent({ era, roots, ...chat });
  expect((await agent.run('touch new ../api/new && pwd')).output).toBe(`${shop.path}\n`);
  expect(await errorOf(agent, 'touch ../docs/new')).toBe('guard_refused');
  roots.push(box.path('docs'));
  expect(await errorOf(agent, 'touch ../docs/new')).toBeUndefined();

  const write = async (file_path: string) => {
    const call = { session_id: 'chat', tool_name: 'Write', tool_input: { file_path, content: '' } };
    return (await shop.cli(['guard'], JSON.stringify(call))).stdout;
  };
  expect(await write('../docs/more')).toBe('');
  expect(await write('../more')).toContain('(outside)');

  if (era !== ERAS[0]) return;
  roots.pop();
  await agent.client.sendRootsListChanged();
  expect(await errorOf(agent, 'touch ../docs/new')).toBe('guard_refused');
});
