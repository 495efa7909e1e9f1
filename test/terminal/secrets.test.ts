import { generateKeyPairSync } from 'node:crypto';
import { describe, expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { finish, type Sandbox } from '../support/sandbox.ts';
import { FAKE_KEY, makeShop } from '../support/shop.ts';
import { test } from './fixtures.ts';

const MASK = '[key hidden]';

/** Any part of the key's random half. */
const FRAGMENT = /Zq7|q7Z|7Zq/;

const asAgent = (box: Sandbox, ...args: string[]) => box.runWith(args, { CLAUDECODE: '1' });

describe('a key in output', () => {
  test('is masked for an agent in every format and page, and the person sees it', async ({ box, agent }) => {
    box.write('token', `first\nTOKEN=${FAKE_KEY}\n`);
    const session = await agent.open({ cols: 30 });
    const { output, command_id } = await session.run('grep --color=always -e first -e api03 token');
    expect(output).toBe(`first\nTOKEN=${MASK}\n`);
    expect(await session.readAll({ command_id, max_bytes: 5 })).toBe(output);
    for (const format of ['raw', 'screen']) {
      const shown = await session.readAll({ format, ...(format === 'raw' && { max_bytes: 23 }) });
      expect(shown).toContain('first');
      expect(shown).not.toMatch(FRAGMENT);
    }
    expect(await session.read({ until: 'Zq7', wait_ms: 0 })).toMatchObject({ matched: false });
    expect((await asAgent(box, 'session', 'read', session.id)).stdout).toContain(`TOKEN=${MASK}`);
    expect((await asAgent(box, 'session', 'exec', 'cat token')).stdout).toBe(output);

    expect((await box.run('session', 'read', session.id)).stdout).toContain(FAKE_KEY);
    expect((await box.run('session', 'exec', 'cat token')).stdout).toContain(FAKE_KEY);
  });

  test('is masked in a tail, an unfinished line and the last command', async ({ box, agent }) => {
    box.write('token', FAKE_KEY);
    const session = await agent.open();
    const cut = await session.run("seq 9; cat token; printf ' %2020s'", { max_bytes: 8 });
    expect(cut.tail).toContain(MASK);
    await session.run('cat token; read -r', { max_bytes: 20 });
    expect(await session.read({ max_bytes: 20, since_seq: (await session.read()).next_seq })).toMatchObject({
      partial: MASK,
    });
    await session.send({ text: '' });
    await box.run('session', 'exec', '--session-id', session.id, `: ${FAKE_KEY}`);
    expect((await session.status()).last_command).toBe(`: ${MASK}`);
    expect(await session.readAll()).not.toMatch(FRAGMENT);
  });

  test('of many lines is masked on each page, and on a screen that its first line has left', async ({ box, agent }) => {
    const pem = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
    box.write('id', String(pem));
    const session = await agent.open({ rows: 8 });
    await session.run('head -20 id');
    const screen = await session.read({ format: 'screen' });
    await session.run('cat id; tail -4 id');
    const shown = [
      screen.output,
      await session.readAll({ max_bytes: 100 }),
      await session.readAll({ format: 'raw', max_bytes: 100 }),
    ];
    for (const line of String(pem).split('\n').slice(1, -2)) expect(shown.join()).not.toContain(line.slice(0, 12));
    expect(screen.output).toContain(MASK);
  });

  test('of many lines is masked whole behind line numbers and the signs of a diff', async ({ box, agent }) => {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
    const pem = String(privateKey.export({ type: 'sec1', format: 'pem' }));
    box.write('id', pem);
    const session = await agent.open();
    const { output } = await session.run('cat -n id; grep --color=always -Hn . id; diff -u /dev/null id');
    expect(output.match(/END EC PRIVATE KEY/g)).toHaveLength(3);
    for (const line of pem.split('\n').slice(1, -2)) expect(output).not.toContain(line.slice(-12));
  });
});

test('a password in a refused command is not in the events, which backups take', async ({ box, agent }) => {
  const refused = await agent.attempt('os_run', { command: 'echo DB_PASSWORD=hunter > "$TILLER_CONFIG/shop.env"' });
  expect(refused).toMatchObject({ error: 'guard_refused' });
  expect(box.read('config/events.jsonl')).toContain(`DB_PASSWORD=${MASK}`);
  expect(box.filesHolding('hunter')).toEqual([]);
});

describe('the mask', () => {
  const refusal = { error: 'guard_refused', kind: 'key' };

  test('is not written into a file by a command', async ({ box, task, skip }) => {
    needs({ task, skip }, 'git');
    const agent = await box.agent({ cwd: makeShop(box) });
    box.write('shop/.env', `TOKEN=${FAKE_KEY}\n`);
    for (const command of [
      `echo 'TOKEN=${MASK}' > .env`,
      `cat > .env <<'E'\nTOKEN=${MASK}\nPORT=1\nE`,
      `t='${MASK}'; printf 'TOKEN=%s' "$t" | tee .env`,
      `sed -i 's/TOKEN=.*/TOKEN=${MASK}/' .env`,
      `node -e 'fs.writeFileSync(".env", "TOKEN=${MASK}")'`,
      `git config shop.token '${MASK}'`,
    ])
      expect(await agent.attempt('os_run', { command, confirm: true }), command).toMatchObject(refusal);
    expect(box.read('shop/.env')).toBe(`TOKEN=${FAKE_KEY}\n`);
    expect((await agent.run(`grep -cF '${MASK}' .env > count; cat count`)).output).toBe('0\n');
  });

  test('is not typed into a program', async ({ box, agent }) => {
    const session = await agent.open();
    await session.run('cat > notes');
    expect(await session.attempt('os_send_input', { text: `TOKEN=${MASK}`, enter: false })).toMatchObject(refusal);
    await session.settle(await session.send({ text: 'plain', keys: ['ctrl+d'] }));
    expect(box.read('notes')).toBe('plain\n');
  });

  test("is not written by a client's own tool, unless the file holds it already", async ({ box, task, skip }) => {
    needs({ task, skip }, 'git');
    const cwd = makeShop(box);
    box.write('shop/report.md', `Ran with ${MASK}\n`);
    const write = async (file_path: string) => {
      const hook = box.spawn(['guard'], {}, cwd);
      hook.stdin?.end(JSON.stringify({ cwd, tool_name: 'Write', tool_input: { file_path, content: `A=${MASK}\n` } }));
      return (await finish(hook)).stdout;
    };
    expect(await write('.env')).toContain('"deny"');
    expect(await write('report.md')).toBe('');
  });
});
