import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { TWENTY_LINES } from '../support/project.ts';
import type { Chat } from './support/chat.ts';
import { testIn } from './support/client.ts';

const test = testIn('claude');

async function edit(chat: Chat, file_path: string, old_string: string, new_string: string): Promise<void> {
  await chat.use({ name: 'Read', args: { file_path } });
  await chat.use({ name: 'Edit', args: { file_path, old_string, new_string } });
}

test('a turn in a copy, from the brief to the merge', async ({ client, box, client: { project } }) => {
  project.commit({ 'cart.txt': TWENTY_LINES, 'notes.txt': 'old\n', '.gitignore': 'local\n' });
  project.write('local', 'not in git');
  box.settings({ guard: { neverDelete: true }, copies: { setup: 'cp "$TILLER_ROOT/local" .' } });
  box.write('config/agents.json', JSON.stringify({ claude: { command: 'claude --permission-mode acceptEdits' } }));
  await client.setUp();
  const win = await client.openWindow();
  await win.do('tab.new:shop');
  const { block } = await win.do('copy.new:totals');
  const path = box.path('.local/share/tiller/copies/shop-totals');
  const copy = { path, branch: 'tiller/totals', root: project.path };
  expect(await win.block(block)).toMatchObject({ cwd: path, copy });
  await expect.poll(() => readFileSync(`${path}/local`, 'utf8')).toBe('not in git');
  await win.run('wait', 'tabs.2.blocks.0.prompts', '2');
  await win.do('agent.claude');
  await win.run('wait', 'tabs.2.blocks.0.agent', 'claude');

  const prompted = box.run('prompt', 'Count the totals');
  const chat = client.chat('Count the totals');
  expect((await chat.request()).holds(`runs in block ${block} of Tiller`)).toBe(true);
  await edit(chat, `${path}/cart.txt`, 'line-2.', 'good');
  await edit(chat, `${path}/cart.txt`, 'line-19.', 'bad');
  await edit(chat, `${path}/notes.txt`, 'old', 'new');
  expect(await chat.shell('rm notes.txt')).toContain('Tiller');
  const asked = chat.shell('node -p 6*7');
  await win.run('wait', 'tabs.2.signal', 'waiting');
  expect(await win.block(block)).toMatchObject({
    agentBusy: true,
    agentStatus: 'waiting',
    refusal: expect.stringContaining('rm notes.txt'),
    numbers: { lastTool: 'Bash' },
  });
  expect(await win.control('refusal.dismiss')).toMatchObject({ block });
  await win.shows(/Do you want to proceed\?/, block);
  expect(await box.json('do', 'review.tell:not now')).toMatchObject({ error: 'agent_waiting' });
  await win.run('send', '1');
  expect(await asked).toContain('42');
  await chat.say('All done.');
  expect(await prompted).toMatchObject({ code: 0, stdout: 'All done.\n' });
  const numbers = { model: expect.any(String), contextPercent: expect.any(Number), costUsd: expect.any(Number) };
  await expect.poll(() => win.block(block)).toMatchObject({ agentBusy: false, signal: 'done', numbers });
  await win.shows(/% of context · \$/, block);
  expect((await win.events(/^signal/)).map(({ signal }) => signal)).toEqual(['waiting', null, 'done']);

  const review = (await win.do('view.open:review')).block;
  await win.do('review.accept:cart.txt#1');
  expect(await win.run('read')).toMatch(
    /^cart\.txt#1 \(accepted\)\n.*\+good\n.*^cart\.txt#2\n.*\+bad\n.*^notes\.txt#1\n/ms,
  );
  await win.do('review.put-back:cart.txt#2');
  await win.do('review.tell:Thank you');
  expect((await chat.request()).holds('Thank you')).toBe(true);
  await chat.say('Gladly.');
  await expect.poll(() => win.block(block)).toMatchObject({ agentBusy: false });
  await win.do(`block.focus:${review}`);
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
    { kind: 'snapshot.taken', cwd: path, prompt: 'Count the totals', files: 5, block, window: 'main' },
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

test('two agents signal on their own tabs, and a turn ends however it is cut short', async ({ client, box }) => {
  await client.setUp();
  const win = await client.openWindow();
  const first = await client.startIn(win, ['--permission-mode', 'default']);
  const second = await client.startIn(win, ['--permission-mode', 'default']);
  await win.do('tab.go:1');
  const prompt = (block: number, text: string) => box.json('prompt', text, '--block', String(block));
  const [one, two] = [client.chat('The first task'), client.chat('The second task')];

  const [done, asking] = [prompt(first, 'The first task'), prompt(second, 'The second task')];
  await one.say('Done.');
  expect(await done).toMatchObject({ status: 'done' });
  const asked = two.shell('node -p 6*7');
  await win.run('wait', 'tabs.2.signal', 'waiting');
  expect(await win.state()).toMatchObject({ agentBusy: false, tabs: [{ signal: null }, { signal: 'done' }, {}] });
  expect((await box.json('agents')).agents).toMatchObject([
    { block: second, status: 'waiting' },
    { block: first, status: 'idle' },
  ]);
  await win.run('press', 'agents.list');
  const items = (await win.ui()).filter(({ kind }) => kind === 'item');
  expect(items).toMatchObject([second, first].map((id) => ({ name: 'Claude Code · shop', action: `agents.go:${id}` })));
  await win.run('key', `agents.go:${second}`, 'Enter');
  expect(await win.state()).toMatchObject({ activeBlock: second, agentBusy: true });
  await win.shows(/Do you want to proceed\?/, second);
  await win.run('send', '1');
  await asked;
  await two.say('Done.');
  expect(await asking).toMatchObject({ status: 'done' });

  await win.do('tab.go:2');
  const during = async (text: string, event: (turn: Promise<unknown>) => Promise<unknown>) => {
    const turn = prompt(first, text);
    await expect.poll(async () => (await one.request()).holds(text)).toBe(true);
    expect(await win.state()).toMatchObject({ agentBusy: true });
    expect(await prompt(first, 'again')).toMatchObject({ error: 'agent_busy' });
    await event(turn);
    const reply = await turn;
    expect(await win.state()).toMatchObject({ agentBusy: false });
    return reply;
  };
  // It sends a refused request again in simpler forms, before it gives up.
  const refuseAll = async (turn: Promise<unknown>) => {
    for (const over = turn.then(() => undefined); ; ) {
      const request = await Promise.race([one.request(), over]);
      if (!request) return;
      request.refuse();
    }
  };
  const pressEscape = () => one.shell('true').then(() => win.run('key', 'terminal.input', 'Escape'));
  expect(await during('Think', pressEscape)).toMatchObject({ status: 'interrupted' });
  expect(await during('Fail', refuseAll)).toMatchObject({ status: 'failed' });
  const pid = Object((await win.block(first)).tree[0]).children[0].pid;
  expect(await during('Die', async () => process.kill(pid, 'SIGKILL'))).toMatchObject({ status: 'exited' });
  expect(await win.block(first)).toMatchObject({ agent: null, numbers: null });
  expect(await prompt(first, 'touch ran')).toMatchObject({ error: 'agent_not_found' });
});
