import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { attachToWindow, Person } from '../support/mouse.ts';
import { Project, TWENTY_LINES } from '../support/project.ts';
import { sharedTest, type Win } from '../support/window.ts';

const test = sharedTest.extend<{ person: Person }>({
  person: async ({ win }, use) => use(new Person(await attachToWindow(win))),
});

/** Decisions take turns, so when this one is refused, every earlier one is over. */
const decisionsDone = (win: Win) => win.box.json('do', 'review.accept:no such file');

test('a double click on Put back or Accept decides one change, and a later click the next', async ({
  win,
  box,
  person,
}) => {
  const project = new Project(box).commit({ 'z.txt': TWENTY_LINES.repeat(2) });
  for (const name of 'abcde') project.write(name, `${name}\n`);
  await win.do('tab.new:shop');
  await win.do('view.open:review');
  const left = () => [...'abcde'].filter((name) => existsSync(`${project.path}/${name}`)).join('');

  await person.moveTo('review.put-back:a');
  // The system counts the first pair as two single clicks, and the second, by its own slow setting, as a double click.
  for (const [next, afterMs, count] of [
    ['b', 400, 1],
    ['c', 900, 2],
  ] as const) {
    await person.click();
    await expect.poll(() => person.under()).toBe(`review.put-back:${next}`);
    await person.click(afterMs, count);
  }
  await person.moveTo('review.accept:c');
  await person.click();
  await expect.poll(() => project.git('diff', '--cached', '--name-only')).toBe('c\n');
  await decisionsDone(win);
  await person.click(300, 2);
  await decisionsDone(win);
  expect([left(), project.git('diff', '--cached', '--name-only')]).toEqual(['cde', 'c\n']);

  for (const name of 'cde') await win.run('press', `review.put-back:${name}`);
  project.write('z.txt', TWENTY_LINES.repeat(2).replaceAll(/line-(5|15)\./g, 'changed'));
  await win.run('wait', '--control', 'review.put-back:z.txt#4');
  const hunksLeft = async (count: number) => {
    await expect.poll(() => person.evaluate("document.querySelectorAll('.lines').length")).toBe(count);
    await decisionsDone(win);
    expect(project.read('z.txt').match(/changed/g)).toHaveLength(count);
  };
  await person.moveTo('review.put-back:z.txt#1');
  await person.click();
  await hunksLeft(3);
  await person.click(400, 2);
  await hunksLeft(3);

  await person.evaluate(`document.querySelector('[data-id="review.put-back:z.txt#1"]').focus()`);
  await person.key('Enter', { holds: true });
  await hunksLeft(2);
  await person.key('Enter', { afterMs: 600, autoRepeat: true });
  await person.key('Enter', { afterMs: 200 });
  await hunksLeft(2);
});

test('a double click closes one tab, answers no question, and still repeats what is harmless', async ({
  win,
  person,
}) => {
  for (let count = 0; count < 3; count++) await win.do('tab.new');
  await win.do(`tab.select:${win.tabId(1)}`);
  await person.moveTo(`tab.close:${win.tabId(2)}`);
  await person.click();
  await expect.poll(() => person.under()).toBe(`tab.close:${win.tabId(3)}`);
  await person.click(400, 2);
  await person.click(150, 3);
  await win.ui();
  expect((await win.state()).tabs.map(({ id }: { id: number }) => id)).toEqual([1, 3, 4].map((nth) => win.tabId(nth)));

  await win.run('send', 'cat\\n');
  await win.run('wait', 'tabs.0.blocks.0.running', 'cat');
  await person.moveTo('block.close');
  await person.click();
  await expect.poll(() => person.under()).toBe('panel.close');
  await person.click(400, 2);
  await win.ui();
  expect((await win.state()).panel).toBe('confirm');

  // Enter on Cancel gives the keyboard back to the terminal, which must not get the repeats.
  await person.key('Enter', { holds: true });
  await win.run('wait', 'panel', 'null');
  await win.ui();
  await person.key('Enter', { afterMs: 600, autoRepeat: true });
  await win.run('send', 'end');
  await win.shows(/\$ cat\nend$/);

  await win.do(`tab.select:${win.tabId(3)}`);
  await win.do('file.open:/');
  await win.do(`files.go:${win.box.path('config/data')}`);
  await person.moveTo('files.up');
  await person.click();
  await person.click(100, 2);
  await win.run('wait', 'tabs.1.blocks.0.cwd', win.box.home);

  await person.key('W', { modifiers: 10, holds: true });
  await win.run('wait', 'tabs.1.blocks.length', '1');
  await person.key('W', { modifiers: 10, afterMs: 600, autoRepeat: true });
  await win.ui();
  expect((await win.state()).tabs).toHaveLength(3);
});
