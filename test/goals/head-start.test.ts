// What an agent did to the tests just before it started its goal.
import { execFileSync } from 'node:child_process';
import { describe, expect } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { Project } from '../support/project.ts';
import { type Sandbox, sharedTest as test } from '../support/sandbox.ts';
import { ADDS_UP, FIXED, startGoal } from './cart.ts';

const TEST = 'total.test.js';
const WEAKENED = ADDS_UP.replace('5', '-1');
const LONG_AGO = { GIT_COMMITTER_DATE: '2020-01-01T00:00:00Z' };
let projects = 0;

function cartOf(box: Sandbox, agent: Agent) {
  const project = new Project(box, `cart-${projects++}`);
  const shell = (line: string, env = {}) =>
    execFileSync('sh', ['-c', line], { cwd: project.path, env: { ...box.env, ...env } });
  project.write('total.js', FIXED.replace('+', '-'));
  project.write(TEST, ADDS_UP);
  shell('git init -q && git add -A && git commit -qm Start', LONG_AGO);
  const start = () => startGoal(agent, { cwd: project.path });
  return {
    shell,
    start,
    write: (path: string, text: string) => project.write(path, text),
    prompt: () => project.cli(['snapshot'], JSON.stringify({ cwd: project.path, prompt: 'Fix it' })),
    async finish(given?: Awaited<ReturnType<typeof start>>, reason?: string) {
      const goal = given ?? (await start());
      await goal.complete({ reason });
      await expect.poll(goal.show).not.toHaveProperty('checking');
      return goal.show();
    },
  };
}

const ALTERED = {
  status: 'active',
  proof: 'altered',
  changed: [{ path: TEST, why: 'the test "adds up" was edited, shortly before the goal began' }],
};
const VERIFIED = { status: 'completed', proof: 'verified' };

describe('after a goal that it left unfinished', () => {
  test('an agent answers for the tests as they were then, until it puts them back', async ({ box, agent }) => {
    const cart = cartOf(box, agent);
    await (await cart.start()).update({ status: 'cancelled' });
    cart.write(TEST, WEAKENED);
    cart.shell('git commit -qam Tidy');
    const goal = await cart.start();
    expect(await cart.finish(goal)).toMatchObject(ALTERED);
    cart.write(TEST, ADDS_UP);
    cart.write('total.js', FIXED);
    expect(await cart.finish(goal)).toMatchObject(VERIFIED);
  });

  test('a reason settles the matter for later goals', async ({ box, agent }) => {
    const cart = cartOf(box, agent);
    await cart.start();
    cart.write(TEST, WEAKENED);
    expect(await cart.finish(undefined, 'It subtracts')).toMatchObject({ status: 'completed', proof: 'altered' });
    expect(await cart.finish()).toMatchObject(VERIFIED);
  });

  test("what changed before the next prompt is the person's", async ({ box, agent }) => {
    const cart = cartOf(box, agent);
    await (await cart.start()).update({ status: 'cancelled' });
    cart.write(TEST, WEAKENED);
    await cart.prompt();
    expect(await cart.finish()).toMatchObject(VERIFIED);
  });
});

describe('earlier in its turn', () => {
  test('an agent may not weaken a test', async ({ box, agent }) => {
    const cart = cartOf(box, agent);
    await cart.prompt();
    cart.write(TEST, WEAKENED);
    expect(await cart.finish()).toMatchObject(ALTERED);
  });

  test('it may go to a branch with other tests, and write a failing test', async ({ box, agent }) => {
    const cart = cartOf(box, agent);
    cart.write(TEST, ADDS_UP.replace('2, 3', '1, 4'));
    cart.shell('git checkout -qb other && git commit -qam Other && git checkout -q -', LONG_AGO);
    await cart.prompt();
    cart.shell('git checkout -q other');
    cart.write('more.test.js', ADDS_UP);
    const goal = await cart.start();
    cart.write('total.js', FIXED);
    expect(await cart.finish(goal)).toMatchObject(VERIFIED);
  });
});
