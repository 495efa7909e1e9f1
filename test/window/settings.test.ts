import { existsSync, lstatSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { describe, expect } from 'vitest';
import { ZipFile } from 'yazl';
import { finish } from '../support/sandbox.ts';
import { test as isolatedTest, sharedTest as test } from '../support/window.ts';

const OWN =
  '\uFEFF// mine\r\n{\r\n\t"monitor": { "every": 2 /* s */, },\r\n\t"signals": {\r\n\t\t"sound": false // hush\r\n\t}\r\n}';

describe('set', () => {
  isolatedTest('writes a typed value, and leaves every other byte and a link as they were', async ({ box }) => {
    box.write('config/keep', '');
    symlinkSync(box.write('dotfiles/settings.json', OWN), box.path('config/settings.json'));
    await box.run('set', 'settings.json', 'monitor.every', '5');
    await box.run('set', 'settings.json', 'signals.quiet.enabled', 'true');
    expect(box.read('dotfiles/settings.json')).toBe(
      OWN.replace('2 /*', '5 /*').replace('false // hush', 'false, // hush\r\n\t\t"quiet": { "enabled": true }'),
    );
    expect(lstatSync(box.path('config/settings.json')).isSymbolicLink()).toBe(true);
  });

  isolatedTest('refuses a wrong value, key or file with its cause, and changes nothing', async ({ box }) => {
    box.write('config/settings.json', OWN);
    const cases = [
      ['settings.json monitor.every often', /expected number/],
      ['settings.json monitor.every 0', />=1/],
      ['settings.json signals.quiet.enabled yes', /expected boolean/],
      ['settings.json signals.quiet.enable true', /enable/],
      ['settings.json monitor.evry 5', /Did you mean every/],
      ['settings.json monitor.every.deeper 5', /expected number/],
      ['settings.json monitor 5', /must be an object/],
      ['settings.json window.theme drak', /Did you mean dark/],
      ['keys.json ctrl+k tab.neww', /Did you mean tab\.new/],
      ['keys.json hyper+k tab.new', /no chord/],
      ['buttons.json side middle', /left/],
      ['agents.json mine.command 5', /expected string/],
      ['themes/mine.json colors.accent red', /#1a2b3c/],
      ['../outside.json a 1', /no settings file/],
      ['settings monitor.every 5', /no settings file. Did you mean settings.json/],
    ] as const;
    for (const [words, cause] of cases)
      expect(await box.run('set', ...words.split(' ')), words).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(cause),
      });
    expect(box.read('config/settings.json')).toBe(OWN);
    expect(['config/keys.json', 'config/themes', 'outside.json'].filter((path) => existsSync(box.path(path)))).toEqual(
      [],
    );
  });
});

test('the window follows each file, and a broken one keeps its last good values and is never written', async ({
  win,
  box,
}) => {
  box.write('config/themes/sea.json', '{"base": "light", "colors": {"accent": "#05a"}}');
  box.write('config/settings.json', '{"window": {"theme": "sea"}, "terminal": {"fontSize": 26}}');
  box.write('config/keys.json', '{"Alt+Ctrl+M": "view.toggle:monitor", "ctrl+shift+t": null,}');
  box.write('config/buttons.json', '{"side": "bottom", "buttons": [{"id": "below", "action": "block.split-down"}]}');
  await expect.poll(async () => (await win.block(win.id(1))).cols).toBeLessThan(90);
  await win.run('key', 'terminal.input', 'ctrl+shift+t');
  await win.run('key', 'terminal.input', 'ctrl+alt+m');
  await win.run('button', 'below');
  expect(await win.state()).toMatchObject({
    theme: 'sea',
    dock: 'bottom',
    problems: [],
    tabs: [{ blocks: [{}, { view: 'monitor' }, {}] }],
  });
  expect(await win.run('theme')).toBe('  dark\n  light\n* sea\n');

  const broken = '{\n  "window": {"theme": "light"}\n  "monitor": {}\n}';
  box.write('config/settings.json', broken);
  expect(await win.state()).toMatchObject({
    theme: 'sea',
    problems: [expect.stringMatching(/settings\.json: line 3: comma expected/)],
  });
  for (const words of [
    ['theme', 'dark'],
    ['do', 'font.larger'],
  ])
    expect(await box.json(...words)).toMatchObject({ error: 'settings_broken' });
  expect(box.read('config/settings.json')).toBe(broken);
  expect(await win.run('log')).toContain('line 3');
});

