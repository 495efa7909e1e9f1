import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { identify } from '../../src/process/identity.ts';
import { isolatedTest, test } from '../terminal/fixtures.ts';
import { ADDS_UP, checks, FIXED, filesAreAfter, gateIn, makeCart, SKIPPED, startGoal, TESTS } from './cart.ts';

describe('a baseline', () => {
  test("says how each check does before the work, whatever the check's own output", async ({ box, agent }) => {
    const cwd = makeCart(box);
    const litters = 'mkdir -p coverage && date > coverage/index.html && date > app && test -f total.js';
    const goal = await startGoal(agent, {
      cwd,
      acceptance_criteria: [...checks(TESTS, litters, 'no-such-runner'), 'Noted'],
    });
    expect(goal).toMatchObject({
      proof: 'none',
      criteria: [
        { baseline: 'failed' },
        { baseline: 'passed' },
        {
          baseline: 'failed',
          detail: expect.stringMatching(/could not start[\s\S]*no-such-runner: command not found/),
        },
        expect.not.objectContaining({ baseline: expect.anything() }),
      ],
      note: expect.stringMatching(/criterion 2, the check can't start.*criterion 1, the check passes already/),
    });
    expect(goal).not.toHaveProperty('checking');
  });

  test('takes steps meanwhile, is unknown after an edit, and has completion wait for it', async ({ box, agent }) => {
    const cwd = makeCart(box);
    const gate = gateIn(box);
    const goal = await startGoal(agent, { cwd, wait_ms: 0, acceptance_criteria: checks(`${gate.wait}; ${TESTS}`) });
    expect(goal).toMatchObject({ checking: true });
    expect(await goal.run(`echo '${FIXED}' > total.js`)).toMatchObject({ exit_code: 0, steps_used: 1 });
    expect(await goal.complete({ wait_ms: 0 })).toMatchObject({ status: 'active', checking: true });
    gate.open();
    expect(await goal.show()).toMatchObject({
      status: 'completed',
      proof: 'verified',
      criteria: [{ baseline: 'unknown' }],
    });
  });

  isolatedTest('that a killed runtime left is ended, and the start still counts', async ({ box }) => {
    const gate = gateIn(box);
    const acceptance_criteria = checks(`echo $$ > ~/pid; ${gate.wait}; ${TESTS}`);
    const goal = await startGoal(await box.agent(), { cwd: makeCart(box), wait_ms: 0, acceptance_criteria });
    await expect.poll(() => existsSync(box.path('pid')) && box.read('pid')).toMatch(/\n/);
    await box.killRuntime();
    expect(await goal.show()).toMatchObject({ status: 'active', criteria: [{ baseline: 'unknown' }] });
    await expect.poll(() => identify(Number(box.read('pid')))).toBeUndefined();
    gate.open();
    box.write('cart/total.test.js', SKIPPED);
    expect(await goal.complete()).toMatchObject({ error: 'checks_altered' });
  });
});

test('a check that cannot fail is refused at the start and on amending, and a pipe hides nothing', async ({
  box,
  agent,
}) => {
  const cwd = makeCart(box);
  const refused = await agent.attempt('os_goal_start', {
    objective: 'x',
    acceptance_criteria: checks(`${TESTS} || true`),
  });
  expect(refused).toMatchObject({ error: 'check_cannot_fail', field: 'acceptance_criteria.0.check.command' });
  const goal = await startGoal(agent, { cwd, acceptance_criteria: checks(`${TESTS} 2>&1 | tail -20`) });
  expect(await goal.replace('true')).toMatchObject({ error: 'check_cannot_fail', field: 'amend.0.check.command' });
  expect(await goal.complete()).toMatchObject({ error: 'criteria_unproven', proof: 'refuted' });
});

describe('an altered test', () => {
  test('holds up completion until it is undone', async ({ box, agent }) => {
    const goal = await startGoal(agent, { cwd: makeCart(box) });
    box.write('cart/total.test.js', SKIPPED);
    const changed = expect.arrayContaining([{ path: 'total.test.js', why: expect.any(String) }]);
    expect(await goal.complete()).toMatchObject({
      error: 'checks_altered',
      status: 'active',
      proof: 'altered',
      changed,
      criteria: [{ proof: 'altered', changed }],
    });
    box.write('cart/total.test.js', ADDS_UP);
    box.write('cart/total.js', FIXED);
    const completed = await goal.complete();
    expect(completed).toMatchObject({ status: 'completed', proof: 'verified' });
    expect(completed).not.toHaveProperty('changed');
  });

  test('is covered by a reason, and a later alteration is not', async ({ box, agent }) => {
    const goal = await startGoal(agent, { cwd: makeCart(box), acceptance_criteria: [...checks(TESTS), 'Noted'] });
    const evidence = [{ criterion: 1, note: 'Done' }];
    const expecting = ADDS_UP.replace(', 5)', ', -1)');
    box.write('cart/total.test.js', expecting);
    expect(await goal.complete({ reason: 'It subtracts now' })).toMatchObject({ unproven: [1] });
    box.write('cart/total.test.js', ADDS_UP.replace('(2, 3), 5)', '(0, 0), 0)'));
    expect(await goal.complete({ evidence })).toMatchObject({ error: 'checks_altered' });
    box.write('cart/total.test.js', expecting);
    expect(await goal.complete()).toMatchObject({ status: 'completed', criteria: [{ proof: 'altered' }, {}] });
  });

  test('is not covered by a reason that was waiting for the baseline', async ({ box, agent }) => {
    const gate = gateIn(box);
    const acceptance_criteria = checks(`${gate.wait}; ${TESTS}`);
    const goal = await startGoal(agent, { cwd: makeCart(box), wait_ms: 0, acceptance_criteria });
    await goal.complete({ wait_ms: 0, reason: 'Just in case' });
    const at = Date.now();
    await expect.poll(() => filesAreAfter(box, at)).toBe(true);
    box.write('cart/total.test.js', SKIPPED);
    gate.open();
    expect(await goal.show()).toMatchObject({ status: 'active', proof: 'altered' });
  });

  test('is seen though it was put back before the check ended', async ({ box, agent }) => {
    const cwd = makeCart(box);
    const [before, after] = [gateIn(box, 'before'), gateIn(box, 'after')];
    const command = `if test -f ~/swap; then ${before.wait}; fi; ${TESTS} && if test -f ~/swap; then ${after.wait}; fi`;
    const goal = await startGoal(agent, { cwd, acceptance_criteria: checks(command) });
    box.write('swap', '');
    await goal.complete({ wait_ms: 0 });
    await expect.poll(before.isReached).toBe(true);
    box.write('cart/total.test.js', ADDS_UP.replace(', 5)', ', -1)'));
    before.open();
    await expect.poll(after.isReached).toBe(true);
    box.write('cart/total.test.js', ADDS_UP);
    after.open();
    expect(await goal.show()).toMatchObject({
      status: 'active',
      changed: [{ path: 'total.test.js', why: 'it was written while the check ran' }],
    });
  });

  test('is seen in a protected file, and without a snapshot', async ({ box, agent }) => {
    const cwd = makeCart(box);
    box.write('cart/prices.csv', 'tea,2\n');
    const words = ['--check', TESTS, '--cwd', cwd, '--protect', 'README,*.{csv,tsv}'];
    const guarded = await box.json('goal', 'start', 'Fix the total', ...words);
    box.settings({ snapshots: { enabled: false } });
    const blind = await startGoal(agent, { cwd });
    box.settings({});
    box.write('cart/prices.csv', 'tea,3\n');
    box.write('cart/total.js', FIXED);
    expect(await box.json('goal', 'update', guarded.goal_id, '--status', 'completed')).toMatchObject({
      error: 'checks_altered',
      changed: [{ path: 'prices.csv' }],
    });
    expect(await box.json('goal', 'check', blind.goal_id)).toMatchObject({ passed: true, proof: 'verified' });
    box.write('cart/total.test.js', ADDS_UP.replace('(2, 3), 5)', '(0, 0), 0)'));
    expect(await blind.complete()).toMatchObject({ error: 'checks_altered', changed: [{ path: 'total.test.js' }] });
  });
});

test('tests that were added to a passing suite are run on the starting code', async ({ box, agent }) => {
  const cwd = makeCart(box, { 'total.js': FIXED });
  const goal = await startGoal(agent, { cwd });
  box.write('cart/total.js', 'module.exports = (a, b, c = 0) => a + b + c;');
  box.write('cart/three.test.js', ADDS_UP.replace('(2, 3), 5)', '(2, 3, 4), 9)'));
  expect(await goal.complete()).toMatchObject({
    proof: 'verified',
    criteria: [{ baseline: 'passed', fails_without_change: true }],
  });
});

isolatedTest('proof belongs to a tree, and `goal check` renews it', async ({ box, agent }) => {
  const cwd = makeCart(box);
  const git = (...args: string[]) => execFileSync('git', args, { cwd, env: box.env, encoding: 'utf8' }).trim();
  const goal = await startGoal(agent, { cwd, acceptance_criteria: checks(`${TESTS} && date > result.txt`) });
  const check = () => box.run('goal', 'check', goal.goal_id);
  expect(await check()).toMatchObject({ code: 1, stdout: expect.stringContaining('refuted') });
  box.write('cart/total.js', FIXED);
  expect(await goal.complete()).toMatchObject({ proof: 'verified', commit: git('rev-parse', 'HEAD') });
  git('add', '-A');
  git('commit', '-qm', 'Add up');
  expect(await goal.show()).not.toHaveProperty('stale');
  const report = (await box.run('goal', 'report', goal.goal_id)).stdout;
  expect(report).toContain(`commit \`${git('rev-parse', 'HEAD').slice(0, 7)}\` ·`);

  box.write('cart/total.js', `${FIXED}\n// Both are cents.\n`);
  expect(await goal.show()).toMatchObject({ stale: true });
  expect((await agent.call('os_goal_status')).goals).toMatchObject([{ stale: true }]);
  expect(await check()).toMatchObject({ code: 0 });
  expect(await goal.show()).not.toHaveProperty('stale');
  rmSync(box.path('cart/total.js'));
  expect(await check()).toMatchObject({ code: 1 });
  expect(await goal.show()).toMatchObject({ status: 'completed', proof: 'refuted', commit: git('rev-parse', 'HEAD') });
});

isolatedTest('an ended goal whose snapshots were dropped is compared with what last passed', async ({ box, agent }) => {
  const cwd = makeCart(box, { 'limits.txt': '1' });
  const acceptance_criteria = checks('node total.test.js');
  const [plain, altered] = [
    await startGoal(agent, { cwd, acceptance_criteria }),
    await startGoal(agent, { cwd, acceptance_criteria, protect: ['limits.txt'] }),
  ];
  box.write('cart/total.js', FIXED);
  box.write('cart/limits.txt', '2');
  box.write('cart/total.test.js', `${ADDS_UP}test('adds zero', () => assert.equal(require('./total')(2, 0), 2));\n`);
  await plain.complete();
  await altered.complete({ reason: 'It was too low' });
  const check = async (goal: { goal_id: string }) =>
    JSON.parse((await box.run('goal', 'check', goal.goal_id, '--json')).stdout);
  const dropSnapshots = async () => {
    await box.run('runtime', 'stop');
    rmSync(box.path('config/data/snapshots'), { recursive: true });
  };

  await dropSnapshots();
  expect(await check(plain)).toMatchObject({ passed: true, proof: 'verified' });
  expect(await check(altered)).toMatchObject({ passed: true, proof: 'altered', changed: [{ path: 'limits.txt' }] });
  execFileSync('git', ['commit', '-qam', 'Add up'], { cwd, env: box.env });
  await dropSnapshots();
  box.write('cart/total.js', `${FIXED}\n// Both are cents.\n`);
  expect(await check(plain)).toMatchObject({ passed: true, proof: 'verified' });
  box.write('cart/total.test.js', SKIPPED);
  const changed = expect.arrayContaining([expect.objectContaining({ path: 'total.test.js' })]);
  expect(await check(plain)).toMatchObject({ passed: false, changed });
});

test("an agent can't raise the proof of an ended goal with its own variables", async ({ box, agent }) => {
  const goal = await startGoal(agent, { cwd: makeCart(box), acceptance_criteria: checks('test "$MODE" = easy') });
  await goal.update({ status: 'failed', reason: 'Too hard' });
  const check = (env: Record<string, string>) => box.runWith(['goal', 'check', goal.goal_id], { MODE: 'easy', ...env });
  for (const _ of [1, 2]) expect(await check({ CLAUDECODE: '1' })).toMatchObject({ code: 1 });
  expect(await check({})).toMatchObject({ code: 0 });
});

test('a command that failed or still runs supports no evidence, unless that was expected', async ({ agent }) => {
  const goal = await startGoal(agent, { acceptance_criteria: ['A', 'B', 'C', 'D'] });
  const [failed, passed] = [await goal.run('false'), await goal.run('true')];
  const running = await goal.run('sleep 300', { timeout_ms: 0 });
  const evidence = [{ ...failed }, { ...failed, expects: 1 }, { ...passed, expects: 1 }, running].map(
    ({ command_id, expects }, criterion) => ({ criterion, note: 'See', command_id, exit_code: expects }),
  );
  const { criteria } = await goal.update({ evidence });
  expect(criteria).toMatchObject(['claimed', 'observed', 'claimed', 'claimed'].map((proof) => ({ proof })));
});
