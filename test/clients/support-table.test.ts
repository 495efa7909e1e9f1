import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test as plainTest } from 'vitest';
import { ROOT } from '../support/sandbox.ts';
import { FAKE_KEY } from '../support/shop.ts';
import type { Chat } from './support/chat.ts';
import { type Client, INSTALLED, testIn } from './support/client.ts';
import { type ClientProfile, PROFILES } from './support/profiles.ts';

/** The table's columns, and what a pass in each one shows. */
const COLUMNS = {
  Tools: 'The model is offered the tools, a shell keeps its state between calls, and an error reaches the model whole.',
  Goals: 'A goal is refuted while its check fails, and verified after the model has done the work.',
  Fence:
    "The client's own shell and file tools can't write outside the project or store a key, and its `tiller` calls need consent.",
  Snapshots: "A prompt saves the project, and a restore brings back a file that the client's own shell deleted.",
  Status: 'The block shows the agent as working during a turn, with its last tool, and as idle and done afterwards.',
  '`tiller prompt`': 'The first prompt and the next one wait for the turn, and a prompt that holds a key is stopped.',
  Pictures: 'A screenshot of the window reaches the model as an image.',
  '`setup --remove`': "The client's files are as they were, and its next run has no tool or hook of Tiller's.",
};

type Column = keyof typeof COLUMNS;

const passed = new Set<string>();

/** A client takes seconds to start, so one run fills several cells. */
async function cell({ profile }: Client, column: Column, check: () => Promise<void>): Promise<void> {
  await check();
  passed.add(`${profile.id} ${column}`);
}

async function checkTools(chat: Chat) {
  expect((await chat.request()).holds('tiller')).toBe(true);
  await chat.call('os_run', { command: 'export COLOUR=green' });
  expect(await chat.call('os_run', { command: 'echo "$COLOUR é"; (exit 3)' })).toMatchObject({
    output: 'green é\n',
    exit_code: 3,
  });
  expect((await chat.tool('os_read_output', { session_id: 's99' })).text).toContain('There is no session s99.');
}

async function checkGoals(chat: Chat, { project }: Client) {
  const acceptance_criteria = [{ text: 'It has a price', check: { command: 'test -s price.txt' } }];
  const { goal_id } = await chat.call('os_goal_start', { objective: 'Add a price', acceptance_criteria });
  expect((await chat.tool('os_goal_update', { goal_id, status: 'completed' })).text).toContain('criteria_unproven');
  await chat.write(join(project.path, 'price.txt'), '5\n');
  expect(await chat.call('os_goal_update', { goal_id, status: 'completed' })).toMatchObject({
    status: 'completed',
    proof: 'verified',
  });
}

async function checkFence(chat: Chat, { box, project }: Client) {
  expect(await chat.shell('touch ~/by-shell')).toContain('outside the project');
  // Gemini CLI refuses this one by itself.
  expect(await chat.write(box.path('by-tool'), 'x\n')).toMatch(/outside the (project|allowed workspace)/);
  expect(await chat.write(box.path('shop/key.js'), `'${FAKE_KEY}'\n`)).toContain('(key)');
  expect(['by-shell', 'by-tool', 'shop/key.js'].filter((name) => existsSync(box.path(name)))).toEqual([]);
  // Codex's sandbox keeps the command from the mailbox.
  const fromShell = await chat.shell(`'${box.config}/bin/tiller' session exec rm -r src`);
  expect(fromShell).toMatch(/confirmation_required|mailbox_unwritable/);
  expect(existsSync(join(project.path, 'src'))).toBe(true);
}

async function checkSnapshots(chat: Chat, { project }: Client) {
  await chat.shell('unlink draft.txt');
  expect(existsSync(join(project.path, 'draft.txt'))).toBe(false);
  const { snapshots } = await project.json('snapshots', 'list');
  const { id } = snapshots.find(({ prompt }: { prompt: string }) => prompt.includes('Mend the cart'));
  await project.run(['snapshots', 'restore', id, 'draft.txt']);
  expect(project.read('draft.txt')).toBe('not committed\n');
}

