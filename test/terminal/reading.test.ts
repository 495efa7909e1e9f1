import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { cursorOf } from '../support/agent.ts';
import { RELEASE } from '../support/release.ts';
import { numbers } from '../support/text.ts';
import { isolatedTest, test } from './fixtures.ts';

const MIB = 2 ** 20;

describe('no output is lost', () => {
  test('when a fast program exits, in 100 runs side by side', RELEASE, async ({ box, agent }) => {
    const shell = box.write('count', '#!/bin/sh\nexec seq 1 20000\n', 0o755);
    const expected = numbers(20000);
    const run = async () => {
      const { output, state, exit_code } = await (await agent.open({ shell })).settle({}, { max_bytes: MIB });
      return { whole: output === expected, state, exit_code };
    };
    for (let batch = 0; batch < 10; batch++) {
      const results = await Promise.all(Array.from({ length: 10 }, run));
      expect(results).toEqual(Array(10).fill({ whole: true, state: 'exited', exit_code: 0 }));
    }
  });

  test('of a million lines, which a cut reply ends with the tail of', async ({ agent }) => {
    const first = await agent.run('seq 1 1000000');
    expect(first).toMatchObject({
      done: true,
      truncated: true,
      has_more: true,
      tail: expect.stringMatching(/^99\d{4}\n(\d+\n)+1000000\n$/),
    });
    expect(Buffer.byteLength(first.output)).toBeLessThanOrEqual(16 * 1024);
    const rest = await agent.session(first.session_id).readAll({ ...cursorOf(first), max_bytes: 4 * MIB });
    expect(first.output + rest === numbers(1_000_000)).toBe(true);
  });

  test('of a line longer than any page', RELEASE, async ({ agent }) => {
    const session = await agent.open();
    const { command_id } = await session.run(`node -e 'console.log("€x".repeat(400000))'`);
    expect((await session.readAll({ command_id, max_bytes: 50_000 })) === `${'€x'.repeat(400000)}\n`).toBe(true);
  });

  test("of text that swells past an MCP client's message limit when escaped", RELEASE, async ({ agent }) => {
    const session = await agent.open();
    const { command_id } = await session.run(`node -e 'console.log(${JSON.stringify('"')}.repeat(4000000))'`);
    expect(await session.readAll({ command_id, max_bytes: 4 * MIB })).toHaveLength(4_000_001);
  });

  test('while another session floods', async ({ agent }) => {
    const [flood, calm] = [await agent.open(), await agent.open()];
    await flood.run('yes', { timeout_ms: 0 });
    for (let n = 0; n < 30; n++) expect(await calm.run(`echo ${n}`)).toMatchObject({ output: `${n}\n`, done: true });
    expect(await flood.status()).toMatchObject({ state: 'running', foreground: 'yes' });
    await flood.send({ keys: ['ctrl+c'] });
    await expect.poll(() => flood.status()).toMatchObject({ state: 'idle', exit_code: 130 });
  });
});

describe('the three formats', () => {
  test('show the same output as text, as written and as drawn', async ({ agent }) => {
    const session = await agent.open({ cols: 40, rows: 6 });
    const long = 'w'.repeat(50);
    const { command_id, output } = await session.run(
      `clear; printf '\\033[31mred\\033[0m\\n10%%\\r50%%\\r100%%\\n${long}\\n'`,
    );
    expect(output).toBe(`red\n100%\n${long}\n`);
    expect((await session.read({ command_id, format: 'raw' })).output).toContain(
      `\x1b[31mred\x1b[0m\r\n10%\r50%\r100%\r\n${long}\r\n`,
    );
    const screen = await session.read({ format: 'screen', until: '[#$]$' });
    expect(screen.output.split('\n').slice(0, 4)).toEqual(['red', '100%', 'w'.repeat(40), 'w'.repeat(10)]);
    expect(screen.cursor.row).toBe(4);
  });

  test('text keeps the rows of a file with CR line ends apart', async ({ agent }) => {
    const { output } = await agent.run(String.raw`printf 'name,total\rAda,120\rBo,7\r'`);
    expect(output).toBe('name,total\nAda,120\nBo,7');
  });

  test('text has no wrap in the echo of a long typed line', async ({ agent }) => {
    const session = await agent.open({ cols: 40 });
    const line = `: ${'abcdefg '.repeat(20)}end`;
    expect((await session.settle(await session.send({ text: line }))).output).toBe(`${line}\n`);
  });

  test('the screen is right after a flood, and after the shell has gone', async ({ agent }) => {
    const session = await agent.open({ rows: 4 });
    await session.read({ format: 'screen' });
    await session.run('seq 1 400000; exit');
    expect((await session.read({ format: 'screen' })).output).toMatch(/399999\n400000(\nexit)?$/);
  });
});

describe('an unfinished line', () => {
  test("comes in partial, and doesn't move the cursor", async ({ agent }) => {
    const session = await agent.open();
    const first = await session.run("echo one; printf '10%%'; read -s; printf '\\r99%%'; read -s; printf '\\rdone\\n'");
    expect(first).toMatchObject({ output: 'one\n', partial: '10%', has_more: false });
    await session.send({ keys: ['Enter'] });
    const second = await session.read({ ...cursorOf(first), until: '99%' });
    expect(second).toMatchObject({
      output: '',
      partial: '99%',
      next_seq: first.next_seq,
      next_offset: first.next_offset,
    });
    await session.send({ keys: ['Enter'] });
    expect((await session.settle(second)).output).toBe('done\n');
  });
});

