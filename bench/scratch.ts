import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

/** The benchmark runs from bench/.build, and the soak from soak/.build. */
export const ROOT = join(import.meta.dirname, '../..');
export const TILLER = join(ROOT, 'dist/tiller.cjs');

export interface Reply {
  ok: boolean;
  session_id: string;
  output: string;
  done: boolean;
  state: string;
  exit_code: number | null;
  has_more: boolean;
  next_seq: number;
  next_offset: number;
  command_id: string | null;
  matches?: { line: number; text: string }[];
  goal_id?: string;
  proof?: string;
}

export type Call = (name: string, args: Record<string, unknown>) => Promise<Reply>;

/** Runs a command, and gives each reply until it has succeeded and all its output has been read. */
export async function* pages(call: Call, run: Record<string, unknown>, max_bytes: number): AsyncGenerator<Reply> {
  let reply = await call('os_run', { ...run, max_bytes });
  const { session_id } = reply;
  for (yield reply; reply.exit_code === null || reply.has_more; yield reply) {
    const cursor = { since_seq: reply.next_seq, since_offset: reply.next_offset };
    reply = await call('os_read_output', { session_id, ...cursor, wait_ms: 10_000, max_bytes });
  }
  assert(reply.exit_code === 0);
}

/** An empty HOME and config folder for one row, and the programs that run in it. */
export class Scratch {
  readonly home = mkdtempSync(join(tmpdir(), 'tiller-bench-'));
  /** Little is inherited: some variables, such as NODE_EXTRA_CA_CERTS, slow down every start of Node. */
  readonly env: Record<string, string> = {
    HOME: this.home,
    PATH: process.env.PATH ?? '',
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    DO_NOT_TRACK: '1',
    CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
    CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1',
  };
  readonly #cleanUps: (() => unknown)[] = [];

  run(program: string, ...args: string[]): string {
    return execFileSync(program, args, { cwd: this.home, env: this.env, encoding: 'utf8', maxBuffer: 2 ** 28 });
  }

  tiller(...args: string[]): string {
    return this.run(process.execPath, TILLER, ...args);
  }

  async connect(...args: string[]): Promise<Client> {
    const client = new Client({ name: 'bench', version: '1' });
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, cwd: this.home, env: this.env, stderr: 'ignore' }),
    );
    this.afterwards(() => client.close());
    return client;
  }

  /** Connects to `tiller mcp`, and gives the function that calls a tool. */
  async agent(): Promise<Call> {
    const client = await this.connect(TILLER, 'mcp');
    return async (name, args) => {
      const [block] = (await client.callTool({ name, arguments: args })).content;
      assert(block?.type === 'text');
      const reply: Reply = JSON.parse(block.text);
      if (!reply.ok) assert.fail(block.text);
      return reply;
    };
  }

  afterwards(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  async dispose(): Promise<void> {
    for (const cleanUp of this.#cleanUps) await cleanUp();
    this.tiller('runtime', 'stop');
    rmSync(this.home, { recursive: true, force: true });
  }
}
