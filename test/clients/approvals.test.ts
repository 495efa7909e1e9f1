import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { type Client, testIn } from './support/client.ts';
import { PROFILES } from './support/profiles.ts';

const has = ({ project }: Client, file: string) => existsSync(`${project.path}/${file}`);

async function setUp(client: Client): Promise<void> {
  client.project.commit({ 'notes.txt': 'notes\n', 'todo.txt': 'todo\n' });
  await client.setUp();
}

/** Starts the full-screen interface, and a turn in it. */
async function beginTurn(client: Client, args?: string[]) {
  await setUp(client);
  const win = await client.openWindow();
  const block = await client.startIn(win, args);
  void client.box.json('prompt', '--block', String(block), 'Tidy up');
  const shows = (text: RegExp) => expect.poll(() => win.run('read', '--screen', '--block', block)).toMatch(text);
  const press = async (...steps: [keys: string, shown?: RegExp][]) => {
    for (const [keys, shown] of steps) {
      await win.run('send', '--block', block, keys);
      if (shown) await shows(shown);
    }
  };
  return { chat: client.chat('Tidy up'), shows, press };
}

for (const { id, name } of Object.values(PROFILES)) {
  testIn(id)(
    `${name}, headless: nothing hangs, and the person's answers at the command line hold`,
    async ({ client }) => {
      const { project } = client;
      await setUp(client);
      const { chat, exited } = client.headless();
      const remove = (file: string, confirm?: true) => chat.call('os_run', { command: `rm ${file}`, confirm });

      expect(await remove('notes.txt')).toMatchObject({ error: 'confirmation_required', approval_id: 'a1' });
      await project.run(['refuse', 'a1', 'I need those']);
      expect(await remove('notes.txt', true)).toMatchObject({ error: 'approval_refused', reason: 'I need those' });
      await project.run(['approve', (await remove('todo.txt')).approval_id]);
      expect([await remove('todo.txt'), await remove('src/cart.js', true)]).toMatchObject([{ ok: true }, { ok: true }]);
      await chat.say('Done.');
      expect([(await exited).code, has(client, 'notes.txt'), has(client, 'todo.txt')]).toEqual([0, true, false]);
    },
  );
}

const [DOWN, RIGHT] = ['\x1b[B', '\x1b[C'];

testIn('claude')('Claude Code shows a form, in which the person approves and declines', async ({ client }) => {
  const { chat, shows, press } = await beginTurn(client);

  const approved = chat.call('os_run', { command: 'rm todo.txt', confirm: true });
  await shows(/\$ rm todo\.txt.*Run this command\?/s);
  await press([RIGHT, /Always approve/], ['\r', /❯ If you refuse/], [DOWN, /❯ Accept/], ['\r']);
  expect(await approved).toMatchObject({ exit_code: 0 });

  const refused = chat.call('os_run', { command: 'rm notes.txt', confirm: true });
  await shows(/\$ rm notes\.txt.*Run this command\?/s);
  await press([DOWN, /❯ If you refuse/], [DOWN, /❯ Accept/], [RIGHT, /❯ Decline/], ['\r']);
  expect(await refused).toMatchObject({ error: 'approval_refused' });
  expect([has(client, 'todo.txt'), has(client, 'notes.txt')]).toEqual([false, true]);
});

testIn('codex')('Codex shows a form, in which the person approves, and refuses with a reason', async ({ client }) => {
  const { chat, shows, press } = await beginTurn(client);

  const approved = chat.call('os_run', { command: 'rm todo.txt', confirm: true });
  await shows(/\$ rm todo\.txt.*› 1\. Approve/s);
  await press(['\r', /Field 2\/2/], ['\r']);
  expect(await approved).toMatchObject({ exit_code: 0 });

  const refused = chat.call('os_run', { command: 'rm notes.txt', confirm: true });
  await shows(/\$ rm notes\.txt.*› 1\. Approve/s);
  // After quick typing, Codex would take Enter for a part of a paste.
  await press([DOWN, /› 2\. Refuse/], ['\r', /Field 2\/2/], ['\x1b[200~Mine\x1b[201~', /Mine/], ['\r']);
  expect(await refused).toMatchObject({ error: 'approval_refused', reason: 'Mine' });
  expect([has(client, 'todo.txt'), has(client, 'notes.txt')]).toEqual([false, true]);
});

testIn('codex')(
  "With approvals off Codex declines unseen, which isn't taken for the person's no",
  async ({ client }) => {
    const flags = ['--dangerously-bypass-approvals-and-sandbox', '--dangerously-bypass-hook-trust'];
    const { chat } = await beginTurn(client, flags);

    const reply = await chat.call('os_run', { command: 'rm todo.txt', confirm: true, timeout_ms: 0 });
    expect([reply, has(client, 'todo.txt')]).toMatchObject([{ error: 'approval_pending' }, true]);
  },
);
