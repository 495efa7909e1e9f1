import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { identify } from '../../src/process/identity.ts';
import { processFacts } from '../../src/process/system.ts';
import { needs } from '../support/needs.ts';
import { RELEASE, releaseIf } from '../support/release.ts';
import { FIXTURES, finish } from '../support/sandbox.ts';
import { installStandInAgent, test as isolatedTest, pngSize, sharedTest as test, Win } from '../support/window.ts';

describe('with no window', () => {
  isolatedTest('a command fails at once, names `tiller open`, and leaves nothing behind', async ({ box, agent }) => {
    for (const words of [
      ['state'],
      ['do', 'tab.new'],
      ['run', 'touch made'],
      ['signal', 'done'],
      ['wait', 'panel', 'null'],
      ['quit'],
    ])
      expect(await box.run(...words)).toMatchObject({ code: 1, stderr: expect.stringContaining('`tiller open`') });
    expect(await agent.attempt('window_state')).toMatchObject({ error: 'no_window' });
    expect(existsSync(box.config)).toBe(false);
  });

  isolatedTest('open says that there is no display, and offers three commands', async ({ box, task, skip }) => {
    needs({ task, skip }, 'chromium');
    const { stdout } = await box.cli('open');
    expect(stdout).toMatch(/no display.*headless/);
    const offered = stdout.match(/(?<=^ {2}tiller ).*/gm) ?? [];
    expect(offered).toHaveLength(3);
    for (const line of offered) expect(await box.run(...line.split(' '))).toMatchObject({ code: 0 });
  });

  isolatedTest('a browser that cannot start is named, and the saved layout stays', async ({ box }) => {
    const layout = box.write('config/layouts/main.json', '{"format":1,"folder":"/","tabs":[]}');
    box.settings({ browser: { path: '/bin/false' } });
    expect(await box.json('open')).toMatchObject({ error: 'browser_start_failed' });
    expect(readFileSync(layout, 'utf8')).toBe('{"format":1,"folder":"/","tabs":[]}');
    box.write('config/layouts/main.json', '{"format":2}');
    expect(await box.json('open')).toMatchObject({ error: 'format_too_new' });
  });

  isolatedTest('a browser that dies before its page has loaded is no timeout', async ({ box }) => {
    const script = join(FIXTURES, 'dying-browser.cjs');
    box.settings({
      browser: {
        path: box.write('browser', `#!/bin/sh\nexec ${[process.execPath, script].map(shellQuote).join(' ')}\n`, 0o755),
      },
    });
    expect(await box.json('open')).toMatchObject({ error: 'no_window', message: expect.stringContaining('closed') });
  });
});

isolatedTest('tabs and splits are made, moved and closed, and each change is an event', async ({ win, box }) => {
  mkdirSync(box.path('shop'));
  expect(await win.do('tab.new:~/shop')).toEqual({ tab: 2, block: 2 });
  expect(await win.do('block.split')).toEqual({ block: 3 });
  await win.do('block.split-down');
  await win.do('block.prev');
  await win.do('tab.rename:a: b');
  const state = await win.state();
  expect(state).toMatchObject({ activeTab: 2, activeBlock: 3, panel: null, theme: 'dark', agentBusy: false });
  expect(state.tabs[1]).toMatchObject({
    title: 'a: b',
    signal: null,
    layout: { split: 'row', children: [{ block: 2 }, { split: 'column', children: [{ block: 3 }, { block: 4 }] }] },
    blocks: Array(3).fill({
      view: 'terminal',
      cwd: box.path('shop'),
      running: null,
      agent: null,
      ports: [],
      copy: null,
    }),
  });

  const { cols } = await win.block(3);
  await win.do('block.zoom');
  expect((await win.block(3)).cols).toBeGreaterThan(cols * 1.9);
  await win.do('block.zoom');
  await win.do('block.resize:0.25');
  expect((await win.block(3)).cols).toBeLessThan(cols * 0.6);
  const [shell] = (await win.block(3)).tree;
  await win.run('press', 'block.close', '--block', '3');
  expect(identify(shell?.pid ?? 0)).toBeUndefined();
  await win.do('block.close:4');
  await win.do('tab.close');
  await win.run('send', 'exit\\n');
  await win.run('wait', 'tabs', '[]');
  expect(await win.control('start.tab.new')).toMatchObject({ focused: true });
  expect((await win.events(/\.close$/)).map(({ kind, block, tab, by }) => [kind, block ?? tab, by])).toEqual([
    ['block.close', 3, 'cross'],
    ['block.close', 4, 'action'],
    ['block.close', 2, 'tab'],
    ['tab.close', 2, undefined],
    ['block.close', 1, 'unknown'],
    ['tab.close', 1, undefined],
  ]);
  expect((await win.events(/tab\.open/))[1]).toEqual({
    seq: 3,
    at: expect.any(Number),
    window: 'main',
    kind: 'tab.open',
    tab: 2,
    title: 'shop',
  });
});

