import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { identify } from '../../src/process/identity.ts';
import { needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { isolatedTest, test, tiers } from './fixtures.ts';

const ids = (reply: { sessions: { session_id: string }[] }) => reply.sessions.map(({ session_id }) => session_id);

describe('a new session', () => {
  test('has the folder, variables, name and size that were asked for', async ({ box, agent }) => {
    box.write('shop/README', '');
    const created = await agent.call('os_create_session', {
      cwd: 'shop',
      env: { A: 'b c' },
      name: 'web',
      cols: 77,
      rows: 11,
    });
    expect(created).toMatchObject({
      shell: '/bin/bash',
      cwd: box.path('shop'),
      state: 'idle',
      next_seq: 0,
      next_offset: 0,
    });
    expect(identify(created.pid)).toBeDefined();
    const { output } = await agent.session('web').run('echo "$A"; stty size; pwd; tty -s && echo $TERM');
    expect(output).toBe(`b c\n11 77\n${box.path('shop')}\nxterm-256color\n`);
  });

  test("inherits none of the runtime's descriptors, and keeps the shell's history file as it was", async ({
    box,
    agent,
  }) => {
    box.write('.bash_history', 'mine\n');
    await agent.open();
    const session = await agent.open();
    expect((await session.run('ls /dev/fd/ | wc -l')).output.trim()).toMatch(/^[45]$/);
    await session.type('exit');
    expect(box.read('.bash_history')).toBe('mine\n');
  });

  test("that takes a closed one's place inherits no later session's terminal", async ({ agent }) => {
    const sessions = [];
    for (let count = 0; count < 8; count++) sessions.push(await agent.open());
    for (const session of sessions.slice(0, 3)) await session.close();
    for (let count = 0; count < 3; count++) {
      const session = await agent.open();
      expect((await session.run('ls /dev/fd/ | wc -l')).output.trim()).toMatch(/^[45]$/);
    }
  });

  test("keeps its terminal from a goal's check", async ({ agent, task, skip }) => {
    needs({ task, skip }, 'linux');
    await agent.open();
    const check = { command: '! ls -l /proc/$$/fd | grep ptmx' };
    const goal = { objective: 'Look', acceptance_criteria: [{ text: 'No terminal is open', check }] };
    const { goal_id } = await agent.call('os_goal_start', goal);
    expect(await agent.call('os_goal_update', { goal_id, status: 'completed' })).toMatchObject({ status: 'completed' });
  });

  test('keeps a pager that the caller chose', async ({ agent }) => {
    const session = await agent.open({ env: { PAGER: 'less' } });
    expect((await session.run('echo $PAGER $GIT_PAGER')).output).toBe('less cat\n');
  });

  test('whose dotfile asks a question says so, and goes on when answered', async ({ box, agent }) => {
    box.write('.bashrc', "read -p 'Update now? ' answer\n");
    const session = await agent.open();
    expect(await session.read()).toMatchObject({ state: 'waiting_input', partial: 'Update now? ' });
    expect(await session.attempt('os_run', { command: 'echo early' })).toMatchObject({ error: 'session_busy' });
    await session.send({ text: 'no' });
    expect(await session.run('echo $answer')).toMatchObject({ output: 'no\n' });
  });

  test("whose fish dotfile asks a question isn't typed into", RELEASE, async ({ box, agent, task, skip }) => {
    needs({ task, skip }, 'fish');
    box.write('.config/fish/config.fish', "read -g -P 'Update? ' answer\n");
    const session = await agent.open({ shell: 'fish' });
    expect(await session.attempt('os_run', { command: 'echo early' })).toMatchObject({ error: 'session_busy' });
    await session.send({ text: 'no' });
    expect(await session.run('echo $answer')).toMatchObject({ output: 'no\n' });
  });

  for (const [rows, tags] of tiers(1, ['dash', 'zsh']))
    test.for(rows)(
      'whose dotfile hands over to %s works without marks',
      tags,
      async (other, { box, agent, task, skip }) => {
        needs({ task, skip }, other);
        box.write('.zshrc', '');
        box.write('.bashrc', `exec ${other}\n`);
        const session = await agent.open();
        expect(await session.run('echo hi; (exit 4)')).toMatchObject({ output: 'hi\n', exit_code: 4 });
        expect(await session.status()).toMatchObject({ marks: false, foreground: other });
        await session.run('sleep 60', { timeout_ms: 0 });
        await expect.poll(() => session.status()).toMatchObject({ foreground: 'sleep' });
        expect(await session.settle(await session.send({ keys: ['ctrl+c'] }))).toMatchObject({ exit_code: 130 });
      },
    );
});

describe('a shell without marks', () => {
  test('runs commands with their exit codes, and tells idle from running', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, 'dash');
    const session = await agent.open({ shell: 'dash' });
    expect(await session.run('cd /; A=1; echo boom >&2; (exit 3)')).toMatchObject({ output: 'boom\n', exit_code: 3 });
    expect(await session.run('echo $A ${missing?}')).toMatchObject({ done: true, exit_code: 2 });
    expect(await session.status()).toMatchObject({ marks: false, state: 'idle', cwd: '/' });

    await session.ask('cd; echo start"ed"; sleep 60', 'started');
    await expect.poll(() => session.status()).toMatchObject({ state: 'running', foreground: 'sleep', exit_code: null });
    await session.send({ keys: ['ctrl+c'] });
    await expect.poll(() => session.status()).toMatchObject({ state: 'idle', cwd: box.home, command_id: null });
  });

  test('takes a long command by os_run, and refuses a typed line that would be cut', async ({ agent, task, skip }) => {
    needs({ task, skip }, 'dash');
    const session = await agent.open({ shell: 'dash' });
    const command = `printf %s ${'x'.repeat(5000)} | wc -c`;
    expect((await session.run(command)).output.trim()).toBe('5000');
    expect(await session.attempt('os_send_input', { text: command })).toMatchObject({ error: 'input_too_long' });
    await session.send({ text: 'x'.repeat(1000), enter: false });
    expect(await session.attempt('os_send_input', { text: 'x'.repeat(3500) })).toMatchObject({
      error: 'input_too_long',
    });
    expect(await session.run('echo ok')).toMatchObject({ output: 'ok\n' });
  });

  test('never runs a command together with what was left typed', async ({ box, agent, task, skip }) => {
    needs({ task, skip }, 'dash');
    const session = await agent.open({ shell: 'dash' });
    await session.run('mkfifo gate');
    const running = await session.run('cat gate', { timeout_ms: 0 });
    await session.send({ text: 'touch proof', enter: false });
    box.write('gate', '');
    await session.settle(running);
    expect(await session.run('echo ok')).toMatchObject({ output: 'ok\n' });
    await session.ask('echo "open', '^> $');
    expect(await session.run('set -ea; test -f proof && echo ran')).toMatchObject({
      output: '',
      exit_code: 1,
      state: 'idle',
    });
  });

  test('that is no shell at all can be typed into, and says why os_run is not for it', async ({
    agent,
    task,
    skip,
  }) => {
    needs({ task, skip }, 'python3');
    const session = await agent.open({ shell: 'python3' });
    expect(await session.ask('6 * 7', '^42')).toMatchObject({ matched: true });
    expect(await session.attempt('os_run', { command: 'echo hi' })).toMatchObject({ error: 'run_unsupported' });
  });
});

