import { expect } from 'vitest';
import { needs } from '../support/needs.ts';
import { DETACH, Person } from '../support/person.ts';
import { test } from './fixtures.ts';

test("the person sees the agent's work live, types, and detaches leaving it running", async ({ box, agent }) => {
  const session = await agent.open();
  await session.run('echo before');
  const person = await Person.attach(box, session.id);
  await person.sees(/echo before\nbefore\n/);
  await session.run('echo during');
  await person.sees(/echo during\nduring\n/);
  person.type('echo 日本; sleep 60\r');
  await person.sees(/^日本$/m);
  person.type(DETACH);
  expect(await person.exited).toBe(0);
  expect(await session.status()).toMatchObject({ state: 'running', last_command: 'echo 日本; sleep 60' });
});

test('keys arrive in order, however fast they are typed', async ({ box, agent }) => {
  const session = await agent.open();
  const person = await Person.attach(box, session.id);
  const word = Array.from({ length: 300 }, (_, index) => index.toString(36)).join('');
  for (const key of `echo ${word} > typed; echo "do"ne\r`) {
    person.type(key);
    await new Promise(setImmediate);
  }
  await person.sees(/^done$/m);
  expect(box.read('typed')).toBe(`${word}\n`);
});

test("an agent is held off while the person's line is unsent", async ({ box, agent }) => {
  const session = await agent.open();
  const person = await Person.attach(box, session.id);
  person.type('echo mi');
  await person.sees(/echo mi$/);
  expect(await session.attempt('os_run', { command: 'true' })).toMatchObject({ error: 'person_typing' });
  expect(await session.attempt('os_send_input', { keys: ['ctrl+c'] })).toMatchObject({ error: 'person_typing' });
  person.type('ne\rab\x7f\x7f');
  await person.sees(/^mine\n.*[#$]$/m);
  await expect.poll(() => session.attempt('os_run', { command: 'echo yours' })).toMatchObject({ output: 'yours\n' });
});

test('a key that a program took is no unsent line, but one typed ahead is', async ({ box, agent }) => {
  const session = await agent.open();
  const person = await Person.attach(box, session.id);
  const asked = await session.run('read -n1 -p Sure?');
  person.type('y');
  await session.settle(asked);
  await session.run('mkfifo gate');
  await session.run('cat gate', { timeout_ms: 0 });
  person.type('echo ahead');
  await person.sees(/echo ahead/);
  box.write('gate', '\n');
  await person.sees(/[#$] echo ahead$/);
  expect(await session.attempt('os_run', { command: 'true' })).toMatchObject({ error: 'person_typing' });
});

test("the session takes the person's size, and follows it", async ({ box, agent }) => {
  const session = await agent.open();
  const person = await Person.attach(box, session.id, { cols: 70, rows: 20 });
  expect(await session.run('stty size')).toMatchObject({ output: '20 70\n' });
  person.resize(90, 25);
  await expect.poll(async () => (await session.run('stty size')).output).toBe('25 90\n');
});

test('a full-screen program is drawn on attaching, and the terminal is put back on detaching', async ({
  box,
  agent,
  task,
  skip,
}) => {
  needs({ task, skip }, 'vim');
  box.write('notes.txt', 'some text\n');
  const session = await agent.open();
  await session.run('vim -u NONE notes.txt');
  const person = await Person.attach(box, session.id);
  await person.sees(/^some text\n~/);
  expect(person.inAlternateScreen).toBe(true);
  person.type(DETACH);
  await person.sees(/Detached/);
  expect(person.inAlternateScreen).toBe(false);
});

test('Ctrl+C stops a flood, and attach ends with the shell', async ({ box, agent }) => {
  const session = await agent.open();
  const person = await Person.attach(box, session.id);
  person.type('yes\r');
  await person.sees(/^y\ny\ny/);
  person.type('\x03');
  await person.sees(/[#$]$/);
  person.type('exit 4\r');
  await person.sees(/has ended, with exit code 4/);
  expect(await person.exited).toBe(0);
});

test("an agent's keystrokes are no steps of the goal that names the session", async ({ box, agent }) => {
  const { goal_id } = await agent.call('os_goal_start', { objective: 'Go', acceptance_criteria: ['It went'] });
  const terminal = new Person(box, [...box.tiller, 'session', 'attach', '--goal-id', goal_id], { CLAUDECODE: '1' });
  await terminal.sees(/[#$]$/);
  terminal.type('echo ty""ped\r');
  await terminal.sees(/^typed$/m);
  expect(await agent.call('os_goal_status', { goal_id })).toMatchObject({ steps_used: 0 });
});

test('attach says when the runtime dies', async ({ box, agent }) => {
  const person = await Person.attach(box, (await agent.open()).id);
  await box.killRuntime();
  expect(await person.exited).toBe(1);
});

test('attach refuses a pipe, and says what to use', async ({ box, agent }) => {
  const { code, stderr } = await box.cli('session', 'attach', (await agent.open()).id);
  expect({ code, stderr }).toMatchObject({ code: 1, stderr: expect.stringMatching(/needs a terminal.*session send/) });
});
