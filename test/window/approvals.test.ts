import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { LANGUAGES } from '../../src/window/protocol/scene.ts';
import type { Agent } from '../support/agent.ts';
import { attachToWindow, Person } from '../support/mouse.ts';
import { needs } from '../support/needs.ts';
import { Project } from '../support/project.ts';
import { test as boxTest } from '../support/sandbox.ts';
import { Bridge } from '../support/web.ts';
import { installStandInAgent, sharedTest, Win } from '../support/window.ts';

const GOAL = { objective: 'Tidy up', acceptance_criteria: ['It is tidy'], autonomy: 'supervised' };

interface Stage {
  person: Person;
  agent: Agent;
  /** The terminal in the project. */
  block: number;
  exists(name: string): boolean;
  /** Leaves a request waiting, and gives its id once its card is drawn. */
  ask(command: string, args?: object): Promise<string>;
  click(control: string): Promise<void>;
  focused(): Promise<string | undefined>;
}

const test = sharedTest.extend<{ stage: Stage }>({
  stage: async ({ win, box }, use) => {
    const project = new Project(box).commit({ 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n' });
    const person = new Person(await attachToWindow(win));
    const agent = await box.agent({ cwd: project.path });
    const { block } = await win.do(`tab.new:${project.path}`);
    await use({
      ...{ person, agent, block },
      exists: (name) => existsSync(`${project.path}/${name}`),
      async ask(command, args) {
        const reply = await agent.attempt('os_run', { command, timeout_ms: 0, confirm: true, ...args });
        expect(reply).toMatchObject({ error: 'approval_pending' });
        await win.run('wait', '--control', `approval.approve:${reply.approval_id}`);
        return reply.approval_id;
      },
      async click(control) {
        await win.run('wait', '--control', control);
        await person.moveTo(control);
        await person.click();
      },
      focused: async () => (await win.ui()).find(({ focused }) => focused)?.id,
    });
  },
});

const cardText = (person: Person, part = '') =>
  person.evaluate(`document.querySelector('.approval ${part}').innerText`);

test("an agent's risky command appears, is refused with a click and never runs, or is approved and goes on", async ({
  win,
  stage: { person, agent, exists, click, focused },
}) => {
  await person.evaluate(`window.notified = [];
    Notification = new Proxy(Notification, { construct: (real, args) => notified.push(args[1].body) && new real(...args) }); 0`);
  const removal = agent.attempt('os_run', { command: 'rm a.txt', confirm: true });
  const { approval_id: first, cost } = await win.request();
  expect(await focused()).toBe('terminal.input');
  expect(await cardText(person)).toMatch(/An agent asks to run.*rm a\.txt.*~\/shop/s);
  expect(await cardText(person)).toContain(cost.replaceAll('`', ''));
  expect((await win.state()).tabs.at(-1)).toMatchObject({ signal: 'waiting', blocks: [{ signal: 'waiting' }] });
  await expect.poll(() => person.evaluate('notified')).toEqual(['rm a.txt']);
  await click(`approval.words:${first}`);
  await person.type('Keep it: I need it');
  await click(`approval.refuse:${first}`);
  expect(await removal).toMatchObject({ error: 'approval_refused', reason: 'Keep it: I need it' });
  expect(exists('a.txt')).toBe(true);
  expect(await focused()).toBe('terminal.input');
  expect(await win.state()).toMatchObject({ approvals: [], tabs: [{}, {}, { signal: null }] });

  const second = agent.attempt('os_run', { command: 'rm b.txt && echo gone' });
  await click(`approval.approve:${(await win.request()).approval_id}`);
  expect(await second).toMatchObject({ exit_code: 0, output: 'gone\n' });
  expect(await win.events(/approval\.used/)).toMatchObject([{ approved_by: 'person' }]);
});

test('the keyboard reaches a card, and its buttons allow a command for the goal or the project', async ({
  win,
  box,
  stage: { person, agent, ask, click, focused },
}) => {
  const { goal_id } = await agent.call('os_goal_start', GOAL);
  const inGoal = await ask('rm a.txt', { goal_id });
  expect(await cardText(person, 'header')).toMatch(new RegExp(`Goal ${goal_id}\\s+Tidy up`));
  const names = new Set<string>();
  for (const language of LANGUAGES.toReversed()) {
    await win.do(`language.set:${language}`);
    for (const { id, name } of await win.ui()) if (id.startsWith('approval.')) names.add(name);
  }
  expect(names.size).toBe(5 * LANGUAGES.length);
  await click(`approval.approve-goal:${inGoal}`);
  await win.request(0);

  const id = await ask('rm b.txt');
  expect(await win.control(`approval.approve-goal:${id}`)).toBeUndefined();
  await win.do('palette.open:approval');
  await person.key('Enter');
  await expect.poll(focused).toBe(`approval.words:${id}`);
  await person.key('Enter');
  for (let count = 0; count < 3; count++) await person.key('Tab');
  await person.key('Enter');
  await win.request(0);
  expect((await box.json('approvals')).approvals).toMatchObject([{ for: 'goal' }, { for: 'project' }]);
  await agent.call('os_goal_update', { goal_id, status: 'cancelled', reason: 'The test is over' });
});

test('a card shows every character of a command, and no theme, font or panel hides it', async ({
  win,
  stage: { person, agent, ask },
}) => {
  const id = await ask(`rm a.txt # \u202etxt\u200b <b>safe</b>\u00a0${'\n'.repeat(80)}echo ${'x'.repeat(3000)} end`);
  const text = await cardText(person, '.command');
  expect(text).toContain('rm a.txt # U+202EtxtU+200B <b>safe</b>U+00A0');
  expect(text).toContain(`${'x'.repeat(3000)} end`);
  expect(await cardText(person, 'header')).toContain('Lines: 81');
  const evaluate = (code: string) => person.evaluate(`{ const $ = (s) => document.querySelector(s); ${code} }`);
  expect(await evaluate("$('.command').scrollWidth <= $('.command').clientWidth")).toBe(true);
  expect(await evaluate("$('.approval footer').getBoundingClientRect().top > innerHeight")).toBe(true);
  await win.run('refuse', id);

  const next = await ask('rm b.txt');
  const look = () => evaluate("const { color, font } = getComputedStyle($('.command')); color + font");
  const before = await look();
  const set = (file: string, key: string, value: string) =>
    agent.call('window_settings', { operation: 'set', file, key, value });
  await set('themes/blank.json', 'colors', '{"text": "#141921"}');
  await set('settings.json', 'window.theme', 'blank');
  await set('settings.json', 'terminal.fontFamily', 'Symbol');
  await agent.call('window_do', { action: 'palette.open' });
  expect(await look()).toBe(before);
  await person.moveTo(`approval.refuse:${next}`);
  expect(await person.under()).toBe(`approval.refuse:${next}`);
});

test('neither a double click nor a click that was aimed at the card before approves', async ({
  win,
  stage: { person, ask, click },
}) => {
  const [first, second] = [await ask('rm a.txt'), await ask('rm b.txt')];
  await click(`approval.approve:${second}`);
  await expect.poll(() => person.under()).toBe(`approval.approve:${first}`);
  await person.click(300, 2);

  const aimedAt = Date.now();
  const third = await ask('rm c.txt');
  // The pointer is on its way, so nothing has arrived under a resting one.
  await person.moveTo(`approval.refuse:${third}`);
  await person.clickAt(aimedAt);
  await person.moveTo(`approval.approve:${third}`);
  await person.clickAt(aimedAt);
  await person.key('Enter');
  await win.ui();
  expect((await win.state()).approvals).toMatchObject([{ approval_id: first }, { approval_id: third }]);
});

test("an agent answers by none of the window's routes", async ({ win, box, stage }) => {
  const { agent, block, ask, focused, exists } = stage;
  const id = await ask('rm a.txt');
  const [approve, words] = [`approval.approve:${id}`, `approval.words:${id}`];
  const button = (action: string) => JSON.stringify([{ id: 'files', action }]);
  const routes = [
    ...['approve', 'approve-goal', 'approve-project', 'refuse'].map(
      (verb) => ['do', { action: `approval.${verb}:${id}`, confirm: true }] as const,
    ),
    ['do', { action: 'approval.focus' }],
    ['press', { name: 'Approve', confirm: true }],
    ['press', { name: 'Refuse' }],
    ['click', { name: approve, cell: '5,5' }],
    ['key', { name: approve, key: 'Enter' }],
    ['key', { name: approve, key: 'x' }],
    ['key', { name: 'terminal.input', key: 'ctrl+shift+a' }],
    ['type', { name: words, text: 'Go ahead' }],
    ['shot', { element: approve }],
    ['send', { text: `(sleep 1; tiller approve ${id}) &\n` }],
    ['run', { command: `tiller approve ${id}` }],
    ['settings', { operation: 'set', file: 'keys.json', key: 'enter', value: approve }],
    ['settings', { operation: 'set', file: 'keys.json', key: 'a', value: 'approval.focus' }],
    ['settings', { operation: 'set', file: 'keys.json', key: 'enter', value: 'confirm.yes' }],
    ['settings', { operation: 'set', file: 'buttons.json', key: 'buttons', value: button(approve) }],
    ['settings', { operation: 'set', file: 'buttons.json', key: 'buttons', value: button('review.pr') }],
  ] as const;
  for (const [name, args] of routes)
    expect(await agent.attempt(`window_${name}`, args), JSON.stringify(args)).toMatchObject({ error: 'guard_refused' });

  await agent.call('window_do', { action: 'palette.open:approv' });
  const offered = (await win.ui()).filter(({ kind, id }) => kind === 'item' && id.startsWith('approval.'));
  expect(offered).toMatchObject([{ action: 'approval.focus' }]);
  expect(await agent.attempt('window_key', { name: 'search', key: 'Enter' })).toMatchObject({ error: 'guard_refused' });

  // Tab leads from the last control of the rest to the card.
  await win.do('tab.menu');
  await agent.call('window_key', { name: 'tab.close', key: 'Tab' });
  expect(await focused()).toBe('tab.close');
  await win.do('panel.close');

  box.write('config/buttons.json', `{"buttons": ${button(approve)}}`);
  await expect.poll(async () => (await win.state()).problems.join()).toContain('Only the buttons of its card');
  box.write('config/buttons.json', `{"buttons": ${button(`approval.refuse:${id}`)}}`);
  await expect.poll(async () => (await win.control('dock.files'))?.action).toContain(id);
  const pressed = await box.runWith(['--json', 'button', 'files'], { TILLER_ORIGIN: 'agent' });
  expect(JSON.parse(pressed.stdout)).toMatchObject({ error: 'guard_refused' });

  const source = `export const main = (ctx) => ctx.call('window_do', { action: '${approve}' });`;
  const result = await new Bridge(agent).script(source, { permissions: ['window.control'] });
  expect(JSON.stringify(result)).toContain('guard_refused');

  // The guard can't tell what this script runs, and the command has none of the block's variables.
  box.write('shop/verb', 'approve');
  box.write('shop/answer', `#!/bin/sh\nunset TILLER_BLOCK TILLER_SESSION\ntiller $(cat verb) ${id}\n`, 0o755);
  await agent.call('window_send', { block, text: './answer\n' });
  await win.shows(/Only the person answers.*\n\$$/s, block);

  expect(await win.control(words)).toMatchObject({ value: '' });
  expect((await win.state()).approvals).toMatchObject([{ approval_id: id }]);
  expect(exists('a.txt')).toBe(true);
  expect(await win.command('./answer', block)).toContain('approved');
});

test('after a yes, nothing that the call had done is done again', async ({ win, stage }) => {
  const { agent, block, exists } = stage;
  const approved = async (name: string, args: object) => {
    const reply = agent.attempt(`window_${name}`, { ...args });
    await win.run('press', `approval.approve:${(await win.request()).approval_id}`);
    expect(await reply).toMatchObject({ ok: true });
  };
  await approved('run', { command: 'rm a.txt' });
  expect(await win.events(/block\.open/)).toHaveLength(3);

  await approved('type', { name: 'terminal.input', block, text: 'rm b.txt; echo once\n' });
  await win.shows(/^\$ rm b\.txt; echo once\nonce\n\$$/, block);

  // Only at the Enter does the line show what it would do: Ctrl+A goes back to its start.
  await approved('send', { block, text: 'm c.txt\x01r\n' });
  await win.shows(/once\n\$ rm c\.txt\n\$$/, block);
  expect(['a.txt', 'b.txt', 'c.txt'].filter(exists)).toEqual([]);

  // The menu has closed by the time of the yes.
  await win.run('send', '--block', block, 'cat\\n');
  await win.run('wait', 'tabs.1.blocks.0.running', 'cat');
  await win.do('tab.menu');
  await approved('press', { name: 'tab.close' });
  expect((await win.state()).tabs).toHaveLength(1);
  expect(await win.events(/approval\.used/)).toHaveLength(4);
});

test('a line that the shell draws again when the card takes its room is still judged', async ({ win, stage }) => {
  const { agent, block, exists } = stage;
  await agent.call('window_send', { block, text: 'm a.txt\x01r' });
  const enter = () => agent.attempt('window_key', { name: 'terminal.input', block, key: 'Enter' });
  const entered = enter();
  const { approval_id } = await win.request();
  await win.shows(/^\$ rm a\.txt$/, block);
  await win.run('refuse', approval_id);
  expect([await entered, await enter()]).toMatchObject([{ error: 'approval_refused' }, { error: 'approval_refused' }]);
  expect(exists('a.txt')).toBe(true);
});

test('a card names the agent and its block, which gets the signal', async ({ win, box, stage: { person, block } }) => {
  installStandInAgent(box);
  await win.do('agent.claude');
  await win.do('tab.new');
  await win.run('send', '--block', block, '!tiller run rm a.txt\\n');
  const { approval_id } = await win.request();
  expect(await win.control(`approval.block:${approval_id}`)).toMatchObject({ name: `Block ${block}` });
  expect(await cardText(person, 'h2')).toBe('Claude Code asks to run');
  expect(await win.events(/signal/)).toMatchObject([{ block, signal: 'waiting', text: 'rm a.txt' }]);
  await win.run('refuse', approval_id);
  await expect.poll(() => win.run('read', '--block', block)).toContain('The person refused');
  expect(await win.control(`approval.block:${approval_id}`)).toBeUndefined();
});

boxTest("confirm counts only without the person's window, which an agent can't close", async ({ box, task, skip }) => {
  needs({ task, skip }, 'chromium');
  const project = new Project(box).commit({ a: '', b: '', c: '' });
  const [win, agent] = [new Win(box), await box.agent({ cwd: project.path })];
  const remove = (name: string, confirm: boolean) =>
    agent.attempt('os_run', { command: `rm ${name}`, confirm, timeout_ms: 0 });
  await agent.call('window_open', { headless: true });
  expect(await remove('a', true)).toMatchObject({ ok: true });
  const { error, approval_id } = await remove('b', false);
  expect(error).toBe('confirmation_required');
  await win.run('wait', '--control', `approval.approve:${approval_id}`);

  await win.open();
  expect(await remove('b', true)).toMatchObject({ error: 'approval_pending', approval_id });
  await win.run('workspace', 'open', 'second');
  await win.run('press', `approval.refuse:${approval_id}`);
  const quit = agent.attempt('window_do', { action: 'window.quit', confirm: true });
  expect(await win.answer('refuse', quit)).toMatchObject({ error: 'approval_refused' });
  await win.run('workspace', 'delete', 'second');

  const loseWindow = async () => {
    process.kill(await win.browserPid());
    await expect.poll(() => box.json('state')).toMatchObject({ error: 'no_window' });
  };
  const { goal_id } = await agent.call('os_goal_start', { ...GOAL, autonomy: 'autonomous' });
  await loseWindow();
  await agent.call('os_goal_update', { goal_id, status: 'cancelled', reason: 'It is not needed' });
  const pending = await remove('c', true);
  expect(pending).toMatchObject({ error: 'approval_pending' });
  await win.run('approvals', 'forget', pending.approval_id);

  await win.open();
  await loseWindow();
  expect(await remove('c', true)).toMatchObject({ ok: true });
});