describe('the default session', () => {
  isolatedTest(
    "starts in the MCP process's folder, keeps its state, and is that process's own",
    async ({ box, agent }) => {
      box.write('other/README', '');
      const other = await box.agent({ cwd: box.path('other') });
      const first = await agent.run('A=mine');
      expect(await agent.run('echo $A; pwd')).toMatchObject({
        session_id: first.session_id,
        output: `mine\n${box.home}\n`,
      });
      expect(await other.run('echo "[$A]"; pwd')).toMatchObject({ output: `[]\n${box.path('other')}\n` });
    },
  );

  isolatedTest('follows a client_id from one process to the next', async ({ box, agent }) => {
    await agent.run('A=kept', { client_id: 'chat' });
    await agent.close();
    expect(await (await box.agent()).run('echo $A', { client_id: 'chat' })).toMatchObject({ output: 'kept\n' });
  });

  test.concurrent('gives way to another in the same folder while it is busy, and says so', async ({ chat, expect }) => {
    const server = await chat.run('cd /usr; sleep 60', { timeout_ms: 0 });
    const next = await chat.run('pwd; B=2');
    expect(next.session_id).not.toBe(server.session_id);
    expect(next).toMatchObject({ output: '/usr\n', note: expect.stringContaining(`${server.session_id} was busy`) });
    expect(await chat.run('echo $B')).toMatchObject({ session_id: next.session_id, output: '2\n' });
  });

  test.concurrent('gives each of many parallel calls its own result, and stays the default', async ({
    chat,
    expect,
  }) => {
    const { session_id } = await chat.run('A=1');
    const codes = [1, 2, 3, 4, 5, 6];
    const replies = await Promise.all(codes.map((code) => chat.run(`sleep 1; echo ${code}; (exit ${code})`)));
    expect(replies).toMatchObject(codes.map((code) => ({ output: `${code}\n`, exit_code: code })));
    expect(await chat.run('echo $A')).toMatchObject({ session_id, output: '1\n' });
  });

  test('is replaced when its shell has exited', async ({ agent }) => {
    await agent.run('cd /usr');
    const { session_id } = await agent.run('exit');
    expect(await agent.run('pwd')).toMatchObject({
      output: '/usr\n',
      note: expect.stringContaining(`${session_id} had ended`),
    });
  });

  isolatedTest('closes when it is idle and its client has gone, and not before', async ({ box }) => {
    box.settings({ terminal: { defaultIdleMinutes: 0.001 } });
    const [staying, leaving, busy] = await Promise.all([box.agent(), box.agent(), box.agent()]);
    const kept = [
      await staying.run('true'),
      await busy.run('sleep 60', { timeout_ms: 0 }),
      await leaving.call('os_create_session'),
    ];
    const { session_id } = await leaving.run('echo bye');
    await Promise.all([leaving.close(), busy.close()]);
    await expect
      .poll(async () => ids(await staying.call('os_list_sessions')))
      .toEqual(kept.map((reply) => reply.session_id));
    expect(await staying.session(session_id).read()).toMatchObject({
      reason: 'idle',
      output: expect.stringContaining('bye\n'),
    });
  });
});

