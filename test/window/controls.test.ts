import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { splitAction } from '../../src/window/protocol/chord.ts';
import type { Control } from '../../src/window/protocol/messages.ts';
import { LANGUAGES, VIEWS } from '../../src/window/protocol/scene.ts';
import { needs } from '../support/needs.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import { sharedTest as test } from '../support/window.ts';

const KINDS = ['button', 'field', 'toggle', 'tab', 'row', 'item', 'link'];

for (const languages of [['en'], LANGUAGES]) {
  test(
    `every interactive element of every view and menu has a stable id, a name and an action, in ${languages}`,
    releaseIf(languages === LANGUAGES),
    async ({ win, box, agent }) => {
      const known = (await box.json('actions')).actions.map(({ action }: { action: string }) =>
        action.replace(/\[?:.*/, ''),
      );
      const seen = new Set<string>();
      const call = (name: string, args = {}) => agent.call(`window_${name}`, args);
      const inspect = async () => {
        const idsByLanguage: string[][] = [];
        for (const language of languages) {
          await call('settings', { operation: 'set', key: 'window.language', value: language });
          const { controls }: { controls: Control[] } = await call('ui');
          for (const control of controls) {
            expect(control).toMatchObject({
              id: expect.stringMatching(/./),
              name: expect.stringMatching(/./),
              kind: expect.toBeOneOf(KINDS),
            });
            expect(known, JSON.stringify(control)).toContain(splitAction(control.action)[0]);
            // A label that is missing shows as its key.
            if (!control.id.startsWith('file:')) expect(control.name).not.toMatch(/^[a-z]+\.[a-z]/i);
            expect(control.state === 'disabled').toBe(Boolean(control.why));
            seen.add(control.id);
          }
          const ids = controls.map(({ id, block }) => `${id} ${block}`);
          expect(ids).toEqual([...new Set(ids)]);
          idsByLanguage.push(ids);
        }
        expect(idsByLanguage).toEqual(languages.map(() => idsByLanguage[0]));
      };
      const through = async (...actions: string[]) => {
        for (const action of actions) await win.do(action);
        await inspect();
        await win.do('panel.close');
      };

      box.write('folder/a.txt', 'text');
      const { goal_id } = await agent.call('os_goal_start', {
        objective: 'Walk',
        acceptance_criteria: ['All is seen'],
      });
      for (const view of VIEWS) {
        await through('tab.new', `view.open:${view}`);
        await through('block.menu');
        await through('palette.open');
      }
      await through('tab.new', 'file.open:folder/a.txt', 'find.open:t');
      await through('menu.open');
      await through('tab.menu');
      await win.run('key', 'editor.text', 'ctrl+shift+r');
      await through();
      await win.run('type', 'editor.text', 'more');
      await through('tab.close');
      await through('tab.next');
      for (const id of [
        'dock.files',
        'file:folder',
        `goal.stop:${goal_id}`,
        'setting:guard.fence',
        'page.address',
        'editor.text',
        'find.next',
        'prompt.text',
        'confirm.yes',
        `session:${win.id(2)}`,
        'window.quit',
      ])
        expect(seen).toContain(id);
      await agent.call('os_goal_update', { goal_id, status: 'cancelled' });
    },
  );
}

test('labels are in the chosen language, and the English name of a terminal still finds it', async ({ win }) => {
  for (const [language, name] of Object.entries({ ru: 'Новая вкладка', pt: 'Nova aba', zh: '新建标签页' })) {
    await win.do(`language.set:${language}`);
    expect(await win.control('tab.new')).toMatchObject({ name });
  }
  await win.run('type', 'Terminal input', 'echo hi\n');
  await win.shows(/^hi$/m);
});

test('an unknown action and an ambiguous or absent name are refused with their cause', async ({ win, box }) => {
  await win.do('block.split');
  expect(await box.run('do', 'block.splt')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean block.split?'),
  });
  expect(await win.run('log')).toContain('refused the action "block.splt"');
  expect(await box.run('press', 'Close block')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`block.close (--block ${win.id(1)}), block.close (--block ${win.id(2)})`),
  });
  const refusals = [
    [['press', 'tab.neww'], 'control_not_found'],
    [['button', 'nothing'], 'control_not_found'],
    [['do', 'tab.new:/no/such'], 'cwd_not_found'],
    [['do', 'view.open:reviews'], 'invalid_argument'],
    [['do', 'page.open'], 'missing_argument'],
    [['do', 'page.open:file:///etc/passwd'], 'invalid_argument'],
    [['do', 'block.split:3'], 'invalid_argument'],
    [['send', 'x', '--block', '9999'], 'block_not_found'],
    [['type', 'tab.new', 'x'], 'invalid_argument'],
    [['key', 'terminal.input', 'hyper+x'], 'invalid_argument'],
    [['click', 'terminal.input', '900,1'], 'invalid_argument'],
  ] as const;
  for (const [words, error] of refusals) expect(await box.json(...words), words.join(' ')).toMatchObject({ error });
  expect(await win.blocks()).toHaveLength(2);
});

