import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { ElicitResult } from '@modelcontextprotocol/client';
import { expect } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import type { Agent } from '../support/agent.ts';
import { Project } from '../support/project.ts';
import { finish, test } from '../support/sandbox.ts';
import { AUTONOMOUS, Shop, unreadable } from './shop.ts';

const YES: ElicitResult = { action: 'accept', content: { answer: 'approve' } };

/** The error of an `os_run` that a Script makes. */
async function errorInScript(agent: Agent, args: object, cwd?: string): Promise<string> {
  const source = `export async function main(ctx) { return (await ctx.call('os_run', ${JSON.stringify(args)})).error; }`;
  const script = {
    schemaVersion: 'aab.code-script/v1',
    language: 'javascript',
    source,
    cwd,
    permissions: ['terminal.run'],
  };
  const request = { command: 'script', arguments: { operation: 'start', waitMs: 45_000, script }, extract: null };
  return (await agent.attempt('run', request)).value.result;
}

test('a no holds in a session elsewhere, and for the same deed in other words', async ({ box }) => {
  const shop = new Shop(box);
  box.write('bin/pkill', '#!/bin/sh\n', 0o755);
  box.write('.cache/keep', '');
  const agent = await box.agent({ cwd: shop.path });
  for (const command of ['rm notes.txt', 'dropdb shop', 'pkill shop-server'])
    await shop.run(['refuse', (await agent.attempt('os_run', { command })).approval_id]);
  const { goal_id } = await agent.call('os_goal_start', AUTONOMOUS);
  const errorOf = async (command: string, args = {}) =>
    (await agent.attempt('os_run', { command, goal_id, confirm: true, timeout_ms: 0, ...args })).error;

  const { id: session_id } = await agent.open({ cwd: box.path('.cache') });
  for (const command of ['rm ~/shop/notes.txt', 'dropdb shop'])
    expect(await errorOf(command, { session_id })).toBe('approval_refused');
  for (const command of ['dropdb --if-exists "shop"', 'pkill -9 shop-server'])
    expect(await errorOf(command)).toBe('approval_pending');
  expect(await errorOf('pkill shop-worker')).toBeUndefined();
  expect([shop.has('notes.txt'), shop.dropped]).toEqual([true, []]);
});

test("a Script has its agent's fence, and its confirm doesn't replace a form", async ({ box }) => {
  const shop = new Shop(box);
  const api = new Project(box, 'api').commit({ 'a.js': '' });
  const agent = await box.agent({ cwd: shop.path, onForm: () => YES });

  expect(await errorInScript(agent, { command: 'touch b.js', timeout_ms: 0 }, api.path)).toBe('approval_pending');
  expect(await errorInScript(agent, { command: 'dropdb shop', confirm: true, timeout_ms: 0 })).toBe('approval_pending');
  expect([existsSync(box.path('api/b.js')), shop.dropped]).toEqual([false, []]);
});

test("a nested tiller command is asked about once, and its confirm doesn't replace a form", async ({ box }) => {
  const shop = new Shop(box);
  let forms = 0;
  const onForm = () => {
    forms++;
    return YES;
  };
  const agent = await box.agent({ cwd: shop.path, onForm });
  const { id } = await agent.open();
  const nested = `tiller session exec --session-id ${id} --confirm 'dropdb shop'`;

  await agent.run(nested);
  expect([forms, await shop.approvedBy()]).toEqual([1, [`person: ${nested}`]]);

  shop.write('drop.sh', unreadable(nested.replace('--confirm', '--confirm --timeout-ms 0')));
  expect((await agent.run('sh drop.sh')).output).toContain('approval_pending');
  expect(shop.dropped).toEqual(['shop']);
});

test('the hook has a client that can ask do so for a tiller command with --confirm', async ({ box }) => {
  const shop = new Shop(box);
  const call = { tool_name: 'Bash', tool_input: { command: "tiller session exec --confirm 'dropdb shop'" } };
  const hook = async (client: object) => (await shop.cli(['guard'], JSON.stringify({ ...call, ...client }))).stdout;

  expect(await hook({ hook_event_name: 'PreToolUse' })).toContain('"permissionDecision":"ask"');
  expect(await hook({ hook_event_name: 'PreToolUse', turn_id: 'turn' })).toBe('');
});

test('a script that changes folder and names a session keeps its fence', async ({ box }) => {
  const shop = new Shop(box);
  const api = new Project(box, 'api').commit({ 'a.js': '' });
  const agent = await box.agent({ cwd: shop.path });
  const { id } = await agent.open({ cwd: api.path });

  shop.write('touch.sh', unreadable('cd ../api', `tiller session exec --session-id ${id} 'touch b.js'`));
  expect((await agent.run('sh touch.sh')).output).toContain('confirmation_required');
  // It stands in for Gemini CLI, whose shell tool tells a command no more than this.
  const gemini = box.write('gemini', "require('child_process').spawnSync('sh', ['touch.sh'], { stdio: 'inherit' });");
  box.write('bin/tiller', `#!/bin/sh\nexec ${box.tiller.map(shellQuote).join(' ')} "$@"\n`, 0o755);
  const env = { ...box.env, GEMINI_CLI: '1' };
  const { stderr } = await finish(spawn(process.execPath, [gemini], { cwd: shop.path, env }));
  expect(stderr).toContain('confirmation_required');
  expect(existsSync(box.path('api/b.js'))).toBe(false);
});

test("an agent's command line stops a runtime with live sessions only with consent", async ({ box }) => {
  const shop = new Shop(box);
  const session = await (await box.agent({ cwd: shop.path })).open();
  const stop = (...flags: string[]) => shop.cli(['runtime', 'stop', ...flags], '', { CLAUDECODE: '1' });

  expect((await stop('--force')).stderr).toContain('confirmation_required');
  expect(await session.run('echo alive')).toMatchObject({ output: 'alive\n' });
  expect((await stop('--confirm')).stdout).toContain('stopped');
});
