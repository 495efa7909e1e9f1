import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { processFacts } from '../../src/process/system.ts';
import type { Control } from '../../src/window/protocol/messages.ts';
import { needs } from './needs.ts';
import { type Sandbox, test as sandboxTest, sharedTest as sharedSandboxTest } from './sandbox.ts';

export interface BlockState {
  id: number;
  view: string;
  cols: number;
  rows: number;
  tree: { pid: number; name: string }[];
  [field: string]: unknown;
}

/** What the runtime and the browser use while they run. A reset deletes the rest of these folders. */
const IN_USE = {
  '.': /^(config|\.cache|\.pki)$/,
  config: /^(data|mailbox|bin|layouts|goals|events.*|tiller\.log)$/,
  'config/data': /^(?!(snapshots|kept|setup|never-delete|projects)$)/,
};

/** A window, as a script sees it through the command line. */
export class Win {
  /** Its browser has a debugging port, through which a test can be the person. */
  isDebuggable = false;
  /** The last numbers that were given out before this test. */
  #before = { tab: 0, block: 0, seq: 0 };

  constructor(readonly box: Sandbox) {}

  /** The id of this test's nth block, counted from 1. */
  id(nth: number): number {
    return this.#before.block + nth;
  }

  tabId(nth: number): number {
    return this.#before.tab + nth;
  }

  /** What a command prints. It must succeed. */
  async run(...args: (string | number)[]): Promise<string> {
    const { code, stdout, stderr } = await this.box.run(...args.map(String));
    if (code !== 0) throw new Error(`tiller ${args.join(' ')} exited with ${code}: ${stderr}`);
    return stdout;
  }

  /** Stand-ins, which a test puts in `bin`, come first on its PATH. */
  async open(env: Record<string, string> = {}): Promise<void> {
    const { code, stderr } = await this.box.runWith(['open'], {
      PATH: `${this.box.path('bin')}:${this.box.env.PATH}`,
      ...env,
    });
    if (code !== 0) throw new Error(`The window didn't open: ${stderr}`);
    this.isDebuggable = false;
  }

  async openDebuggable(): Promise<void> {
    this.box.settings({ browser: { args: ['--remote-debugging-port=0'] } });
    await this.open();
    rmSync(this.box.path('config/settings.json'));
    this.isDebuggable = true;
  }

  /** Leaves one new tab, in a home folder that holds nothing of an earlier test. */
  async reset(): Promise<void> {
    const { box } = this;
    if (!(await box.json('state')).ok) await this.openDebuggable();
    await this.do('panel.close');
    for (const { approval_id } of (await box.json('approvals')).approvals)
      await this.run('approvals', 'forget', approval_id);
    for (const { id } of (await this.state()).tabs) await this.do(`tab.close:${id}`, '--confirm');
    await this.do('notice.close');
    for (const [folder, inUse] of Object.entries(IN_USE))
      for (const name of readdirSync(box.path(folder)).filter((name) => !inUse.test(name)))
        rmSync(box.path(join(folder, name)), { recursive: true, force: true, maxRetries: 5 });
    writePrompt(box);
    const seq = Number((await this.events(/./)).at(-1)?.seq);
    const { tab, block } = await this.do('tab.new:~');
    this.#before = { tab: tab - 1, block: block - 1, seq };
  }

  /** The ids that an action made. */
  async do(action: string, ...more: string[]): Promise<{ tab: number; block: number }> {
    return JSON.parse((await this.run('do', action, ...more)) || '{}');
  }

  async state() {
    return JSON.parse(await this.run('state'));
  }

  async blocks(): Promise<BlockState[]> {
    return (await this.state()).tabs.flatMap(({ blocks }: { blocks: BlockState[] }) => blocks);
  }

  async block(id: number): Promise<BlockState> {
    const block = (await this.blocks()).find((candidate) => candidate.id === id);
    if (!block) throw new Error(`There is no block ${id}.`);
    return block;
  }

  async ui(): Promise<Control[]> {
    return JSON.parse(await this.run('ui'));
  }

