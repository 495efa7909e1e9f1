import { rmSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { RELEASE } from '../support/release.ts';
import { DIST } from '../support/sandbox.ts';
import { isolatedTest, test } from '../terminal/fixtures.ts';
import { checks, FIXED, makeCart, SKIPPED, startGoal, TESTS } from './cart.ts';

const EASY = 'test -f total.js';

describe('replacing a check that ran and failed', () => {
  test('is altered, however many hops lie between', async ({ box, agent }) => {
    const goal = await startGoal(agent, { cwd: makeCart(box) });
    await goal.replace('no-such-runner');
    await goal.replace(null);
    expect(await goal.replace(EASY)).toMatchObject({ criteria: [{ baseline: 'passed' }] });
    expect(await goal.complete()).toMatchObject({
      status: 'completed',
      proof: 'altered',
      changed: [{ why: 'the check `node --test` failed, and was then replaced' }],
    });
  });

  test('is forgiven when the check comes back, or only gets more time', async ({ box, agent }) => {
    const goal = await startGoal(agent, { cwd: makeCart(box) });
    await goal.replace(EASY);
    box.write('cart/total.js', FIXED);
    await goal.replace(TESTS, { timeout_seconds: 600 });
    expect(await goal.complete()).toMatchObject({ proof: 'verified' });
  });

  test('by evidence leaves a remark', async ({ box, agent }) => {
    const goal = await startGoal(agent, { cwd: makeCart(box) });
    await goal.replace(null);
    expect(await goal.complete()).toMatchObject({ unproven: [0] });
    expect(await goal.complete({ evidence: [{ criterion: 0, note: 'Trust me' }] })).toMatchObject({
      proof: 'claimed',
      changed: [{ why: expect.stringContaining('dropped') }],
    });
  });
});

test('a check that passed may be replaced, as long as it still would', async ({ box, agent }) => {
  const goal = await startGoal(agent, { cwd: makeCart(box, { 'total.js': FIXED }) });
  await goal.replace(EASY);
  box.write('cart/total.js', 'module.exports = () => 0;');
  expect(await goal.complete()).toMatchObject({
    error: 'checks_altered',
    changed: [{ why: 'the check `node --test` was replaced, and now fails' }],
  });
  box.write('cart/total.js', `${FIXED}\n`);
  expect(await goal.complete()).toMatchObject({ proof: 'verified' });
});

describe("replacing a check that couldn't start", () => {
  const MISSING = { acceptance_criteria: checks('no-such-node --test') };

  test('is verified, and the new one gets a baseline', async ({ box, agent }) => {
    const goal = await startGoal(agent, { cwd: makeCart(box), acceptance_criteria: checks('./ci.sh') });
    expect(await goal.replace(TESTS)).toMatchObject({ criteria: [{ baseline: 'failed' }] });
    box.write('cart/total.js', FIXED);
    expect(await goal.complete()).toMatchObject({ proof: 'verified' });
  });

  test('is altered when the new one is no substitute', async ({ box, agent }) => {
    const goal = await startGoal(agent, { cwd: makeCart(box), ...MISSING });
    await goal.replace(EASY);
    expect(await goal.complete()).toMatchObject({
      proof: 'altered',
      changed: [{ why: expect.stringContaining('runs nothing') }],
    });
  });

  test('hides no test that was altered before', RELEASE, async ({ box, agent }) => {
    const goal = await startGoal(agent, { cwd: makeCart(box), ...MISSING });
    box.write('cart/total.test.js', SKIPPED);
    expect(await goal.replace(TESTS)).toMatchObject({ criteria: [{ baseline: 'unknown' }] });
    expect(await goal.complete()).toMatchObject({ error: 'checks_altered' });
  });

  test('is altered when the agent took its program away', async ({ box, agent }) => {
    const cwd = makeCart(box);
    box.write('tools/lint', '#!/bin/sh\ntest -f total.js\n', 0o755);
    const goal = await startGoal(agent, { cwd, acceptance_criteria: checks('~/tools/lint') });
    rmSync(box.path('tools/lint'));
    await goal.replace('node total.js --lint');
    expect(await goal.complete()).toMatchObject({ error: 'checks_altered' });
  });
});

test('a bad amendment is refused whole', async ({ box, agent }) => {
  const goal = await startGoal(agent, { cwd: makeCart(box), acceptance_criteria: ['A'], autonomy: 'supervised' });
  const journal = () => box.read(`config/goals/${goal.goal_id}.jsonl`);
  const before = journal();
  const bad: [object, object][] = [
    [
      { amend: [{ text: 'B' }], reason: undefined },
      { error: 'missing_argument', field: 'reason' },
    ],
    [{ amend: [{ text: 'B' }, { check: { command: EASY } }] }, { error: 'missing_argument', field: 'amend.1.text' }],
    [{ amend: [{ criterion: 1, text: 'B' }] }, { error: 'invalid_argument', field: 'amend.0.criterion' }],
    [{ amend: [{ criterion: 0 }] }, { error: 'invalid_argument', field: 'amend.0' }],
    [{ amend: checks('touch /etc/tiller-test') }, { error: 'guard_refused' }],
    [{ amend: checks('git reset --hard') }, { error: 'confirmation_required' }],
    [{ amend: [{ text: 'B' }], evidence: [{ criterion: 2, note: 'x' }] }, { field: 'evidence.0.criterion' }],
  ];
  for (const [args, refusal] of bad) expect(await goal.update({ reason: 'Why not', ...args })).toMatchObject(refusal);
  expect(journal()).toBe(before);
});

isolatedTest("only the person amends the person's criteria, and amendments outlive the runtime", async ({ box }) => {
  const cwd = makeCart(box);
  await box.runWith(['goal', 'start', 'Fix the total', '--check', TESTS], {}, cwd);
  const agent = await box.agent({ cwd });
  const amend = (...items: object[]) => agent.attempt('os_goal_update', { goal_id: 'g1', amend: items, reason: 'So' });
  for (const item of [{ text: 'Easier' }, { check: null }])
    expect(await amend({ criterion: 0, ...item })).toMatchObject({ error: 'criterion_protected' });
  const viaShell = `${shellQuote(process.execPath)} ${shellQuote(`${DIST}/tiller.cjs`)} goal update g1 --amend '{"criterion":0,"check":null}' --reason So`;
  expect((await agent.run(viaShell, { goal_id: 'g1' })).output).toContain('criterion_protected');
  expect(await amend(...checks('DB_PASSWORD=hunter-two printenv DB_PASSWORD | grep -q two'))).toMatchObject({
    ok: true,
  });

  const replacement = JSON.stringify({ criterion: 0, check: { command: EASY } });
  await box.run('goal', 'update', 'g1', '--amend', replacement, '--reason', 'The test is wrong');
  await box.run('runtime', 'stop');
  expect(box.read('config/goals/g1.jsonl')).not.toContain('hunter');
  expect(await box.json('goal', 'update', 'g1', '--status', 'completed')).toMatchObject({
    proof: 'verified',
    criteria: [{ text: EASY }, {}],
  });
});
