import { existsSync, mkdirSync } from 'node:fs';
import { expect } from 'vitest';
import type { OperateRequest } from '../../src/window/protocol/messages.ts';
import type { Agent } from '../support/agent.ts';
import { attachToWindow, Person } from '../support/mouse.ts';
import { sharedTest } from '../support/window.ts';

const WRITE_OUTSIDE = 'echo written > ../outside.txt';

/** Holds back the page's answer to the next request that moves the keyboard, as a busy machine would for a moment. */
const PAUSE = `{
  const api = tiller;
  window.resume = undefined;
  const pausing = (call) => (params) => {
    const before = document.activeElement;
    const answer = call(params);
    if (document.activeElement === before) return answer;
    tiller = api;
    return new Promise((resolve) => (resume = () => resolve(answer)));
  };
  tiller = new Proxy(api, { get: (_, name) => (name === 'draw' ? api.draw : pausing(api[name])) });
}`;

interface Stage {
  person: Person;
  agent: Agent;
  /** Two terminals in a project. The right one has the keyboard. */
  left: number;
  right: number;
  /** Gives an agent's reply to a command on the left terminal, in the middle of which the person acts. */
  during(tool: string, args: object, personActs: () => Promise<unknown>): Promise<object>;
}

const test = sharedTest.extend<{ stage: Stage }>({
  stage: async ({ win, box }, use) => {
    mkdirSync(box.path('project'));
    const person = new Person(await attachToWindow(win));
    const agent = await box.agent({ cwd: box.path('project') });
    const { block: left } = await win.do('tab.new:project');
    const { block: right } = await win.do('block.split');
    for (const block of [left, right]) await win.shows(/^\$$/, block);
    const during: Stage['during'] = async (tool, args, personActs) => {
      await person.evaluate(PAUSE);
      const reply = agent.attempt(tool, { name: 'terminal.input', block: left, ...args });
      await expect.poll(() => person.evaluate('Boolean(resume)')).toBe(true);
      await personActs().finally(() => person.evaluate('resume()'));
      return reply;
    };
    await use({ person, agent, left, right, during });
  },
});

test("what the person types during an agent's command runs at once, with the person's rights", async ({
  box,
  stage: { person, during },
}) => {
  const reply = await during('window_key', { key: 'x' }, async () => {
    await person.type(`${WRITE_OUTSIDE}\n`);
    await expect.poll(() => existsSync(box.path('outside.txt'))).toBe(true);
  });
  expect(reply).toMatchObject({ ok: true });
});

test("an agent's key is still the agent's straight after one of the person's", async ({ win, box, stage }) => {
  const { person, agent, left, during } = stage;
  await agent.call('window_send', { block: left, text: WRITE_OUTSIDE });
  const reply = await during('window_key', { key: 'Enter' }, async () => {
    await person.type('2');
    await win.shows(/outside\.txt2$/, left);
  });
  expect(reply).toMatchObject({ error: 'guard_refused' });
  expect(existsSync(box.path('outside.txt2'))).toBe(false);
});

test("an agent's text or key does not land where the person has just put the keyboard", async ({ win, stage }) => {
  const { person, left, right, during } = stage;
  const typeOnRight = async () => {
    await person.moveTo('terminal.input', right);
    await person.click();
    await person.type('mine');
  };
  expect(await during('window_key', { key: 'x' }, typeOnRight)).toMatchObject({ error: 'control_interrupted' });
  expect(await during('window_type', { text: 'echo theirs\n' }, typeOnRight)).toMatchObject({ ok: true });
  await win.shows(/^\$ echo theirs\ntheirs\n\$$/, left);
  await win.shows(/^\$ minemine$/, right);
});

test("an agent's and the person's edits of one file arrive in their order", async ({ win, box, stage }) => {
  const { block } = await win.do(`file.open:${box.write('project/a.txt', '')}`);
  await win.do(`block.focus:${stage.right}`);
  await stage.during('window_type', { name: 'editor.text', block, text: 'theirs' }, () => stage.person.type('mine'));
  await win.do('editor.save', '--block', String(block));
  expect(box.read('project/a.txt')).toBe('theirsmine');
});

test("an agent's text that ends the person's composing stays the agent's, and the composed text arrives", async ({
  win,
  box,
  stage: { person, agent, left, right },
}) => {
  await person.page.send('Input.imeSetComposition', { text: '你好', selectionStart: 2, selectionEnd: 2 });
  const reply = await agent.attempt('window_type', { name: 'terminal.input', block: left, text: `${WRITE_OUTSIDE}\n` });
  expect(reply).toMatchObject({ error: 'guard_refused' });
  expect(existsSync(box.path('outside.txt'))).toBe(false);
  await win.shows(/^\$ 你好$/, right);
});

/** Takes the host's part in a command, so that the person can act between two of its events. Gives its messages. */
async function inject({ page }: Person, operation: OperateRequest, events: () => Promise<unknown>) {
  await page.send('Runtime.evaluate', { expression: `tiller.beginInjection(${JSON.stringify(operation)})` });
  await events();
  const end = { expression: 'tiller.endInjection()', awaitPromise: true, returnByValue: true };
  return (await page.send('Runtime.evaluate', end)).result.value;
}

test("the click of a command's space bar is the command's, though the person releases the key", async ({
  stage: { person },
}) => {
  const space = { key: ' ', code: 'Space', windowsVirtualKeyCode: 32 };
  const messages = await inject(
    person,
    { control: { id: 'tab.new' }, input: { kind: 'key', chord: ' ' } },
    async () => {
      await person.page.send('Input.dispatchKeyEvent', { type: 'keyDown', text: ' ', ...space, timestamp: 1 });
      await person.page.send('Input.dispatchKeyEvent', { type: 'keyUp', ...space });
    },
  );
  expect(messages).toMatchObject([{ action: 'tab.new' }]);
});

test("the person's click is not lost with a command's click that missed", async ({ win, stage }) => {
  const { person, left, right } = stage;
  const at = { x: 1, y: 1 };
  const operation = { control: { id: 'terminal.input', block: left }, input: { kind: 'click', ...at, ctrl: false } };
  const messages = await inject(person, operation as OperateRequest, async () => {
    const press = { type: 'mousePressed', button: 'left', clickCount: 1, ...at, timestamp: 1 } as const;
    await person.page.send('Input.dispatchMouseEvent', press);
    await person.moveTo('block.menu', right);
    await person.click();
  });
  expect(messages).toBeNull();
  await expect.poll(() => person.evaluate("Boolean(document.querySelector('.menu'))")).toBe(true);
  await win.do('panel.close');
});