describe('a wait', () => {
  test('returns at new output, and otherwise when its time is up', async ({ box, agent }) => {
    const session = await agent.open();
    await session.run('mkfifo gate');
    const running = await session.run('cat gate; sleep 60', { timeout_ms: 0 });
    expect(await session.read({ ...cursorOf(running), wait_ms: 100 })).toMatchObject({ output: '', state: 'running' });
    const waiting = session.read({ ...cursorOf(running), wait_ms: 600_000 });
    box.write('gate', 'opened\n');
    expect(await waiting).toMatchObject({ output: 'opened\n', state: 'running', exit_code: null });
  });

  test('with until passes over other output, also beyond the first page', async ({ agent }) => {
    const session = await agent.open();
    const sent = await session.send({ text: 'seq 1 200000; sleep .2; echo "rea""dy"; sleep 60' });
    const reply = await session.read({ ...cursorOf(sent), until: '(?i)^READY$' });
    expect(reply).toMatchObject({ matched: true, has_more: true, state: 'running', match: { text: 'ready\n' } });
    const { text, ...place } = reply.match;
    expect((await session.read(place)).output).toBe(text);
    expect(reply.output + (await session.readAll({ ...cursorOf(reply), max_bytes: 4 * MIB }))).toContain(
      numbers(200000),
    );
  });

  test('with until and no cursor is not satisfied by output from before the latest input', async ({ agent }) => {
    const session = await agent.open();
    await session.run('echo ready');
    expect(await session.read({ until: '^ready' })).toMatchObject({ matched: true });
    const { command_id } = await session.run('echo ready; cat');
    await session.send({ text: 'other' });
    for (const scope of [{}, { command_id }])
      expect(await session.read({ ...scope, until: 'ready', wait_ms: 0 })).toMatchObject({ matched: false });
    const reply = await session.read({ until: '^other\n' });
    expect(reply).toMatchObject({ matched: true, output: 'other\nother\n' });
    expect(reply).not.toHaveProperty('match');
    expect(await session.read({ since_seq: 0, until: '^ready' })).toMatchObject({ matched: true });
  });

  test('with until reaches what follows a line of 200 MB', RELEASE, async ({ agent }) => {
    const session = await agent.open();
    const command = `node -e 'process.stdout.write("x".repeat(2e8))'; echo; echo THE-$((1 + 1))-END`;
    let reply = await session.run(command, { max_bytes: 1 });
    while (reply.state !== 'idle')
      reply = await session.read({
        since_seq: (await session.read({ format: 'screen' })).next_seq,
        wait_ms: 5000,
        max_bytes: 1,
      });
    expect(await session.read({ until: 'THE-2-END', max_bytes: 1 })).toMatchObject({ matched: true });
  });

  test('with until ends with the command, but not with one that the caller has seen end', async ({ agent }) => {
    const session = await agent.open();
    expect(await session.ask('sleep .2; false', 'never')).toMatchObject({
      matched: false,
      state: 'idle',
      exit_code: 1,
    });
    const started = await session.run('(sleep .3; echo late) &');
    expect(await session.read({ ...cursorOf(started), until: 'late' })).toMatchObject({ matched: true });
  });

  test("never passes off the last command's code for one that was just typed", async ({ agent }) => {
    const session = await agent.open();
    await session.run('true');
    const [, status] = await Promise.all([
      session.send({ text: 'sleep 60' }),
      session.send({ text: '' }).then(() => session.read()),
    ]);
    expect(status).toMatchObject({ state: 'running', exit_code: null });
  });

  test('survives any pattern', async ({ agent }) => {
    const session = await agent.open();
    const { command_id } = await session.run(`echo ${'a'.repeat(60)}!`);
    expect(await session.read({ command_id, until: '^(a+)+$' })).toMatchObject({ matched: false });
    expect(await session.attempt('os_read_output', { command_id, until: '^(a+)+\\1$' })).toMatchObject({
      error: 'pattern_too_slow',
    });
    expect(await session.run('echo alive')).toMatchObject({ output: 'alive\n' });
  });
});

describe('limits on stored output', () => {
  const storedBytes = (config: string, id: string) => {
    const folder = join(config, 'data/sessions', id, 'output');
    return readdirSync(folder).reduce((sum, file) => sum + statSync(join(folder, file)).size, 0);
  };

  test("drop a session's oldest output, and say how much", async ({ box, agent }) => {
    box.settings({ terminal: { outputMiB: 1 } });
    const session = await agent.open();
    const reply = await session.run('seq 1 500000', { max_bytes: 4 * MIB });
    expect(reply.dropped_bytes).toBeGreaterThan(2 * MIB);
    expect(numbers(500000).endsWith(reply.output)).toBe(true);
    expect(reply.output.length).toBeGreaterThan(0.7 * MIB);
    expect(storedBytes(box.config, session.id)).toBeLessThanOrEqual(MIB);
    expect((await session.read({ since_seq: 0, since_offset: 0 })).dropped_bytes).toBeGreaterThan(reply.dropped_bytes);
  });

  isolatedTest('take from ended sessions first when all together hold too much', async ({ box, agent }) => {
    box.settings({ terminal: { totalOutputMiB: 1 } });
    const [old, live] = [await agent.open(), await agent.open()];
    await old.run('seq 1 100000; exit');
    await live.run('seq 1 100000');
    await expect.poll(() => old.read()).toMatchObject({ output: '', dropped_bytes: expect.any(Number) });
    expect(await live.read()).not.toHaveProperty('dropped_bytes');
    await box.run('runtime', 'stop');
    expect((await old.read()).dropped_bytes).toBeGreaterThan(688_000);
  });
});
