import { describe, expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { test as windowTest } from '../support/window.ts';
import { test } from '../terminal/fixtures.ts';
import { checks, makeCart, startGoal } from './cart.ts';

const baselinesOf = ({ criteria }: { criteria: { baseline: string }[] }) => criteria.map(({ baseline }) => baseline);

const SHELLS = [
  ['bash', '.bashrc', {}],
  ['zsh', '.zshrc', RELEASE],
  ['fish', '.config/fish/config.fish', RELEASE],
] as const;

describe("a check's environment", () => {
  for (const [shell, dotfile, tags] of SHELLS)
    test(
      `has what ${shell} had exported, at its prompt or busy, and nothing later`,
      tags,
      async ({ box, agent, task, skip }) => {
        needs({ task, skip }, shell);
        box.write('tools/greet', '#!/bin/sh\necho "$FIRST $SECOND"\n', 0o755);
        box.write(dotfile, 'export FIRST=dotfile\nexport PATH="$HOME/tools:$PATH"\nalias only-alias=pwd\n');
        const session = await agent.open({ shell });
        await session.run('export SECOND=idle');
        const start = (...commands: string[]) =>
          startGoal(agent, { session_id: session.id, acceptance_criteria: checks(...commands) });
        const idle = await start('greet | grep -qx "dotfile idle"', 'only-alias');
        expect(baselinesOf(idle)).toEqual(['passed', 'failed']);

        const server = await session.run('export SECOND=busy; echo serving; sleep 300', { timeout_ms: 0 });
        await session.read({ command_id: server.command_id, until: '^serving', wait_ms: 30_000 });
        expect(baselinesOf(await start('greet | grep -qx "dotfile busy"'))).toEqual(['passed']);
        expect((await idle.complete()).criteria[0]).toMatchObject({ proof: 'verified' });
      },
    );

  test('carries on from the default session, in a session of its own', async ({ box, agent }) => {
    makeCart(box, {
      '.venv/bin/activate': 'export VIRTUAL_ENV=$PWD/.venv PATH=$PWD/.venv/bin:$PATH API_TOKEN=hunter-two\n',
    });
    box.write('cart/.venv/bin/lint', '#!/bin/sh\ntest -f total.js -a "$FIRST" = dotfile\n', 0o755);
    box.write('.bashrc', 'export FIRST=dotfile\n');
    const { session_id } = await agent.run('cd cart && source .venv/bin/activate');
    const goal = await startGoal(agent, { acceptance_criteria: checks('lint') });
    expect(goal).toMatchObject({ cwd: box.path('cart'), criteria: [{ baseline: 'passed' }] });
    expect(goal.session_id).not.toBe(session_id);
    expect(box.read(`config/data/goals/${goal.goal_id}.json`)).not.toContain('hunter');
    expect(await goal.run('lint')).toMatchObject({ exit_code: 0 });
  });

  test('is in `cwd`, which must exist and does not move the fence', async ({ box }) => {
    box.write('other/file', '');
    const agent = await box.agent({ cwd: makeCart(box) });
    const start = (cwd: string, command: string) =>
      agent.attempt('os_goal_start', { objective: 'x', cwd, acceptance_criteria: checks(command) });
    expect(await start('nowhere', 'test -f file')).toMatchObject({ error: 'cwd_not_found', field: 'cwd' });
    expect(await start('../other', 'touch file')).toMatchObject({ error: 'guard_refused' });
    expect(await start('../other', 'test -f file')).toMatchObject({ criteria: [{ baseline: 'passed' }] });
  });
});

for (const [shell, dotfile, tags] of SHELLS)
  windowTest(
    `a person's ${shell} gives its variables only to a goal that asks`,
    tags,
    async ({ box, win, task, skip }) => {
      needs({ task, skip }, shell);
      box.settings({ terminal: { shell } });
      box.write(dotfile, 'export FIRST=dotfile\n');
      await win.run('do', 'tab.new');
      const agent = await box.agent();
      const session = agent.session(String((await win.blocks()).at(-1)?.session));
      const baselineOf = async (expected: string) => {
        const acceptance_criteria = checks(`test "$FIRST $SECOND" = '${expected}'`);
        return baselinesOf(await startGoal(agent, { session_id: session.id, acceptance_criteria }));
      };
      await session.run('export SECOND=typed');
      expect(await baselineOf('dotfile typed')).toEqual(['passed']);
      await session.run('export SECOND=later');
      const server = await session.run('echo serving; sleep 300', { timeout_ms: 0 });
      await session.read({ command_id: server.command_id, until: '^serving', wait_ms: 30_000 });
      expect(await baselineOf('dotfile typed')).toEqual(['passed']);
    },
  );

test("a secret that a session has exported stays out of the goal's file", async ({ box, agent }) => {
  const secret = 'hunter-27x';
  box.write('.env', `export API_TOKEN=${secret}\n`);
  const session = await agent.open();
  await session.run('source ~/.env');
  const words = `It is ${secret}`;
  const goal = await startGoal(agent, { session_id: session.id, objective: words, acceptance_criteria: [words] });
  const { command_id } = await goal.run(`echo ${secret} "$API_TOKEN"`);
  const evidence = [{ criterion: 0, note: words, command_id }];
  const update = { evidence, amend: [{ text: words }], reason: words, next_action: words };
  expect(await goal.update(update)).toMatchObject({ ok: true, next_action: 'It is [key hidden]' });
  expect(box.read(`config/goals/${goal.goal_id}.jsonl`)).not.toContain(secret);
});

test("a server in a goal's session blocks no step, and a named session may take steps too", async ({ agent }) => {
  const goal = await startGoal(agent, { acceptance_criteria: ['A', 'B'] });
  await goal.run('export PORT=4000');
  const server = await goal.run('echo serving; sleep 300', { timeout_ms: 0 });
  const beside = await goal.run('echo $PORT');
  expect(beside).toMatchObject({ output: '4000\n', steps_used: 3, note: expect.stringContaining('was busy') });
  const read = { goal_id: goal.goal_id, command_id: server.command_id, until: '^serving', wait_ms: 30_000 };
  expect(await agent.call('os_read_output', read)).toMatchObject({ matched: true });

  const other = await agent.open();
  const earlier = await other.run('true');
  const named = await goal.run('true', { session_id: other.id });
  expect(named).toMatchObject({ session_id: other.id, steps_used: 4 });
  const cite = (...work: { command_id: string }[]) =>
    goal.update({ evidence: work.map(({ command_id }, criterion) => ({ criterion, note: 'See', command_id })) });
  expect(await cite(earlier)).toMatchObject({ error: 'evidence_not_found' });
  expect(await cite(beside, named)).toMatchObject({ proof: 'observed', session_id: beside.session_id });

  await goal.update({ status: 'cancelled' });
  await agent.session(server.session_id).settle(server);
  expect((await goal.show()).steps).toMatchObject([0, 130, 0, 0].map((exit_code) => ({ exit_code })));
  await expect
    .poll(async () => (await agent.call('os_list_sessions')).sessions)
    .toMatchObject([{ session_id: other.id }]);
});
