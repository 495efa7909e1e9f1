import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import type { Agent } from '../support/agent.ts';
import type { Sandbox } from '../support/sandbox.ts';

export const TESTS = 'node --test';
export const FIXED = 'module.exports = (a, b) => a + b;';
export const ADDS_UP = `const { test } = require('node:test');
const assert = require('node:assert');
test('adds up', () => assert.equal(require('./total')(2, 3), 5));
`;
export const SKIPPED = ADDS_UP.replace("test('", "test.skip('");

/** Makes a git project whose one test fails until `total.js` is FIXED, and returns its path. */
export function makeCart(box: Sandbox, more: Record<string, string> = {}): string {
  const cwd = box.path('cart');
  const files = { 'total.js': FIXED.replace('+', '-'), 'total.test.js': ADDS_UP, ...more };
  for (const [name, content] of Object.entries(files)) box.write(`cart/${name}`, content);
  const script =
    'git init -q && git config user.name T && git config user.email t@example.com && git add -A && git commit -qm Start';
  execFileSync('sh', ['-c', script], { cwd, env: box.env });
  return cwd;
}

export const checks = (...commands: string[]) => commands.map((command) => ({ text: 'It holds', check: { command } }));

/** Holds a check up until the test opens it. */
export function gateIn(box: Sandbox, name = 'gate') {
  return {
    wait: `touch ~/${name}.reached; until test -f ~/${name}; do sleep 0.02; done`,
    isReached: () => existsSync(box.path(`${name}.reached`)),
    open: () => box.write(name, ''),
  };
}

/** Whether a file that is written now gets a later time than `at`. A file's clock is coarser than a process's. */
export const filesAreAfter = (box: Sandbox, at: number) => statSync(box.write('clock', '')).ctimeMs > at + 1;

export async function startGoal(agent: Agent, more: object = {}) {
  const args = { objective: 'Fix the total', acceptance_criteria: checks(TESTS), autonomy: 'autonomous', ...more };
  const goal = await agent.call('os_goal_start', args);
  const { goal_id } = goal;
  const update = (args: object) => agent.attempt('os_goal_update', { goal_id, ...args });
  return {
    ...goal,
    update,
    run: (command: string, args = {}) => agent.attempt('os_run', { goal_id, command, ...args }),
    complete: (args = {}) => update({ status: 'completed', ...args }),
    replace: (command: string | null, more = {}) =>
      update({ amend: [{ criterion: 0, check: command && { command, ...more } }], reason: 'It fits better' }),
    show: () => agent.call('os_goal_status', { goal_id }),
  };
}
