import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { briefFor } from '../../src/agents/hooks/brief.ts';
import { ACTIONS, CONDITION, TOUCHES } from '../../src/apps/model/actions.ts';
import { BASELINE_ACTIONS } from '../../src/apps/model/pictures.ts';
import { bytesOf } from '../../src/core/json.ts';
import { identify } from '../../src/process/identity.ts';
import { cursorOf, ERAS } from '../support/agent.ts';
import { releaseIf } from '../support/release.ts';
import { finish, ROOT, test } from '../support/sandbox.ts';

describe.each(ERAS)('a client of the %s protocol', (era) => {
  test(
    'runs a command, leaves during another, and a new client reads the rest and its code',
    releaseIf(era !== ERAS[0]),
    async ({ box }) => {
      const first = await box.agent({ era });
      expect(first.client.getNegotiatedProtocolVersion()).toBe(era);
      expect(await first.run('mkfifo gate; echo hi')).toMatchObject({ output: 'hi\n', exit_code: 0 });
      const running = await first.run('echo before; cat gate; (exit 7)', { timeout_ms: 0 });
      const seen = await first.session(running.session_id).read({ command_id: running.command_id, until: 'before' });
      const abandoned = first.session(running.session_id).read({ ...cursorOf(seen), wait_ms: 50_000 });
      await Promise.all([first.close(), expect(abandoned).rejects.toThrow()]);
      await expect.poll(() => identify(first.pid)).toBeUndefined();

      box.write('gate', 'after\n');
      const second = await box.agent({ era });
      const rest = await second.session(running.session_id).settle(seen);
      expect(rest).toMatchObject({ output: 'after\n', exit_code: 7, command_id: running.command_id });
    },
  );

  test('gets the tools and the instructions without starting a runtime', async ({ box }) => {
    const { client } = await box.agent({ era });
    expect((await client.listTools()).tools.map(({ name }) => name).sort()).toEqual([
      'app_act',
      'app_look',
      'app_open',
      'capabilities',
      'os_close_session',
      'os_create_session',
      'os_goal_start',
      'os_goal_status',
      'os_goal_update',
      'os_list_sessions',
      'os_read_output',
      'os_run',
      'os_send_input',
      'os_session_status',
      'run',
      ...['do', 'read', 'run', 'shot', 'state'].map((name) => `window_${name}`),
    ]);
    const instructions = client.getInstructions() ?? '';
    expect(instructions.split('\n')[0]).toMatch(/os_run.*os_goal_start.*\(app_open\).*window_run.*\.$/);
    expect(instructions.length).toBeLessThanOrEqual(512);
    expect(box.runtimePid).toBeUndefined();
  });
});

test('the default list is small, and nothing that an agent reads names a tool outside it', async ({ agent }) => {
  const { tools } = await agent.client.listTools();
  expect(bytesOf(tools)).toBeLessThan(15_000);
  const skills = ['tiller', 'tiller-apps'].map((name) => readFileSync(join(ROOT, 'skills', name, 'SKILL.md')));
  const read = [JSON.stringify(tools), agent.client.getInstructions(), briefFor(1), ...skills].join('\n');
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(read.match(/\b(os|window|app)_[a-z_]+/g) ?? []));
  // Codex would drop a default that is only a keyword.
  expect(JSON.stringify(tools)).not.toContain('"default":');
  expect(JSON.stringify(tools.find(({ name }) => name === 'os_goal_start'))).toContain('Default 1800.');
});

test('--tools window lists every window tool, and each can be called without it', async ({ box, agent }) => {
  const { tools } = await (await box.agent({ tools: 'window' })).client.listTools();
  expect(
    tools
      .map(({ name }) => name.replace('window_', ''))
      .sort()
      .join(' '),
  ).toBe(
    'click do events key log open pack press prompt read run send settings shot signal snapshots state type ui wait workspace',
  );
  for (const { name } of tools)
    expect((await agent.attempt(name, { nonsense: 1 })).error, name).toMatch(/^(no_window|unsupported_argument)$/);
});

test("every tool passes over Gemini CLI's wait_for_previous, and refuses any other unknown argument", async ({
  agent,
}) => {
  await agent.run('true', { wait_for_previous: true });
  for (const { name } of (await agent.client.listTools()).tools) {
    const reply = await agent.client.callTool({ name, arguments: { wait_for_previous: true, nonsense: 1 } });
    const text = expect.stringMatching(/unsupported_argument.*no argument named nonsense/);
    expect(reply, name).toMatchObject({ isError: true, content: [{ text }] });
  }
});

