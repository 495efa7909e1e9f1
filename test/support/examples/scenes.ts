import { join } from 'node:path';
import { expect } from 'vitest';
import { shellQuote } from '../../../src/core/shell-quote.ts';
import { FIXTURES } from '../sandbox.ts';
import type { BlockState } from '../window.ts';
import type { Stage } from './stage.ts';

/** Brings about what a command takes for granted. A value that it gives replaces what the pattern matched. */
type Scene = (stage: Stage, matched: string) => Promise<string | number | undefined>;

async function blocksInView(stage: Stage): Promise<BlockState[]> {
  await stage.openWindow();
  const { tabs, activeTab } = await stage.win.state();
  return tabs.find(({ id }: { id: number }) => id === activeTab).blocks;
}

async function terminalWith(stage: Stage, action: string): Promise<number> {
  await stage.openWindow();
  const { block } = await stage.win.do(action);
  await stage.win.command('true', block);
  return block;
}

const breakCart = ({ box }: Stage) =>
  void box.write('shop/src/cart.cjs', box.read('shop/src/cart.cjs').replace(' * item.quantity', ''));

/** An earlier example may have refused just this. */
async function deleteAsAgent(stage: Stage, what: string): Promise<void> {
  const { approvals } = await stage.box.json('approvals');
  for (const { approval_id } of approvals) await stage.box.run('approvals', 'forget', approval_id);
  const asked = await stage.shell(`CLAUDECODE=1 tiller session exec --json --timeout-ms 0 'rm ${what}'`);
  await stage.box.run('approve', JSON.parse(asked.printed).approval_id);
  const { code, printed } = await stage.shell(`CLAUDECODE=1 tiller session exec 'rm ${what}'`);
  expect(code, printed).toBe(0);
}

const SCENES: [RegExp, Scene][] = [
  [/localhost:\d|page\.open:\d/, async (stage) => void (await stage.serveApp())],
  [
    /(?<=--block )\d+/,
    async (stage, id) =>
      (await blocksInView(stage)).some((block) => block.id === Number(id)) ? id : terminalWith(stage, 'block.split'),
  ],
  [
    /^tiller send (?!--block)/,
    async (stage) => {
      const terminal = (await blocksInView(stage)).find(({ view }) => view === 'terminal');
      await stage.win.do(`block.focus:${terminal?.id}`);
    },
  ],
  [
    /^tiller doctor android/,
    async ({ lab }, command) => {
      await lab.android();
      return `ADB_SERVER_SOCKET=tcp:127.0.0.1:${(await lab.adb()).port} ${command}`;
    },
  ],
  [
    /^tiller session read s1 --until 'listening on'/,
    async (stage) =>
      void (await stage.shell("tiller session exec --session-id s1 'echo listening on 1, with no error'")),
  ],
  // The examples have no terminal at which to answer its question.
  [/^tiller setup$/, async () => 'tiller setup --yes'],
  [/^tiller doctor clients/, async (stage) => void (await stage.shell('tiller setup claude'))],
  [/^tiller goal start 'Make the cart count quantities'/, async (stage) => breakCart(stage)],
  [
    /^tiller goal run .*/,
    async (stage, words) => {
      const mend = `cp ${shellQuote(join(FIXTURES, 'docs-shop/src/cart.cjs'))} src/`;
      for (const name of ['claude', 'codex', 'aider'])
        stage.box.write(`headless/${name}`, `#!/bin/sh\n${mend}\n`, 0o755);
      breakCart(stage);
      // With --copy, the project itself would stay broken for the examples that follow.
      return `PATH=~/headless:"$PATH" ${words} && ${mend}`;
    },
  ],
  [
    /^tiller (approvals$|approve |refuse |approvals forget)/,
    async (stage, words) => {
      // Each answer needs a request of its own.
      const command = words.endsWith('approvals') ? 'rm -r src' : `rm -r src # ${crypto.randomUUID()}`;
      await stage.shell(`CLAUDECODE=1 tiller session exec --json --timeout-ms 0 '${command}'`);
    },
  ],
  [
    /(?<=^tiller (approve|refuse|approvals forget) )a\d+/,
    async ({ box }) => (await box.json('approvals')).approvals.at(-1).approval_id,
  ],
  [/^tiller undo$/, async (stage) => void (await deleteAsAgent(stage, '-r src'))],
  [
    /(?<=^tiller undo )\w+(?= src\/cart\.ts)/,
    async (stage) => {
      stage.box.write('shop/src/cart.ts', 'export {};\n');
      await deleteAsAgent(stage, 'src/cart.ts');
      return JSON.parse((await stage.shell('tiller --json undo')).printed).id;
    },
  ],
  [/(?<=--wda-url )\S+/, async ({ lab }) => (await lab.ios()).wda.url],
  [/'Terminal input'/, async (stage) => void (await terminalWith(stage, 'tab.new'))],
  [
    /^tiller (type|key) search /,
    async (stage) => {
      if (!(await blocksInView(stage)).some(({ view }) => view === 'settings'))
        await stage.win.do('view.open:settings');
    },
  ],
  [
    /^tiller wait tabs.0.signal done/,
    async ({ win }) => void (await win.run('signal', 'done', '--block', String((await win.blocks())[0]?.id))),
  ],
  [
    /--control confirm\.yes/,
    async (stage) => {
      const block = await terminalWith(stage, 'tab.new');
      await stage.win.run('send', 'cat\\n');
      await expect.poll(async () => (await stage.win.block(block)).running).toBe('cat');
      await stage.win.do('block.close');
    },
  ],
  [
    /^tiller prompt .* --block \d+/,
    async ({ win }, command) => {
      const block = command.split(' ').at(-1) ?? '';
      await win.do('agent.claude', '--block', block);
      await expect.poll(() => win.run('read', '--block', block)).toMatch(/is ready/);
    },
  ],
  [
    /(?<=snapshots (restore|diff) )\S+/,
    async (stage) => {
      await stage.shell('echo PORT=3000 > .env; tiller snapshots take');
      return JSON.parse((await stage.shell('tiller snapshots list')).printed)[0].id;
    },
  ],
  [
    /(?<=goal update g1 .*"command_id":")[^"]+/,
    async ({ box }) => (await box.json('session', 'exec', '--goal-id', 'g1', 'true')).command_id,
  ],
];

/** Gives the command as it is to be run. */
export async function setScenes(stage: Stage, example: string): Promise<string> {
  let command = example;
  for (const [pattern, scene] of SCENES) {
    const matched = pattern.exec(command)?.[0];
    const value = matched && (await scene(stage, matched));
    if (value) command = command.replace(pattern, String(value));
  }
  return command;
}
