import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import type { Agent } from '../agent.ts';
import type { Lab } from '../lab.ts';
import { Project } from '../project.ts';
import { FIXTURES, ROOT, type Sandbox } from '../sandbox.ts';
import { installStandInAgent, Win } from '../window.ts';

/** Where a page's examples run: a person's bash and an MCP client, in the git project `~/shop`. */
export class Stage {
  readonly box: Sandbox;
  readonly win: Win;
  readonly env: Record<string, string>;
  readonly #bash;
  readonly #exitCodes;

  private constructor(
    readonly lab: Lab,
    readonly agent: Agent,
    /** Stands for 3000. */
    readonly port: number,
  ) {
    const { box } = lab;
    this.box = box;
    this.win = new Win(box);
    this.env = {
      ...box.env,
      PATH: `${box.path('bin')}:${box.env.PATH}`,
      PORT: String(port),
      EDITOR: 'true',
      TMPDIR: box.path('t'),
      npm_config_prefix: box.path('global'),
      npm_config_offline: 'true',
      npm_config_update_notifier: 'false',
    };
    this.#bash = spawn('bash', ['-o', 'pipefail'], { cwd: box.path('shop'), env: this.env, detached: true });
    this.#exitCodes = createInterface(this.#bash.stdout)[Symbol.asyncIterator]();
    const closed = once(this.#bash, 'close');
    box.own({
      close: () => {
        // Its group has the app's server, and any example that hangs.
        if (this.#bash.pid && this.#bash.exitCode === null) process.kill(-this.#bash.pid, 'SIGKILL');
        return closed;
      },
    });
  }

  static async set(lab: Lab): Promise<Stage> {
    const { box } = lab;
    cpSync(join(FIXTURES, 'docs-shop'), box.path('shop'), { recursive: true });
    const shop = new Project(box).commit({});
    mkdirSync(box.path('t'));
    symlinkSync(box.home, box.path('code'));
    for (const name of ['claude', 'codex', 'gemini']) installStandInAgent(box, name);
    box.write('bin/make', '#!/bin/sh\necho "make $*"\n', 0o755);
    symlinkSync(join(ROOT, 'dist/tiller.cjs'), box.path('bin/tiller'));
    return new Stage(lab, await box.agent({ cwd: shop.path }), await freePort());
  }

  get url(): string {
    return `http://localhost:${this.port}`;
  }

  /** The folder and variables carry over to the next command. */
  async shell(command: string): Promise<{ code: number; printed: string }> {
    this.#bash.stdin.write(`{ ${command}\n} </dev/null >~/printed 2>&1; echo $?\n`);
    const { value } = await this.#exitCodes.next();
    return { code: Number(value), printed: this.box.read('printed') };
  }

  async openWindow(): Promise<void> {
    if ((await this.box.cli('state')).code !== 0) expect(await this.shell('tiller open')).toMatchObject({ code: 0 });
  }

  async serveApp(): Promise<void> {
    if (await isListening(this.port)) return;
    await this.shell('node ~/shop/src/server.cjs >/dev/null 2>&1 &');
    await expect.poll(() => isListening(this.port)).toBe(true);
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