test('the palette, a menu and a question work by the keyboard, and cover what is under them', async ({ win, box }) => {
  expect(await box.json('key', 'terminal.input', 'ctrl+shift+k')).toMatchObject({
    appeared: expect.arrayContaining([expect.objectContaining({ id: 'search' })]),
  });
  expect(await box.json('button', 'files')).toMatchObject({
    error: 'control_not_found',
    message: expect.stringContaining('palette is open'),
  });
  await win.run('type', 'search', 'split');
  await win.run('key', 'search', 'Down');
  await win.run('key', 'search', 'Enter');
  expect(await win.state()).toMatchObject({ panel: null, tabs: [{ layout: { split: 'column' } }] });
  expect(await win.control('terminal.input', win.id(2))).toMatchObject({ focused: true });

  await win.do('tab.menu');
  await win.run('key', 'tab.rename', 'Enter');
  await win.run('type', 'Rename tab', 'Mine');
  await win.run('key', 'prompt.text', 'Enter');
  expect(await win.state()).toMatchObject({ panel: null, tabs: [{ title: 'Mine' }] });
  await win.run('key', 'terminal.input', 'ctrl+F6');
  expect(await win.control(`tab.select:${win.tabId(1)}`)).toMatchObject({ focused: true });
  expect(await box.json('button', 'monitor')).toMatchObject({ toggled: [{ id: 'dock.monitor', state: 'on' }] });
});