test("a block's program, folder, ports and exit codes are in the state and the events", async ({ win, box }) => {
  await win.command('mkdir sub; cd sub; (exit 3)');
  await win.run('send', `node '${FIXTURES}/dev-server.cjs'\\n`);
  await win.run('wait', 'tabs[0].blocks[0].ports.length', '1');
  const block = await win.block(win.id(1));
  expect(block).toMatchObject({ running: 'node', cwd: box.path('sub'), prompts: 2, ports: [expect.any(Number)] });
  expect(block.tree).toMatchObject([{ name: 'bash', children: [{ name: 'node', children: [] }] }]);
  expect(await win.control(`port:${block.ports}`)).toMatchObject({ kind: 'link', action: `page.open:${block.ports}` });
  await win.run('key', 'Terminal input', 'q');
  await win.run('wait', 'tabs.0.blocks.0.ports', '[]');
  expect(await win.events(/block\.cwd/)).toMatchObject([{ block: win.id(1), cwd: box.path('sub') }]);
  expect((await win.events(/command\.exit/)).map(({ code }) => code)).toEqual([3, 0]);
  expect((await win.events(/^ports/)).map(({ ports }) => ports)).toEqual([block.ports, []]);
  expect((await win.events(/block\.(start|finish)/)).slice(-2)).toMatchObject([
    { kind: 'block.start', block: win.id(1), tab: win.tabId(1), program: 'node' },
    { kind: 'block.finish', program: 'node', after: expect.any(Number) },
  ]);
});

test("send expands only \\n and \\t, and the person's shell keeps its pager and history", async ({ win, box }) => {
  box.write('unique-name.txt', '');
  await win.run('send', String.raw`printf '%s|' 'a\\b\e' "$PAGER" "${'${HISTFILE##*/}'}" uniq\t\n`);
  await win.shows(/^a\\\\b\\e\|\|\.bash_history\|unique-name\.txt\|/m);
});

test('closing asks first while something runs, and a daemon outlives its block', async ({ win, box }) => {
  await win.command(`setsid -f sh -c 'echo $$ > daemon; exec sleep 300' </dev/null >/dev/null 2>&1`);
  await expect.poll(() => box.read('daemon')).toMatch(/\d\n/);
  const daemon = Number(box.read('daemon'));
  await win.run('send', 'sleep 300\\n');
  expect(await box.run('do', 'block.close')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('sleep is still running'),
  });
  expect((await win.ui()).map(({ id }) => id)).toEqual(['panel.close', 'confirm.no', 'confirm.yes']);
  await win.run('key', 'confirm.no', 'Escape');
  expect(await box.json('quit')).toMatchObject({ error: 'confirmation_required' });
  await win.run('press', 'Cancel');
  expect(await win.block(win.id(1))).toMatchObject({ running: 'sleep' });
  await win.do('block.close');
  await win.run('press', 'confirm.yes');
  expect(await win.events(/block\.close/)).toMatchObject([{ block: win.id(1), by: 'confirm' }]);
  expect(identify(daemon)).toBeDefined();
  process.kill(daemon);
});

isolatedTest('a yes covers only what was asked about, and a question goes with its block', async ({ win, box }) => {
  await win.run('send', 'sleep 300\\n');
  await box.run('quit');
  await win.do('tab.new');
  await win.run('send', 'cat\\n');
  expect(await box.json('do', 'confirm.yes')).toMatchObject({
    asked: true,
    note: expect.stringContaining('cat is still running'),
  });
  await win.do('block.close');
  await win.do('block.close', '--confirm');
  expect(await win.state()).toMatchObject({ panel: null, tabs: [{ blocks: [{ running: 'sleep' }] }] });
  expect((await win.events(/finish|close/)).map(({ kind, tab }) => [kind, tab])).toEqual([
    ['block.finish', 2],
    ['block.close', 2],
    ['tab.close', 2],
  ]);
  process.kill(await win.browserPid(), 'SIGKILL');
  await expect.poll(async () => (await box.json('state')).error).toBe('no_window');
  await win.run('quit', '--force');
  expect(await box.json('session', 'list')).toMatchObject({ sessions: [] });
});

