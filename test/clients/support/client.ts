import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { quietly } from '../../../src/core/files.ts';
import { shellQuote } from '../../../src/core/shell-quote.ts';
import { sendSignal } from '../../../src/process/identity.ts';
import { Project } from '../../support/project.ts';
import { type Finished, finish, ROOT, type Sandbox, test as sandboxTest } from '../../support/sandbox.ts';
import { Win } from '../../support/window.ts';
import { Chat } from './chat.ts';
import { Model } from './model.ts';
import { type ClientProfile, PROFILES } from './profiles.ts';

export const INSTALLED = join(ROOT, 'test/clients/node_modules');

/** A real agent client in a sandbox, with a git project to work in and a scripted model to talk to. */
export class Client {
  readonly project: Project;
  readonly #running = new Map<ChildProcess, Promise<Finished>>();
  #win: Win | undefined;

  constructor(
    readonly profile: ClientProfile,
    readonly box: Sandbox,
    readonly model: Model,
  ) {
    if (Object.keys(networkInterfaces()).some((name) => name !== 'lo'))
      throw new Error('A client must have no way to the network. Run these tests with `npm run test:clients`.');
    this.project = new Project(box).commit({ 'src/cart.js': 'export const total = 0;\n' });
    const PATH = `${join(INSTALLED, '.bin')}:${box.env.PATH}`;
    // Each client leaves files in the temporary folder.
    const TMPDIR = box.path('tmp');
    mkdirSync(TMPDIR);
    Object.assign(box.variables, { PATH, TMPDIR, LANG: 'C.UTF-8' }, profile.env(model.url));
    for (const [path, text] of Object.entries(profile.files(model.url, this.project.path))) box.write(path, text);
  }

  async setUp(...flags: string[]): Promise<void> {
    const { code, stderr } = await this.box.cli('setup', this.profile.id, ...flags);
    if (code !== 0) throw new Error(`tiller setup failed: ${stderr}`);
  }

  /** Runs the client's program in the project. */
  run(args: string[], env: Record<string, string> = {}): Promise<Finished> {
    const cwd = this.project.path;
    const child = spawn(this.profile.id, args, {
      cwd,
      env: { ...this.box.env, PWD: cwd, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    const finished = finish(child);
    this.#running.set(child, finished);
    return finished.finally(() => this.#running.delete(child));
  }

  /** Starts a headless run. The test plays the model through `chat`, and `exited` resolves when the run is over. */
  headless(prompt = 'Mend the cart', env: Record<string, string> = {}, args = this.profile.headless(prompt)) {
    const exited = this.run(args, env);
    const lost = exited.then(({ code, stdout, stderr }) => {
      throw new Error(`${this.profile.name} exited with ${code} while the model waited.\n${stdout}${stderr}`);
    });
    return { chat: new Chat(this.model, this.profile, prompt, lost), exited };
  }

  /** The model's side of a conversation that something else starts. */
  chat(prompt: string): Chat {
    return new Chat(this.model, this.profile, prompt);
  }

  async openWindow(): Promise<Win> {
    this.box.write('.bashrc', `PS1='$ '\n`);
    const win = new Win(this.box);
    await win.open();
    this.#win = win;
    return win;
  }

  /** Starts the client's full-screen interface in a new tab, and gives the block. */
  async startIn(win: Win, args = this.profile.fullScreen): Promise<number> {
    const { block } = await win.do(`tab.new:${this.project.path}`);
    await expect.poll(async () => (await win.block(block)).prompts).toBeGreaterThan(0);
    await win.run('send', '--block', block, `${[this.profile.id, ...args].map(shellQuote).join(' ')}\n`);
    await expect.poll(async () => (await win.block(block)).agent).toBe(this.profile.id);
    const screen = () => win.run('read', '--screen', '--block', block);
    await expect.poll(screen, { timeout: 90_000 }).toContain(this.profile.started);
    return block;
  }

  /** What each terminal of the window shows, which is the first thing to look at after a failure. */
  async screens(): Promise<string> {
    const blocks = (await this.#win?.blocks()) ?? [];
    const read = async ({ id }: { id: number }) =>
      `Block ${id}:\n${(await this.box.run('read', '--screen', '--block', String(id))).stdout.trimEnd()}\n`;
    return (await Promise.all(blocks.map(read))).join('\n');
  }

  async close(): Promise<void> {
    for (const { pid } of this.#running.keys()) if (pid) sendSignal(-pid, 'SIGKILL');
    await Promise.all(this.#running.values());
    await this.#endCodexDaemon();
    await this.model.close();
  }

  /** The daemon and its updater outlive every window. The windows go first, since one could start them again. */
  async #endCodexDaemon(): Promise<void> {
    const folder = '.codex/app-server-daemon';
    if (!existsSync(this.box.path(folder))) return;
    await this.box.run('runtime', 'stop');
    for (const name of ['daemon-updater', 'daemon']) {
      const pid = quietly(() => JSON.parse(this.box.read(`${folder}/${name}.pid`)).pid);
      if (pid) sendSignal(-pid, 'SIGKILL');
    }
  }
}

/** `test`, with the named client as `client`. Tiller is not yet set up in it. */
export function testIn(id: ClientProfile['id']) {
  return sandboxTest.extend<{ client: Client }>({
    client: async ({ box, task }, use) => {
      const client = new Client(PROFILES[id], box, await Model.start());
      await use(client);
      if (task.result?.state === 'fail') console.log(await client.screens().catch(String));
      await client.close();
    },
  });
}
