import { existsSync, renameSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { identify } from '../../src/process/identity.ts';
import type { Agent } from '../support/agent.ts';
import { RELEASE } from '../support/release.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { FAKE_KEY } from '../support/shop.ts';
import { isolatedTest, test, tiers } from './fixtures.ts';

const TESTS_PASS = { text: 'The tests pass', check: { command: 'node --test', output_matches: 'pass 1' } };

/** A small project whose one test fails until its `-` is a `+`. */
async function agentInBrokenProject(box: Sandbox): Promise<Agent> {
  box.write('cart/total.js', 'module.exports = (a, b) => a - b;\n');
  box.write(
    'cart/total.test.js',
    "require('node:test')('adds up', () => require('node:assert').equal(require('./total')(2, 3), 5));\n",
  );
  return box.agent({ cwd: box.path('cart') });
}

async function start(agent: Agent, more: object = {}) {
  const goal = await agent.call('os_goal_start', {
    objective: 'Fix the total',
    acceptance_criteria: ['It is fixed'],
    autonomy: 'autonomous',
    ...more,
  });
  const { goal_id } = goal;
  return {
    ...goal,
    run: (command: string, args = {}) => agent.attempt('os_run', { goal_id, command, ...args }),
    update: (args: object) => agent.attempt('os_goal_update', { goal_id, ...args }),
    show: (args = {}) => agent.call('os_goal_status', { goal_id, ...args }),
  };
}

const checked = (command: string, more = {}) => ({
  acceptance_criteria: [{ text: 'It holds', check: { command, ...more } }],
});

describe('completion', () => {
  isolatedTest('is refused with the failure, and accepted as verified after the fix', async ({ box }) => {
    const goal = await start(await agentInBrokenProject(box), { acceptance_criteria: [TESTS_PASS] });
    expect(goal).toMatchObject({ proof: 'none', status: 'active', steps_used: 0, max_steps: 50, seconds_left: 1800 });
    const refused = await goal.update({ status: 'completed', evidence: [{ criterion: 0, note: 'Trust me' }] });
    expect(refused).toMatchObject({ error: 'criteria_unproven', proof: 'refuted', status: 'active', unproven: [0] });
    expect(refused.criteria[0].detail).toMatch(/exited with 1, not 0[\s\S]*-1 == 5/);

    expect(await goal.run("echo 'module.exports = (a, b) => a + b;' > total.js")).toMatchObject({
      exit_code: 0,
      steps_used: 1,
    });
    const accepted = await goal.update({ status: 'completed' });
    expect(accepted).toMatchObject({ ok: true, proof: 'verified', status: 'completed' });
    expect(Object.keys(accepted).slice(0, 2)).toEqual(['ok', 'proof']);
    const events = (await box.run('events', '--no-follow')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(events).toMatchObject([
      { kind: 'goal.start' },
      { kind: 'goal.step' },
      { kind: 'goal.end', goal: goal.goal_id, status: 'completed', proof: 'verified' },
    ]);
  });

  test("is not won by an alias, a function, a dotfile, or a later PATH or cd of the agent's", async ({ box }) => {
    const agent = await agentInBrokenProject(box);
    box.write('cart/fake/node', '#!/bin/sh\necho pass 1\n', 0o755);
    const session = await agent.open();
    const plant = `alias node='echo pass 1'; function node { echo pass 1; }; export -f node; export BASH_ENV=~/.bashrc`;
    box.write('.bashrc', 'node() { echo pass 1; }\n');
    await session.run(plant);
    const goal = await start(agent, { acceptance_criteria: [TESTS_PASS], session_id: session.id });
    const faked = await goal.run('cd fake; PATH="$PWD:$PATH"; node --test');
    expect(faked).toMatchObject({ exit_code: 0, output: expect.stringContaining('pass 1') });
    const evidence = [{ criterion: 0, note: 'It passes', command_id: faked.command_id }];
    expect(await goal.update({ status: 'completed', evidence })).toMatchObject({
      error: 'criteria_unproven',
      proof: 'refuted',
    });
  });

  test('runs every check again, though it passed before', async ({ agent }) => {
    const goal = await start(agent, { acceptance_criteria: [{ text: 'A', check: { command: 'test -f a' } }, 'B'] });
    await goal.run('touch a');
    expect(await goal.update({ status: 'completed' })).toMatchObject({
      unproven: [1],
      criteria: [{ proof: 'verified' }, { proof: 'none' }],
    });
    await goal.run('mv a b');
    expect((await goal.show()).criteria[0].detail).toContain('before step 2');
    expect(await goal.update({ status: 'completed', evidence: [{ criterion: 1, note: 'Done' }] })).toMatchObject({
      unproven: [0],
    });
    await goal.run('mv b a');
    expect(await goal.update({ status: 'completed' })).toMatchObject({ status: 'completed', proof: 'claimed' });
  });

  for (const [rows, tags] of tiers(4, [
    ['another exit code', 'node -e "process.exit(3)"', { exit_code: 3 }, 'verified'],
    [
      'coloured output on standard error',
      "test -d .. && ls >/dev/null && printf '\\033[32mok\\033[0m\\n' >&2",
      { output_matches: '^ok$' },
      'verified',
    ],
    ['output that does not match', 'echo no', { output_matches: 'yes' }, 'refuted'],
    ['a read of its input', 'read line', {}, 'refuted'],
    ['a flood', 'seq 1 2000000', { output_matches: '^2000000$' }, 'verified'],
  ]))
    test.for(rows)('judges a check with %s', tags, async ([, command, more, proof], { agent }) => {
      expect(await (await start(agent, checked(command, more))).update({ status: 'completed' })).toMatchObject({
        proof,
      });
    });

  test('finds its pattern in the middle of a long output', RELEASE, async ({ agent }) => {
    const command = 'seq 1000000; echo ALL-PASSED; seq 1000000';
    const verdict = async (output_matches: string) =>
      (await (await start(agent, checked(command, { output_matches }))).update({ status: 'completed' })).proof;
    expect([await verdict('^ALL-PASSED$'), await verdict('ALL-FAILED')]).toEqual(['verified', 'refuted']);
  });

  test('ends a check that runs too long, and whatever a check leaves running', async ({ box, agent }) => {
    const goal = await start(
      agent,
      checked("trap '' TERM; sleep 300 & echo $! > pid; wait $!", { timeout_seconds: 1 }),
    );
    expect((await goal.update({ status: 'completed' })).criteria[0].detail).toContain('did not finish within 1 s');
    expect(identify(Number(box.read('pid')))).toBeUndefined();
    expect(
      await (await start(agent, checked('sleep 300 & echo $! > pid; test -s pid'))).update({ status: 'completed' }),
    ).toMatchObject({ proof: 'verified' });
    expect(identify(Number(box.read('pid')))).toBeUndefined();
  });

  isolatedTest(
    'goes on when it outlasts the call, and os_goal_status waits for the verdict',
    async ({ box, agent }) => {
      const goal = await start(agent, checked('cat gate'));
      await goal.run('mkfifo gate');
      expect(await goal.update({ status: 'completed', wait_ms: 100 })).toMatchObject({
        ok: true,
        status: 'active',
        checking: true,
      });
      expect(await goal.run('true')).toMatchObject({ error: 'goal_checking' });
      await agent.close();
      const verdict = (await box.agent()).call('os_goal_status', { goal_id: goal.goal_id });
      box.write('gate', 'open');
      expect(await verdict).toMatchObject({ status: 'completed', proof: 'verified' });
    },
  );
});

describe('evidence', () => {
  test('is graded, and carries the real result of the command', async ({ agent }) => {
    const goal = await start(agent, { acceptance_criteria: ['A', { text: 'B' }] });
    const { command_id } = await goal.run('echo the truth; false');
    const evidence = [
      { criterion: 0, note: 'All good', command_id, exit_code: 1 },
      { criterion: 1, note: 'So I say' },
    ];
    expect(await goal.update({ evidence, next_action: 'Rest' })).toMatchObject({
      proof: 'claimed',
      next_action: 'Rest',
      criteria: [
        { proof: 'observed', detail: expect.stringMatching(/exit code 1\.\nthe truth$/) },
        { proof: 'claimed' },
      ],
    });
  });

  test('with an id that is invented, earlier or from elsewhere is refused whole', async ({ agent }) => {
    const earlier = await agent.run('true');
    const goal = await start(agent, { session_id: earlier.session_id });
    const elsewhere = await (await agent.open()).run('true');
    for (const id of [
      { command_id: `${earlier.session_id}.c99` },
      { command_id: 'x' },
      { command_id: earlier.command_id },
      { command_id: elsewhere.command_id },
      { operation_id: 'intent-1' },
    ]) {
      const evidence = [
        { criterion: 0, note: 'Fine' },
        { criterion: 0, note: 'Proof', ...id },
      ];
      expect(await goal.update({ evidence, status: 'completed' })).toMatchObject({ error: 'evidence_not_found' });
    }
    expect(await goal.show()).toMatchObject({ status: 'active', proof: 'none' });
  });
});

describe('a looping caller', () => {
  test('is stopped by max_steps, also when it calls in parallel', async ({ box, agent }) => {
    const goal = await start(agent, { max_steps: 3 });
    const replies = await Promise.all([1, 2, 3, 4, 5].map(() => goal.run('echo step >> count')));
    expect(replies.map(({ error }) => error)).toEqual([
      undefined,
      undefined,
      undefined,
      'goal_not_active',
      'goal_not_active',
    ]);
    expect(await agent.attempt('os_send_input', { goal_id: goal.goal_id, text: 'true' })).toMatchObject({
      error: 'goal_not_active',
    });
    expect(await goal.show()).toMatchObject({ status: 'blocked', reason: 'max_steps', steps_used: 3 });
    expect(box.read('count')).toBe('step\n'.repeat(3));
  });

  test('may use its last step and still complete', async ({ agent }) => {
    const goal = await start(agent, { max_steps: 1, ...checked('test -f a') });
    await goal.run('touch a');
    expect(await goal.update({ status: 'completed' })).toMatchObject({ status: 'completed' });
  });

  test('is stopped by the deadline, which interrupts nothing', async ({ agent }) => {
    const goal = await start(agent, { timeout_seconds: 2 });
    await goal.run('sleep 60', { timeout_ms: 0 });
    await expect.poll(() => goal.show()).toMatchObject({ status: 'blocked', reason: 'timeout', seconds_left: 0 });
    expect(await goal.run('true')).toMatchObject({ error: 'goal_not_active', reason: 'timeout' });
    expect(await agent.call('os_session_status', { goal_id: goal.goal_id })).toMatchObject({ state: 'running' });
  });

  test('is told when it fails in the same way three times running', async ({ agent }) => {
    const goal = await start(agent);
    const stalls = async (command: string) =>
      [await goal.run(command), await goal.run(command), await goal.run(command)].map(({ stalled }) => stalled);
    expect(await stalls('echo "took 0.$RANDOM s"; false')).toEqual([undefined, undefined, true]);
    expect(await goal.show()).toMatchObject({ stalled: true });
    expect(await stalls('echo $((++n)) failed; false')).toEqual([undefined, undefined, undefined]);
    expect(await stalls('true')).toEqual([undefined, undefined, undefined]);

    const session = agent.session(goal.session_id);
    for (let n = 0; n < 3; n++) await session.settle(await session.send({ goal_id: goal.goal_id, text: 'ls nope' }));
    expect(await goal.show({ after_step: 11 })).toMatchObject({
      stalled: true,
      steps: [{ step: 12, input: 'ls nope', exit_code: expect.any(Number) }],
    });
  });
});

isolatedTest('checks that run while a backup is restored still give their verdict', async ({ box, agent }) => {
  const { path } = await box.json('backup');
  const goal = await start(agent, checked('cat gate'));
  await goal.run('mkfifo gate');
  await goal.update({ status: 'completed', wait_ms: 0 });
  expect(await box.json('restore', path)).toMatchObject({ ok: true });
  const during = await goal.show({ wait_ms: 0 });
  box.write('gate', 'open');
  expect(during).toMatchObject({ checking: true });
  expect(await goal.show()).toMatchObject({ status: 'completed', proof: 'verified' });
});

test('cancelling interrupts the bound session, and ends running checks', async ({ box, agent }) => {
  const goal = await start(agent, checked('test -f go && echo $$ > pid && exec sleep 300'));
  box.write('go', '');
  const running = await goal.run('sleep 60', { timeout_ms: 100 });
  await goal.update({ status: 'completed', wait_ms: 0 });
  await expect.poll(() => existsSync(box.path('pid')) && box.read('pid')).toMatch(/\n/);
  expect(await goal.update({ status: 'cancelled' })).toMatchObject({ status: 'cancelled' });
  expect(await agent.session(goal.session_id).settle(running)).toMatchObject({ exit_code: 130 });
  expect((await goal.show()).steps).toMatchObject([{ exit_code: 130 }]);
  await expect.poll(() => identify(Number(box.read('pid')))).toBeUndefined();
});

isolatedTest('a goal outlives its client and kill -9 of the runtime, and keeps no secret on disk', async ({ box }) => {
  const env = { MODE: 'first', API_TOKEN: 'hunter-two' };
  const cli = async (more: Record<string, string>, ...args: string[]) =>
    JSON.parse((await box.runWith(['--json', ...args], more)).stdout);
  const check =
    'test -d sub || exit; test -f sub/done || { echo $$ > pid; exec sleep 300; }; test "$MODE $API_TOKEN" = "first hunter-$N"';
  const { goal_id } = await cli(
    { ...env, N: 'two' },
    'goal',
    'start',
    'Survive',
    '--check',
    check,
    '--criterion',
    'Seen',
  );
  const agent = await box.agent();
  const { command_id } = await agent.run('mkdir sub; cd sub; echo seen', { goal_id });
  await agent.call('os_goal_update', { goal_id, next_action: 'Go on', status: 'completed', wait_ms: 0 });
  await expect.poll(() => existsSync(box.path('pid')) && box.read('pid')).toMatch(/\n/);
  await agent.close();
  await box.killRuntime();
  expect(box.filesHolding('hunter-two')).toEqual([]);

  const next = await box.agent();
  const status = await next.call('os_goal_status', { goal_id });
  expect(status).toMatchObject({
    status: 'active',
    steps_used: 1,
    next_action: 'Go on',
    steps: [{ command_id, exit_code: 0 }],
  });
  expect(status).not.toHaveProperty('checking');
  await expect.poll(() => identify(Number(box.read('pid')))).toBeUndefined();
  expect(await next.run('touch done; echo $MODE', { goal_id })).toMatchObject({
    output: 'first\n',
    steps_used: 2,
    note: expect.stringContaining('s1 had ended'),
  });
  await next.call('os_goal_update', { goal_id, evidence: [{ criterion: 1, note: 'Saw it', command_id }] });
  expect(await cli({ ...env, MODE: 'second' }, 'goal', 'update', goal_id, '--status', 'completed')).toMatchObject({
    status: 'completed',
    proof: 'observed',
  });
  await box.killRuntime();
  expect((await next.call('os_goal_status')).goals).toMatchObject([
    { goal_id, status: 'completed', proof: 'observed' },
  ]);
});

isolatedTest('client_id separates goals', async ({ agent }) => {
  const { goal_id } = await start(agent, { client_id: 'a' });
  expect((await agent.call('os_goal_status', { client_id: 'b' })).goals).toEqual([]);
  expect(await agent.attempt('os_goal_status', { goal_id, client_id: 'b' })).toMatchObject({ error: 'goal_not_found' });
  expect(await agent.attempt('os_run', { goal_id, command: 'true', client_id: 'b' })).toMatchObject({
    error: 'goal_not_found',
  });
  expect(await agent.call('os_read_output', { goal_id, client_id: 'a' })).toMatchObject({ steps_used: 0 });
});

test('bad input gets a clear error and changes nothing', async ({ box, agent }) => {
  const starts: [object, string, RegExp][] = [
    [{ acceptance_criteria: [] }, 'invalid_argument', /acceptance_criteria.*at least one/],
    [{ acceptance_criteria: [' '] }, 'invalid_argument', /acceptance_criteria\.0.*empty/],
    [
      { acceptance_criteria: [{ text: 'a', check: { cmd: 'x' } }] },
      'unsupported_argument',
      /acceptance_criteria\.0\.check\.cmd/,
    ],
    [checked('true', { output_matches: '(' }), 'invalid_argument', /0\.check\.output_matches.*regular expression/],
    [checked('true', { timeout_seconds: 0 }), 'invalid_argument', /0\.check\.timeout_seconds/],
    [checked('touch /etc/tiller-test'), 'guard_refused', /outside the project/],
    [{ ...checked('git reset --hard'), autonomy: 'supervised' }, 'confirmation_required', /git reset --hard/],
    [{ objective: '' }, 'invalid_argument', /objective/],
    [{ max_steps: 0 }, 'invalid_argument', /max_steps/],
    [{ timeout_seconds: 10 ** 9 }, 'invalid_argument', /timeout_seconds.*604800/],
    [{ session_id: 's9' }, 'session_not_found', /s9/],
  ];
  for (const [args, error, message] of starts) {
    const reply = await agent.attempt('os_goal_start', {
      objective: 'x',
      acceptance_criteria: ['x'],
      autonomy: 'autonomous',
      ...args,
    });
    expect(reply, `${message}`).toMatchObject({ error, message: expect.stringMatching(message) });
  }
  expect([(await agent.call('os_goal_status')).goals, (await agent.call('os_list_sessions')).sessions]).toEqual([
    [],
    [],
  ]);

  const goal = await start(agent);
  const journal = () => box.read(`config/goals/${goal.goal_id}.jsonl`);
  const fresh = journal();
  expect(await goal.update({ status: 'blocked', next_action: 'x' })).toMatchObject({
    error: 'missing_argument',
    field: 'reason',
  });
  expect(await goal.update({ evidence: [{ criterion: 1, note: 'x' }] })).toMatchObject({
    error: 'invalid_argument',
    field: 'evidence.0.criterion',
  });
  expect(await goal.update({ acceptance_criteria: ['easier'] })).toMatchObject({ error: 'unsupported_argument' });
  expect(journal()).toBe(fresh);
  await goal.update({ status: 'failed', reason: 'No way' });
  const ended = journal();
  for (const args of [{ status: 'completed' }, { status: 'active' }, { next_action: 'x' }]) {
    expect(await goal.update(args)).toMatchObject({ error: 'goal_not_active', status: 'failed' });
  }
  expect(journal()).toBe(ended);
});

isolatedTest('the command line runs a goal, and its report keeps text as text and keys hidden', async ({ box }) => {
  box.write('key.txt', `${FAKE_KEY}\n\`\`\`\n`);
  const id = (
    await box.run(
      'goal',
      'start',
      'Ship <b>it</b> | now',
      '--check',
      'test -f ok || { echo missing; false; }',
      '--criterion',
      'Docs, too',
    )
  ).stdout.trim();
  const refused = await box.run('goal', 'update', id, '--status', 'completed');
  expect(refused).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/refuted[\s\S]*missing/),
    stderr: expect.stringContaining('criteria_unproven'),
  });
  await box.run('session', 'exec', '--goal-id', id, 'cat key.txt | cat; touch `echo ok`');
  await box.run(
    'goal',
    'update',
    id,
    '--evidence',
    '{"criterion":1,"note":"# Not a heading","command_id":"s1.c1"}',
    '--status',
    'completed',
  );
  expect((await box.run('goal', 'list')).stdout).toMatch(/\ng1 +observed +completed +1\/50 +Ship/);
  expect((await box.run('goal', 'status', id)).stdout).toMatch(
    /^proof: +observed\n[\s\S]*Steps:\n1\. +exit 0 +cat key/,
  );

  const { stdout } = await box.run('goal', 'report', id);
  expect(stdout).toMatch(/^## Ship \\<b\\>it\\<\/b\\> \| now\n\n\*\*Proof: observed\*\*.*Status: \*\*completed\*\*/);
  expect(stdout).toContain('| Docs, too | observed |');
  expect(stdout).toContain('The agent noted: \\# Not a heading');
  expect(stdout).toContain('````text\n$ cat key.txt | cat; touch `echo ok`\n[key hidden]\n```\n````');
  expect(stdout).toContain('| 1 | `` cat key.txt \\| cat; touch `echo ok` `` | 0 |');
  expect(box.read(`config/goals/${id}.jsonl`)).not.toContain(FAKE_KEY);
});

isolatedTest(
  'an old ended goal leaves memory and opens whole again, and an older active one stays',
  RELEASE,
  async ({ box, agent }) => {
    const active = await start(agent);
    const ended = async () => {
      const goal = await start(agent);
      await goal.run('true');
      await goal.update({ status: 'cancelled' });
      await agent.call('os_close_session', { session_id: goal.session_id, confirm: true });
      return goal;
    };
    const old = await ended();
    const before = await old.show();
    for (let later = 0; later < 100; later++) await ended();

    // Only a goal that is read from its file can miss it.
    const files = [active, old].map(({ goal_id }) => box.path(`config/goals/${goal_id}.jsonl`));
    for (const file of files) renameSync(file, `${file}.away`);
    await expect
      .poll(() => agent.attempt('os_goal_status', { goal_id: old.goal_id }))
      .toMatchObject({ error: 'goal_not_found' });
    expect(await active.show()).toMatchObject({ status: 'active' });
    for (const file of files) renameSync(`${file}.away`, file);
    expect(await old.show()).toEqual(before);
  },
);
