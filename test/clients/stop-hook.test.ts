import { join } from 'node:path';
import { expect } from 'vitest';
import type { Chat } from './support/chat.ts';
import { testIn } from './support/client.ts';
import { PROFILES } from './support/profiles.ts';

const GOAL = {
  objective: 'Write the release notes',
  acceptance_criteria: [{ text: 'The notes exist', check: { command: 'test -f notes.md' } }],
  autonomy: 'autonomous',
};

const SENT_BACK = 'goal g1 is still active';
const RESTATED = "This conversation owns Tiller's goal g1";

/** A client may keep every return in the conversation, or only the last. */
async function expectReturnWith(chat: Chat, text: string): Promise<void> {
  const request = await chat.request();
  expect([SENT_BACK, 'The notes exist', `next_action: ${text}`].filter((part) => !request.holds(part))).toEqual([]);
}

const RESUME = {
  claude: ['--continue'],
  codex: ['resume', '--last'],
  gemini: ['--resume', 'latest'],
  opencode: ['--continue'],
};

for (const profile of Object.values(PROFILES)) {
  const { id, name } = profile;

  testIn(id)(`${name} is sent back to its goal, but not after Escape`, async ({ client, box }) => {
    await client.setUp();
    const win = await client.openWindow();
    const block = await client.startIn(win);
    const prompt = (text: string) => box.json('prompt', '--block', String(block), '--timeout', '200', text);
    let chat = client.chat('Mend the cart');
    const plan = (next_action: string) => chat.call('os_goal_update', { goal_id: 'g1', next_action });

    const first = prompt('Mend the cart');
    await chat.call('os_goal_start', GOAL);
    await chat.say('Enough.');
    expect((await chat.request()).holds(SENT_BACK)).toBe(true);
    await plan('Ask git');
    await chat.say('Enough.');
    await expectReturnWith(chat, 'Ask git');
    expect(await win.block(block)).toMatchObject({ agentBusy: true });
    // opencode asks for a second Escape, and the others would take that for another command.
    await win.run('send', '\x1b');
    if (id === 'opencode') {
      await win.shows(/again to interrupt/, block);
      await win.run('send', '\x1b');
    }
    expect(await first).toMatchObject({ status: 'interrupted' });

    // Gemini CLI drops an interrupted turn from the conversation.
    chat = client.chat('What time is it');
    const aside = prompt('What time is it');
    await chat.call('os_goal_status', { goal_id: 'g1' });
    await chat.say('Noon.');
    expect(await aside).toMatchObject({ status: 'done', message: expect.stringContaining('Noon.') });

    const again = prompt('Go on with it');
    await plan('Write them');
    await chat.say('Enough.');
    await expectReturnWith(chat, 'Write them');
    await chat.write(join(client.project.path, 'notes.md'), 'Notes\n');
    expect(await chat.call('os_goal_update', { goal_id: 'g1', status: 'completed' })).toMatchObject({
      proof: 'verified',
    });
    await chat.say('Finished.');
    expect(await again).toMatchObject({ status: 'done', message: expect.stringContaining('Finished.') });
  });

  testIn(id)(`${name} lets a goal go after three idle returns, and hears of it when resumed`, async ({ client }) => {
    await client.setUp();
    // `opencode run` exits as soon as the agent stops, before a plugin can send it back.
    const returns = id === 'opencode' ? 0 : 3;
    const stopUntilLetGo = async ({ chat, exited }: ReturnType<typeof client.headless>) => {
      for (let stop = 0; stop <= returns; stop++) await chat.say('Enough.');
      expect(await exited).toMatchObject({ code: 0 });
    };
    const first = client.headless('Mend the cart');
    await first.chat.call('os_goal_start', GOAL);
    await stopUntilLetGo(first);

    const words = profile.headless('Carry on');
    words.splice(id === 'codex' ? -1 : words.length, 0, ...RESUME[id]);
    const resumed = client.headless('Carry on', {}, words);
    expect((await resumed.chat.request()).holds(RESTATED)).toBe(true);
    await resumed.chat.call('os_run', { goal_id: 'g1', command: 'ls' });

    const other = client.headless('Another matter');
    expect((await other.chat.request()).holds(RESTATED)).toBe(false);
    await other.chat.say('Settled.');
    expect(await other.exited).toMatchObject({ code: 0 });
    await stopUntilLetGo(resumed);
  });
}

for (const id of ['claude', 'opencode'] as const) {
  testIn(id)(`${PROFILES[id].name} hears of its goal after a compaction`, async ({ client, box }) => {
    await client.setUp();
    const win = await client.openWindow();
    const block = await client.startIn(win);
    const prompt = (text: string) => box.json('prompt', '--block', String(block), '--timeout', '200', text);
    const chat = client.chat('Mend the cart');
    const first = prompt('Mend the cart');
    await chat.call('os_goal_start', { ...GOAL, autonomy: 'supervised' });
    expect((await chat.request()).holds(RESTATED)).toBe(false);
    await chat.say('Enough.');
    await first;

    await win.run('send', '/compact');
    await win.shows(/Compact session|summar/i, block);
    await win.run('send', '\n');
    // opencode's request for a summary offers no tools, so the model answers that by itself.
    if (id === 'claude') await chat.say('<summary>The cart is being mended.</summary>');
    await expect.poll(() => win.block(block)).toMatchObject({ agentBusy: false, numbers: { note: 'compacted' } });
    const next = prompt('Carry on');
    const later = client.chat('Carry on');
    expect((await later.request()).holds(RESTATED)).toBe(true);
    await later.say('Enough.');
    await next;
  });
}
