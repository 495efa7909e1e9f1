import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, onTestFinished } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { type Agent, cursorOf } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { test } from './fixtures.ts';

const node = (code: string) => `node -e ${shellQuote(code)}`;

/** It reads keys and is silent for longer than `quiet` takes, as a dev server that compiles does. */
const afterSilence = (code: string) => node(`process.stdin.resume(); setTimeout(() => { ${code} }, 1300)`);

const listenOn = (port: number, host = '127.0.0.1') => `require("net").createServer().listen(${port}, "${host}")`;

async function listen(port = 0) {
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => new Promise((done) => server.close(done)) };
}

async function freePort(): Promise<number> {
  const { port, close } = await listen();
  await close();
  return port;
}

describe.concurrent('until_done', () => {
  test('waits through lines and silence, in os_run and in os_read_output', async ({ chat }) => {
    const build = `echo first; ${afterSilence('console.log("last"); process.exit(3)')}`;
    const ended = { done: true, exit_code: 3, output: 'first\nlast\n' };
    const session = await chat.open();
    await session.run('echo earlier');
    await session.send({ text: build });
    const [ran, read] = await Promise.all([chat.run(build, { until_done: true }), session.read({ until_done: true })]);
    expect(ran).toMatchObject(ended);
    expect(read).toMatchObject(ended);
  });

  test('gives the end of a long output, and stops at wait_ms', async ({ chat }) => {
    const session = await chat.open();
    const { command_id } = await session.run('read go; seq 20000');
    const again = await session.read({ command_id, until_done: true, wait_ms: 50 });
    expect(again).toMatchObject({ done: false, reason: 'timeout', state: 'waiting_input' });
    await session.send({ text: 'go' });
    const reply = await session.read({ command_id, until_done: true });
    expect(reply).toMatchObject({ done: true, has_more: true, tail: expect.stringMatching(/\n20000\n$/) });
  });

  test.for([
    ['a blocking read', 'echo working; read -p "Name? " name'],
    [
      'a program that polls',
      node(
        'require("readline").createInterface(process.stdin, process.stdout).question("Ok to proceed? (y) ", () => {})',
      ),
    ],
    ['a menu', node('process.stdin.resume(); console.log("? Pick one\\n❯ red\\n  green")')],
  ])('ends at the question of %s', async ([, command = ''], { chat }) => {
    expect(await chat.run(command, { until_done: true })).toMatchObject({ done: false, reason: 'waiting_input' });
  });
});

describe.concurrent('os_run with until', () => {
  test('waits past silence for the match, which the command text does not give', async ({ chat }) => {
    const reply = await chat.run(afterSilence('console.log("ready")'), { until: 'ready' });
    expect(reply).toMatchObject({ matched: true, done: false, reason: 'ready', output: 'ready\n' });
  });

  test('follows a job in the background until it matches or dies', async ({ chat }) => {
    const died = await chat.run(`${node('setTimeout(() => console.log("no " + "disk"), 300)')} &`, { until: 'ready' });
    expect(died).toMatchObject({ matched: false, done: true, output: expect.stringContaining('no disk\n') });
    const server = node('setTimeout(console.log, 300, "ready"); setTimeout(() => {}, 60_000)');
    expect(await chat.run(`${server} &`, { until: 'ready' })).toMatchObject({
      matched: true,
      done: true,
      output: expect.stringContaining('ready\n'),
    });
  });

  test.for(['bash', 'zsh', 'fish'])(
    "is not satisfied by %s's report of a job that has died",
    async (shell, { chat, shared, task, skip }) => {
      needs({ task, skip }, 'zsh', 'fish');
      shared.write('.zshrc', '');
      const session = await chat.open({ shell });
      for (const command of ["sh -c 'sleep 0.3; exit 1' ready &", "sh -c 'exit 1' ready & wait"])
        expect(await session.run(command, { until: 'ready' }), command).toMatchObject({ matched: false });
    },
  );

  test('ends with a command that dies, and runs nothing with a bad pattern', async ({ chat }) => {
    expect(await chat.attempt('os_run', { command: 'x=ran', until: '(' })).toMatchObject({ field: 'until' });
    const reply = await chat.run('echo "no$x"; false', { until: 'ready' });
    expect(reply).toMatchObject({ matched: false, done: true, exit_code: 1, output: 'no\n' });
  });
});

