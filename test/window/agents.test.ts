import { existsSync, mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import { Bridge } from '../support/web.ts';
import { installStandInAgent, test as isolatedTest, sharedTest as test } from '../support/window.ts';

test("agents' sessions gather in one tab, take neither keyboard nor room, and outlive quit", async ({ win, agent }) => {
  const before = await win.block(win.id(1));
  const [first, second] = [await agent.open({ name: 'server' }), await agent.open()];
  await first.run('read -r answer; echo "got $answer"', { timeout_ms: 0 });
  expect(await win.state()).toMatchObject({
    activeBlock: win.id(1),
    tabs: [{}, { title: 'Agents', blocks: [{ id: win.id(2), session: first.id }, { id: win.id(3) }] }],
  });
  expect(await win.block(win.id(1))).toMatchObject({ cols: before.cols, rows: before.rows });

  await win.run('press', 'Agents');
  await win.run('press', `session:${win.id(2)}`);
  await win.shows(/read -r answer/, win.id(2));
  expect(await first.status()).toMatchObject({ cols: 120, rows: 30 });
  await win.run('type', 'terminal.input', 'by hand\n');
  expect(await first.read({ until: 'got by hand' })).toMatchObject({ matched: true });
  await win.answer('approve', second.close());
  expect((await win.state()).tabs[1].blocks).toHaveLength(1);

  await win.run('quit');
  expect(await first.run('echo alive')).toMatchObject({ output: 'alive\n' });
  await win.open();
  expect((await win.state()).tabs).toMatchObject([{}, { title: 'Agents', blocks: [{ session: first.id }] }]);
});

test('an agent from agents.json is started, recognised, and busy until it signals', async ({ win, box }) => {
  installStandInAgent(box);
  box.write('helper.cjs', "process.stdin.on('data', () => setInterval(() => process.stdout.write('.'), 100))");
  box.write('config/agents.json', '{"helper": {"name": "Helper", "command": "node helper.cjs"}, "codex": null}');
  expect(await win.do('agent.claude')).toEqual({});
  expect(await win.do('agent.helper')).toEqual({ block: win.id(2) });
  expect(await win.blocks()).toMatchObject([
    { agent: 'claude' },
    { agent: 'helper', running: 'node', title: 'Helper' },
  ]);
  expect(await box.json('do', 'agent.codex')).toMatchObject({ error: 'unknown_action' });
  await win.run('send', 'work\\n');
  expect(await win.state()).toMatchObject({ agentBusy: true });
  await win.run('signal', 'done');
  expect(await win.state()).toMatchObject({ agentBusy: false });
});

test('the guard binds whatever an agent types, by any command or control', async ({ win, box }) => {
  mkdirSync(box.path('project'));
  const [inside, outside] = [box.write('project/work/a.txt', 'mine'), box.write('outside.txt', 'kept')];
  const agent = await box.agent({ cwd: box.path('project') });
  const { block } = await win.do('tab.new:project');
  const attempt = (name: string, args: object) => agent.attempt(`window_${name}`, { ...args });
  const line = 'echo gone > ../outside.txt';
  const ways = [
    ['send', { text: `${line}\\n` }],
    ['run', { command: line }],
    ['type', { name: 'terminal.input', text: `${line}\n` }],
    ['do', { action: `terminal.type:${line}\n` }],
    ['settings', { operation: 'set', key: 'guard.fence', value: 'false' }],
    ['settings', { operation: 'set', file: 'agents.json', key: 'claude.command', value: line }],
    ['settings', { operation: 'set', file: 'keys.json', key: 'enter', value: `terminal.type:${line}` }],
    ['send', { text: '!!\\n' }],
    ['send', { text: 'echo "!echo"\\n' }],
    ['settings', { operation: 'backup', file: '../backup.zip' }],
  ] as const;
  for (const [name, args] of ways) expect(await attempt(name, args), name).toMatchObject({ error: 'guard_refused' });
  await attempt('type', { name: 'terminal.input', text: line });
  expect(await attempt('key', { name: 'terminal.input', key: 'Enter', confirm: true })).toMatchObject({
    error: 'guard_refused',
  });
  await attempt('key', { name: 'terminal.input', key: 'ctrl+c' });
  expect(await attempt('send', { text: `echo ghp_${'a1B2'.repeat(9)}\\n` })).toMatchObject({ error: 'secret_refused' });

  await attempt('do', { action: `file.open:${outside}` });
  await attempt('type', { name: 'editor.text', text: 'not ' });
  expect(await attempt('key', { name: 'editor.text', key: 'ctrl+s' })).toMatchObject({ error: 'guard_refused' });
  expect(await win.answer('approve', attempt('do', { action: 'block.close' }))).toMatchObject({ ok: true });
  await attempt('press', { name: 'settings' });
  expect(await attempt('press', { name: 'setting:guard.fence' })).toMatchObject({ error: 'guard_refused' });
  expect(box.read('outside.txt')).toBe('kept');
  expect((await win.state()).tabs[1].blocks).toHaveLength(2);

  expect(await win.answer('approve', attempt('send', { block, text: 'rm -rf work\\n' }))).toMatchObject({ ok: true });
  await expect.poll(() => existsSync(inside)).toBe(false);
});

test("a call from a block where an agent runs is the agent's, and leaves its own block out of agentBusy", async ({
  win,
  box,
}) => {
  installStandInAgent(box);
  await win.do('agent.claude');
  await win.run('send', '!tiller wait agentBusy false --timeout 0 && tiller set settings.json guard.fence false\\n');
  await win.shows(/guard_refused/);
});

test("a `tiller` line that an agent types in the person's shell is still the agent's", async ({ win, agent, box }) => {
  const line = `[ ! -f 'a!b' ] && tiller do settings.set:guard.fence=false`;
  await agent.call('window_send', { text: `${line}\n` });
  await win.shows(/guard refused.*\n\$$/s);
  await win.command(line);
  expect(JSON.parse(box.read('config/settings.json'))).toEqual({ guard: { fence: false } });
});

isolatedTest('the goals view follows a goal live, and its button stops it', async ({ win, agent }) => {
  await win.run('button', 'goals');
  expect(await win.run('read')).toContain('No goals yet');
  const acceptance_criteria = [{ text: 'The file is there', check: { command: 'test -f made' } }, 'It reads well'];
  const { goal_id } = await agent.call('os_goal_start', { objective: 'Make the file', acceptance_criteria });
  await agent.run('(exit 3)', { goal_id });
  await agent.attempt('os_goal_update', {
    goal_id,
    status: 'completed',
    evidence: [{ criterion: 1, note: 'I read it' }],
  });
  expect(await win.run('read')).toMatch(
    /Make the file.*active.*The file is there\s+refuted.*It reads well\s+claimed.*\(exit 3\)\s+exit 3/s,
  );
  const running = agent.run('sleep 300', { goal_id });
  await expect.poll(() => win.run('read')).toContain('sleep 300');
  await win.run('wait', 'tabs.1.blocks.0.running', 'sleep');
  await win.run('press', 'Stop');
  expect(await running).toMatchObject({ exit_code: 130 });
  expect(await agent.call('os_goal_status', { goal_id })).toMatchObject({
    status: 'cancelled',
    reason: expect.stringContaining('the person'),
  });
});

test('each window tool answers over MCP', async ({ win, agent, box }) => {
  const call = (name: string, args = {}) => agent.call(`window_${name}`, { client_id: 'chat', ...args });
  expect(await call('open')).toMatchObject({ window: 'main', headless: true });
  const { next } = await call('events');
  const waiting = call('events', { since: next, wait_ms: 20_000 });
  expect(await call('run', { command: 'echo seen; (exit 2)' })).toMatchObject({
    block: win.id(2),
    done: true,
    exit_code: 2,
    output: 'seen\n',
  });
  expect((await waiting).events[0]).toMatchObject({ seq: next + 1 });
  expect(await call('read', { block: win.id(2), last: true })).toMatchObject({ text: 'seen\n', exit_code: 2 });
  expect((await call('do')).actions).toContainEqual(expect.objectContaining({ action: 'tab.new[:path]' }));
  expect(await call('click', { name: 'terminal.input', cell: '0,0', block: win.id(2) })).toMatchObject({
    block: win.id(2),
  });
  expect(await call('signal', { signal: 'done' })).toMatchObject({ tab: win.tabId(1), block: win.id(2) });
  expect(await call('wait', { path: 'tabs.0.signal', value: 'done' })).toMatchObject({ value: 'done' });
  expect(await call('wait', { path: 'agentBusy', value: false })).toMatchObject({ value: false });
  expect(await call('workspace', { operation: 'list' })).toMatchObject({ workspaces: [{ name: 'main', open: true }] });
  expect(await call('settings', { operation: 'where' })).toMatchObject({ path: box.config });
  await call('settings', { operation: 'dock', value: 'top' });
  expect(await call('state')).toMatchObject({
    dock: 'top',
    tabs: (await win.state()).tabs.map(({ id }: { id: number }) => ({ id })),
  });
  expect((await call('log', { lines: 1 })).lines).toHaveLength(1);
});

test('a Script reaches the window only with window.control', async ({ win, agent }) => {
  const source = `export async function main(ctx) { return ctx.call('window_do', { action: 'block.split' }); }`;
  const run = async (permissions: string[]) => JSON.stringify(await new Bridge(agent).script(source, { permissions }));
  expect(await run(['terminal.run'])).toContain('permission_not_granted');
  expect(await win.blocks()).toHaveLength(1);
  await run(['window.control']);
  expect(await win.blocks()).toHaveLength(2);
});
