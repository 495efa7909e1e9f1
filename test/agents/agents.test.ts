import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { installHookedAgent, Project, TWENTY_LINES } from '../support/project.ts';
import { finish } from '../support/sandbox.ts';
import { installStandInAgent, test as isolatedTest, sharedTest as test, type Win } from '../support/window.ts';

const KEY = `ghp_${'a1B2'.repeat(9)}`;

async function start(win: Win, client: string): Promise<number> {
  await win.do(`agent.${client}`);
  const { activeBlock } = await win.state();
  await win.shows(/^ready$/m, activeBlock);
  return activeBlock;
}

test('a turn in a copy, from the brief to the merge, through the hooks that setup installed', async ({ win, box }) => {
  const project = new Project(box).commit({
    'cart.txt': TWENTY_LINES,
    'notes.txt': 'old\n',
    '.gitignore': 'local\n',
  });
  project.write('local', 'not in git');
  box.settings({ guard: { neverDelete: true }, copies: { setup: 'cp "$TILLER_ROOT/local" .' } });
  await installHookedAgent(box, 'claude');
  await win.do('tab.new:shop');
  const { block } = await win.do('copy.new:totals');
  const path = box.path('.local/share/tiller/copies/shop-totals');
  const copy = { path, branch: 'tiller/totals', root: project.path };
  expect(await win.block(block)).toMatchObject({ cwd: path, copy });
  await expect.poll(() => readFileSync(`${path}/local`, 'utf8')).toBe('not in git');
  await win.run('wait', 'tabs.2.blocks.0.prompts', '2');
  await start(win, 'claude');
  await win.shows(new RegExp(`runs in block ${block} of Tiller`), block);

  const script =
    'edit cart.txt line-2. good | edit cart.txt line-19. bad | edit notes.txt old new | bash rm notes.txt | helper h1 | ask';
  const prompted = box.run('prompt', script);
  await win.run('wait', 'tabs.2.signal', 'waiting');
  expect(await win.block(block)).toMatchObject({
    agentBusy: true,
    agentStatus: 'waiting',
    refusal: expect.stringContaining('rm notes.txt'),
    numbers: { lastTool: 'Bash', helpers: 1 },
  });
  expect(await win.control('refusal.dismiss')).toMatchObject({ block });
  expect(await box.json('do', 'review.tell:not now')).toMatchObject({ error: 'agent_waiting' });
  await win.run('send', 'y');
  expect(await prompted).toMatchObject({
    code: 0,
    stdout: 'All done.\n',
    stderr: expect.stringContaining('waiting for an answer'),
  });
  expect(await win.block(block)).toMatchObject({
    agentBusy: false,
    signal: 'done',
    numbers: {
      model: 'Opus',
      contextPercent: 31,
      costUsd: 0.42,
      limits: { fiveHour: { usedPercent: 12, resetsAt: 2e12 } },
    },
  });
  expect(await win.shows(/denied: deny.*Opus · 31% of context · \$0\.42/s, block)).not.toContain('HOOK FAILED');
  expect((await win.events(/^signal/)).map(({ signal }) => signal)).toEqual(['waiting', null, 'done']);

  const review = (await win.do('view.open:review')).block;
  await win.do('review.accept:cart.txt#1');
  expect(await win.run('read')).toMatch(
    /^cart\.txt#1 \(accepted\)\n.*\+good\n.*^cart\.txt#2\n.*\+bad\n.*^notes\.txt#1\n/ms,
  );
  await win.do('review.put-back:cart.txt#2');
  await win.do('review.tell:Thank you');
  await win.do(`block.focus:${block}`);
  await win.run('wait', 'agentBusy', 'false');
  await win.do(`block.focus:${review}`);
  expect(await win.run('read', '--block', String(block))).toContain('prompt: Thank you');
  await win.shows(/prompt: Thank you\nOpus/, block);
  expect(await box.json('do', 'review.merge')).toMatchObject({ error: 'merge_refused' });
  await win.do('review.accept:notes.txt');
  await win.do('review.commit:Count the totals');
  await win.run('press', 'Merge');
  expect([project.read('cart.txt'), project.read('notes.txt')]).toEqual([
    TWENTY_LINES.replace('line-2.', 'good'),
    'new\n',
  ]);
  expect(project.git('log', '-1', '--format=%s')).toBe('Count the totals\n');

  await win.do(`block.close:${review}`);
  expect(existsSync(path)).toBe(true);
  await win.do('tab.close', '--confirm');
  expect([existsSync(path), project.git('branch', '--list', 'tiller/*'), project.git('status', '--porcelain')]).toEqual(
    [false, '', ''],
  );
  const hash = project.git('rev-parse', 'HEAD').trim();
  expect(await win.events(/^(copy|review|snapshot|guard)/)).toMatchObject([
    { kind: 'copy.open', ...copy, ahead: 0, dirty: false },
    { kind: 'snapshot.taken', cwd: path, prompt: script, files: 4, block, window: 'main' },
    { kind: 'guard.refused', tool: 'Bash', rule: 'delete', cwd: path, block, window: 'main' },
    { kind: 'review.accept', path: 'cart.txt', hunk: 1, root: path },
    { kind: 'snapshot.taken', prompt: 'Before putting back cart.txt' },
    { kind: 'review.put-back', path: 'cart.txt', hunk: 2 },
    ...[expect.anything(), expect.anything()],
    { kind: 'review.accept', path: 'notes.txt', hunk: null },
    { kind: 'review.commit', hash, branch: copy.branch },
    { kind: 'review.merge', ...copy, hash },
    { kind: 'copy.removed', ...copy, ahead: 0, dirty: false },
  ]);
});

