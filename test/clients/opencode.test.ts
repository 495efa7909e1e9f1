import { chmodSync, existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { RELEASE } from '../support/release.ts';
import { FAKE_KEY } from '../support/shop.ts';
import { type Client, testIn } from './support/client.ts';

const test = testIn('opencode');

test('headless: the brief and the fence, and a shell that outlives it', async ({ client, box }) => {
  const { project } = client;
  await client.setUp();
  box.write('notes.txt', 'old\n');
  const { chat, exited } = client.headless();
  expect((await chat.request()).holds('Tiller is installed on this machine')).toBe(true);
  const use = async (name: string, args: Record<string, unknown>) => (await chat.use({ name, args })).text;
  const edit = (filePath: string, oldString: string, newString: string) =>
    use('edit', { filePath, oldString, newString });
  expect(await use('bash', { command: 'touch new', workdir: box.home })).toMatch(/\(outside\)/);
  expect(await edit(box.path('notes.txt'), 'old', 'new')).toMatch(/\(outside\)/);
  expect(await edit('src/cart.js', '0', `'${FAKE_KEY}'`)).toMatch(/\(key\)/);
  await edit('src/cart.js', '0', '1');
  const { session_id } = await chat.call('os_create_session', { name: 'server' });
  await chat.call('os_run', { session_id, command: 'COLOUR=green' });
  await chat.say('Mended.');
  expect((await exited).code).toBe(0);
  expect([existsSync(box.path('new')), box.read('notes.txt')]).toEqual([false, 'old\n']);
  expect(project.read('src/cart.js')).toBe('export const total = 1;\n');
  expect((await box.run('session', 'exec', '--session-id', session_id, 'echo $COLOUR')).stdout).toBe('green\n');

  await client.setUp('--remove');
  expect(existsSync(box.path('.config/opencode/opencode.json'))).toBe(false);
});

test('headless: a prompt with a key is stopped, and says why', RELEASE, async ({ client }) => {
  await client.setUp();
  const { code, stderr } = await client.run(client.profile.headless(`Deploy with ${FAKE_KEY}`));
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('Tiller stopped this prompt') });
});

test('headless: a turn goes on when Tiller is deleted during it, or before it', RELEASE, async ({ client, box }) => {
  await client.setUp();
  for (const prompt of ['The first task', 'The second task']) {
    const { chat, exited } = client.headless(prompt);
    await chat.request();
    rmSync(join(box.config, 'bin'), { recursive: true, force: true });
    expect(await chat.shell('echo $((6*7))')).toContain('42');
    await chat.say('Mended.');
    expect((await exited).code).toBe(0);
  }
});

async function startInBlock(client: Client) {
  const win = await client.openWindow();
  const block = await client.startIn(win);
  const screen = () => win.run('read', '--screen', '--block', block);
  const prompt = (text: string) => client.box.json('prompt', '--block', String(block), '--timeout', '90', text);
  const chat = client.chat('Mend the cart');
  const begin = async (text: string) => {
    const turn = prompt(text);
    const request = await Promise.race([chat.request(), turn.then((reply) => expect.fail(JSON.stringify(reply)))]);
    return { turn, request };
  };
  const send = (keys: string) => win.run('send', '--block', block, keys);
  return { state: () => win.block(block), block, screen, prompt, chat, begin, send };
}

test('in a block: a question, a subagent, the numbers, and each way that a turn ends', async ({ client, box }) => {
  box.write('.config/opencode/opencode.jsonc', '// Mine\n{ "permission": { "bash": "ask" } }\n');
  await client.setUp();
  const { state, block, screen, prompt, chat, begin, send } = await startInBlock(client);
  const untilAsked = async () => {
    await expect.poll(state).toMatchObject({ agentStatus: 'waiting' });
    await expect.poll(screen).toContain('Allow once');
  };

  const allowed = await begin('Mend the cart');
  expect(allowed.request.holds(`runs in block ${block} of Tiller`)).toBe(true);
  const ran = chat.shell('node -p 6*7');
  await untilAsked();
  expect(await box.json('do', 'review.tell:not now')).toMatchObject({ error: 'agent_waiting', typed: false });
  expect(await prompt('not now')).toMatchObject({ ok: false });
  await send('\r');
  expect(await ran).toContain('42');

  const helper = client.chat('Count the prices');
  const args = { description: 'Count', prompt: 'Count the prices', subagent_type: 'general' };
  const helped = chat.use({ name: 'task', args });
  expect(await helper.write(box.path('by-helper'), 'x\n')).toMatch(/\(outside\)/);
  expect((await state()).numbers).toMatchObject({ helpers: 1 });
  await helper.say('Three.');
  await helped;
  await expect.poll(state).toMatchObject({ agentStatus: 'working', numbers: { helpers: 0 } });
  await chat.say('Mended.');
  expect(await allowed.turn).toMatchObject({ status: 'done', message: 'Mended.' });
  // Five answers, the subagent's among them, of 100 tokens in and 10 out, at $3 and $15 a million.
  expect((await state()).numbers).toMatchObject({
    model: expect.stringContaining('Claude Sonnet 4.5'),
    contextPercent: expect.closeTo(0.055, 5),
    costUsd: expect.closeTo(0.00225, 6),
  });

  const declined = await begin('Try again');
  declined.request.answer({ id: 'declined', call: client.profile.shellCall('node -p 1') });
  await untilAsked();
  await send('\x1b');
  expect(await declined.turn).toMatchObject({ status: 'interrupted' });

  const failed = await begin('Fail');
  failed.request.refuse();
  expect(await failed.turn).toMatchObject({ status: 'failed', message: expect.stringContaining('refuses') });

  const interrupted = await begin('Think');
  // It takes two presses within a few seconds.
  await expect.poll(() => send('\x1b').then(() => interrupted.request.isAbandoned), { interval: 300 }).toBe(true);
  expect(await interrupted.turn).toMatchObject({ status: 'interrupted' });

  expect(await prompt(`Deploy with ${FAKE_KEY}`)).toMatchObject({ status: 'stopped' });
  await send('\x10');
  await expect.poll(screen).toMatch(/Commands +esc/);
  expect(await prompt('not here')).toMatchObject({ error: 'agent_waiting', typed: false });
});

test('in a block: a stop hook sends it back to work', RELEASE, async ({ client, box }) => {
  await client.setUp();
  const { state, chat, begin } = await startInBlock(client);
  const { turn } = await begin('Mend the cart');
  // The hook objects to the first stop. The runtime, which rewrites the launcher as it starts, is running by now.
  const launcher = join(box.config, 'bin/tiller');
  const objection = `if [ "$*" = 'note done' ] && mkdir "$0.stopped" 2>/dev/null; then
  cat >/dev/null; echo '{"decision":"block","reason":"The tax is missing"}'; exit
fi\n`;
  box.write(
    'config/bin/next',
    readFileSync(launcher, 'utf8').replace('\n', () => `\n${objection}`),
  );
  chmodSync(join(box.config, 'bin/next'), 0o700);
  renameSync(join(box.config, 'bin/next'), launcher);
  await chat.say('Mended.');
  expect((await chat.request()).holds('The tax is missing')).toBe(true);
  expect(await state()).toMatchObject({ agentStatus: 'working' });
  await chat.say('That too.');
  expect(await turn).toMatchObject({ status: 'done', message: 'That too.' });
});
