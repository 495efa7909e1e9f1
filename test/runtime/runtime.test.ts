import { execFileSync, spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { listFolder, replaceFile } from '../../src/core/files.ts';
import { startRuntime } from '../../src/mailbox/launch.ts';
import { parseRequestFile } from '../../src/mailbox/protocol.ts';
import { identify, ownIdentity } from '../../src/process/identity.ts';
import { cursorOf } from '../support/agent.ts';
import { withSmallDisk } from '../support/disk.ts';
import { needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { type Sandbox, test } from '../support/sandbox.ts';
import { numbers } from '../support/text.ts';
import { tiers } from '../terminal/fixtures.ts';

describe('one runtime', () => {
  const race = async (box: Sandbox, clients: number) => {
    const before = (await box.run('log', '1000')).stdout.match(/runtime \S+ started/g)?.length ?? 0;
    const replies = await Promise.all(
      Array.from({ length: clients }, () =>
        box.cli('session', 'exec', '--client-id', `${Math.random()}`, 'echo $PPID'),
      ),
    );
    expect(new Set(replies.map(({ stdout }) => stdout))).toEqual(new Set([`${box.runtimePid}\n`]));
    expect((await box.run('log', '1000')).stdout.match(/runtime \S+ started/g)).toHaveLength(before + 1);
  };

  for (const [rows, tags] of tiers(1, [4, 20]))
    test.for(rows)(
      'serves %i clients that start at once, also after the last one was killed',
      tags,
      async (clients, { box }) => {
        await race(box, clients);
        await box.killRuntime();
        await race(box, clients);
      },
    );

  test('is no descendant of the MCP server that started it', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, 'ps');
    await agent.call('os_list_sessions', {});
    const ancestors = (pid: number): number[] => {
      const parent = Number(spawnSync('ps', ['-o', 'ppid=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
      return parent > 0 ? [parent, ...ancestors(parent)] : [];
    };
    expect(ancestors(agent.pid)).toContain(process.pid);
    await expect.poll(() => ancestors(box.runtimePid ?? agent.pid)).not.toContain(process.pid);
  });

  test.for([
    ["throw new Error('No room')", 'No room'],
    ['process.exit(3)', 'it exited with 3.'],
    ["process.kill(process.pid, 'SIGKILL')", 'it exited with SIGKILL.'],
  ])('says why it did not start after %s', async ([script = '', cause], { box }) => {
    box.write('broken.cjs', script);
    mkdirSync(box.path('config/mailbox'), { recursive: true });
    const started = startRuntime(new ConfigFolder(box.config), box.path('broken.cjs'));
    await expect(started).rejects.toThrow(`The runtime didn't start: ${cause}`);
  });

  test('keeps its folder private, and its bulk data out of git', async ({ box, task, skip }) => {
    needs({ task, skip }, 'git');
    await box.run('session', 'exec', 'true');
    expect(statSync(box.config).mode & 0o777).toBe(0o700);
    const git = (...args: string[]) => execFileSync('git', args, { cwd: box.config, env: box.env, encoding: 'utf8' });
    git('init', '-q');
    expect(git('status', '--porcelain')).not.toMatch(/data|mailbox/);
  });

  test('holds no socket but the pipe to the client that started it, and neither does the MCP server', async ({
    box,
    agent,
    task,
    skip,
  }) => {
    needs({ task, skip }, 'linux');
    await agent.run('true');
    for (const pid of [box.runtimePid, agent.pid]) {
      const beyondStdio = readdirSync(`/proc/${pid}/fd`).filter((fd) => Number(fd) > 2);
      expect(
        beyondStdio.map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`)).filter((target) => target.startsWith('socket:')),
      ).toEqual([]);
    }
  });

  test.concurrent('stays while a session lives, and goes when it has nothing left to hold', async ({
    box,
    agent,
    expect,
  }) => {
    box.settings({ runtime: { idleSeconds: 1 } });
    const session = await agent.open();
    const { pid } = await box.json('runtime', 'status');
    await expect.poll(async () => (await box.json('runtime', 'status')).uptime_seconds).toBeGreaterThan(2);
    await session.close();
    await expect.poll(() => identify(pid)).toBeUndefined();
    expect(await box.json('runtime', 'status')).toMatchObject({ status: 'stopped' });
    expect(await agent.run('echo again')).toMatchObject({ output: 'again\n' });
  });

  test.concurrent('goes, with its shells, when its config folder is deleted', async ({ box, agent, expect }) => {
    const { pid } = await agent.open();
    const runtime = box.runtimePid ?? 0;
    renameSync(box.config, box.path('gone'));
    await expect.poll(() => [pid, runtime].filter(identify)).toEqual([]);
    expect(await agent.run('echo again')).toMatchObject({ output: 'again\n' });
  });

  test.concurrent('ends its sessions at a stop, and keeps their output', async ({ box, agent, expect }) => {
    const session = await agent.open();
    const waiting = session.attempt('os_run', { command: 'echo started; sleep 60' });
    await session.read({ until: '^started' });
    expect(await box.json('runtime', 'stop')).toMatchObject({ status: 'stopped' });
    expect(await waiting).toMatchObject({ done: true, output: expect.stringContaining('started\n') });
    expect(identify(session.pid)).toBeUndefined();
    expect(await session.read()).toMatchObject({
      reason: 'runtime_stopped',
      output: expect.stringContaining('started\n'),
    });
  });
});

describe('after kill -9 of the runtime', () => {
  test('a waiting caller gets an error, the next call works, and nothing that was read is lost', async ({
    box,
    agent,
  }) => {
    const session = await agent.open({ name: 'kept' });
    const finished = await session.run('seq 1 2000; (exit 5)');
    const running = await session.run("(trap '' HUP; exec sleep 300) & echo $!; cd /usr; sleep 60", { timeout_ms: 0 });
    const seen = await session.read({ command_id: running.command_id, until: '\\d+\\n' });
    const before = await session.readAll();
    const waiting = session.attempt('os_read_output', { ...cursorOf(seen), wait_ms: 50_000 });
    // Requests are taken in order, so once this one is answered the wait has begun.
    await session.status();
    await box.killRuntime();

    expect(await waiting).toMatchObject({ ok: false, error: 'runtime_lost' });
    expect(await agent.run('echo next')).toMatchObject({ output: 'next\n', session_id: 's2' });
    expect(await session.status()).toMatchObject({
      state: 'exited',
      reason: 'runtime_lost',
      name: 'kept',
      exit_code: null,
    });
    expect(await session.readAll()).toBe(before);
    expect(await session.read({ command_id: finished.command_id })).toMatchObject({
      output: numbers(2000),
      exit_code: 5,
    });
    await expect.poll(() => [session.pid, Number(seen.output)].filter(identify)).toEqual([]);
  });

  test(
    'a job that resists is ended, though the next runtime is killed while it is at that',
    RELEASE,
    async ({ box, agent }) => {
      const session = await agent.open();
      // The job itself kills the runtime that asks it to end, so no timing is involved.
      box.write(
        'stubborn.cjs',
        `const { pid } = process;
      const runtime = () => JSON.parse(require('fs').readFileSync(process.env.TILLER_CONFIG + '/mailbox/runtime.lock')).pid;
      process.on('SIGHUP', () => {}).once('SIGTERM', () => process.kill(runtime(), 'SIGKILL') && require('fs').writeFileSync('killed', ''));
      require('fs').writeFileSync('job', String(pid));
      setTimeout(() => {}, 60_000);`,
      );
      await session.run(`${process.execPath} stubborn.cjs </dev/null &>/dev/null &`);
      await expect.poll(() => existsSync(box.path('job')) && box.read('job')).toMatch(/\d/);
      await box.killRuntime();
      await session.attempt('os_session_status');
      await expect.poll(() => existsSync(box.path('killed'))).toBe(true);

      await expect.poll(() => session.attempt('os_session_status')).toMatchObject({ reason: 'runtime_lost' });
      await expect.poll(() => identify(Number(box.read('job')))).toBeUndefined();
    },
  );

  test(
    'the session that ended last is kept, though a thousand newer ones ended before it',
    RELEASE,
    async ({ box, agent }) => {
      const session = await agent.open();
      await session.run('echo kept');
      await box.killRuntime();
      const folderOf = (number: number) => join(box.config, `data/sessions/s${number}`);
      const record = JSON.parse(readFileSync(join(folderOf(1), 'session.json'), 'utf8'));
      for (let number = 2; number <= 1001; number++) {
        mkdirSync(folderOf(number));
        const ended = { ...record, id: `s${number}`, exit: { at: number, code: 0, reason: 'shell_exited' } };
        writeFileSync(join(folderOf(number), 'session.json'), JSON.stringify(ended));
      }
      await agent.call('os_list_sessions');
      await expect.poll(() => [1, 2].some((number) => !existsSync(folderOf(number)))).toBe(true);
      expect(await session.readAll()).toContain('kept\n');
    },
  );

  test('a request that it never took is sent to the next runtime, and runs once', async ({ box, agent }) => {
    await agent.run('true');
    process.kill(box.runtimePid ?? 0, 'SIGSTOP');
    const reply = agent.run('echo ran >> count; cat count');
    await expect
      .poll(() => readdirSync(join(box.config, 'mailbox/requests')).filter((file) => file.endsWith('.json')))
      .toHaveLength(1);
    await box.killRuntime();
    expect(await reply).toMatchObject({ output: 'ran\n' });
  });

  test('a damaged or newer session record is left alone, and the others open', async ({ box, agent }) => {
    const [damaged, newer, whole] = [await agent.open(), await agent.open(), await agent.open()];
    await whole.run('echo whole');
    await box.killRuntime();
    box.write(`config/data/sessions/${damaged.id}/session.json`, '{"format":1,');
    box.write(`config/data/sessions/${newer.id}/session.json`, '{"format":99}');
    expect((await agent.call('os_list_sessions', { all: true })).sessions).toMatchObject([{ session_id: whole.id }]);
    expect(box.read(`config/data/sessions/${newer.id}/session.json`)).toBe('{"format":99}');
    expect((await box.run('log')).stdout).toMatch(/format 99.*Upgrade Tiller/);
    rmSync(join(box.config, 'tiller.log'));
  });
});

test("a runtime that doesn't answer is reported, and --force stops it", RELEASE, async ({ box }) => {
  const { pid } = await box.json('runtime', 'start');
  process.kill(pid, 'SIGSTOP');
  expect(await box.json('runtime', 'status')).toMatchObject({ status: 'unresponsive', pid });
  expect(await box.json('runtime', 'stop', '--force')).toMatchObject({ status: 'stopped' });
  expect(identify(pid)).toBeUndefined();
});

test.for([
  [0, 'runtime'],
  [2, 'client'],
] as const)(
  'a runtime of protocol %i is not used or replaced, and the %s is called outdated',
  async ([protocol, outdatedSide], { box }) => {
    const lock = box.write(
      'config/mailbox/runtime.lock',
      JSON.stringify({ ...ownIdentity(), protocol, version: '9.9.9' }),
    );
    const reply = await box.json('session', 'list');
    const request = { command: 'runtime', arguments: { operation: 'status' }, extract: null };
    const { value: status } = await (await box.agent()).attempt('run', request);
    rmSync(lock);
    expect(status).toMatchObject({ version: '9.9.9', client_version: (await box.cli('--version')).stdout.trim() });
    expect(reply).toMatchObject({
      error: 'runtime_protocol_mismatch',
      outdatedSide,
      client: { protocol: 1 },
      runtime: { protocol, version: '9.9.9' },
    });
  },
);

test('a runtime of 0.1.0 is served without the fields that it refuses, and blamed for what it lacks', async ({
  box,
}) => {
  const lock = box.write('config/mailbox/runtime.lock', JSON.stringify({ ...ownIdentity(), protocol: 1 }));
  const answer = async (reply: object) => {
    const folder = box.path('config/mailbox/requests');
    const find = () => listFolder(folder).find((name) => parseRequestFile(name));
    await expect.poll(find).toBeDefined();
    const file = find() ?? '';
    const request = JSON.parse(box.read(`config/mailbox/requests/${file}`));
    rmSync(join(folder, file));
    const { sender, number } = parseRequestFile(file) ?? {};
    replaceFile(box.path(`config/mailbox/replies/${sender}/${number}.json`), JSON.stringify(reply));
    return request;
  };
  try {
    const listed = (await box.agent({ name: 'claude-code' })).attempt('os_list_sessions');
    const message = 'The request is malformed: Unrecognized key: "replyBytes".';
    expect(await answer({ ok: false, error: 'bad_request', message })).toHaveProperty('replyBytes');
    expect(await answer({ ok: true, sessions: [] })).not.toHaveProperty('replyBytes');
    expect(await listed).toEqual({ ok: true, sessions: [] });
    const refused = box.cli('goal', 'list');
    await answer({ ok: false, error: 'unknown_command', message: 'There is no such command.' });
    expect((await refused).stderr).toMatch(/before your upgrade.*tiller runtime stop.*no such command/);
  } finally {
    rmSync(lock);
  }
});

describe('a request written by hand', () => {
  const replyTo = async (box: Sandbox, name: string) => {
    await expect.poll(() => existsSync(box.path(`config/mailbox/replies/${name}`))).toBe(true);
    return JSON.parse(box.read(`config/mailbox/replies/${name}`));
  };
  const post = (box: Sandbox, name: string, content: string) => {
    box.write(`config/mailbox/requests/${name}`, content);
    return replyTo(box, name);
  };
  const touch = (box: Sandbox, more = {}) =>
    JSON.stringify({ command: 'session.exec', args: { command: 'touch ran' }, cwd: box.home, ...more });

  test('is answered, also behind a byte-order mark', async ({ box }) => {
    await box.run('runtime', 'start');
    const reply = await post(box, 'mine.json', '\uFEFF{"command":"session.exec","args":{"command":"echo hi"}}');
    expect(reply).toMatchObject({ ok: true, output: 'hi\n', exit_code: 0 });
  });

  test('never runs when it was left for an earlier runtime, or has expired', async ({ box }) => {
    box.write('config/mailbox/requests/old.json', touch(box));
    await box.run('runtime', 'start');
    expect(await replyTo(box, 'old.json')).toMatchObject({ error: 'request_stale' });
    expect(await post(box, 'late.json', touch(box, { expires_at: Date.now() - 1 }))).toMatchObject({
      error: 'request_expired',
    });
    expect(await post(box, 'other.json', touch(box, { runtime: '1@1' }))).toMatchObject({ error: 'request_stale' });
    expect((await box.json('session', 'list')).sessions).toEqual([]);
  });

  test('that is bad gets an error that names the cause, and sessions go on', async ({ box, agent }) => {
    const session = await agent.open();
    const requests = join(box.config, 'mailbox/requests');
    mkdirSync(join(requests, 'folder.json'));
    execFileSync('mkfifo', [join(requests, 'pipe.json')]);
    symlinkSync(box.write('elsewhere', touch(box)), join(requests, 'link.json'));
    const cases = {
      half: ['{"command":"session.li', 'bad_request', /not complete JSON/],
      huge: [`"${'x'.repeat(9 * 2 ** 20)}"`, 'request_too_large', /limit is 8388608/],
      list: ['[]', 'bad_request', /expected object/],
      field: ['{"command":"session.list","arguments":{}}', 'bad_request', /arguments/],
      name: ['{"command":"session.lsit"}', 'unknown_command', /Did you mean session.list/],
      newer: ['{"command":"session.list","protocol":2}', 'runtime_protocol_mismatch', /protocol 1/],
    } as const;
    for (const [name, [content, error, message]] of Object.entries(cases)) {
      expect(await post(box, `${name}.json`, content), name).toMatchObject({
        ok: false,
        error,
        message: expect.stringMatching(message),
      });
    }
    expect(await replyTo(box, 'pipe.json')).toMatchObject({ message: expect.stringContaining('not a plain file') });
    expect(await replyTo(box, 'link.json')).toMatchObject({ error: 'bad_request' });
    expect(await session.run('ls ran')).toMatchObject({ output: expect.stringContaining('No such file') });
  });
});

test("one client's requests run in the order they were sent", async ({ box, agent }) => {
  const session = await agent.open();
  await session.run('cat > received');
  await Promise.all(Array.from({ length: 120 }, (_, index) => session.send({ text: `${index + 1}` })));
  await session.settle(await session.send({ keys: ['ctrl+d'] }));
  expect(box.read('received')).toBe(numbers(120));
});

describe("a config folder that can't be written", () => {
  const expectRefusal = async (box: Sandbox) => {
    const { code, stderr } = await box.cli('session', 'exec', 'true');
    expect({ code, stderr }).toEqual({
      code: 1,
      stderr: expect.stringMatching(/^tiller: .*config.*MCP tools.*\(mailbox_unwritable\)\n$/),
    });
    expect(await (await box.agent()).attempt('os_list_sessions')).toMatchObject({ error: 'mailbox_unwritable' });
    expect(box.runtimePid).toBeUndefined();
  };

  test('is named, and starts no runtime: a file in its place', async ({ box }) => {
    box.write('config', '');
    await expectRefusal(box);
  });

  test('is named, and starts no runtime: no permission', async ({ box }) => {
    mkdirSync(box.config);
    const root = process.getuid?.() === 0;
    if (root) execFileSync('mount', ['-t', 'tmpfs', '-o', 'ro', 'tmpfs', box.config]);
    else chmodSync(box.config, 0o500);
    await expectRefusal(box).finally(() => root && execFileSync('umount', [box.config]));
  });
});

describe('a full disk', () => {
  test('under the output holds a flood back without losing any, while other sessions go on', async ({
    box,
    agent,
    task,
    skip,
  }) => {
    needs({ task, skip }, 'linux', 'root');
    await withSmallDisk(box, join(box.config, 'data'), async (fill) => {
      const [flood, other] = [await agent.open(), await agent.open()];
      await flood.run('mkfifo gate');
      const waiting = flood.attempt('os_run', { command: 'echo ready; cat gate; seq 1 400000' });
      const { command_id } = await flood.read({ until: '^ready' });
      const free = fill();
      box.write('gate', 'go\n');
      expect(await waiting).toMatchObject({ error: 'disk_full', session_id: flood.id });
      expect(await flood.status()).toMatchObject({ state: 'running', warning: expect.stringContaining('No space') });
      expect(await agent.attempt('os_create_session')).toMatchObject({ error: 'disk_full' });
      expect(await other.type('echo fine')).toMatchObject({ output: 'fine\n', exit_code: 0 });
      free();
      await expect.poll(() => flood.status()).toMatchObject({ state: 'idle', exit_code: 0 });
      expect((await flood.readAll({ command_id, max_bytes: 2 ** 22 })) === `ready\ngo\n${numbers(400000)}`).toBe(true);
    });
  });
});