isolatedTest('edit makes the file, runs $EDITOR with its flags, and says what is then wrong', async ({ box }) => {
  const edit = (EDITOR: string) => finish(box.spawn(['edit', 'keys.json'], { EDITOR }));
  expect(await edit('cat -u')).toMatchObject({ code: 0, stdout: expect.stringContaining('tiller actions') });
  expect(await edit("echo '{ oops' >")).toMatchObject({ code: 1, stderr: expect.stringMatching(/keys\.json: line 1/) });
});

describe('backup and restore', () => {
  test('bring back settings and layout, keep what they replace, and spare what is running', async ({ win, box }) => {
    box.write('config/settings.json', OWN);
    box.write('config/themes/深.json', '{}');
    await win.do('tab.rename:Saved');
    const path = (await win.run('backup')).trim();
    expect(readFileSync(path).toString('latin1')).not.toMatch(/data\/|mailbox\/|bin\//);

    await win.do('tab.rename:Later');
    await win.do('tab.new');
    await win.run('send', 'sleep 300\\n');
    await win.run('theme', 'light');
    await win.run('dock', 'top');
    rmSync(box.path('config/themes'), { recursive: true });
    const seq = Number((await win.events(/./)).at(-1)?.seq);
    const { kept } = await box.json('restore', path);
    expect(box.read('config/settings.json')).toBe(OWN);
    expect(box.read('config/themes/深.json')).toBe('{}');
    expect(readFileSync(`${kept}/settings.json`, 'utf8')).toContain('light');
    expect(await win.state()).toMatchObject({
      theme: 'dark',
      dock: 'left',
      tabs: [{ blocks: [{ running: 'sleep' }] }, { title: 'Saved' }],
    });
    expect((await win.events(/block\.close/))[0]).toMatchObject({ by: 'restore', seq: seq + 1 });
  });

  isolatedTest('a goal keeps what it has done since, and one that has ended stays ended', async ({ box }) => {
    await box.json('goal', 'start', 'Mend it', '--check', 'test -f mended');
    const { path } = await box.json('backup');
    expect(await box.json('restore', path)).toMatchObject({ ok: true });
    await box.json('goal', 'update', 'g1', '--status', 'cancelled');
    await box.json('restore', path);
    expect(await box.json('goal', 'status', 'g1')).toMatchObject({ status: 'cancelled' });

    await box.run('runtime', 'stop');
    rmSync(box.config, { recursive: true });
    await box.json('goal', 'start', 'Another', '--check', 'test -f mended');
    expect(await box.json('restore', path)).toMatchObject({ error: 'goal_active' });
    await box.json('goal', 'update', 'g1', '--status', 'cancelled');
    await box.json('restore', path);
    expect(await box.json('goal', 'status', 'g1')).toMatchObject({ objective: 'Mend it' });
  });

  isolatedTest('a damaged archive, or one with a path outside the folder, is refused whole', async ({ box }) => {
    const archive = async (name: string, options = {}, disguise = name.replace(/[./]/g, '_')) => {
      const zip = new ZipFile();
      zip.addBuffer(Buffer.from('{"intact": 1}'), 'settings.json', { compress: false });
      // The library writes no such name, so it is put in afterwards.
      zip.addBuffer(Buffer.from('x'), disguise, options);
      zip.end();
      return Buffer.from((await buffer(zip.outputStream)).toString('latin1').replaceAll(disguise, name), 'latin1');
    };
    const good = await archive('keys.json');
    const cases: [Buffer, RegExp][] = [
      [await archive('../escaped.txt'), /outside the config folder/],
      [await archive(box.path('escaped.txt')), /outside the config folder/],
      [await archive('mailbox/requests/a.json'), /never does/],
      [await archive('./bin/tiller'), /never does/],
      [await archive('themes', { mode: 0o120777 }, 'themez'), /is a link/],
      [await archive('settings.json/x'), /can't all be files/],
      [good.subarray(0, good.length - 30), /damaged/],
      [Buffer.from(good.toString('latin1').replace('intact', 'INTACT'), 'latin1'), /checksum/],
      [Buffer.alloc(0), /damaged/],
    ];
    box.write('config/settings.json', OWN);
    for (const [bytes, cause] of cases) {
      writeFileSync(box.path('bad.zip'), bytes);
      expect(await box.json('restore', 'bad.zip')).toMatchObject({
        error: 'bad_backup',
        message: expect.stringMatching(cause),
      });
    }
    expect(box.read('config/settings.json')).toBe(OWN);
    expect(existsSync(box.path('escaped.txt'))).toBe(false);
    expect(await box.json('backup', 'bad.zip')).toMatchObject({ error: 'file_exists' });
  });
});
