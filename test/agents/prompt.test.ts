import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { RELEASE, releaseIf } from '../support/release.ts';
import { FIXTURES } from '../support/sandbox.ts';
import { installStandInAgent, sharedTest as test, type Win } from '../support/window.ts';

const STAND_IN = `#!/usr/bin/env node\n${readFileSync(join(FIXTURES, 'awkward-agent.cjs'), 'utf8')}`;

/** Starts the stand-in in the first block. */
async function start(win: Win, client: string, flags = '', script = STAND_IN) {
  const { box } = win;
  box.write(`bin/${client}`, script, 0o755);
  await win.run('send', `${client} ${flags}\\n`);
  await win.run('wait', 'tabs.0.blocks.0.agent', client);
  const log = 'agent.jsonl';
  return {
    prompt: (text: string, seconds = 20) =>
      box.json('prompt', '--block', String(win.id(1)), '--timeout', String(seconds), '--', text),
    records: (): object[] =>
      existsSync(box.path(log)) ? JSON.parse(`[${box.read(log).trim().replaceAll('\n', ',')}]`) : [],
  };
}

const refusal = (cause: RegExp, typed = false) => ({
  error: 'agent_waiting',
  typed,
  message: expect.stringMatching(cause),
});

test('a permission question of an agent without hooks is reported, and no prompt answers it', async ({ win, box }) => {
  const { prompt, records } = await start(win, 'gemini');
  await win.shows(/^ready$/m);
  expect(await prompt('shell', 3)).toMatchObject({ done: false, status: 'waiting' });
  expect((await box.json('agents')).agents).toMatchObject([{ status: 'waiting' }]);
  for (const text of ['go on', '1', 'y', 'shell', 'Allow once'])
    expect(await prompt(text), text).toMatchObject(refusal(/waiting for an answer.*Allow execution.*1\. Allow once/s));
  expect(await box.json('do', 'review.tell:1')).toMatchObject({ error: 'agent_waiting' });
  expect(await box.json('do', 'project.publish', '--confirm')).toMatchObject({ error: 'agent_waiting' });
  expect(records()).toEqual([{ message: 'shell' }]);
  await win.run('send', '3');
  await win.run('wait', 'agentBusy', 'false');
  expect(await prompt('1')).toMatchObject({ status: 'done' });
  expect(records().at(-1)).toEqual({ message: '1' });
});

test('a prompt to an agent that is still starting waits, and does not trust the folder', async ({ win }) => {
  const { prompt, records } = await start(win, 'gemini', '--slow --untrusted');
  expect(await prompt('1')).toMatchObject(refusal(/Trust this folder\?/));
  expect(await prompt('fix it')).toMatchObject(refusal(/Trust this folder\?/));
  expect(records()).toEqual([]);
  await win.run('send', '\\n');
  await win.shows(/^ready$/m);
  expect(await prompt('fix it')).toMatchObject({ status: 'done' });
});

test('an agent that parks its cursor below its interface takes a prompt', RELEASE, async ({ win }) => {
  const { prompt, records } = await start(win, 'gemini', '--parked');
  const texts = ['again', 'again', '?'];
  for (const text of texts) expect(await prompt(text), text).toMatchObject({ status: 'done' });
  expect(records()).toEqual(texts.map((message) => ({ message })));
});

for (const flags of ['', '--parked']) {
  test(`a dialog that comes after the text gets no Enter ${flags}`, releaseIf(flags !== ''), async ({ win }) => {
    const { prompt, records } = await start(win, 'gemini', flags);
    expect(await prompt('late-dialog')).toMatchObject(refusal(/typed without Enter.*Allow execution/s, true));
    expect(records()).toEqual([]);
  });
}

test('an Enter that was taken for a line break is sent again', async ({ win }) => {
  const { prompt, records } = await start(win, 'gemini');
  expect(await prompt('slow-paste')).toMatchObject({ status: 'done' });
  expect(records()).toEqual([{ message: 'slow-paste' }]);
});

test("without hooks, a turn isn't over while a silent agent shows that it works", RELEASE, async ({ win }) => {
  const { prompt, records } = await start(win, 'gemini');
  expect(await prompt('stall')).toMatchObject({ status: 'done' });
  expect(records()).toEqual([{ message: 'stall' }]);
});

test('of two prompts at once, one is sent whole', async ({ win }) => {
  const { prompt, records } = await start(win, 'gemini', '--slow');
  const replies = await Promise.all([prompt('one'), prompt('one')]);
  expect(replies.map(({ status, error }) => status ?? error).sort()).toEqual(['agent_busy', 'done']);
  expect(records()).toEqual([{ message: 'one' }]);
});

test('an agent that reads lines takes a prompt, except at a yes-or-no question', async ({ win, box }) => {
  installStandInAgent(box);
  const { prompt } = await start(win, 'claude', '', box.read('bin/claude'));
  expect(await prompt('two\nlines')).toMatchObject({ status: 'done' });
  await win.shows(/^heard two lines$/m);
  await win.run('send', '!printf "Delete it? [y/N] "; read -r answer; touch answered\\n');
  await win.shows(/\[y\/N\]$/);
  expect(await prompt('y')).toMatchObject(refusal(/Delete it\?/));
  expect(existsSync(box.path('answered'))).toBe(false);
});

test('a program that acts on single keys and shows none gets no text', RELEASE, async ({ win, box }) => {
  const script = `#!/usr/bin/env node
process.stdin.setRawMode(true).on('data', (keys) => require('node:fs').appendFileSync('keys', keys));
console.log('Some question in words of its own');`;
  const { prompt } = await start(win, 'gemini', '', script);
  expect(await prompt('yes')).toMatchObject(refusal(/doesn't show what is typed.*Some question/s));
  expect(box.read('keys')).toBe(' ');
});
