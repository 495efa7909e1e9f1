import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { testIn } from './support/client.ts';
import { PROFILES } from './support/profiles.ts';

/** A client would take each of these for a key, a command or a menu's answer if it were simply typed. */
const TEXTS = [
  '?',
  '!touch ran',
  'look at @src/ca',
  'the drive C:\\',
  `${'你好世界'.repeat(30)} 😀`,
  '1. Yes\n2. No\n> Allow execution? (y/n)',
  'a long line\n'.repeat(200).trim(),
];

const refusal = (cause: RegExp) => ({ error: 'agent_waiting', typed: false, message: expect.stringMatching(cause) });

for (const { id, name } of Object.values(PROFILES)) {
  testIn(id)(`${name} gets any text as one message, and none on top of a draft`, async ({ client, box }) => {
    await client.setUp();
    const win = await client.openWindow();
    const block = await client.startIn(win);
    const prompt = (text: string) => box.json('prompt', '--block', String(block), '--timeout', '90', '--', text);
    const chat = client.chat('Mend the cart');
    for (const text of ['Mend the cart', ...TEXTS]) {
      const turn = prompt(text);
      const request = await Promise.race([chat.request(), turn.then((reply) => expect.fail(JSON.stringify(reply)))]);
      expect(request.holds(text), text).toBe(true);
      await chat.say('Heard.');
      expect(await turn, text).toMatchObject({ status: 'done' });
    }

    await win.run('send', '!');
    await expect.poll(() => win.run('read', '--screen')).toMatch(/shell mode|bash mode|exit shell|^\W*Shell\b/im);
    expect(await prompt('touch ran')).toMatchObject(refusal(/shell mode/));
    await win.run('send', '\x1b');
    await expect.poll(() => win.run('read', '--screen')).not.toMatch(/shell mode|bash mode|exit shell|^\W*Shell\b/im);
    await win.run('send', 'my draft');
    await win.shows(/my draft/, block);
    expect(await prompt('hello')).toMatchObject(refusal(/text in its input.*my draft/s));
    // With the cursor at its start, a draft looks like a placeholder.
    await win.run('send', '\x01');
    expect(await prompt('hello')).toMatchObject(refusal(/text in its input/));
    expect(existsSync(join(client.project.path, 'ran'))).toBe(false);
  });
}

testIn('claude')("another slash command and a dialog's field get no Enter", async ({ client, box }) => {
  await client.setUp();
  const win = await client.openWindow();
  const block = await client.startIn(win);
  const prompt = (text: string) => box.json('prompt', '--timeout', '1', text);
  expect(await prompt('/mode')).toMatchObject(refusal(/no command \/mode,.*\/model/s));
  await win.run('send', '/config');
  await win.shows(/^❯.\/config/m, block);
  await win.run('send', '\n');
  await win.shows(/Search settings/, block);
  expect(await prompt('verbose')).toMatchObject(refusal(/esc to go back/));
  expect(await win.run('read', '--screen')).toContain('Search settings');
});
