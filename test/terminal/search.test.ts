import { describe, expect } from 'vitest';
import { MASK } from '../../src/core/redaction/index.ts';
import { cursorOf } from '../support/agent.ts';
import { FAKE_KEY } from '../support/shop.ts';
import { numbers } from '../support/text.ts';
import { test } from './fixtures.ts';

describe('search', () => {
  test('gives the lines of one command or of the session, with numbers, context and cursors', async ({ agent }) => {
    const session = await agent.open();
    const { command_id } = await session.run("seq 50000; printf '\\033[31mwr\\033[mong\\n'; seq 9");
    await session.run('echo wrong');
    const reply = await session.read({ command_id, search: '^wrong', context: 2 });
    expect(reply).toMatchObject({
      matches: [{ line: 50_001, text: 'wrong', before: ['49999', '50000'], after: ['1', '2'] }],
      has_more: false,
      exit_code: 0,
    });
    const { since_seq, since_offset } = reply.matches[0];
    expect((await session.read({ command_id, since_seq, since_offset })).output).toBe(`wrong\n${numbers(9)}`);
    expect((await session.read({ search: '(?i)^WRONG' })).matches).toHaveLength(2);
  });

  test('goes on from its cursor, with the same line numbers', async ({ agent }) => {
    const session = await agent.open();
    const { command_id } = await session.run('seq 40000');
    const args = { command_id, search: '000$', max_bytes: 600 };
    const pages = [await session.read(args)];
    while (pages.at(-1).has_more) pages.push(await session.read({ ...args, ...cursorOf(pages.at(-1)) }));
    const lines = pages.flatMap(({ matches }) => matches.map(({ line }: { line: number }) => line));
    expect(lines).toEqual(Array.from({ length: 40 }, (_, index) => (index + 1) * 1000));
    expect(pages.length).toBeGreaterThan(2);
    expect((await session.read({ ...args, ...cursorOf(pages[0]) })).matches).toEqual(pages[1].matches);
  });

  test('follows a wait for the end of the command', async ({ agent }) => {
    const session = await agent.open();
    await session.run('sleep 0.2; seq 30', { timeout_ms: 0 });
    expect(await session.read({ until_done: true, search: '^3' })).toMatchObject({
      done: true,
      matches: [{ line: 3 }, { line: 30 }],
    });
  });

  test('shows an agent only the mask of a key, and the person the key', async ({ box, agent }) => {
    box.write('log', `${numbers(30_000)}token ${FAKE_KEY}\nnext\n${numbers(30_000)}`);
    const session = await agent.open();
    await session.run('cat ~/log');
    const guess = FAKE_KEY.slice(0, 14);
    expect((await session.read({ search: guess })).matches).toEqual([]);
    expect((await session.read({ search: '^next', context: 1 })).matches).toMatchObject([
      { before: [`token ${MASK}`] },
    ]);
    expect((await session.read({ tail: 30_010, max_bytes: 200_000 })).output).toContain(`token ${MASK}\n`);
    expect((await box.run('session', 'read', session.id, '--search', guess)).stdout).toContain(FAKE_KEY);
  });

  test('refuses a catastrophic pattern, and the session goes on', async ({ agent }) => {
    const session = await agent.open();
    await session.run(`echo ${'a'.repeat(60)}!`);
    const reply = await session.attempt('os_read_output', { search: '^(a+)+\\1$' });
    expect(reply).toMatchObject({ ok: false, error: 'pattern_too_slow' });
    expect((await session.run('echo hi')).output).toBe('hi\n');
  });

  test('prints and exits as grep does on the command line', async ({ box, agent }) => {
    const session = await agent.open();
    const { command_id } = await session.run('seq 30');
    const read = (...words: string[]) => box.run('session', 'read', session.id, '--command-id', command_id, ...words);
    expect(await read('--search', '^(5|7|20)$', '--context', '1')).toMatchObject({
      code: 0,
      stdout: '4-4\n5:5\n6-6\n7:7\n8-8\n--\n19-19\n20:20\n21-21\n',
    });
    expect(await read('--search', 'none')).toMatchObject({ code: 1, stdout: '' });
    expect(await read('--tail', '2')).toMatchObject({ code: 0, stdout: '29\n30\n' });
  });
});

test('tail gives the last lines, and a cursor for what comes later', async ({ agent }) => {
  const session = await agent.open();
  await session.run("seq 50000; read -p 'Name: ' name; echo hello $name");
  const reply = await session.read({ tail: 2 });
  expect(reply).toMatchObject({ output: '49999\n50000\n', partial: 'Name: ', has_more: false });
  await session.send({ text: 'Ada' });
  expect((await session.settle(reply)).output).toBe('Name: Ada\nhello Ada\n');
});

test.for([
  [{ search: '(' }, /search.*regular expression/],
  [{ context: 2 }, /context.*needs search/],
  [{ search: 'a', tail: 1 }, /tail.*with search/],
  [{ tail: 1, format: 'screen' }, /tail.*needs format text/],
] as const)('%j is refused', async ([args, message], { agent }) => {
  const session = await agent.open();
  expect(await session.attempt('os_read_output', args)).toMatchObject({ message: expect.stringMatching(message) });
});