describe('a named session', () => {
  test('that is running something names it, and points to os_send_input', async ({ agent }) => {
    const session = await agent.open();
    await session.run('sleep 60', { timeout_ms: 0 });
    const refused = await session.attempt('os_run', { command: 'echo hi' });
    expect(refused).toMatchObject({ error: 'session_busy', message: expect.stringMatching(/sleep.*os_send_input/) });
  });

  isolatedTest('closes after the longer idle time', async ({ box, agent }) => {
    box.settings({ terminal: { idleHours: 0.00001 } });
    const id = (await box.run('session', 'new')).stdout.trim();
    await expect
      .poll(async () => (await agent.call('os_list_sessions', { all: true })).sessions)
      .toMatchObject([{ session_id: id, reason: 'idle' }]);
  });

  test('is not guessed among several of one name', async ({ agent }) => {
    const both = [await agent.open({ name: 'web' }), await agent.open({ name: 'web' })];
    const refused = await agent.session('web').attempt('os_session_status');
    expect(refused).toMatchObject({ error: 'session_ambiguous', candidates: both.map(({ id }) => id) });
  });
});

isolatedTest('client_id separates chats, and a caller without one sees all', async ({ agent }) => {
  const [a, b, shared] = [
    await agent.open({ client_id: 'a' }),
    await agent.open({ client_id: 'b' }),
    await agent.open(),
  ];
  expect(ids(await agent.call('os_list_sessions', { client_id: 'a' }))).toEqual([a.id]);
  expect(ids(await agent.call('os_list_sessions'))).toEqual([a.id, b.id, shared.id]);
  const tools = {
    os_session_status: {},
    os_read_output: {},
    os_send_input: { text: 'x' },
    os_run: { command: 'true' },
    os_close_session: {},
  };
  for (const [tool, args] of Object.entries(tools)) {
    expect(await b.attempt(tool, { ...args, client_id: 'a' })).toMatchObject({ error: 'session_not_found' });
  }
});

describe('closing', () => {
  test('ends stopped jobs, disowned jobs and orphans, and takes the session off the list', async ({
    agent,
    task,
    skip,
  }) => {
    needs({ task, skip }, 'python3');
    const session = await agent.open();
    const orphan = `python3 -c 'import os, time\npid = os.fork()\nif pid: os.setpgid(pid, pid); print(pid)\nelse: time.sleep(300)'`;
    const { output } = await session.run(
      `sleep 300 & disown; echo $!; env -i sleep 300 & kill -STOP $!; echo $!; ${orphan}`,
    );
    const pids = output.match(/^\d+$/gm).map(Number);
    expect(pids.filter(identify), output).toHaveLength(3);
    await session.close();
    expect([session.pid, ...pids].filter(identify)).toEqual([]);
    expect(ids(await agent.call('os_list_sessions'))).toEqual([]);
    expect(ids(await agent.call('os_list_sessions', { all: true }))).toEqual([session.id]);
    expect(await session.close()).toMatchObject({ state: 'exited', ended: [] });
  });

  isolatedTest(
    '600 sessions, some of which fail to start, gives back every descriptor',
    { ...RELEASE, timeout: 300_000 },
    async ({ box, agent, task, skip }) => {
      needs({ task, skip }, 'linux');
      const broken = box.write('broken', '#!/no/such/interpreter\n', 0o755);
      const cycle = async (index: number) => {
        const shell = ['bash', 'sh', 'sh', broken, 'no-such-shell'][index % 5];
        const { session_id, pid } = await agent.attempt('os_create_session', { shell });
        if (index % 10 === 0) process.kill(pid, 'SIGKILL');
        if (session_id) await agent.session(session_id).close();
      };
      const descriptors = () => readdirSync(`/proc/${box.runtimePid}/fd`).length;
      for (let index = 0; index < 5; index++) await cycle(index);
      const before = descriptors();
      for (let batch = 0; batch < 600; batch += 20)
        await Promise.all(Array.from({ length: 20 }, (_, index) => cycle(index)));
      await expect.poll(descriptors).toBe(before);
      expect(existsSync(join(box.config, 'data/sessions/s1/shell'))).toBe(false);
    },
  );
});