test('two agents signal on their own tabs, the waiting one is listed first, and agentBusy ends with the turn', async ({
  win,
  box,
}) => {
  new Project(box).commit({ a: '' });
  await installHookedAgent(box, 'claude');
  await installHookedAgent(box, 'codex');
  await win.do('tab.new:shop');
  const claude = await start(win, 'claude');
  await win.do('tab.new');
  const codex = await start(win, 'codex');
  await win.do('tab.go:1');
  const prompt = (block: number, text: string) => box.json('prompt', text, '--block', String(block));

  const [done, asking] = [prompt(claude, 'compact'), prompt(codex, 'ask')];
  expect(await done).toMatchObject({ status: 'done' });
  await win.run('wait', 'tabs.2.signal', 'waiting');
  expect(await win.state()).toMatchObject({
    agentBusy: false,
    tabs: [{ signal: null }, { signal: 'done', blocks: [{ numbers: { note: 'compacting' } }] }, {}],
  });
  expect((await box.json('agents')).agents).toMatchObject([
    { block: codex, status: 'waiting', numbers: { model: 'gpt-x' } },
    { block: claude, status: 'idle' },
  ]);
  await win.run('press', 'agents.list');
  expect((await win.ui()).filter(({ kind }) => kind === 'item').map(({ name }) => name)).toEqual([
    'Codex · shop',
    'Claude Code · shop',
  ]);
  await win.run('key', `agents.go:${codex}`, 'Enter');
  expect(await win.state()).toMatchObject({ activeBlock: codex, agentBusy: true });
  await win.run('send', 'y');
  expect(await asking).toMatchObject({ status: 'done' });

  await win.do('tab.go:2');
  const during = async (text: string, event: () => Promise<unknown>) => {
    const turn = prompt(claude, text);
    await win.shows(new RegExp(`prompt: ${text}\\nthinking$`), claude);
    expect(await win.state()).toMatchObject({ agentBusy: true });
    expect(await prompt(claude, 'again')).toMatchObject({ error: 'agent_busy' });
    await event();
    const { status } = await turn;
    expect(await win.state()).toMatchObject({ agentBusy: false });
    return status;
  };
  const escapeKey = () => win.run('key', 'terminal.input', 'Escape');
  expect(await during('hang reported', escapeKey)).toBe('interrupted');
  expect(await during('hang', escapeKey)).toBe('interrupted');
  expect(await prompt(claude, 'fail')).toMatchObject({ status: 'failed', message: 'rate_limit' });
  expect(await prompt(claude, `use ${KEY}`)).toMatchObject({ status: 'stopped' });
  const pid = Object((await win.block(claude)).tree[0]).children[0].pid;
  expect(await during('hang until-killed', async () => process.kill(pid, 'SIGKILL'))).toBe('exited');
  expect(await win.block(claude)).toMatchObject({ agent: null, numbers: null });
  expect(await prompt(claude, 'touch ran')).toMatchObject({ error: 'agent_not_found' });
});

