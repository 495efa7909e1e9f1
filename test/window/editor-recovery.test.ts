import { readFileSync, rmSync, statSync } from 'node:fs';
import { expect } from 'vitest';
import { attachToWindow } from '../support/mouse.ts';
import { sharedTest as test } from '../support/window.ts';

const keptIn = (note = '') => [...note.matchAll(/kept in (.+?\/kept\/\S+)\.(?: |$)/g)].map(([, path = '']) => path);
const keptTexts = (note?: string) => keptIn(note).map((path) => readFileSync(path, 'utf8'));

test("taking the disk's can be undone, and every dropped text has a kept copy", async ({ win, box }) => {
  const path = box.write('a.txt', 'first\r\n');
  await win.do(`file.open:${path}`);
  await win.run('type', 'editor.text', 'my ');
  box.write('a.txt', 'second\r\n');
  await win.run('wait', '--control', 'editor.reload');
  const { note } = await box.json('press', 'editor.reload');
  expect(await win.run('read')).toBe('second\n');
  await win.run('key', 'editor.text', 'ctrl+z');
  expect(await win.run('read')).toBe('my first\n');
  expect(keptTexts(note)).toEqual(['my first\r\n']);
  expect(statSync(keptIn(note)[0] ?? '').mode & 0o777).toBe(0o600);

  box.write('a.txt', "an agent's");
  expect(keptTexts((await box.json('do', 'editor.overwrite')).note)).toEqual(["an agent's"]);

  await win.run('type', 'editor.text', '1');
  const one = await win.run('read');
  await win.do(`file.open:${box.write('other/a.txt', 'two')}`);
  rmSync(box.path('other/a.txt'));
  expect(await box.json('do', 'tab.close')).toMatchObject({ asked: true });
  const closed = await box.json('press', 'confirm.yes');
  expect(keptTexts(closed.note)).toEqual([one.replace('\n', '\r\n'), 'two']);

  await win.do('tab.new');
  await win.do('editor.recover');
  const offers = (await win.ui()).filter(({ name }) => name === 'a.txt');
  expect(offers).toHaveLength(4);
  await win.run('press', offers.at(-1)?.id ?? '');
  expect(await win.run('read')).toBe('my first\n');
});

test('text typed just before the runtime or the browser dies comes back', async ({ win, box }) => {
  await win.do(`file.open:${box.write('a.txt', '')}`);
  const runtime = async () => (await box.json('runtime', 'status')).pid;
  let typed = '';
  for (const victim of [runtime, () => win.browserPid(), runtime]) {
    const pid = await victim();
    await win.run('key', 'editor.text', 'End');
    await win.run('type', 'editor.text', 'word ');
    process.kill(pid, 'SIGKILL');
    typed += 'word ';
    await expect.poll(async () => (await box.json('state')).error).toBe('no_window');
    await win.open();
    expect((await win.control('editor.text'))?.value).toBe(typed);
  }
});

test('text that is still on its way from the page is kept when its block or window closes', async ({ win, box }) => {
  const page = await attachToWindow(win);
  /** Holds back the page's edits, as a busy machine would for a moment. */
  const typeUnheard = async (name: string) => {
    await win.do(`file.open:${box.write(name, '')}`);
    const expression = `{ const post = tillerPost; tillerPost = (text) => text.includes('"edit"') || post(text) }`;
    await page.send('Runtime.evaluate', { expression });
    await page.send('Input.insertText', { text: `late in ${name}` });
  };
  await typeUnheard('replaced');
  await typeUnheard('closed');
  await win.do('block.close');
  await typeUnheard('quit');
  await win.run('quit');
  await win.open();
  expect((await win.control('editor.text'))?.value).toBe('late in quit');
  await win.do('editor.recover');
  const copies = (await win.ui()).flatMap(({ id }) => id.match(/^file\.open:(.*)/)?.[1] ?? []);
  expect(copies.map((path) => readFileSync(path, 'utf8'))).toEqual(['late in closed', 'late in replaced']);
});
