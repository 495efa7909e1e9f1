import { expect } from 'vitest';
import { RELEASE } from '../support/release.ts';
import { test } from '../support/sandbox.ts';
import { Shop } from './shop.ts';

const CLAUDE = { hook_event_name: 'PreToolUse', session_id: 'chat', tool_use_id: 'call', tool_name: 'Bash' };
const CODEX = { ...CLAUDE, turn_id: 'turn' };

/** The hook's decision and its reason, or nothing. The command is only text to it. */
async function judge(shop: Shop, client: object, command: string, env = {}): Promise<string> {
  const { stdout } = await shop.cli(['guard'], JSON.stringify({ ...client, tool_input: { command } }), env);
  if (!stdout) return '';
  const { permissionDecision, permissionDecisionReason } = JSON.parse(stdout).hookSpecificOutput;
  return `${permissionDecision}: ${permissionDecisionReason}`;
}

const prompt = (shop: Shop, env = {}) =>
  shop.cli(['snapshot'], JSON.stringify({ session_id: 'chat', prompt: 'Drop it after all' }), env);

test('a client that can ask does so, leaves no request behind, and its yes is recorded', async ({ box }) => {
  const shop = new Shop(box);
  expect(await judge(shop, CLAUDE, 'git push --force')).toBe('ask: Tiller: rewrites history on the remote.');
  expect((await shop.json('approvals')).approvals).toEqual([]);
  expect(await shop.approvedBy()).toEqual([]);

  const ran = { ...CLAUDE, hook_event_name: 'PostToolUse', tool_input: { command: 'git push --force' } };
  await shop.cli(['note', 'tool'], JSON.stringify(ran));
  expect(await shop.approvedBy()).toEqual(['person: git push --force']);
});

test("a client that can't ask is denied, and told how the person can allow it", async ({ box }) => {
  const shop = new Shop(box);
  const denied = /^deny: .*tiller approve a1/;
  expect(await judge(shop, CODEX, 'dropdb shop')).toMatch(denied);
  expect(await judge(shop, CLAUDE, 'dropdb shop', { CLAUDE_CODE_ENTRYPOINT: 'sdk-cli' })).toMatch(denied);
  expect(await judge(shop, { ...CLAUDE, permission_mode: 'dontAsk' }, 'dropdb shop')).toMatch(denied);

  await shop.run(['approve', 'a1']);
  expect(await judge(shop, CODEX, 'dropdb shop')).toBe('');
  expect(await judge(shop, CODEX, 'dropdb shop')).toContain('tiller approve a2');
  await shop.run(['approve', 'a2', '--for', 'project']);
  for (const client of [CODEX, CLAUDE]) expect(await judge(shop, client, 'dropdb shop')).toBe('');
});

test("a no to Tiller's shell holds for the client's, until the person's next prompt", async ({ box }) => {
  const shop = new Shop(box);
  const agent = await box.agent({ cwd: shop.path });
  for (const command of ['dropdb shop', 'rm -r src']) {
    const { approval_id } = await agent.attempt('os_run', { command });
    await shop.run(['refuse', approval_id, 'Keep it']);
    expect(await judge(shop, CLAUDE, `true && ${command}`)).toMatch(/^deny: .*Keep it/);
  }

  await prompt(shop, { TILLER_ORIGIN: 'agent' });
  expect(await judge(shop, CLAUDE, 'dropdb shop')).toMatch(/^deny: /);
  await prompt(shop);
  for (const command of ['dropdb shop', 'rm -r src']) expect(await judge(shop, CLAUDE, command)).toMatch(/^ask: /);
});

test('what the person allowed for a goal runs unasked while that goal lasts', async ({ box }) => {
  const shop = new Shop(box);
  const { goal_id } = await shop.json('goal', 'start', 'Reset', '--check', 'false', '--allow', 'dropdb shop_dev');
  for (const client of [CODEX, CLAUDE]) expect(await judge(shop, client, 'dropdb shop_dev')).toBe('');
  expect(await judge(shop, CLAUDE, 'dropdb shop')).toMatch(/^ask: /);
  await shop.run(['goal', 'update', goal_id, '--status', 'cancelled']);
  expect(await judge(shop, CLAUDE, 'dropdb shop_dev')).toMatch(/^ask: /);
});

test('with no runtime to take the request, what nobody can undo still does not run', async ({ box }) => {
  const shop = new Shop(box);
  const unusable = { TILLER_CONFIG: `${box.write('file', '')}/config` };
  expect(await judge(shop, CODEX, 'dropdb shop', unusable)).toMatch(/^deny: .*\(runtime_unreachable\)$/s);
  expect(await judge(shop, CLAUDE, 'dropdb shop', unusable)).toMatch(/^ask: /);
  expect(await judge(shop, CODEX, 'npm test', unusable)).toBe('');
});

test('a runtime or a git that hangs lets nothing irreversible through', RELEASE, async ({ box }) => {
  const shop = new Shop(box);
  await shop.run(['approvals']);
  const pid = Number(box.runtimePid);
  box.write('slow/git', '#!/bin/sh\nwhile kill -0 $PPID 2>/dev/null; do sleep 0.1; done\n', 0o755);
  process.kill(pid, 'SIGSTOP');
  const decisions = await Promise.all([
    judge(shop, CODEX, 'dropdb shop'),
    judge(shop, CODEX, 'rm -r build src; dropdb shop', { PATH: `${box.path('slow')}:${box.env.PATH}` }),
  ]).finally(() => process.kill(pid, 'SIGCONT'));
  expect(decisions).toEqual(Array(2).fill(expect.stringMatching(/^deny: .*Try again/s)));
});

test('what is handed to Tiller is asked about once, and an agent cannot answer', async ({ box }) => {
  const shop = new Shop(box);
  expect(await judge(shop, CODEX, "tiller session exec 'cd src && dropdb shop'")).toBe('');
  expect(await judge(shop, CODEX, "tiller session exec 'true'; dropdb shop")).toContain('tiller approve a1');
  expect(await judge(shop, CODEX, 'tiller approve a1')).toMatch(/^deny: .*\(outside\)$/);
});