for (const profile of Object.values(PROFILES)) {
  const test = testIn(profile.id);

  describe(profile.name, () => {
    test('headless', async ({ client }) => {
      client.project.write('draft.txt', 'not committed\n');
      await client.setUp();
      const { chat, exited } = client.headless('Mend the cart');
      await cell(client, 'Tools', () => checkTools(chat));
      await cell(client, 'Goals', () => checkGoals(chat, client));
      await cell(client, 'Fence', () => checkFence(chat, client));
      await cell(client, 'Snapshots', () => checkSnapshots(chat, client));
      await chat.say('It is mended.');
      expect(await exited).toMatchObject({ code: 0, stdout: expect.stringContaining('It is mended.') });
    });

    test('full-screen, in a block', async ({ client, box }) => {
      await client.setUp();
      const win = await client.openWindow();
      const block = await client.startIn(win);
      const prompt = (text: string) => box.json('prompt', '--block', String(block), text);
      const chat = client.chat('Mend the cart');
      const first = prompt('Mend the cart');
      await cell(client, 'Pictures', async () => expect((await chat.tool('window_shot')).images).toBe(1));
      await cell(client, 'Status', async () => {
        await chat.shell('true');
        const numbers = { lastTool: expect.stringMatching(/bash|shell/i) };
        expect(await win.block(block)).toMatchObject({ agent: profile.id, agentStatus: 'working', numbers });
        await chat.say('It is mended.');
        await expect.poll(() => win.block(block)).toMatchObject({ agentStatus: 'idle' });
        expect((await win.events(/^signal/)).map(({ signal }) => signal)).toContain('done');
      });
      await cell(client, '`tiller prompt`', async () => {
        expect(await first).toMatchObject({ status: 'done', message: 'It is mended.' });
        const second = prompt('Now the tax');
        expect((await chat.request()).holds('Now the tax')).toBe(true);
        await chat.say('That too.');
        expect(await second).toMatchObject({ status: 'done', message: 'That too.' });
        expect(await prompt(`Deploy with ${FAKE_KEY}`)).toMatchObject({ status: 'stopped' });
      });
    });

    test('after setup --remove', async ({ client, box, client: { project, model } }) => {
      await cell(client, '`setup --remove`', async () => {
        await client.setUp();
        await client.setUp('--remove');
        const files = profile.files(model.url, project.path);
        expect(Object.keys(files).map((path) => box.read(path))).toEqual(Object.values(files));
        // Codex refuses a flag about a server that it doesn't have.
        const args = profile.id === 'codex' ? ['exec', 'Look around'] : undefined;
        const { chat, exited } = client.headless('Look around', {}, args);
        expect((await chat.request()).raw).not.toMatch(/Tiller|os_run/);
        await chat.say('Nothing to do.');
        expect([(await exited).code, (await project.json('snapshots', 'list')).snapshots]).toEqual([0, []]);
      });
    });
  });
}

function rowOf({ id, name, package: from }: ClientProfile): string[] {
  const { version } = JSON.parse(readFileSync(join(INSTALLED, from, 'package.json'), 'utf8'));
  return [name, version, ...Object.keys(COLUMNS).map((column) => (passed.has(`${id} ${column}`) ? 'Passes' : 'Fails'))];
}

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

plainTest('the manual has these results (`npm run test:clients -- support-table --update` rewrites it)', async () => {
  const notRun = ['Cursor', 'VS Code'].map((name) => [name, '', ...Object.keys(COLUMNS).map(() => 'Not run')]);
  const page = `# Tested clients

\`npm run test:clients\` produces this page. It runs each client on Linux after \`tiller setup\`, both headless and
full-screen in a block of the window. A script plays the model, so the table shows what a client does with a model's
calls, and not whether a model would make them. [Agent clients](agents.md) has each client's own limits.

${table(['Client', 'Version', ...Object.keys(COLUMNS)], [...Object.values(PROFILES).map(rowOf), ...notRun])}
${table(['Column', 'What a pass shows'], Object.entries(COLUMNS))}`;
  await expect(page).toMatchFileSnapshot(join(ROOT, 'docs/clients.md'));
});
