import { expect } from 'vitest';
import type { Win } from '../support/window.ts';
import type { Chat } from './support/chat.ts';
import { type Client, testIn } from './support/client.ts';

const test = testIn('codex');

/** The status line of a window that takes prompts. */
const READY = /default · /;

/** A window of Tiller's, with Codex's full-screen interface in its tabs. */
class CodexTabs {
  private constructor(
    private readonly client: Client,
    readonly win: Win,
  ) {}

  static async open(client: Client): Promise<CodexTabs> {
    // The profile allows Tiller's tools by a flag, which would keep Codex from its shared daemon.
    const table = '[mcp_servers.tiller]\n';
    const config = client.box.read('.codex/config.toml');
    client.box.write('.codex/config.toml', config.replace(table, `${table}default_tools_approval_mode = "approve"\n`));
    return new CodexTabs(client, await client.openWindow());
  }

  async start(args: string[] = [], ready = READY): Promise<number> {
    const block = await this.client.startIn(this.win, args);
    await expect.poll(() => this.#screen(block)).toMatch(ready);
    return block;
  }

  /** Presses keys, and waits for what they should bring up. */
  async press(block: number, keys: string, shown: RegExp): Promise<void> {
    await this.win.run('send', '--block', block, keys);
    await expect.poll(() => this.#screen(block)).toMatch(shown);
  }

  async startAndTrustHooks(): Promise<number> {
    const block = await this.start([], /2\. Trust all/);
    await this.press(block, '2', /› 2\. Trust all/);
    await this.press(block, '\r', READY);
    return block;
  }

  async beginConversation(block: number): Promise<void> {
    // Codex refuses the command until the hook that reported the turn's end has exited.
    await expect.poll(() => this.#screen(block)).toMatch(/Worked for/);
    await this.press(block, '/new', /› \/new/);
    await this.press(block, '\r', /› 1\. Use current Git worktree/);
    await this.press(block, '\r', /^(?!.*(Use current Git worktree|Worked for)).*default · /s);
  }

  /** Sends a prompt, and waits until the model has it. `brief` is the block that the model is told it is in. */
  async prompt(block: number, text: string) {
    const turn = this.client.box.json('prompt', '--block', String(block), '--timeout', '200', text);
    const chat = this.client.chat(text);
    const request = await Promise.race([chat.request(), turn.then((reply) => expect.fail(JSON.stringify(reply)))]);
    const finish = async () => {
      await chat.say(`${text}: done.`);
      expect(await turn).toMatchObject({ status: 'done', message: `${text}: done.` });
    };
    return { chat, turn, finish, brief: Number(/runs in block (\d+)/.exec(request.raw)?.[1]) || undefined };
  }

  /** The block that `window_run` takes for the chat's own, and so opens another beside. */
  async blockOf(chat: Chat): Promise<number | undefined> {
    const { block } = await chat.call('window_run', { command: 'true', keep: true });
    const tabs: { blocks: { id: number }[] }[] = (await this.win.state()).tabs;
    await this.win.do(`block.close:${block}`, '--confirm');
    return tabs.find(({ blocks }) => blocks.some(({ id }) => id === block))?.blocks.find(({ id }) => id !== block)?.id;
  }

  async statuses(): Promise<Record<number, string>> {
    const agents: { block: number; status: string }[] = (await this.client.box.json('agents')).agents;
    return Object.fromEntries(agents.map(({ block, status }) => [block, status]));
  }

  #screen(block: number): Promise<string> {
    return this.win.run('read', '--screen', '--block', block);
  }
}

/** Only under a shared daemon does Codex's shell have the variables of another block. */
async function expectDaemonOf(block: number, chat: Chat) {
  expect(await chat.shell('echo "daemon of $TILLER_BLOCK."')).toContain(`daemon of ${block}.`);
}

test('windows that share a daemon are each their own client, in their own block', async ({ client, box }) => {
  await client.setUp();
  const tabs = await CodexTabs.open(client);
  const first = await tabs.startAndTrustHooks();
  const second = await tabs.start();
  const third = await tabs.start();

  // All are in one folder. They begin out of order, and two of them at once.
  const two = await tabs.prompt(second, 'Mend the cart');
  expect(two.brief).toBe(second);
  expect(await tabs.statuses()).toEqual({ [first]: 'idle', [second]: 'working', [third]: 'idle' });
  await expectDaemonOf(first, two.chat);
  const [one, three] = await Promise.all([tabs.prompt(first, 'Mend the till'), tabs.prompt(third, 'Mend the door')]);
  expect([undefined, first]).toContain(one.brief);
  expect([undefined, third]).toContain(three.brief);
  expect(await tabs.blockOf(one.chat)).toBe(first);
  expect(await tabs.blockOf(two.chat)).toBe(second);

  const moved = await one.chat.call('os_run', { command: 'cd src' });
  const stayed = await two.chat.call('os_run', { command: 'pwd' });
  expect(stayed.output).toBe(`${client.project.path}\n`);
  expect(JSON.stringify(await two.chat.call('os_list_sessions'))).toContain(`"${moved.session_id}"`);
  const named = (chat: Chat) => chat.call('os_run', { command: 'true', client_id: 'both' });
  expect((await named(one.chat)).session_id).toBe((await named(two.chat)).session_id);
  await three.finish();
  await one.finish();

  await tabs.win.do(`block.close:${first}`, '--confirm');
  await expect.poll(() => tabs.statuses()).toEqual({ [second]: 'working', [third]: 'idle' });
  expect(await two.chat.call('os_run', { command: 'true' })).toMatchObject({ session_id: stayed.session_id });
  expect(await tabs.blockOf(two.chat)).toBe(second);
  expect(await two.chat.shell('touch ~/stray')).toContain('outside the project');
  await expect.poll(() => tabs.win.events(/guard.refused/)).toMatchObject([{ block: second }]);
  await two.finish();

  await tabs.beginConversation(third);
  const next = await tabs.prompt(third, 'Mend the roof');
  expect(await tabs.blockOf(next.chat)).toBe(third);
  await next.finish();

  // A conversation in another project has that folder, its fence and its policy.
  const depot = box.path('depot');
  box.write('depot/.git/HEAD', 'ref: refs/heads/main\n');
  box.write('depot/.codex/config.toml', '[shell_environment_policy.set]\nPLACE = "depot"\n');
  const trusted = `[projects."${depot}"]\ntrust_level = "trusted"\n`;
  box.write('.codex/config.toml', `${box.read('.codex/config.toml')}\n${trusted}`);
  const fourth = await tabs.start(['-C', depot]);
  const four = await tabs.prompt(fourth, 'Count the stock');
  await expectDaemonOf(first, four.chat);
  expect((await four.chat.call('os_run', { command: 'echo "$PLACE $PWD"' })).output).toBe(`depot ${depot}\n`);
  expect(await four.chat.call('os_run', { command: 'touch ../shop/a' })).toMatchObject({ error: 'guard_refused' });
  expect(await four.chat.shell('touch ../shop/a')).toContain(`outside the project ${depot}`);
  await four.finish();
});

test('without its hooks, a conversation of the daemon is still found in its block', async ({ client, box }) => {
  await client.setUp();
  box.write('.codex/hooks.json', '{}');
  const tabs = await CodexTabs.open(client);
  const first = await tabs.start();
  const second = await tabs.start();
  await tabs.start();
  const { chat, turn } = await tabs.prompt(second, 'Mend the cart');
  await expectDaemonOf(first, chat);
  expect(await tabs.blockOf(chat)).toBe(second);
  await chat.say('Mended.');
  expect(await turn).toMatchObject({ status: 'done' });
});

test('without the daemon too, the first prompt of each conversation waits for its turn', async ({ client }) => {
  await client.setUp();
  const tabs = await CodexTabs.open(client);
  const block = await tabs.start(client.profile.fullScreen);
  const first = await tabs.prompt(block, 'Mend the cart');
  expect(first.brief).toBe(block);
  expect(await tabs.statuses()).toEqual({ [block]: 'working' });
  await first.finish();
  await tabs.beginConversation(block);
  await (await tabs.prompt(block, 'Mend the till')).finish();
});

test('the guard refuses a shell that Codex could type into unseen, and no other', async ({ client, box }) => {
  await client.setUp();
  // This model makes plain function calls.
  const { chat, exited } = client.headless('Mend', {}, [...client.profile.headless('Mend'), '-m', 'gpt-5.5']);
  const run = async (cmd: string, more = {}) => (await chat.use({ name: 'exec_command', args: { cmd, ...more } })).text;
  // The first call's folder must not become the project.
  box.write('depot/stock', '');
  expect(await run('rm stock', { workdir: box.path('depot') })).toContain('outside the project');
  for (const cmd of ['bash', 'cd src && env A=1 /bin/sh -i'])
    expect(await run(cmd, { tty: true }), cmd).toContain("couldn't see what you would type");
  const others = "bash --version && echo true | sh && sh < /dev/null && bash -c 'true'";
  expect(await run(others)).toContain('exited with code 0');

  const started = await run('cat', { tty: true, yield_time_ms: 250 });
  const session_id = Number(/session ID (\d+)/.exec(started)?.[1]);
  await chat.use({ name: 'write_stdin', args: { session_id, chars: '\x04' } });
  await chat.say('Done');
  // One for each command. When there is another, Codex has gained a hook for `write_stdin`.
  expect((await exited).stderr.match(/^hook: PreToolUse$/gm)).toHaveLength(5);
});