test("a shell inside the block's own gives the folder, and one that replaces it is not a job", async ({
  win,
  box,
  task,
  skip,
}) => {
  needs({ task, skip }, 'zsh');
  mkdirSync(box.path('sub'));
  await win.run('send', 'zsh -f\\n');
  await win.run('send', 'cd sub\\n');
  await win.run('wait', 'tabs.0.blocks.0.cwd', box.path('sub'));
  await win.do('block.split');
  await win.run('send', 'exec zsh -f\\n');
  await win.run('wait', 'tabs.0.blocks.1.title', 'zsh');
  expect(await win.block(win.id(2))).toMatchObject({ cwd: box.path('sub'), running: null });
  expect(await box.json('do', 'block.close')).toEqual({ ok: true });
});

describe('run', () => {
  test("leaves the person's block its room, keeps a background job, and passes on SIGTERM", async ({ win, box }) => {
    for (let count = 0; count < 6; count++) await box.run('run', 'false');
    for (const { cols, rows } of await win.blocks()) expect(cols * rows).toBeGreaterThan(250);
    await win.run('run', 'sleep 300 & echo started');
    expect(await win.block(win.id(8))).toMatchObject({ tree: [{ children: [{ name: 'sleep' }] }] });
    const running = box.spawn(['run', 'sleep 300']);
    await expect.poll(() => win.block(win.id(9))).toMatchObject({ running: 'sleep' });
    running.kill('SIGTERM');
    await expect.poll(() => win.block(win.id(9))).toMatchObject({ title: 'exit 130: sleep 300' });
  });

  test('prints the output, passes on the code, and leaves only a failure or a kept block', async ({ win, box }) => {
    expect(await box.run('run', 'printf', '%s\\n', 'a b', '$HOME', '--keep')).toMatchObject({
      code: 0,
      stdout: 'a b\n$HOME\n--keep\n',
    });
    expect(await win.blocks()).toHaveLength(1);
    expect((await box.cli('run', 'seq 50000; exit 7')).stdout.split('\n')[49_999]).toBe('50000');
    expect(await box.runWith(['run', '--keep', 'echo $OWN'], { OWN: 'mine' })).toMatchObject({
      code: 0,
      stdout: 'mine\n',
    });
    expect(await box.run('run', 'no-such-program')).toMatchObject({ code: 127 });
    expect((await win.blocks()).map(({ title }) => title).sort()).toEqual([
      'bash',
      'exit 0: echo $OWN',
      'exit 127: no-such-program',
      'exit 7: seq 50000; exit 7',
    ]);
    expect(await win.state()).toMatchObject({ activeBlock: win.id(1) });
    expect((await win.events(/run\.exit/)).map(({ code }) => code)).toEqual([0, 7, 0, 127]);
    expect(await win.events(/block\.close/)).toMatchObject([{ block: win.id(2), by: 'run' }]);
  });

  test('waits while the person answers in its block, and fails when that is closed', async ({ win, box }) => {
    const asking = box.run('run', 'read -r name; echo "hello $name"');
    await win.run('wait', 'tabs.0.blocks.1.title', 'running: read -r name; echo "hello $name"');
    await win.shows(/read -r/, win.id(2));
    const session = String((await win.block(win.id(2))).session);
    await expect.poll(() => box.json('session', 'status', session)).toMatchObject({ state: 'waiting_input' });
    await win.run('type', 'terminal.input', 'you\n', '--block', win.id(2));
    expect(await asking).toMatchObject({ code: 0, stdout: expect.stringContaining('hello you') });
    const cut = box.run('run', 'sleep 300');
    await win.run('wait', 'tabs.0.blocks.1.running', 'sleep');
    await win.do(`block.close:${win.id(3)}`, '--confirm');
    expect(await cut).toMatchObject({ code: 1, stderr: expect.stringContaining('was closed') });
  });
});

test("an agent's session has the tiller command, which speaks for the agent's block", async ({ win, box }) => {
  await win.do('tab.new');
  const agent = await box.agent({ env: { TILLER_BLOCK: String(win.id(1)) } });
  const { output } = await agent.run(`tiller signal waiting; tiller send --block ${win.id(1)} x`);
  expect(output).toContain('own_block');
  expect((await win.state()).tabs.slice(0, 2)).toMatchObject([{ signal: 'waiting' }, { signal: null }]);
});

