import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, type TestContext } from 'vitest';
import { identify } from '../../src/process/identity.ts';
import type { Agent } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { Person } from '../support/person.ts';
import { finish, type Sandbox } from '../support/sandbox.ts';
import { FAKE_KEY, makeShop } from '../support/shop.ts';
import { isolatedTest as baseTest, test as sharingTest } from './fixtures.ts';

/** What these tests send to a shell touches only their own scratch folder, even if the guard should let it through. */
async function provideShop({ box, task, skip }: TestContext & { box: Sandbox }, use: (shop: string) => Promise<void>) {
  needs({ task, skip }, 'git');
  await use(makeShop(box));
}

async function provideAgent({ box, shop }: { box: Sandbox; shop: string }, use: (agent: Agent) => Promise<void>) {
  await use(await box.agent({ cwd: shop }));
}

const inShop = { shop: provideShop, agent: provideAgent };
const test = sharingTest.extend<{ shop: string; agent: Agent }>(inShop);
const isolatedTest = baseTest.extend<{ shop: string; agent: Agent }>(inShop);

const asks = (kind: string) => ({ ok: false, error: 'confirmation_required', kind });
const refuses = (kind: string) => ({ ok: false, error: 'guard_refused', kind });

async function events(box: Sandbox, ...args: string[]) {
  const { stdout } = await box.run('events', '--no-follow', ...args);
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

describe('confirmation', () => {
  test('holds a risky command, types nothing, and runs it with confirm', async ({ box, agent }) => {
    const session = await agent.open();
    expect(await session.attempt('os_run', { command: 'touch first; rm -r src' })).toMatchObject({
      ...asks('destructive'),
      what: 'rm -r src',
    });
    expect(await session.attempt('os_send_input', { text: 'rm -r src' })).toMatchObject(asks('destructive'));
    expect(await session.read()).toMatchObject({ output: '', partial: expect.not.stringContaining('rm') });
    expect(await session.run('rm -rf dist; ls')).toMatchObject({ output: expect.not.stringMatching(/dist|first/) });
    await session.run('rm -r src', { confirm: true });
    expect(existsSync(box.path('shop/src'))).toBe(false);
  });

  test('is the same for an agent at the command line, and never asked of the person', async ({ box, shop, agent }) => {
    const { id } = await agent.open();
    const exec = (env: Record<string, string>, ...args: string[]) =>
      box.runWith(['session', 'exec', '--session-id', id, ...args], env, shop);
    for (const command of ['rm -r src', 'touch ~/x', `echo ${FAKE_KEY}`]) {
      const viaCli = JSON.parse((await exec({ CLAUDECODE: '1' }, '--json', command)).stdout);
      expect(viaCli).toEqual(await agent.attempt('os_run', { session_id: id, command }));
      expect(viaCli.ok).toBe(false);
    }
    expect((await exec({ CLAUDECODE: '1' }, 'rm -r src')).stderr).toContain('--confirm');
    expect((await exec({}, 'rm -r src; touch ~/x')).code).toBe(0);
    expect([existsSync(`${shop}/src`), existsSync(box.path('x'))]).toEqual([false, true]);
  });

  test('judges a line whole when Enter arrives: typed in pieces, continued, or recalled', async ({ shop, agent }) => {
    const session = await agent.open();
    await session.send({ text: 'r', enter: false });
    await session.send({ keys: ['m', 'x', 'Backspace', 'Space'] });
    expect(await session.attempt('os_send_input', { text: '-r src' })).toMatchObject(asks('destructive'));
    await session.ask('-r \\', '^> $');
    expect(await session.attempt('os_send_input', { text: 'src' })).toMatchObject(asks('destructive'));
    await session.send({ keys: ['ctrl+c'] });

    await session.settle(await session.send({ text: 'rm -f notes.txt', confirm: true }));
    writeFileSync(`${shop}/notes.txt`, 'new notes');
    expect(await session.attempt('os_send_input', { keys: ['Up', 'Enter'] })).toMatchObject(asks('destructive'));
    expect([existsSync(`${shop}/src`), existsSync(`${shop}/notes.txt`)]).toEqual([true, true]);
  });

  test('follows who reads the input: prose for a file is let be, and a nested shell is not', async ({ box, agent }) => {
    const session = await agent.open();
    await session.ask("cat > doc.md <<'E'", '^> $');
    await session.ask('rm -r src', '^> $');
    await session.settle(await session.send({ text: 'E' }));
    await session.run('cat >> doc.md');
    await session.settle(await session.send({ text: 'rm -r src', keys: ['ctrl+d'] }));
    expect(box.read('shop/doc.md')).toBe('rm -r src\nrm -r src\n');

    await session.run('sh');
    expect(await session.attempt('os_send_input', { text: 'rm -r src' })).toMatchObject(asks('destructive'));
    await session.send({ text: 'exec sleep 60' });
    await expect.poll(() => session.status()).toMatchObject({ foreground: 'sleep' });
    expect(await session.attempt('os_send_input', { text: 'rm -r src' })).toMatchObject(asks('destructive'));
  });

  test("lets a session end its own processes, and asks about another's", async ({ agent }) => {
    const other = spawn('sleep', ['60']);
    onTestFinished(() => void other.kill());
    const own = (await agent.run('sleep 60 & echo $!')).output.trim();
    expect(await agent.run(`kill ${own}`)).toMatchObject({ exit_code: 0 });
    await agent.run('sleep 60 & echo $! > server.pid');
    expect(await agent.run('kill $(cat server.pid)')).toMatchObject({ exit_code: 0 });
    expect(await agent.attempt('os_run', { command: `kill ${other.pid}` })).toMatchObject(asks('kill'));
    expect(identify(other.pid ?? 0)).toBeDefined();
  });

  test('is asked for closing a live session', async ({ agent }) => {
    const session = await agent.open();
    expect(await session.attempt('os_close_session')).toMatchObject(asks('close_session'));
    await session.run('exit');
    expect(await session.attempt('os_close_session')).toMatchObject({ ok: true });
  });

  test('is skipped in an autonomous goal, where the fence still holds', async ({ agent }) => {
    const start = async (autonomy: string) =>
      (await agent.call('os_goal_start', { objective: 'Tidy', acceptance_criteria: ['Tidy'], autonomy })).goal_id;
    expect(await agent.attempt('os_run', { command: 'rm -r src', goal_id: await start('supervised') })).toMatchObject(
      asks('destructive'),
    );
    const goal_id = await start('autonomous');
    const { session_id } = await agent.run('rm -r src', { goal_id });
    expect(await agent.attempt('os_run', { command: 'rm notes.txt', session_id })).toMatchObject(asks('destructive'));
    expect(await agent.attempt('os_run', { command: 'touch ~/x', goal_id, confirm: true })).toMatchObject(
      refuses('outside'),
    );
    expect(await agent.call('os_close_session', { goal_id })).toMatchObject({ state: 'exited' });
  });
});

describe("the fence in Tiller's shells", () => {
  isolatedTest(
    "isn't widened by a cd, a variable or a second session, and each refusal is an event",
    async ({ box, agent }) => {
      await agent.run('cd ~; d=$(mktemp -d); out=~/x');
      expect(await agent.attempt('os_run', { command: 'touch x' })).toMatchObject(refuses('outside'));
      expect(await agent.attempt('os_run', { command: 'touch "$out"' })).toMatchObject(refuses('outside'));
      expect(await agent.run('rm -r "$d"; sleep 60', { timeout_ms: 0 })).toMatchObject({ done: false });
      expect(await agent.attempt('os_run', { command: 'touch y' })).toMatchObject(refuses('outside'));
      const refused = { kind: 'guard.refused', tool: 'os_run', rule: 'outside', cwd: box.home };
      expect(await events(box)).toMatchObject([1, 2, 3].map((seq) => ({ ...refused, seq })));
    },
  );

  test("follows its settings live, which an agent can't write", async ({ box, agent }) => {
    box.settings({ guard: { fence: false, neverDelete: true } });
    expect(await agent.run('touch ~/x')).toMatchObject({ exit_code: 0 });
    expect(await agent.attempt('os_run', { command: 'rm -rf dist', confirm: true })).toMatchObject(refuses('delete'));
    expect(await agent.attempt('os_run', { command: 'echo {} > "$TILLER_CONFIG/settings.json"' })).toMatchObject(
      refuses('outside'),
    );
  });
});

describe('a secret', () => {
  isolatedTest('is refused by every way in, and is then in no reply and no file', async ({ box, agent }) => {
    const session = await agent.open();
    const { goal_id } = await agent.call('os_goal_start', {
      objective: `Use ${FAKE_KEY}`,
      acceptance_criteria: ['x'],
      autonomy: 'autonomous',
    });
    await session.send({ text: `echo ${FAKE_KEY.slice(0, 10)}`, enter: false });
    const replies = [
      await agent.attempt('os_run', { command: `export KEY=${FAKE_KEY}`, confirm: true }),
      await agent.attempt('os_run', { command: `echo ${FAKE_KEY} >> .env`, goal_id }),
      await session.attempt('os_send_input', { text: FAKE_KEY.slice(10), enter: false }),
      await agent.attempt('os_send_input', { goal_id, keys: [...FAKE_KEY] }),
      await agent.attempt('os_create_session', { env: { KEY: FAKE_KEY } }),
      await agent.attempt('os_goal_start', {
        objective: 'x',
        acceptance_criteria: [{ text: 'x', check: { command: `test ${FAKE_KEY}` } }],
      }),
      await agent.attempt('os_goal_start', {
        objective: 'x',
        acceptance_criteria: [{ text: 'x', check: { command: 'true', output_matches: FAKE_KEY } }],
      }),
    ];
    expect(replies).toMatchObject(replies.map(() => ({ error: 'secret_refused' })));
    replies.push(await agent.attempt('os_session_status', { session_id: FAKE_KEY }));
    replies.push(
      await agent.call('os_goal_update', {
        goal_id,
        evidence: [{ criterion: 0, note: FAKE_KEY }],
        next_action: FAKE_KEY,
      }),
    );
    expect(JSON.stringify(replies)).not.toContain(FAKE_KEY.slice(-20));
    expect(box.filesHolding(FAKE_KEY.slice(-20))).toEqual([]);
  });

  test('at a password prompt is for the person to type, and Ctrl+C still works', async ({ box, agent }) => {
    const session = await agent.open();
    const ask = "read -rsp 'Word: ' w; echo ${#w}";
    const asked = await session.run(ask);
    for (const input of [{ text: 'zqx' }, { keys: ['z'] }, { text: 'zqx', enter: false, confirm: true }]) {
      expect(await session.attempt('os_send_input', input)).toMatchObject({
        error: 'secret_refused',
        message: expect.stringContaining('attach'),
      });
    }
    (await Person.attach(box, session.id)).type('abcd\r');
    expect(await session.settle(asked)).toMatchObject({ output: 'Word: 4\n' });
    await session.run(ask);
    expect(await session.settle(await session.send({ keys: ['ctrl+c'] }))).toMatchObject({ exit_code: 130 });
    expect(box.filesHolding('zqx')).toEqual([]);
  });
});

describe('tiller guard', () => {
  async function hook(box: Sandbox, input: object | string, env: Record<string, string> = {}) {
    const child = box.spawn(['guard'], env);
    child.stdin?.end(
      typeof input === 'string'
        ? input
        : JSON.stringify({ hook_event_name: 'PreToolUse', cwd: box.path('shop'), ...input }),
    );
    const { code, stdout, stderr } = await finish(child);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    if (stdout === '') return 'silent';
    const { hookSpecificOutput, ...rest } = JSON.parse(stdout);
    expect({ ...hookSpecificOutput, ...rest }).toEqual({
      hookEventName: 'PreToolUse',
      permissionDecision: 'deny',
      permissionDecisionReason: expect.any(String),
    });
    return /\((\w+)\)$/.exec(hookSpecificOutput.permissionDecisionReason)?.[1];
  }
  const bash = (command: string, more = {}) => ({ tool_name: 'Bash', tool_input: { command }, ...more });

  isolatedTest(
    "judges both clients' shell commands, writes, edits and patches, with no runtime",
    async ({ box, shop }) => {
      const patch = (body: string) => ({ command: `*** Begin Patch\n${body}\n*** End Patch` });
      const cases: [string, object, string][] = [
        ['Bash', { command: 'npm test && rm -r src' }, 'silent'],
        ['Bash', { command: 'touch ~/x' }, 'outside'],
        ['Monitor', { command: 'tail -f a > ~/x' }, 'outside'],
        ['shell', { command: ['bash', '-lc', 'touch x'], workdir: box.home }, 'outside'],
        ['Read', { file_path: '/etc/hosts' }, 'silent'],
        ['Write', { file_path: `${shop}/src/b.ts`, content: 'x' }, 'silent'],
        ['Write', { file_path: `${shop}/link/b.ts`, content: 'x' }, 'outside'],
        ['Write', { file_path: `${shop}/.env`, content: FAKE_KEY }, 'silent'],
        ['Write', { file_path: box.path('.claude/projects/shop/memory/a.md'), content: 'x' }, 'silent'],
        ['Edit', { file_path: `${shop}/src/a.ts`, old_string: 'a', new_string: FAKE_KEY }, 'key'],
        ['Edit', { file_path: `${shop}/src/a.ts`, old_string: FAKE_KEY, new_string: 'gone' }, 'silent'],
        ['Edit', { file_path: `${box.config}/settings.json`, old_string: 'true', new_string: 'false' }, 'outside'],
        ['MultiEdit', { file_path: `${shop}/src/a.ts`, edits: [{ old_string: 'a', new_string: FAKE_KEY }] }, 'key'],
        ['NotebookEdit', { notebook_path: box.path('a.ipynb'), new_source: '' }, 'outside'],
        ['apply_patch', patch(`*** Update File: src/a.ts\n@@\n-${FAKE_KEY}\n+rm -rf ~`), 'silent'],
        ['apply_patch', patch('*** Update File: src/a.ts\n*** Move to: ../a.ts'), 'outside'],
        ['apply_patch', patch(`*** Add File: k.ts\n+${FAKE_KEY}`), 'key'],
      ];
      for (const [tool_name, tool_input, expected] of cases) {
        expect(await hook(box, { tool_name, tool_input }), JSON.stringify(tool_input)).toBe(expected);
      }
      expect(box.runtimePid).toBeUndefined();
      const refused = cases.filter(([, , expected]) => expected !== 'silent');
      const refusals = (await events(box)).filter(({ kind }) => kind === 'guard.refused');
      expect(refusals).toMatchObject(refused.map(([tool, , rule]) => ({ tool, rule })));
      expect(box.filesHolding(FAKE_KEY)).toEqual([]);
    },
  );

  isolatedTest('keeps the project that the session started in', async ({ box, shop }) => {
    expect(await hook(box, bash('touch x', { cwd: box.home }), { CLAUDE_PROJECT_DIR: shop })).toBe('outside');
    expect(await hook(box, bash('touch ../x', { cwd: `${shop}/src`, session_id: 'one' }))).toBe('silent');
    expect(await hook(box, bash('touch x', { cwd: box.home, session_id: 'one' }))).toBe('outside');
    expect(await hook(box, bash('touch x', { cwd: box.home, session_id: 'two' }))).toBe('silent');
  });

  isolatedTest('keeps a rule that is on when the settings file has a typo', async ({ box, shop: _ }) => {
    box.write('config/settings.json', '{"guard": {"neverDelete": true} "terminal": {}}');
    expect(await hook(box, bash('rm notes.txt'))).toBe('delete');
  });

  isolatedTest('judges a call behind a byte-order mark', async ({ box, shop }) => {
    expect(await hook(box, `\uFEFF${JSON.stringify(bash('touch ~/x', { cwd: shop }))}`)).toBe('outside');
  });

  isolatedTest('lets malformed input through, and logs it without its content', async ({ box, shop: _ }) => {
    const inputs = [
      '',
      `{"tool_name": "${FAKE_KEY}`,
      '[]',
      { tool_name: 'Bash' },
      { tool_name: 'Bash', tool_input: { command: 7 } },
    ];
    for (const input of inputs) expect(await hook(box, input)).toBe('silent');
    expect((await box.run('log')).stdout.match(/malformed hook input/g)).toHaveLength(inputs.length);
    expect(box.filesHolding(FAKE_KEY)).toEqual([]);
  });

  isolatedTest("still refuses when the config folder can't be written", async ({ box, shop: _ }) => {
    box.write('config', '');
    expect(await hook(box, bash('touch ~/x', { session_id: 'one' }))).toBe('outside');
  });

  isolatedTest(
    'reaches a follower of the events, which misses nothing across a trim and a restart',
    async ({ box, shop: _ }) => {
      mkdirSync(box.config);
      const old = (seq: number) => `${JSON.stringify({ v: 1, seq, at: 0, kind: 'old', pad: 'x'.repeat(1000) })}\n`;
      box.write('config/events.jsonl', Array.from({ length: 2000 }, (_, index) => old(index + 1)).join(''));
      const follower = box.spawn(['events', '--since', '1999']);
      const followed = finish(follower);
      const nextLine = () => once(follower.stdout ?? follower, 'data');
      await nextLine();
      await Promise.all([nextLine(), hook(box, bash('touch ~/x'))]);
      await box.run('runtime', 'stop');
      await Promise.all([nextLine(), hook(box, bash('touch ~/y'))]);
      follower.kill();
      expect((await followed).stdout.match(/"seq":\d+/g)).toEqual(['"seq":2000', '"seq":2001', '"seq":2002']);
      const [gap, first] = await events(box, '--since', '5');
      expect(gap).toEqual({ kind: 'gap', from: 6, to: first.seq - 1 });
    },
  );
});