  async control(id: string, block?: number): Promise<Control | undefined> {
    return (await this.ui()).find((control) => control.id === id && (block === undefined || control.block === block));
  }

  /** What the page's own terminal shows. */
  async drawn(block = this.id(1)): Promise<string | undefined> {
    return (await this.control('terminal.input', block))?.value;
  }

  /** Waits until the page shows the very screen that the runtime has, and that matches. */
  async shows(pattern: RegExp, block = this.id(1)): Promise<string> {
    let text = '';
    const agrees = async () => {
      text = (await this.drawn(block)) ?? '';
      expect(text).toMatch(pattern);
      expect(text).toBe((await this.run('read', '--screen', '--block', block)).trimEnd());
      return true;
    };
    await expect.poll(agrees).toBe(true);
    return text;
  }

  /** Types a line, and gives that command's output. */
  async command(line: string, block = this.id(1)): Promise<string> {
    await expect.poll(async () => (await this.block(block)).prompts).toBeGreaterThan(0);
    const { prompts } = await this.block(block);
    await this.run('send', '--block', block, `${line}\n`);
    await expect.poll(async () => (await this.block(block)).prompts).not.toBe(prompts);
    return this.run('read', '--last', '--block', block);
  }

  /** Waits until this many requests wait for the person, and gives the last. */
  async request(count = 1) {
    await this.run('wait', 'approvals.length', count);
    return (await this.state()).approvals.at(-1);
  }

  /** Answers the one request that an agent's call makes, as the person. Gives the call's reply, and that `request`. */
  async answer(verb: 'approve' | 'refuse', call: Promise<object>) {
    const request = await this.request();
    await this.do(`approval.${verb}:${request.approval_id}`);
    return { ...(await call), request };
  }

  /** Those of this test. */
  async events(kind: RegExp): Promise<Record<string, unknown>[]> {
    const lines = (await this.run('events', '--no-follow')).split('\n').filter(Boolean);
    return lines
      .map((line) => JSON.parse(line))
      .filter((event) => event.seq > this.#before.seq && kind.test(event.kind));
  }

  /** The browser that draws the front window. */
  async browserPid(): Promise<number> {
    const [family = []] = await processFacts.families([(await this.state()).hostPid]);
    const browser = family.find(({ args }) => args.join(' ').includes('--app='));
    if (!browser) throw new Error('The window has no browser.');
    return browser.pid;
  }
}

export function pngSize(path: string): { width: number; height: number } {
  const bytes = readFileSync(path.trim());
  expect(bytes.subarray(1, 4).toString()).toBe('PNG');
  return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
}

/** A program that stands in for an agent: it answers each line, and runs one that starts with `!`. */
export function installStandInAgent(box: Sandbox, name = 'claude'): void {
  const script = `#!/bin/sh\necho "${name} is ready $*"\nwhile read -r line; do case $line in '!'*) sh -c "\${line#!}";; *) echo "heard $line";; esac; done\n`;
  box.write(`bin/${name}`, script, 0o755);
}

const writePrompt = (box: Sandbox) => box.write('.bashrc', `PS1='$ '\n`);

/** `test`, with an open headless window as `win`. Its first tab has block 1, in the home folder. */
export const test = sandboxTest.extend<{ win: Win }>({
  win: async ({ box, task, skip }, use) => {
    needs({ task, skip }, 'chromium');
    writePrompt(box);
    const win = new Win(box);
    await win.open();
    await use(win);
  },
});

const sharedWindows = new WeakMap<Sandbox, Win>();

/** Like `test`, but a file's tests share one window, which is reset for each. Ids count on, so use `win.id(1)`. */
export const sharedTest = sharedSandboxTest.extend<{ win: Win }>({
  win: async ({ box, task, skip }, use) => {
    needs({ task, skip }, 'chromium');
    const win = sharedWindows.get(box) ?? new Win(box);
    if (sharedWindows.has(box)) await win.reset();
    else {
      writePrompt(box);
      await win.openDebuggable();
      sharedWindows.set(box, win);
    }
    await use(win);
  },
});