test("the app tools' arguments are those of their commands, and they name every action, with real fields", async ({
  agent,
}) => {
  const { tools } = await agent.client.listTools();
  for (const command of ['open', 'look', 'act']) {
    const { client_id: _, ...shown } =
      tools.find(({ name }) => name === `app_${command}`)?.inputSchema.properties ?? {};
    expect((await agent.call('capabilities', { command })).options).toEqual(expect.arrayContaining(Object.keys(shown)));
  }
  const brief = JSON.stringify(tools.find(({ name }) => name === 'app_act'));
  const shapes: Record<string, object[]> = { wait: [CONDITION], capabilities: [{ action: '' }] };
  for (const [name, shape] of [ACTIONS, TOUCHES, BASELINE_ACTIONS].flatMap(Object.entries))
    shapes[name] = [...(shapes[name] ?? []), shape];
  const named = [...brief.matchAll(/[:,] (\w+) \{([\w|,]+)/g)].filter(([, name]) => name !== 'or');
  expect(named.length).toBeGreaterThan(15);
  expect(brief.split(/\W+/)).toEqual(expect.arrayContaining(Object.keys(shapes)));
  for (const [, name = '', fields = ''] of named)
    expect(shapes[name]?.flatMap(Object.keys), name).toEqual(expect.arrayContaining(fields.split(/[|,]/)));
});

test('every schema is one that all clients take', async ({ box }) => {
  const { tools } = await (await box.agent({ tools: 'terminal,app,window' })).client.listTools();
  for (const { name, description, inputSchema, annotations } of tools) {
    expect(name).toMatch(/^[a-z_]{1,30}$/);
    expect(description?.length).toBeLessThan(1024);
    expect([{ readOnlyHint: true }, { destructiveHint: true }, { destructiveHint: false }]).toContainEqual(annotations);
    expect(inputSchema).toMatchObject({ type: 'object', additionalProperties: false, properties: { client_id: {} } });
    // The only unions: a criterion and within are a string or an object, and extract and an amended check are null or one.
    const {
      acceptance_criteria: _,
      extract: _extract,
      amend: _amend,
      within: _within,
      ...flat
    } = inputSchema.properties ?? {};
    expect(JSON.stringify({ ...inputSchema, properties: flat })).not.toMatch(
      /"(\$ref|\$schema|anyOf|oneOf|allOf|propertyNames)"/,
    );
    for (const property of Object.values(flat)) expect(property).toMatchObject({ type: expect.any(String) });
  }
});

test('the server exits by itself when its input closes, and prints nothing but protocol', async ({ box }) => {
  const server = box.spawn(['mcp']);
  const finished = finish(server);
  const send = (message: object) => server.stdin?.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  send({
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2024-11-05', capabilities: {}, clientInfo: { name: 't', version: '1' } },
  });
  await once(server.stdout ?? server, 'data');
  send({ method: 'notifications/initialized' });
  send({ id: 2, method: 'tools/call', params: { name: 'os_run', arguments: { command: 'sleep 60' } } });
  await expect.poll(async () => (await box.json('session', 'list')).sessions).toMatchObject([{ state: 'running' }]);
  server.stdin?.end();
  const { code, stdout, stderr } = await finished;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).jsonrpc),
  ).toContain('2.0');
  expect((await box.json('session', 'list')).sessions).toMatchObject([{ state: 'running' }]);
});

test('a cancelled call leaves its command running and the session usable', async ({ agent }) => {
  const session = await agent.open();
  const cancel = new AbortController();
  const call = agent.attempt('os_run', { session_id: session.id, command: 'echo started; sleep 60' }, cancel.signal);
  await session.read({ until: '^started' });
  cancel.abort();
  await expect(call).rejects.toThrow();
  expect(await session.status()).toMatchObject({ state: 'running' });
  expect(await session.settle(await session.send({ keys: ['ctrl+c'] }))).toMatchObject({ exit_code: 130 });
});

test('--tools refuses a family that does not exist', async ({ box }) => {
  const refusal = { code: 1, stdout: '', stderr: expect.stringMatching(/termnal.*Did you mean terminal/) };
  expect(await box.cli('mcp', '--tools', 'termnal')).toMatchObject(refusal);
});