describe('a terminal', () => {
  const WIDE = '漢字 😀 한글';

  test('draws and resizes vim, less and top, with wide characters', async ({ win, box, task, skip }) => {
    needs({ task, skip }, 'vim', 'less', 'top');
    box.write('wide.txt', `${`${WIDE} `.repeat(9)}end\n`.repeat(200));
    await win.run('send', 'vim -u NONE -N wide.txt\\n');
    await win.shows(new RegExp(`^(${WIDE} ){9}end$`, 'm'));
    await win.do('block.split');
    await win.run('send', '--block', win.id(1), ':echo &columns . "x" . &lines\\n');
    const { cols, rows } = await win.block(win.id(1));
    expect(await win.shows(new RegExp(`^${cols}x${rows}`, 'm'))).not.toMatch(new RegExp(`(${WIDE} ){9}`));

    await win.run('send', 'less wide.txt\\n');
    await win.shows(/😀.*\nwide\.txt$/s, win.id(2));
    await win.do('block.split-down');
    await win.run('send', 'top -d 1000\\n');
    expect((await win.shows(/^top - .*PID/s, win.id(3))).split('\n').length).toBeLessThanOrEqual(
      (await win.block(win.id(3))).rows,
    );
    expect((await win.shows(/😀/, win.id(2))).split('\n')).toHaveLength((await win.block(win.id(2))).rows);
    await win.do('block.zoom');
    await win.shows(/^top - .*COMMAND/s, win.id(3));
  });

  test(
    'shows the right screen after being hidden, through a flood, in vim, and in a new window',
    RELEASE,
    async ({ win, box, task, skip }) => {
      needs({ task, skip }, 'vim');
      await win.do('tab.new');
      await win.command('seq 1 300000; seq 1 500 > lines');
      await win.do('tab.prev');
      await win.shows(/299999\n300000\n\$$/);
      await win.do('tab.next');
      box.write('churn.vim', 'for i in range(20000)\ncall setline(1, i . repeat(i % 10, 50)) | redraw\nendfor\n');
      await win.run('send', '--block', win.id(1), 'vim -u NONE -N lines -S churn.vim\\n');
      await expect.poll(() => win.run('read', '--screen', '--block', win.id(1))).toMatch(/^199999{50}/);
      await win.do('tab.prev');
      await win.shows(/^199999{50}\n2\n3\n/);
      process.kill(await win.browserPid(), 'SIGKILL');
      await expect.poll(async () => (await box.json('state')).error).toBe('no_window');
      await win.open();
      await win.shows(/^199999{50}\n2\n3\n/);
      await win.run('send', ':q!\\n');
      await win.shows(/300000\n.*churn\.vim\n\$$/s);
    },
  );

  test('catches up with what was printed while it was hidden', async ({ win }) => {
    await win.do('tab.new');
    await win.command('seq 1 3000');
    await win.do('tab.prev');
    await win.shows(/2999\n3000\n\$$/);
  });

  test('stops `yes` at Ctrl+C, with nothing left to draw', async ({ win }) => {
    await win.run('send', 'yes\\n');
    await expect.poll(() => win.drawn()).toMatch(/^y\ny\n/);
    await win.run('key', 'terminal.input', 'ctrl+c');
    await win.run('wait', 'tabs.0.blocks.0.prompts', '2');
    expect(await win.drawn()).toMatch(/\$$/);
  });

  test('reports clicks and Shift+Enter, and answers a query once', async ({ win }) => {
    await win.run(
      'send',
      String.raw`stty raw -echo; printf '\e[H\e[2J\e[?1000;1006h\e[5nready'; head -c 24 | cat -v; stty sane\n`,
    );
    await win.shows(/^ready/);
    await win.run('click', 'Terminal input', '8,3');
    await win.run('key', 'Terminal input', 'shift+Enter');
    expect(await win.shows(/\$$/)).toContain('ready^[[0n^[[<0;9;4M^[[<0;9;4m^[^M');
  });

  test('searches, jumps between prompts, copies by OSC 52 and pastes', async ({ win }) => {
    await win.command('echo needle-$((6*7)); seq 200');
    await win.command('seq 300');
    await win.do('terminal.prompt-prev');
    expect(await win.drawn()).toMatch(/^\$ seq 300\n1\n/);
    await win.run('key', 'terminal.input', 'ctrl+shift+f');
    await win.run('type', 'Find', 'needle-42');
    expect(await win.drawn()).toMatch(/^needle-42$/m);
    await win.do('terminal.copy');
    await win.run('key', 'find.text', 'Escape');
    await win.run('key', 'terminal.input', 'ctrl+shift+v');
    await win.run('key', 'terminal.input', 'Space');
    await win.shows(/\$ needle-42$/);
    await win.run('send', String.raw`; printf '\e]52;c;%s\a' $(printf 'é copied' | base64)\n`);
    await win.shows(/\n\$$/);
    await win.do('terminal.paste');
    await win.shows(/\$ é copied$/);
  });

  test('opens file:line in the editor on Ctrl+click', async ({ win, box }) => {
    box.write('src/a.ts', 'one\ntwo\nthree\n');
    await win.command(`clear; echo '漢字 src/a.ts:2:3 failed'`);
    await win.shows(/^漢字 src/);
    await win.run('click', 'terminal.input', '6,0');
    expect(await win.blocks()).toHaveLength(1);
    await win.run('click', 'terminal.input', 'ctrl+6,0');
    await win.run('type', 'editor.text', 'X');
    expect(await win.run('read')).toBe('one\ntwXo\nthree\n');
  });

  test('draws by WebGL when told to', async ({ win }) => {
    await win.run('set', 'settings.json', 'terminal.renderer', 'webgl');
    await win.command('echo drawn');
    await win.do('tab.new');
    await win.do('tab.prev');
    await win.shows(/^drawn$/m);
  });
});