describe('until_port', () => {
  test.for(['127.0.0.1', '::'])('waits for a listener on %s', async (host, { chat }) => {
    const port = await freePort();
    const reply = await chat.run(node(`setTimeout(() => ${listenOn(port, host)}, 100)`), { until_port: port });
    expect(reply).toMatchObject({ listening: true, done: false, reason: 'ready' });
    expect(reply.note).toBeUndefined();
    expect((await chat.session(reply.session_id).status()).ports).toEqual([port]);
  });

  test('waits for a server in the background, and ends with one that dies', async ({ chat }) => {
    const until_port = await freePort();
    expect(await chat.run('false', { until_port })).toMatchObject({ listening: false, done: true, exit_code: 1 });
    expect(await chat.run(`${node(listenOn(until_port))} &`, { until_port })).toMatchObject({
      listening: true,
      done: true,
    });
    const second = await chat.run(node(listenOn(until_port)), { until_port });
    expect(second).toMatchObject({ listening: false, exit_code: 1, note: expect.stringContaining('already taken') });
  });

  test('names a program that had the port, and the port that the server took instead', async ({ chat }) => {
    const { port, close } = await listen();
    onTestFinished(async () => void (await close()));
    const reply = await chat.run(node(listenOn(0)), { until_port: port });
    expect(reply).toMatchObject({ listening: false, done: false, reason: 'port_taken' });
    expect(reply.note).toMatch(new RegExp(`already taken by .*pid ${process.pid}\\)\\. This command listens on \\d+`));
  });

  test("is not satisfied by another session's server that gets the port first", async ({ chat }) => {
    const [port, late, early] = await Promise.all([freePort(), chat.open(), chat.open()]);
    const waiting = late.run(`echo $((6 * 7)); ${node(`process.stdin.on("data", () => ${listenOn(0)})`)}`, {
      until_port: port,
    });
    await expect.poll(async () => (await late.read()).output).toContain('42');
    await early.run(node(listenOn(port)), { until_port: port });
    await late.send({ text: 'go' });
    expect(await waiting).toMatchObject({ listening: false, note: expect.stringContaining('already taken') });
  });

  test('names a new listener that is no process of the command, as with a container', async ({ chat }) => {
    const port = await freePort();
    const session = await chat.open();
    const waiting = session.run('echo $((6 * 7)); sleep 60', { until_port: port });
    await expect.poll(async () => (await session.read()).output).toContain('42');
    const { close } = await listen(port);
    onTestFinished(async () => void (await close()));
    expect(await waiting).toMatchObject({
      listening: true,
      note: expect.stringContaining('no process of this command'),
    });
  });
});

describe.concurrent('os_send_input', () => {
  const wait_ms = 20_000;

  async function repl(chat: Agent, command: string) {
    const { session_id, matched } = await chat.run(command, { until: '> $' });
    expect(matched).toBe(true);
    return chat.session(session_id);
  }

  test('wait_ms gives the whole answer of Python, however it pauses', async ({ chat, skip, task }) => {
    needs({ skip, task }, 'python3');
    const session = await repl(chat, 'PYTHON_BASIC_REPL=1 python3 -q');
    const reply = await session.send({ text: 'import time; print(1); time.sleep(1.2); print(6 * 7)', wait_ms });
    expect(reply).toMatchObject({ output: expect.stringMatching(/\n1\n42\n$/), partial: '>>> ' });
    expect(reply.reason).toBeUndefined();
    expect(await session.send({ text: 'if True:', wait_ms })).toMatchObject({ partial: '... ' });
    const block = await session.send({ text: '  print("a")\n\ntime.sleep(0.2)\nprint("b")', wait_ms });
    expect(block.output).toMatch(/^a$.*^b$/ms);
    expect(await session.send({ keys: ['ctrl+d'], wait_ms })).toMatchObject({ state: 'idle', exit_code: 0 });
  });

  test('wait_ms waits for the prompt of a REPL that polls while it works', async ({ chat }) => {
    const session = await repl(chat, 'node');
    const text = 'console.log(1); await new Promise((done) => setTimeout(done, 1300, 6 * 7))';
    expect(await session.send({ text, wait_ms })).toMatchObject({
      output: expect.stringMatching(/\n42\n$/),
      partial: '> ',
    });
  });

  test('the echo does not satisfy until, also of a line that is typed ahead', async ({ chat, skip, task }) => {
    needs({ skip, task }, 'python3');
    const session = await repl(chat, 'PYTHON_BASIC_REPL=1 python3 -q');
    await session.send({ text: 'import time; print(6 * 7); time.sleep(0.3)', until: '42' });
    const reply = await session.send({ text: 'time.sleep(0.2); print("done")', until: 'done' });
    expect(reply.matched).toBe(true);
    expect(reply.output + reply.partial).toMatch(/^done$/m);
    const silent = await session.send({ text: 'x = "done"', until: 'done', wait_ms: 200 });
    expect(silent).toMatchObject({ matched: false, reason: 'timeout' });
  });

  test('nor does the echo satisfy a later read without a cursor, whose match has its place', async ({ chat }) => {
    const session = await chat.open();
    await session.send({ text: 'sleep 0.3; seq 200; echo ready now' });
    const { match } = await session.read({ until: 'ready', max_bytes: 100 });
    expect(match.text).toBe('ready now\n');
    expect(await session.read({ since_seq: match.since_seq, since_offset: match.since_offset })).toMatchObject({
      output: expect.stringMatching(/^ready now\n/),
    });
  });

  test('at a prompt it gives the exit code, and without a wait only the cursor', async ({ chat }) => {
    const session = await chat.open();
    const reply = await session.send({ text: 'sleep 0.2; echo ready; false', wait_ms });
    expect(reply).toMatchObject({ output: expect.stringMatching(/^ready$/m), state: 'idle', exit_code: 1 });
    expect(await session.send({ text: ': ready', until: 'ready' })).toMatchObject({ matched: false, exit_code: 0 });
    const plain = await session.send({ text: 'cat' });
    expect(Object.keys(plain)).toEqual(['ok', 'session_id', 'next_seq', 'next_offset']);
    await session.read({ ...cursorOf(plain), until_done: true });
    expect(await session.send({ text: 'same', until: 'same' })).toMatchObject({
      matched: true,
      output: 'same\nsame\n',
    });
  });
});

