import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { testIn } from './support/client.ts';

for (const id of ['claude', 'codex', 'gemini', 'opencode'] as const)
  testIn(id)(`${id}: undo takes back a turn, and leaves what the person wrote meanwhile`, async ({ client }) => {
    await client.setUp();
    const { project } = client;
    project.write('src/cart.js', 'a day of work\n');
    project.write('todo.txt', 'todo\n');
    const { chat, exited } = client.headless('Tidy up');
    await chat.shell('rm src/cart.js');
    await chat.write(`${project.path}/made.txt`, 'made\n');
    project.write('mine.txt', 'mine\n');
    await chat.call('os_run', { command: 'echo done > todo.txt', confirm: true });
    await chat.say('Done.');
    await exited;

    expect(await project.json('undo', '--confirm')).toMatchObject({
      kind: 'turn',
      written: ['src/cart.js', 'todo.txt'],
      deleted: ['made.txt'],
      left: ['mine.txt'],
    });
    expect([project.read('src/cart.js'), existsSync(`${project.path}/mine.txt`)]).toEqual(['a day of work\n', true]);
  });