describe('the files and the editor', () => {
  test('a row opens its file, and saving keeps its mark, line ends and mode', async ({ win, box }) => {
    const path = box.write('src/run 1.sh', '\uFEFFone\r\ntwo', 0o750);
    await win.run('button', 'files');
    expect(await box.json('press', 'src')).toMatchObject({
      appeared: [{ id: 'file:src/run 1.sh' }],
      toggled: [{ state: 'open' }],
    });
    await win.run('press', 'run 1.sh');
    expect(await win.control('editor.text')).toMatchObject({ focused: true, value: 'one\ntwo' });
    expect(await box.json('press', 'Save')).toMatchObject({ error: 'control_disabled', why: 'Nothing has changed' });
    await win.run('type', 'editor.text', 'zero 😀\n');
    await win.run('key', 'editor.text', 'ctrl+s');
    expect(readFileSync(path, 'utf8')).toBe('\uFEFFzero 😀\r\none\r\ntwo');
    expect(await win.command('stat -c %a src/run*')).toBe('750\n');
  });

  test('a change on disk is taken in, or when there are edits, never written over unasked', async ({ win, box }) => {
    await win.do(`file.open:${box.write('a.txt', 'first')}`);
    box.write('a.txt', 'second');
    await expect.poll(async () => (await win.control('editor.text'))?.value).toBe('second');
    await win.run('type', 'editor.text', 'my ');
    box.write('a.txt', 'the third');
    expect(await box.json('do', 'editor.save')).toMatchObject({ error: 'file_changed' });
    expect(await box.json('do', 'block.close')).toMatchObject({ asked: true });
    await win.do('panel.close');
    expect(box.read('a.txt')).toBe('the third');
    await win.run('press', 'editor.overwrite');
    expect(box.read('a.txt')).toBe('my second');
  });

  test('Open file completes a path, keeps a wrong one, and closing offers to save', async ({ win, box }) => {
    box.write('src/cart.ts', 'old');
    await win.run('key', 'terminal.input', 'ctrl+shift+o');
    expect(await box.json('type', 'prompt.text', 'nope/x\n')).toMatchObject({ error: 'file_not_found' });
    expect(await win.control('prompt.text')).toMatchObject({ value: 'nope/x' });
    await win.run('type', 'prompt.text', 'SR');
    await win.run('key', 'prompt.text', 'Tab');
    expect(await win.control('prompt.text')).toMatchObject({ value: 'src/' });
    await win.run('press', 'cart.ts');
    await win.run('type', 'editor.text', 'not ');
    await win.run('press', 'block.close', '--block', win.id(2));
    await win.run('press', 'Save');
    expect([box.read('src/cart.ts'), (await win.blocks()).length]).toEqual(['not old', 1]);
  });

  test('what is not text is refused, and the files climb out of a deleted folder', async ({ win, box }) => {
    writeFileSync(box.path('latin.txt'), Buffer.from('caf\xe9', 'latin1'));
    box.write('big.txt', 'x'.repeat(5 * 2 ** 20));
    for (const name of ['latin.txt', 'big.txt', '/dev/zero'])
      expect(await box.json('do', `file.open:${name}`)).toMatchObject({ error: 'file_not_editable' });
    mkdirSync(box.path('a/b'), { recursive: true });
    expect(await win.do('file.open:a/b')).toEqual({ block: expect.any(Number) });
    rmSync(box.path('a'), { recursive: true });
    await win.run('wait', 'tabs.0.blocks.0.cwd', box.home);
  });

  test('titles, file names and output stay text', async ({ win, box }) => {
    const markup = `<img src=x onerror="tillerPost('{&quot;type&quot;:&quot;action&quot;,&quot;action&quot;:&quot;tab.new&quot;}')"><button>$(touch made)`;
    box.write(`${markup}/${markup}.txt`, markup);
    await win.do(`tab.new:${box.path(markup)}`);
    await win.run('send', String.raw`printf '\e]2;%s\a' *; cat *; cat\n`);
    await win.run('wait', 'tabs.1.blocks.0.title', `${markup}.txt`);
    await win.run('button', 'files');
    await win.run('press', `${markup}.txt`);
    const controls = await win.ui();
    expect(controls.filter(({ id }) => !id)).toEqual([]);
    expect(controls).toContainEqual(expect.objectContaining({ kind: 'tab', name: markup }));
    expect(controls).toContainEqual(expect.objectContaining({ id: 'editor.text', value: markup }));
    expect((await win.state()).tabs).toHaveLength(2);
  });
});

test('the settings view filters, and its controls write the file', async ({ win, box }) => {
  await win.run('button', 'settings');
  await win.run('type', 'search', 'quiet');
  expect((await win.ui()).flatMap(({ id }) => id.match(/^setting:(.*)/)?.[1] ?? [])).toEqual([
    'signals.quiet.enabled',
    'signals.quiet.from',
    'signals.quiet.to',
  ]);
  expect(await box.json('press', 'Quiet hours')).toMatchObject({ toggled: [{ state: 'on' }] });
  expect(await box.json('type', 'Quiet from', 'late\n')).toMatchObject({ error: 'invalid_setting' });
  await win.run('type', 'Quiet from', '23:15\n');
  expect(JSON.parse(box.read('config/settings.json'))).toEqual({
    signals: { quiet: { enabled: true, from: '23:15' } },
  });
});

test("the monitor shows the machine's load and each block's processes, by its skin", async ({ win, box }) => {
  await win.run('send', 'sleep 300\\n');
  await win.run('button', 'monitor');
  await expect
    .poll(() => win.run('read'))
    .toMatch(/PROCESSOR\s+\d+%.*MEMORY\s+[\d.]+ [MG]iB.*NETWORK.*DISK.*sleep × 2/s);
  box.write('config/skins/mine.json', '{"panels": [{"kind": "mem", "title": "Heap"}]}');
  await win.run('skin', 'mine');
  expect(await win.run('read')).toMatch(/^Monitor\s+HEAP[^P]*$/);
});
