import { expect, onTestFinished } from 'vitest';
import { refIn } from '../support/app-tools.ts';
import { needs } from '../support/needs.ts';
import { DIST } from '../support/sandbox.ts';
import { Site } from '../support/site.ts';
import { TODOMVC } from '../support/web.ts';
import type { Chat } from './support/chat.ts';
import { testIn } from './support/client.ts';
import { PROFILES } from './support/profiles.ts';

const counter = (id: string) => `<p id="count">0 in the cart</p>
  <button id="${id}" onclick="count.textContent = parseInt(count.textContent) + 1 + ' in the cart'">Add</button>`;

async function startSite(): Promise<Site> {
  const site = await Site.start(TODOMVC);
  onTestFinished(() => site.close());
  return site;
}

const tap = async (chat: Chat, selector: unknown = { text: 'Add' }) =>
  (await chat.tool('app_act', { actions: [{ action: 'tap', selector }] })).text;

for (const { id, name } of Object.values(PROFILES)) {
  testIn(id)(`in ${name}, a model opens a page, sees its picture and acts`, async ({ client, task, skip }) => {
    needs({ task, skip }, 'chromium');
    const site = await startSite();
    await client.setUp();
    const { chat, exited } = client.headless();

    const { text: screen } = await chat.tool('app_open', { url: site.page(counter('add')) });
    const add = refIn(screen, 'button "Add"');
    expect(await chat.tool('app_look', { screenshot: true })).toMatchObject({
      text: expect.stringContaining('"0 in the cart"'),
      images: 1,
    });
    expect(await tap(chat, add)).toMatch(/^ok\n.*"1 in the cart"/ms);
    expect(await tap(chat, { text: 'Addd' })).toMatch(/refused: target_not_found.*candidate button/s);
    expect(site.reports).toEqual(['add']);

    // Only these two name the conversation both to the server and to a command.
    const inShell = id === 'claude' || id === 'codex' ? '1 in the cart' : 'target_required';
    const command = 'tiller app look --format text';
    expect((await chat.call('os_run', { command })).output).toContain(inShell);
    // Codex's sandbox keeps its shell from the runtime.
    if (id !== 'codex') expect(await chat.shell(`${DIST}/tiller.cjs app look --format text`)).toContain(inShell);

    await chat.say('Done');
    expect(await exited).toMatchObject({ code: 0 });
  });
}

const SUBAGENTS = [
  ['claude', 'Agent', { subagent_type: 'general-purpose', run_in_background: false }],
  ['opencode', 'task', { subagent_type: 'general' }],
] as const;

for (const [id, name, args] of SUBAGENTS) {
  testIn(id)(`in ${PROFILES[id].name}, a subagent has a target of its own`, async ({ client, task, skip }) => {
    needs({ task, skip }, 'chromium');
    const site = await startSite();
    await client.setUp();
    const { chat, exited } = client.headless();
    await chat.tool('app_open', { url: site.page(counter('parent')) });

    const prompt = 'Try the other shop';
    const helped = chat.use({ name, args: { description: 'Try', prompt, ...args } });
    const helper = client.chat(prompt);
    expect(await tap(helper)).toContain('target_required');
    await helper.tool('app_open', { url: site.page(counter('helper')) });
    await tap(helper);
    await helper.say('It works.');
    await helped;

    expect(await tap(chat)).toContain('"1 in the cart"');
    expect(site.reports).toEqual(['helper', 'parent']);
    await chat.say('Done');
    expect(await exited).toMatchObject({ code: 0 });
  });
}

testIn('claude')("naming a subagent to Tiller doesn't allow its call", async ({ client }) => {
  await client.setUp();
  const { chat, exited } = client.headless('Mend the cart', {}, [
    '-p',
    'Mend the cart',
    '--permission-mode',
    'default',
  ]);
  const [[, name, args]] = SUBAGENTS;
  const helped = chat.use({ name, args: { description: 'Try', prompt: 'Try the shop', ...args } });
  const helper = client.chat('Try the shop');
  expect(await tap(helper)).toMatch(/permission/i);
  await helper.say('I may not.');
  await helped;
  await chat.say('Done');
  expect(await exited).toMatchObject({ code: 0 });
});