test("from inside a block, run and signal belong to its tab, and send won't type into it", async ({ win }) => {
  await win.do('tab.new');
  expect(
    await win.command(`tiller signal waiting; tiller run --keep echo ran; tiller send --block ${win.id(1)} x`),
  ).toMatch(/ran\n.*own_block/s);
  expect(await win.state()).toMatchObject({
    activeTab: win.tabId(2),
    tabs: [{ signal: 'waiting', blocks: [{ id: win.id(1) }, { id: win.id(3) }] }, { signal: null }],
  });
  await win.do('signal.jump');
  expect(await win.state()).toMatchObject({ activeBlock: win.id(1), tabs: [{ signal: null }, {}] });
  await win.run('send', 'tiller quit\\n');
  await expect.poll(async () => (await win.box.json('state')).error).toBe('no_window');
});

test('a signal comes from the command or from an escape, and quiet hours keep only its badge', async ({ win, box }) => {
  await win.command(String.raw`printf '\e]9;4;1;50\a\e]9;done\a'`);
  await win.run('wait', 'tabs.0.signal', 'done');
  expect(await box.json('signal', 'waiting')).toMatchObject({ quiet: false });
  await win.run('signal', 'clear');
  await win.run('set', 'settings.json', 'signals.quiet', '{"enabled":true,"from":"03:00","to":"03:00"}');
  expect(await box.json('signal', 'done')).toMatchObject({ quiet: true });
  expect((await win.events(/^signal/)).map(({ signal, title }) => [signal, title])).toEqual([
    ['done', '~'],
    ['waiting', '~'],
    [null, '~'],
    ['done', '~'],
  ]);
});

test('wait says what the value still was, and refuses a path that the state lacks', async ({ win, box }) => {
  expect(await box.run('wait', 'theme', 'light', '--timeout', '0.2')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('theme is still "dark"'),
  });
  expect(await box.json('wait', 'them', 'light')).toMatchObject({
    message: expect.stringContaining('Did you mean theme'),
  });
  const waiting = box.run('wait', '--control', 'search');
  await win.do('palette.open');
  expect(await waiting).toMatchObject({ code: 0 });
});

test('shot saves the window, a block or a control, each to a new file', async ({ win, agent }) => {
  await win.do('block.split');
  const paths = await Promise.all(
    [[], ['--block'], ['--element', 'dock.files']].map((flags) => win.run('shot', ...flags)),
  );
  const [whole, block, button] = paths.map(pngSize);
  expect([whole, button]).toEqual([
    { width: 1280, height: 800 },
    { width: 34, height: 34 },
  ]);
  expect(block?.width).toBeCloseTo(611, -1);
  const { content } = await agent.client.callTool({ name: 'window_shot', arguments: { client_id: 'chat' } });
  expect(content).toMatchObject([
    { type: 'text' },
    { type: 'image', mimeType: 'image/png', data: expect.stringMatching(/^iVBOR/) },
  ]);
});

describe('losing the window', () => {
  test('a killed browser costs no shell, and open brings the same blocks back', async ({ win, box }) => {
    await win.command('kept=yes; seq 1 3000');
    await win.do('block.split');
    await win.run('send', 'cat\\n');
    const before = await win.state();
    process.kill(await win.browserPid(), 'SIGKILL');
    await expect.poll(async () => (await box.json('state')).error).toBe('no_window');
    await box.run('session', 'send', before.tabs[0].blocks[1].session, 'said meanwhile');
    await win.open();
    expect((await win.state()).tabs).toEqual(before.tabs);
    await win.shows(/said meanwhile\nsaid meanwhile/, win.id(2));
    await win.shows(/3000\n\$$/, win.id(1));
    expect(await win.command('echo $kept')).toBe('yes\n');
  });

  isolatedTest(
    'idle shells then close, running programs go on, and the runtime leaves after them',
    async ({ win, box }) => {
      await win.command('mkfifo gate; echo earlier');
      await win.do('block.split');
      await win.run('send', 'cat gate\\n');
      box.settings({ terminal: { detachedMinutes: 0.001 }, runtime: { idleSeconds: 1 } });
      process.kill(await win.browserPid(), 'SIGKILL');
      await expect.poll(async () => (await box.json('session', 'list')).sessions).toMatchObject([{ session_id: 's2' }]);
      box.write('gate', '');
      await expect.poll(() => box.runtimePid).toBeUndefined();
      await win.open();
      expect(await win.blocks()).toMatchObject([{ id: 1 }, { id: 2 }]);
      await win.shows(/earlier/);
    },
  );

  for (const ending of ['quit', 'kill -9'] as const) {
    isolatedTest(
      `after ${ending}, blocks come back with folders, scrollback, unsaved text and an offer to resume`,
      releaseIf(ending === 'quit'),
      async ({ win, box }) => {
        installStandInAgent(box);
        await win.command('mkdir sub; cd sub; echo from before');
        await win.do('block.split-down');
        await win.do('agent.claude');
        await win.do('tab.rename:Work');
        await win.do(`file.open:${box.write('notes.txt', 'saved')}`);
        await win.run('type', 'editor.text', 'not ');
        await expect.poll(() => readdirSync(box.path('config/data/drafts'))).toEqual(['3.json']);
        const { layout } = (await win.state()).tabs[0];
        const browser = await win.browserPid();
        await (ending === 'quit' ? win.run('quit', '--force') : box.killRuntime());
        await expect.poll(() => identify(browser)).toBeUndefined();

        await win.open();
        expect((await win.state()).tabs).toMatchObject([
          { title: 'Work', layout, blocks: [{ cwd: box.path('sub') }, { agent: null }, { dirty: true }] },
        ]);
        await win.shows(/from before\n.*─+\n\$$/s);
        expect(await win.control('editor.text')).toMatchObject({ value: 'not saved' });
        await win.run('press', 'terminal.resume');
        await win.shows(/claude is ready --continue/, 2);
      },
    );
  }

  isolatedTest('a damaged layout is moved aside and reported', async ({ box, task, skip }) => {
    needs({ task, skip }, 'chromium');
    box.write('config/layouts/main.json', '{"format":1,"tabs":[');
    expect(await box.run('open', '--headless')).toMatchObject({ code: 0, stderr: expect.stringContaining('.damaged') });
    expect(box.filesHolding('{"format":1,"tabs":[')).toHaveLength(1);
    expect(await new Win(box).blocks()).toHaveLength(1);
  });
});

