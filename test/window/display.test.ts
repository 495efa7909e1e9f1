import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { startDisplay } from '../support/display.ts';
import { attachToWindow } from '../support/mouse.ts';
import { needs } from '../support/needs.ts';
import { test as isolatedTest, pngSize, sharedTest as test } from '../support/window.ts';

isolatedTest('real keys and a real mouse work a real window', async ({ win, box, task, skip }) => {
  needs({ task, skip }, 'linux', 'Xvfb', 'xdotool');
  const DISPLAY = await startDisplay();
  const xdotool = (...args: (string | number)[]) =>
    execFileSync('xdotool', args.map(String), { env: { ...box.env, DISPLAY } });

  // The headless window gives way to one that can be seen, with the same shell.
  await win.command('kept=yes');
  box.settings({ browser: { args: ['--window-position=0,0'] } });
  await win.open({ DISPLAY });
  expect(await win.state()).toMatchObject({ headless: false });
  xdotool('mousemove', 400, 400, 'click', 1);
  xdotool('type', 'echo Real $kept wrong');
  // Ctrl+W and Ctrl+T are the shell's here, and not the browser's.
  xdotool('key', 'ctrl+w', 'b', 'a', 'ctrl+t', 'Return');
  await win.shows(/^Real yes ab$/m);

  for (const [x, y] of [
    [400, 60],
    [600, 20],
    [20, 600],
  ] as const) {
    xdotool('mousemove', x, y, 'click', 1);
    xdotool('type', `echo frame ${x}\n`);
    await win.shows(new RegExp(`^frame ${x}$`, 'm'));
  }

  xdotool('key', 'ctrl+shift+d');
  await win.run('wait', 'activeBlock', '2');
  await win.run('signal', 'waiting', '--block', '1');
  xdotool('mousemove', 300, 500, 'click', 1);
  await win.run('wait', 'activeBlock', '1');
  await win.run('wait', 'tabs.0.signal', 'null');

  const { cols } = await win.block(1);
  xdotool('mousemove', 660, 400, 'mousedown', 1, 'mousemove', 800, 400, 'mousemove', 960, 400, 'mouseup', 1);
  await expect.poll(async () => (await win.block(1)).cols).toBeGreaterThan(cols * 1.4);

  await win.command("clear; printf 'selected%.0s' 1 2; echo");
  await win.shows(/^selectedselected/);
  xdotool('mousemove', 90, 91, 'click', '--repeat', 2, 1, 'key', 'ctrl+shift+c');
  xdotool('click', 3);
  await win.run('wait', '--control', 'terminal.paste');
  xdotool('key', 'Down', 'Return');
  await win.shows(/\$ selectedselected$/);

  xdotool('key', 'ctrl+shift+k');
  await win.run('wait', '--control', 'search');
  xdotool('type', 'theme: light\n');
  await win.run('wait', 'theme', 'light');
  xdotool('mousemove', 23, 97, 'click', 1);
  await win.run('wait', 'tabs.0.blocks.0.view', 'files');
  await win.do('tab.new:/');
  xdotool('mousemove', 70, 22, 'click', 1);
  await win.run('wait', 'activeTab', '1');
  await expect.poll(async () => (await win.ui()).find(({ focused }) => focused)).toMatchObject({ block: 3 });

  const doomed = box.write('work/a.txt', 'kept');
  const removal = (await box.agent({ cwd: box.path('work') })).attempt('os_run', { command: 'rm a.txt' });
  const { approval_id } = await win.request();
  await win.run('wait', '--control', `approval.refuse:${approval_id}`);
  const { height } = pngSize(await win.run('shot'));
  // A card takes no click in its first moments.
  const clickRefuse = async () => {
    xdotool('mousemove', 410, height - 32, 'click', 1);
    return (await win.state()).approvals;
  };
  await expect.poll(clickRefuse, { interval: 1000 }).toEqual([]);
  expect(await removal).toMatchObject({ error: 'approval_refused' });
  expect(existsSync(doomed)).toBe(true);
  await win.run('quit');
});

test('a dropped file and a pasted picture arrive as quoted paths', async ({ win, box }) => {
  // No command drags or copies a picture, so the test asks the browser itself for them.
  const page = await attachToWindow(win);

  await win.command('clear');
  await win.run('send', 'cat ');
  const data = { items: [], files: [box.write("it's $(here) 語.txt", 'dropped\n')], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
    await page.send('Input.dispatchDragEvent', { type, x: 400, y: 400, data });
  await win.shows(/語/);
  expect(await win.command('')).toBe('dropped\n');

  const copy =
    "const canvas = new OffscreenCanvas(3, 2); canvas.getContext('2d'); navigator.clipboard.write([new ClipboardItem({ 'image/png': canvas.convertToBlob() })])";
  await page.send('Runtime.evaluate', { expression: copy, awaitPromise: true });
  await win.run('send', 'echo ');
  await win.run('key', 'terminal.input', 'ctrl+shift+v');
  expect(pngSize(await win.command(''))).toEqual({ width: 3, height: 2 });
});
