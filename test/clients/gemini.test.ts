import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { RELEASE } from '../support/release.ts';
import { FAKE_KEY } from '../support/shop.ts';
import { testIn } from './support/client.ts';

const test = testIn('gemini');

test('headless: the brief reaches the model, and the fence reads its tools', async ({ client, box }) => {
  const { project } = client;
  await client.setUp();
  // Gemini CLI's own check then lets these paths through, and the fence takes no root that holds the home folder.
  const args = ['--include-directories', box.home, ...client.profile.headless('Mend the cart')];
  box.write('other/notes.txt', 'old\n');
  const { chat, exited } = client.headless('Mend the cart', {}, args);
  expect((await chat.request()).holds('Tiller is installed on this machine')).toBe(true);
  const use = async (name: string, args: Record<string, unknown>) => (await chat.use({ name, args })).text;
  const replace = (file_path: string, old_string: string, new_string: string) =>
    use('replace', { file_path, old_string, new_string, instruction: 'Change it' });
  expect(await use('run_shell_command', { command: 'touch new', dir_path: box.path('other') })).toMatch(/\(outside\)/);
  expect(await chat.write(box.path('other/new'), 'x\n')).toMatch(/\(outside\)/);
  expect(await replace(box.path('other/notes.txt'), 'old', 'new')).toMatch(/\(outside\)/);
  expect(await replace('src/cart.js', '0', `'${FAKE_KEY}'`)).toMatch(/\(key\)/);
  await replace('src/cart.js', '0', '1');
  await chat.say('Mended.');
  expect(await exited).toMatchObject({ code: 0, stdout: 'Mended.\n' });
  expect([existsSync(box.path('other/new')), box.read('other/notes.txt')]).toEqual([false, 'old\n']);
  expect(project.read('src/cart.js')).toBe('export const total = 1;\n');
  expect((await project.json('snapshots', 'list')).snapshots).toMatchObject([{ prompt: 'Mend the cart' }]);
});

test('headless: a turn goes on when Tiller has been deleted', RELEASE, async ({ client, box }) => {
  await client.setUp();
  rmSync(join(box.config, 'bin'), { recursive: true });
  const { chat, exited } = client.headless();
  expect(await chat.shell('echo $((6*7))')).toContain('42');
  await chat.say('Mended.');
  expect((await exited).code).toBe(0);
});

test('in a block: a question, and each way that a turn ends', async ({ client, box }) => {
  await client.setUp();
  const win = await client.openWindow();
  const block = await client.startIn(win, ['-m', 'gemini-2.5-pro']);
  const screen = () => win.run('read', '--screen', '--block', block);
  const prompt = (text: string) => box.json('prompt', '--block', String(block), '--timeout', '90', text);
  const chat = client.chat('Mend the cart');
  const begin = async (text: string) => {
    const turn = prompt(text);
    const request = await Promise.race([chat.request(), turn.then((reply) => expect.fail(JSON.stringify(reply)))]);
    return { turn, request };
  };
  const untilAsked = async () => {
    await expect.poll(() => win.block(block)).toMatchObject({ agentStatus: 'waiting' });
    await expect.poll(screen).toMatch(/● 1\. Allow once/);
  };

  const allowed = await begin('Mend the cart');
  expect(allowed.request.holds(`runs in block ${block} of Tiller`)).toBe(true);
  expect(await win.block(block)).toMatchObject({ agentStatus: 'working', numbers: { model: 'gemini-2.5-pro' } });
  const ran = chat.shell('node -p 6*7');
  await untilAsked();
  expect(await box.json('do', 'review.tell:not now')).toMatchObject({ error: 'agent_waiting', typed: false });
  expect(await prompt('not now')).toMatchObject({ ok: false });
  await win.run('send', '--block', block, '1');
  expect(await ran).toContain('42');
  await chat.say('Mended.');
  expect(await allowed.turn).toMatchObject({ status: 'done', message: 'Mended.' });

  const declined = await begin('Try again');
  declined.request.answer({ id: 'declined', call: client.profile.shellCall('node -p 1') });
  await untilAsked();
  await win.run('send', '--block', block, /(\d)\. No,/.exec(await screen())?.[1] ?? '');
  expect(await declined.turn).toMatchObject({ status: 'interrupted' });

  const interrupted = await begin('Think');
  await win.run('send', '--block', block, '\x1b');
  expect(await interrupted.turn).toMatchObject({ status: 'interrupted' });

  const failed = await begin('Fail');
  failed.request.refuse();
  expect(await failed.turn).toMatchObject({ status: 'failed', message: expect.stringContaining('refuses') });

  expect((await win.block(block)).numbers).not.toMatchObject({ note: 'compacting' });
  await win.run('send', '--block', block, '/compress ');
  await expect.poll(screen).toContain('> /compress');
  await expect
    .poll(async () => {
      // It takes an Enter that it reads together with the text for a line break.
      await win.run('send', '--block', block, '\r');
      return win.block(block);
    })
    .toMatchObject({ numbers: { note: 'compacting' } });
});
