import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { cursorOf } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { FIXTURES } from '../support/sandbox.ts';
import { test } from './fixtures.ts';

const fixture = (name: string) => shellQuote(join(FIXTURES, name));

describe('a REPL can be driven', () => {
  test.concurrent('Python', async ({ chat, task, skip, expect }) => {
    needs({ task, skip }, 'python3');
    const session = await chat.open();
    expect(await session.run('python3 -q')).toMatchObject({ done: false, partial: '>>> ' });
    expect(await session.status()).toMatchObject({
      accepts_input: true,
      foreground: expect.stringMatching(/^python/i),
    });
    expect(await session.ask('6 * 7', '^42\\n>>> ')).toMatchObject({ output: '6 * 7\n42\n', partial: '>>> ' });
    await session.ask('def double(n):\n    return n * 2\n\n', '^>>> $');
    expect(await session.ask('double(50)', '^100$')).toMatchObject({ matched: true });
    expect(await session.settle(await session.send({ text: 'exit(3)' }))).toMatchObject({ exit_code: 3 });
  });

  test.concurrent('Node', async ({ chat, expect }) => {
    const session = await chat.open();
    expect(await session.run('node')).toMatchObject({ done: false, reason: 'quiet', state: 'running', partial: '> ' });
    expect(await session.status()).toMatchObject({ accepts_input: true, foreground: 'node' });
    expect((await session.ask('[1, 2].map((n) => n * 21)', '\\]\\n> $')).output).toMatch(/\n\[ 21, 42 \]\n$/);
    expect(await session.settle(await session.send({ keys: ['ctrl+d'] }))).toMatchObject({ exit_code: 0 });
  });
});

test('vim can be driven', async ({ box, agent, task, skip }) => {
  needs({ task, skip }, 'vim');
  box.write('notes.txt', 'first\nsecond\n');
  const session = await agent.open({ rows: 6 });
  await session.run('vim -u NONE -N notes.txt', { timeout_ms: 0 });
  expect(await session.read({ format: 'screen', until: '^first\\nsecond\\n~' })).toMatchObject({
    matched: true,
    full_screen: true,
  });
  await session.send({ keys: ['Down', 'A'] });
  await session.send({ text: ' 日本\nthird', enter: false, keys: ['Escape'] });
  const edited = await session.read({ format: 'screen', until: 'third' });
  expect(edited).toMatchObject({ output: expect.stringMatching(/^first\nsecond 日本\nthird\n~/), cursor: { row: 2 } });
  expect(await session.settle(await session.send({ text: ':wq' }))).toMatchObject({ exit_code: 0 });
  expect(box.read('notes.txt')).toBe('first\nsecond 日本\nthird\n');
  expect(await session.status()).toMatchObject({ full_screen: false });
});

describe('waiting_input', () => {
  test('is reported for a program that is blocked on a read, once for each question', async ({ agent, task, skip }) => {
    needs({ task, skip }, 'linux', 'python3');
    const session = await agent.open();
    const asked = await session.run(
      `python3 -c 'import sys; print("Name?"); print("Hi", sys.stdin.readline(), end=""); sys.stdin.readline()'`,
    );
    expect(asked).toMatchObject({ done: false, reason: 'waiting_input', output: 'Name?\n' });
    expect((await agent.call('os_list_sessions')).sessions).toMatchObject([{ state: 'waiting_input' }]);
    // A caller who knows of the question can wait for someone else to answer it.
    const waiting = session.read({ ...cursorOf(asked), until: 'never' });
    await session.read({ wait_ms: 300, ...cursorOf(asked) });
    await session.send({ text: 'Ada' });
    expect(await waiting).toMatchObject({ output: 'Ada\nHi Ada\n', state: 'waiting_input', matched: false });
  });

  test.concurrent.for([
    ['a sleep after a question mark', "printf 'Continue? [y/N] '; sleep 1.3"],
    ['a read from a pipe', 'sleep 1.3 | cat'],
    ['a silent job with echo off', 'stty -echo; sleep 1.3; stty echo'],
    ['an event loop that ignores the keyboard', "node -e 'setTimeout(() => {}, 1300)'"],
  ])('is not reported for %s', async ([, command], { chat, task, skip, expect }) => {
    needs({ task, skip }, 'linux');
    expect(await chat.run(command ?? '')).toMatchObject({ done: true, exit_code: 0 });
  });

  test.concurrent.for([
    ['polls for keys', `node ${fixture('dev-server.cjs')}`],
    ['blocks on keys', `python3 ${fixture('key-thread.py')}`],
    ['has a thread for keys', `python3 ${fixture('key-thread.py')} watch`],
  ])('is never reported for a dev server that %s', async ([, command], { chat, task, skip, expect }) => {
    needs({ task, skip }, 'python3');
    const session = await chat.open();
    const started = await session.run(command ?? '');
    expect(started).toMatchObject({ done: false, reason: 'quiet', state: 'running' });
    const ports = (started.output.match(/\d+/g) ?? []).map(Number);
    expect(await session.status()).toMatchObject({ state: 'running', accepts_input: true, ports });
    const reloaded = await session.read({
      ...cursorOf(await session.send({ keys: ['r'] })),
      until: 'never',
      wait_ms: 300,
    });
    expect(reloaded).toMatchObject({ state: 'running' });
    await session.settle(await session.send({ keys: ['q'] }));
    expect(await session.status()).toMatchObject({ state: 'idle', ports: [], exit_code: 0 });
  });
});

test('input far larger than the terminal holds arrives whole', async ({ box, agent }) => {
  const session = await agent.open();
  const text = `${'0123456789'.repeat(7)}\n`.repeat(5000);
  await session.run('echo go; sleep .3; cat > received', { timeout_ms: 0 });
  await session.read({ until: '^go$' });
  await session.settle(await session.send({ text, keys: ['ctrl+d'] }));
  expect(box.read('received') === text).toBe(true);
});

test('a command is not joined to a typed line that Ctrl+C leaves in place', async ({ agent }) => {
  const session = await agent.open();
  await session.run("trap '' INT");
  await session.send({ text: 'echo left over', enter: false });
  expect(await session.run('echo ok')).toMatchObject({ output: 'ok\n', exit_code: 0 });
});