test("a Codex hook that comes with another block's variables lands by its folder and session", async ({ win, box }) => {
  installStandInAgent(box, 'codex');
  mkdirSync(box.path('other'));
  await win.do('agent.codex');
  await win.do('tab.new:other');
  await win.do('agent.codex');
  const hook = (args: string[], payload: object) =>
    new Project(box).cli(args, JSON.stringify(payload), { TILLER_BLOCK: String(win.id(1)) });
  await hook(['brief'], { session_id: 'first', cwd: box.home });
  await hook(['brief'], { session_id: 'second', cwd: box.path('other') });
  await hook(['note', 'waiting'], { session_id: 'second', cwd: '/' });
  expect((await win.state()).tabs).toMatchObject([{ signal: null }, { signal: 'waiting' }]);
});

isolatedTest('the window offers setup when an agent first starts, and writes nothing unasked', async ({ win, box }) => {
  installStandInAgent(box);
  await win.do('agent.claude');
  expect(await win.control('setup.run')).toMatchObject({ action: 'setup.run:claude' });
  expect(existsSync(box.path('.claude'))).toBe(false);
  await win.run('press', 'Set up');
  expect(box.read('.claude/settings.json')).toContain('snapshot');
  expect(await win.control('setup.run')).toBeUndefined();
});

test('a notification in any words comes once a turn', async ({ win }) => {
  await win.command(String.raw`printf '\e]777;notify;Build;It passed\a\e]9;Again\a'`);
  await win.command(String.raw`printf '\e]9;Approval requested\a'`);
  expect(await win.events(/^signal/)).toMatchObject([
    { signal: 'done', text: 'Build: It passed' },
    { signal: 'waiting' },
  ]);
});

test('ask lets the person choose where a page opens', async ({ win, box }) => {
  box.write('bin/xdg-open', '#!/bin/sh\necho "$1" > "$HOME/opened"\n', 0o755);
  await win.run('ask', 'localhost:1/a?b=$(c)');
  expect((await win.ui()).map(({ name }) => name)).toEqual([
    'Close',
    'Here',
    'In a new tab',
    'In its own window',
    'In the browser',
  ]);
  await win.run('press', 'In the browser');
  await expect.poll(() => box.read('opened')).toBe('http://localhost:1/a?b=$(c)\n');
  await win.run('ask', '1');
  await win.run('press', 'In a new tab');
  expect(await win.state()).toMatchObject({
    panel: null,
    activeTab: win.tabId(2),
    tabs: [{}, { blocks: [{ view: 'page', url: 'http://localhost:1/' }] }],
  });
});

describe('with no window and no runtime', () => {
  isolatedTest('no input makes a hook fail, and none starts a runtime', async ({ box }) => {
    const project = new Project(box);
    const hooks = [['brief'], ['snapshot'], ['guard'], ['note', 'done'], ['statusline'], ['ask', 'localhost:1']];
    for (const input of ['', 'not JSON', '[]', '{"cwd": 5, "prompt": {}, "model": []}', '{"cwd": "/no/such"}']) {
      const results = await Promise.all(hooks.map((hook) => project.cli(hook, input, { TILLER_BLOCK: '7' })));
      expect(results.map(({ code }) => code)).toEqual(hooks.map(() => 0));
    }
    // Its input stays open here, as in a script.
    expect(await finish(box.spawn(['brief']))).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/sandbox.*MCP tools/),
    });
    expect(box.runtimePid).toBeUndefined();
  });

  isolatedTest('a prompt that holds a key is stopped, and is stored nowhere', async ({ box }) => {
    const { code, stdout } = await new Project(box).cli(['snapshot'], JSON.stringify({ prompt: `deploy with ${KEY}` }));
    expect([code, JSON.parse(stdout), stdout.includes(KEY)]).toMatchObject([0, { decision: 'block' }, false]);
    expect(existsSync(box.config)).toBe(false);
  });

  isolatedTest("the status line runs the user's own with the same input", async ({ box }) => {
    expect(await new Project(box).cli(['statusline', '--then', 'printf mine:; cat'], '{"a":1}')).toMatchObject({
      code: 0,
      stdout: 'mine:{"a":1}',
    });
  });
});
