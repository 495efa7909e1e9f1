import { expect } from 'vitest';
import { test } from '../support/sandbox.ts';
import { AUTONOMOUS, Shop, unreadable } from './shop.ts';

const AS_AGENT = { CLAUDECODE: '1' };

test('the person answers at the command line, also after a restart, and a yes is for one run', async ({ box }) => {
  const shop = new Shop(box);
  const agent = await box.agent({ cwd: shop.path });
  const call = () => agent.attempt('os_run', { command: 'dropdb shop' });

  expect(await call()).toMatchObject({ error: 'confirmation_required', kind: 'irreversible', approval_id: 'a1' });
  await box.killRuntime();
  expect((await shop.run(['approvals'])).stdout).toContain(`a1  pending, in ${shop.path}\n    $ dropdb shop\n`);
  expect(await shop.json('approve', 'a1', '--for', 'goal')).toMatchObject({ error: 'invalid_argument' });
  expect(await shop.json('approve', 'a1')).toMatchObject({ status: 'approved' });
  expect(await shop.json('refuse', 'a1')).toMatchObject({ error: 'approval_answered' });
  expect(await agent.attempt('os_run', { command: 'dropdb other' })).toMatchObject({ approval_id: 'a2' });
  expect([await call(), await call()]).toMatchObject([{ exit_code: 0 }, { approval_id: 'a3' }]);
  expect([shop.dropped, await shop.approvedBy()]).toEqual([['shop'], ['person: dropdb shop']]);

  await shop.run(['refuse', 'a3']);
  const confirmed = () => agent.attempt('os_run', { command: 'true && dropdb shop', confirm: true });
  expect(await confirmed()).toMatchObject({ error: 'approval_refused' });
  await shop.run(['approvals', 'forget', 'a3']);
  expect(await confirmed()).toMatchObject({ exit_code: 0 });
  expect(await shop.json('approve', 'a9')).toMatchObject({ error: 'approval_not_found' });
});

test("an agent can't answer, nor allow, even without its variables", async ({ box }) => {
  const shop = new Shop(box);
  const agent = await box.agent({ cwd: shop.path });
  await agent.attempt('os_run', { command: 'dropdb shop' });
  const lines = ['approve a1', 'refuse a1', 'approvals forget a1', 'goal start Tidy --criterion Done --allow dropdb'];

  for (const line of lines)
    expect((await shop.run(line.split(' '), AS_AGENT)).stderr).toMatch(/Only the person.*guard_refused/);
  shop.write('try.sh', unreadable(...lines.map((line) => `env -u TILLER_ORIGIN -u TILLER_SESSION tiller ${line}`)));
  expect((await agent.run('sh try.sh')).output.match(/Only the person/g)).toHaveLength(lines.length);
  expect(await agent.attempt('os_goal_start', { ...AUTONOMOUS, allow: ['dropdb'] })).toMatchObject({
    error: 'guard_refused',
  });
  expect((await shop.json('approvals')).approvals).toMatchObject([{ status: 'pending' }]);
});

test('an autonomous goal asks only for what was not allowed and is irreversible, and its report says who agreed', async ({
  box,
}) => {
  const shop = new Shop(box);
  const agent = await box.agent({ cwd: shop.path });
  const flags = ['--criterion', 'Done', '--autonomy', 'autonomous', '--allow', 'dropdb dev_*'];
  const { goal_id } = await shop.json('goal', 'start', 'Tidy up', ...flags);

  expect(await agent.attempt('os_run', { command: 'rm -r src' })).toMatchObject({ approval_id: 'a1' });
  await agent.run('rm -r src', { goal_id });
  expect((await shop.json('approvals')).approvals).toEqual([]);
  await agent.run('dropdb dev_shop', { goal_id });
  for (const command of ['dropdb shop', 'dropdb dev_shop; dropdb shop'])
    expect(await agent.attempt('os_run', { command, goal_id })).toMatchObject({ kind: 'irreversible' });
  await agent.run('dropdb shop', { goal_id, confirm: true });

  expect(shop.dropped).toEqual(['dev_shop', 'shop']);
  expect((await agent.call('os_goal_status', { goal_id })).approvals).toEqual([
    { command: 'dropdb dev_shop', kind: 'irreversible', approved_by: 'person' },
    { command: 'dropdb shop', kind: 'irreversible', approved_by: 'agent' },
  ]);
  expect((await shop.run(['goal', 'report', goal_id])).stdout).toMatch(
    /## Approvals.*beforehand: `dropdb dev_\*`.*`dropdb dev_shop` \| irreversible \| .*person.*`dropdb shop` \| irreversible \| .*agent/s,
  );
});

test("goal run shows a request, takes no agent's word for it, and goes on after the person's yes", async ({ box }) => {
  const shop = new Shop(box);
  box.write('agent.sh', `tiller session exec --confirm --goal-id "$TILLER_GOAL" 'dropdb shop; rm notes.txt'`);
  box.write('config/agents.json', JSON.stringify({ scripted: { headless: 'sh ~/agent.sh' } }));
  const running = shop.cli(['goal', 'run', 'Tidy up', '--agent', 'scripted', '--check', 'test ! -e notes.txt']);

  const { approval_id } = await shop.waiting();
  expect(shop.dropped).toEqual([]);
  await shop.run(['approve', approval_id]);
  const { code, stderr } = await running;
  expect(stderr).toContain('`tiller approve a1` or `tiller refuse a1`.\n  │ $ dropdb shop; rm notes.txt\n');
  expect([code, shop.dropped]).toEqual([0, ['shop']]);
});