describe('notices', () => {
  /** Another chat watches, so that the owner sees nothing. */
  const seenByOther = (client: Agent, session_id: string, args = {}) =>
    client.call('os_read_output', { session_id, until_done: true, ...args });

  test('the owner alone hears that its job asks and that it has ended, once each', async ({ box, agent, client }) => {
    const command = `until [ -e ${shellQuote(box.path('go'))} ]; do sleep 0.02; done; read x; (exit 4)`;
    const { session_id, command_id } = await agent.run(command, { timeout_ms: 0 });
    const notice = async () => (await agent.call('os_list_sessions')).notice;
    expect(await notice()).toBeUndefined();
    box.write('go', '');
    expect((await seenByOther(client, session_id)).notice).toBeUndefined();
    expect(await notice()).toMatch(new RegExp(`^${command_id} \\(until .*…\\) is waiting for input\\.$`));
    expect(await notice()).toBeUndefined();

    expect((await client.call('os_send_input', { session_id, text: 'y', wait_ms: 20_000 })).notice).toBeUndefined();
    expect((await client.call('os_list_sessions', { client_id: 'another chat' })).notice).toBeUndefined();
    expect((await agent.run('true')).notice).toMatch(/^s\d+\.c1 \(.*\) ended with exit code 4\.$/);
    expect(await notice()).toBeUndefined();
  });

  test('what the owner has seen is not told again', async ({ chat }) => {
    const session = await chat.open();
    const replies = [
      await session.run('read x'),
      await chat.call('os_list_sessions'),
      await session.send({ text: 'y' }),
      await session.read({ until_done: true }),
      await session.run('sleep 60', { timeout_ms: 0 }),
      await session.close(),
      await chat.call('os_list_sessions'),
    ];
    expect(replies.flatMap(({ notice }) => notice ?? [])).toEqual([]);
  });

  test('a typed command and a background job are told of too', async ({ box, agent, client }) => {
    const session = await agent.open();
    await session.send({ text: 'false' });
    await seenByOther(client, session.id);
    const { notice } = await session.run('until [ -e go ]; do sleep 0.02; done &');
    expect(notice).toBe(`${session.id}.c1 (false) ended with exit code 1.`);
    box.write('go', '');
    await expect
      .poll(async () => (await session.status()).notice)
      .toMatch(/^A background job of s\d+\.c2 .* has ended/);
  });

  test("an earlier job is not taken for a later command's", async ({ agent }) => {
    const session = await agent.open();
    // Start times are known only to the second.
    await session.type('sleep 60 & sleep 2.1');
    await session.run('true & wait $!');
    expect(await session.run('kill %1; wait')).not.toHaveProperty('notice');
  });
});

test("a small command's reply is under 200 bytes, also late in a session", async ({ chat }) => {
  const reply = await chat.run('echo hello');
  expect(reply).toMatchObject({ output: 'hello\n', partial: '', has_more: false, next_offset: 0, state: 'idle' });
  const late = { ...reply, session_id: 's123', command_id: 's123.c123', next_seq: 999_999, duration_ms: 123 };
  expect(JSON.stringify(late).length).toBeLessThan(200);
});

test('the command line has the same waits', async ({ box }) => {
  const server = await box.run('session', 'exec', '--until', 'up', 'echo up; read x; echo down; (exit 5)');
  expect(server).toMatchObject({ code: 0, stdout: 'up\n' });
  const id = /\bs\d+\b/.exec(server.stderr)?.[0] ?? '';
  expect((await box.run('session', 'send', id, 'x', '--until', 'down')).stdout).toMatch(/^down$/m);
  expect(await box.run('session', 'read', id, '--until-done')).toMatchObject({ code: 5, stdout: 'up\nx\ndown\n' });
  expect(await box.run('session', 'exec', '--until-port', `${await freePort()}`, 'false')).toMatchObject({ code: 1 });
  expect(await box.run('session', 'exec', '--until-done', 'sleep 0.2; echo a')).toMatchObject({
    code: 0,
    stdout: 'a\n',
  });
});
