import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test as baseTest, expect } from 'vitest';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { ifPresent } from '../../src/core/files.ts';
import { findRuntime } from '../../src/mailbox/launch.ts';
import { Agent, type AgentOptions } from './agent.ts';
import { type Finished, runInProcess } from './in-process.ts';

export const ROOT = join(import.meta.dirname, '../..');
export const DIST = join(ROOT, 'dist');
export const FIXTURES = join(ROOT, 'test/fixtures');
const SCRIPT = join(ROOT, 'dist/tiller.cjs');

/** Commands that do their work in the command line's own process. */
const OWN_PROCESS = ['setup', 'doctor', 'demo', 'edit'];

export type { Finished };

export async function finish(child: ChildProcess): Promise<Finished> {
  const printed = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream]?.setEncoding('utf8').on('data', (text) => {
      printed[stream] += text;
    });
  }
  const [code] = await once(child, 'close');
  return { code, ...printed };
}

/** A scratch HOME and config folder, with everything that a test starts in them. */
export class Sandbox {
  /** The space keeps every test honest about quoting. */
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), 'tiller test-')));
  config = join(this.home, 'config');
  /** The program and its first arguments. */
  tiller = [process.execPath, SCRIPT];
  /** Added to the environment of whatever starts from now on. By default, no adb server of this machine is reached. */
  variables: Record<string, string> = { ADB_SERVER_SOCKET: `localfilesystem:${this.home}/no-adb` };
  readonly #clients: { close(): Promise<unknown> }[] = [];

  constructor() {
    // Without these, fish's first start spends many seconds reading every manual page.
    for (const folder of ['.local/share', '.cache'])
      mkdirSync(this.path(`${folder}/fish/generated_completions`), { recursive: true });
  }

  get env(): Record<string, string> {
    const path = `${dirname(process.execPath)}:${process.env.PATH}`;
    return { HOME: this.home, PATH: path, SHELL: '/bin/bash', TILLER_CONFIG: this.config, ...this.variables };
  }

  get runtimePid(): number | undefined {
    return findRuntime(new ConfigFolder(this.config))?.pid;
  }

  path(relative: string): string {
    return join(this.home, relative);
  }

  write(relative: string, content: string, mode?: number): string {
    mkdirSync(dirname(this.path(relative)), { recursive: true });
    writeFileSync(this.path(relative), content, { mode });
    return this.path(relative);
  }

  read(relative: string): string {
    return readFileSync(this.path(relative), 'utf8');
  }

  settings(settings: object): void {
    this.write('config/settings.json', JSON.stringify(settings));
  }

  useDotfiles(): void {
    cpSync(join(FIXTURES, 'dotfiles'), this.home, { recursive: true });
  }

  /** The files of the config folder that hold this text. */
  filesHolding(text: string): string[] {
    return readdirSync(this.config, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .filter((path) => ifPresent(() => readFileSync(path))?.includes(text));
  }

  spawn(args: string[], env: Record<string, string> = {}, cwd = this.home): ChildProcess {
    const [program = '', ...first] = this.tiller;
    return spawn(program, [...first, ...args], { cwd, env: { ...this.env, ...env } });
  }

  /** Runs the command line as a person, in a process of its own. */
  cli(...args: string[]): Promise<Finished> {
    return finish(this.spawn(args));
  }

  /** Like `cli`, but in the test's process wherever that can be. Not for a command that reads standard input. */
  run(...args: string[]): Promise<Finished> {
    return this.runWith(args);
  }

  runWith(args: string[], env: Record<string, string> = {}, cwd = this.home): Promise<Finished> {
    const isPlain = this.tiller.length === 2 && this.tiller[1] === SCRIPT;
    if (!isPlain || args.some((word) => OWN_PROCESS.includes(word))) return finish(this.spawn(args, env, cwd));
    return runInProcess(SCRIPT, args, { ...this.env, ...env }, cwd);
  }

  async json(...args: string[]) {
    return JSON.parse((await this.run('--json', ...args)).stdout);
  }

  /** Connects the official MCP client to a new `tiller mcp`. */
  async agent(options?: AgentOptions): Promise<Agent> {
    const agent = await Agent.connect(this, options);
    this.own(agent);
    return agent;
  }

  /** A client that outlived the runtime's stop would start another. */
  own(client: { close(): Promise<unknown> }): void {
    this.#clients.push(client);
  }

  async killRuntime(): Promise<void> {
    const pid = this.runtimePid;
    if (!pid) throw new Error('There is no runtime to kill.');
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => this.runtimePid).not.toBe(pid);
  }

  /** Fails the test when the runtime logged a fault of its own. */
  async dispose(): Promise<void> {
    await Promise.all(this.#clients.map((client) => client.close()));
    const run = (...args: string[]) => runInProcess(SCRIPT, args, this.env, this.home);
    await run('runtime', 'stop');
    const log = (await run('log', '10000')).stdout;
    // A program that was told to end may still be writing its last files.
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
    const fault = /^\S+ error (?!.*ENOSPC).*(?:\n .*)*/m.exec(log);
    if (fault) throw new Error(`The runtime logged: ${fault[0]}`);
  }
}

// biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
async function provideBox({}, use: (box: Sandbox) => Promise<void>) {
  const box = new Sandbox();
  await use(box);
  await box.dispose();
}

async function provideAgent({ box }: { box: Sandbox }, use: (agent: Agent) => Promise<void>) {
  await use(await box.agent());
}

/** `test`, with a sandbox of its own as `box`, and an MCP client in that as `agent`. */
export const test = baseTest.extend<{ box: Sandbox; agent: Agent }>({ box: provideBox, agent: provideAgent });

/** Like `test`, but all such tests of a file have the same `box`, runtime and `agent`. */
export const sharedTest = baseTest.extend<{ $file: { box: Sandbox; agent: Agent } }>({
  box: [provideBox, { scope: 'file' }],
  agent: [provideAgent, { scope: 'file' }],
});