isolatedTest(
  'a workspace is a window of its own, and a call from a block stays in its window',
  async ({ win, box }) => {
    mkdirSync(box.path('shop'));
    box.write('config/workspaces/shop.json', '{"folder": "~/shop", "theme": "light"}');
    await win.run('workspace', 'open', 'shop');
    expect(await win.state()).toMatchObject({
      window: 'shop',
      theme: 'light',
      tabs: [{ blocks: [{ id: 2, cwd: box.path('shop') }] }],
    });
    await win.run('send', '--block', '1', 'tiller state > own.json\\n');
    await expect.poll(() => JSON.parse(box.read('own.json'))).toMatchObject({ window: 'main', theme: 'dark' });
    expect(await win.run('workspace', 'list')).toBe('main  open\nshop  front\n');
    expect(await box.json('workspace', 'new', 'shop')).toMatchObject({ error: 'workspace_exists' });
    expect(await box.json('workspace', 'open', '../x')).toMatchObject({ error: 'invalid_argument' });
    await win.run('workspace', 'delete', 'shop');
    expect(await win.run('workspace', 'list')).toBe('main  front\n');
  },
);

isolatedTest('an event follower misses and repeats nothing across several trims', RELEASE, async ({ win, box }) => {
  const since = Number((await win.events(/./)).at(-1)?.seq);
  const follower = box.spawn(['events', '--since', String(since)]);
  const followed = finish(follower);
  let lines = 0;
  follower.stdout?.on('data', (text: string) => {
    lines += text.split('\n').length - 1;
  });
  // Each event carries the title, so these are about 5 MB.
  await win.do(`tab.rename:${'長'.repeat(200)}`);
  for (let round = 1; round <= 7; round++) {
    await win.command(String.raw`for i in {1..500}; do printf '\e]9;done\a\e]9;waiting\a'; done`);
    await expect.poll(() => lines).toBeGreaterThanOrEqual(round * 1001);
  }
  follower.kill();
  const numbers = (await followed).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).seq);
  expect(numbers).toEqual(numbers.map((_, index) => since + 1 + index));
  const [gap, first] = (await win.run('events', '--since', '1', '--no-follow'))
    .split('\n', 2)
    .map((line) => JSON.parse(line));
  expect(gap).toEqual({ kind: 'gap', from: 2, to: first.seq - 1 });
  expect(first.seq).toBeGreaterThan(4000);
});

isolatedTest('no process of ours listens on a port, the browsers included', async ({ win, box }) => {
  await box.run('do', 'page.open:1');
  const [family = []] = await processFacts.families([box.runtimePid ?? 0]);
  expect(
    family.filter(({ args }) => /--remote-debugging-pipe/.test(args.join(' ')) && !/--type=/.test(args.join(' '))),
  ).toHaveLength(2);
  expect(family.map(({ pid }) => pid)).toContain(await win.browserPid());
  expect(await processFacts.ports(family.map(({ pid }) => pid))).toEqual([]);
});
