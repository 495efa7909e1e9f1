import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { shellQuote } from '../src/core/shell-quote.ts';
import { size } from './measure.ts';
import { type Reply, type Scratch, TILLER } from './scratch.ts';

/** As much as Claude Code's own shell tool returns. */
const SHELL_CHARACTERS = 30_000;

/** What a task has cost a model: its calls, the arguments that it wrote, and the replies that it read. */
export class Cost {
  calls = 0;
  sent = 0;
  read = 0;

  count(args: object, reply: string): void {
    this.calls++;
    this.sent += Buffer.byteLength(JSON.stringify(args));
    this.read += Buffer.byteLength(reply);
  }

  toString(): string {
    return `${this.calls} ${this.calls === 1 ? 'call' : 'calls'}, ${size(this.sent)} + ${size(this.read)}`;
  }
}

export type TillerTool = (name: string, args: Record<string, unknown>) => Promise<Reply & { text: string }>;
export type ShellTool = (command: string) => Promise<string>;

export async function tillerTool(scratch: Scratch, cost: Cost): Promise<TillerTool> {
  const client = await scratch.connect(TILLER, 'mcp');
  return async (name, args) => {
    const [block] = (await client.callTool({ name, arguments: args })).content;
    assert(block?.type === 'text' && block.text.startsWith('{"ok":true'), JSON.stringify(block));
    cost.count(args, block.text);
    return { ...JSON.parse(block.text), text: block.text };
  };
}

/** Runs each command in a new bash without a terminal, waits for its end, and cuts the middle out of a long output. */
export function shellTool({ home, env }: Pick<Scratch, 'home' | 'env'>, cost: Cost): ShellTool {
  return async (command) => {
    const bash = spawn('bash', ['-c', `exec 2>&1; ${command}`], {
      cwd: home,
      env,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const [output, [code]] = await Promise.all([text(bash.stdout), once(bash, 'exit')]);
    const half = SHELL_CHARACTERS / 2;
    const kept = output.length > SHELL_CHARACTERS ? `${output.slice(0, half)}\n…\n${output.slice(-half)}` : output;
    const reply = `${kept.trimEnd()}${code === 0 ? '' : `\nExit code ${code}`}`;
    cost.count({ command }, reply);
    return reply;
  };
}

/** tmux, driven through the shell tool. Its server is private, and is already running, as Tiller's runtime is. */
export function tmuxTool(scratch: Scratch, cost: Cost) {
  const tmux = (...args: string[]) => scratch.run('tmux', '-S', socket, ...args);
  const socket = join(scratch.home, `tmux-${crypto.randomUUID().slice(0, 8)}`);
  tmux('-f', '/dev/null', 'new-session', '-d', '-x', '120', '-y', '50', 'PS1="$ " exec bash --norc');
  scratch.afterwards(() => tmux('kill-server'));
  const shell = shellTool({ home: scratch.home, env: { ...scratch.env, TMUX: `${socket},0,0` } }, cost);
  return {
    shell,
    /** Types a command, waits for its end, and gives the screen with nothing else on it. */
    run: (command: string) =>
      shell(`tmux send ${shellQuote(`clear; ${command}; tmux wait -S d`)} Enter \\; wait d \\; capturep -p`),
  };
}