test('bad arguments are refused by name, and other sessions go on', async ({ box, agent }) => {
  const session = await agent.open();
  const file = box.write('plain', '');
  const cases: [string, object, string, RegExp][] = [
    ['os_run', { comand: 'true' }, 'unsupported_argument', /comand.*Did you mean command/],
    ['os_read_output', { next_seq: 0, next_offset: 0 }, 'unsupported_argument', /next_seq.*Did you mean since_seq/],
    ['os_list_sessions', { chat_id: 'a' }, 'unsupported_argument', /chat_id.*Choose from/],
    ['os_run', {}, 'missing_argument', /command/],
    ['os_run', { command: ' ' }, 'invalid_argument', /command.*empty/],
    ['os_run', { command: 'a\0b' }, 'invalid_argument', /NUL/],
    ['os_run', { command: 'x'.repeat(2 ** 20 + 1) }, 'invalid_argument', /at most 1048576 bytes/],
    ['os_run', { command: 'x'.repeat(9 * 2 ** 20) }, 'request_too_large', /limit is 8388608/],
    ['os_run', { command: 'true', timeout_ms: '5' }, 'invalid_argument', /timeout_ms/],
    ['os_run', { command: 'true', max_bytes: 2 ** 22 + 1 }, 'invalid_argument', /max_bytes.*4194304/],
    ['os_run', { command: 'true', session_id: '../s1' }, 'session_not_found', /\.\.\/s1/],
    ['os_create_session', { cwd: '/no/such' }, 'cwd_not_found', /\/no\/such doesn't exist/],
    ['os_create_session', { cwd: file }, 'cwd_not_found', /not a folder/],
    ['os_create_session', { shell: 'nosh' }, 'shell_not_found', /nosh is not on PATH/],
    ['os_create_session', { shell: file }, 'shell_not_found', /not an executable/],
    ['os_create_session', { env: { 'A=B': 'c' } }, 'invalid_argument', /env\.A=B/],
    ['os_create_session', { cols: 0 }, 'invalid_argument', /cols/],
    ['os_read_output', { session_id: session.id, since_seq: 10 ** 9 }, 'invalid_cursor', /since_seq/],
    [
      'os_read_output',
      { session_id: session.id, since_seq: 0, since_offset: 10 ** 6 },
      'invalid_cursor',
      /since_offset/,
    ],
    ['os_read_output', { session_id: session.id, since_seq: -1 }, 'invalid_argument', /since_seq/],
    ['os_read_output', { session_id: session.id, until: '(' }, 'invalid_argument', /until.*regular expression/],
    ['os_read_output', { session_id: session.id, command_id: 's9.c1' }, 'command_not_found', /s9\.c1/],
    ['os_read_output', { session_id: session.id, format: 'html' }, 'invalid_argument', /format.*screen/],
    ['os_send_input', { session_id: session.id }, 'missing_argument', /text or keys/],
    ['os_send_input', { session_id: session.id, text: 'touch typed', keys: ['Retrun'] }, 'invalid_argument', /Retrun/],
    ['os_nothing', {}, 'unknown_tool', /os_nothing/],
  ];
  for (const [tool, args, error, message] of cases) {
    expect(await agent.attempt(tool, { ...args }), `${tool} ${message}`).toMatchObject({
      error,
      message: expect.stringMatching(message),
    });
  }
  box.settings({ terminal: { maxSessions: 1 } });
  expect(await agent.attempt('os_create_session')).toMatchObject({ error: 'too_many_sessions' });
  expect(await session.run('ls typed')).toMatchObject({ done: true, output: expect.stringContaining('No such file') });
});
