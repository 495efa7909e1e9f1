import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { shellQuote } from '../src/core/shell-quote.ts';
import { startSshd } from '../test/support/sshd.ts';
import type { Result } from './measure.ts';
import type { Scratch } from './scratch.ts';
import { Cost, type ShellTool, shellTool, type TillerTool, tillerTool, tmuxTool } from './task-tools.ts';

/** One task, done with each tool in the fewest calls that we know of. Each way checks its own result. */
interface Task {
  work: string;
  tiller(call: TillerTool): Promise<void>;
  shell(run: ShellTool): Promise<void>;
  tmux(tmux: ReturnType<typeof tmuxTool>): Promise<void>;
  /** The most that Tiller's replies may add up to. */
  maxBytes?: number;
  /** A way that takes Tiller a call more, and needs no shell script. */
  plainly?: { work: string; tiller(call: TillerTool): Promise<void> };
}

const TESTS = `const { test } = require('node:test');
const assert = require('node:assert');
for (let item = 1; item <= 4000; item++)
  test('prices item ' + item, () => assert.strictEqual(item === 2417 ? 1999 : 2000, 2000));
`;

/** It ends by itself after its one page, so that no tool is left with a server. */
const SERVER = `const server = require('node:http').createServer((_, response) => {
  response.setHeader('connection', 'close').end('<h1>Shop</h1>\\n');
  server.close();
});
setTimeout(() => server.listen(process.argv[2], '127.0.0.1', () => console.log('ready')), 1500);
`;

const BUILD = `let step = 0;
const timer = setInterval(() => {
  console.log('[' + ++step + '/400] Compiling src/module-' + step + '.ts');
  if (step === 400) clearInterval(timer), console.log('Built 400 modules');
}, 50);
`;

function findFailure(scratch: Scratch): Task[] {
  writeFileSync(join(scratch.home, 'prices.test.cjs'), TESTS);
  const command = 'node --test --test-reporter=tap prices.test.cjs';
  assert(Number(scratch.run('bash', '-c', `${command} | wc -l`)) >= 20_000);
  const check = (reply: string) => assert.match(reply, /not ok \d+ - prices item 2417.*1999 !== 2000/s);
  const filtered = `${command} 2>&1 | grep -A12 'not ok'`;
  const foreseen: Task = {
    work: 'Find the failure in 20,000 lines of `node --test`',
    maxBytes: 4000,
    tiller: async (call) => check((await call('os_run', { command, until_done: true })).text),
    shell: async (run) => check(await run(filtered)),
    tmux: async ({ run }) => check(await run(filtered)),
  };
  async function lookThenFilter(run: ShellTool) {
    const end = await run(`${command} >run-$$.log 2>&1; tail -30 run-$$.log; ls run-$$.log`);
    check(end.includes('not ok') ? end : await run(`grep -A12 'not ok' ${/run-\d+\.log/.exec(end)}`));
  }
  const work = 'The same without knowing how the runner marks a failure';
  return [foreseen, { ...foreseen, work, shell: lookThenFilter, tmux: ({ run }) => lookThenFilter(run) }];
}

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function fetchPage(scratch: Scratch): Task {
  writeFileSync(join(scratch.home, 'dev.cjs'), SERVER);
  const check = (reply: string) => assert.match(reply, /<h1>Shop<\/h1>/);
  const script = (port: number) =>
    `node dev.cjs ${port} >${port}.log 2>&1 & curl -s --retry 9 --retry-connrefused 127.0.0.1:${port}`;
  return {
    work: 'Start a dev server and fetch a page',
    tiller: async (call) => check((await call('os_run', { command: script(await freePort()) })).output),
    shell: async (run) => check(await run(script(await freePort()))),
    tmux: async ({ run }) => check(await run(script(await freePort()))),
    plainly: {
      work: 'The same with `until_port`, and the server in a terminal',
      async tiller(call) {
        const port = await freePort();
        await call('os_run', { command: `node dev.cjs ${port}`, until_port: port });
        check((await call('os_run', { command: `curl -s 127.0.0.1:${port}` })).output);
      },
    },
  };
}

/** Each turn needs the answer to the one before and the REPL's variable, so they can't be sent together. */
async function fiveTurns(start: (command: string) => Promise<string>, turn: (line: string) => Promise<string>) {
  const answerIn = (reply: string) => Number(reply.match(/(?<=^(?:>>> )?)\d+$/gm)?.at(-1));
  const first = answerIn(await start(`python3 -quic 'import os, time; x = os.getpid(); print(x)'`));
  for (let round = 2, last = first; round <= 5; round++) {
    last = answerIn(await turn(`time.sleep(0.3); x + ${last}`));
    assert.equal(last, first * round);
  }
}

function useRepl(scratch: Scratch): Task {
  return {
    work: 'Five turns in the Python REPL',
    async tiller(call) {
      let session_id = '';
      await fiveTurns(
        async (command) => {
          const reply = await call('os_run', { command, until: '>>> ' });
          ({ session_id } = reply);
          return reply.output;
        },
        async (text) => (await call('os_send_input', { session_id, text, wait_ms: 9000 })).output,
      );
    },
    // Without a terminal, the REPL has to read a named pipe and write to a file.
    async shell(run) {
      const answer = `until grep -q '>>> $' out; do sleep .1; done; cat out; : >out`;
      scratch.afterwards(() => process.kill(Number(readFileSync(join(scratch.home, 'pid'), 'utf8'))));
      await fiveTurns(
        (command) => run(`mkfifo in; : >out; ${command} <>in >>out 2>&1 & echo $! >pid; ${answer}`),
        (line) => run(`echo ${shellQuote(line)} >in; ${answer}`),
      );
    },
    async tmux({ shell }) {
      const answer = `until tmux capturep -p | grep . | tail -1 | grep -qx '>>>'; do sleep .1; done; tmux capturep -p | grep . | tail -2`;
      const type = (line: string) => shell(`tmux send ${shellQuote(line)} Enter; sleep .1; ${answer}`);
      await fiveTurns(type, type);
    },
  };
}

/** Each command needs what the one before printed. */
function overSsh(home: string): Task {
  const [release, port] = [randomInt(1000, 9999), randomInt(10_000, 60_000)];
  mkdirSync(join(home, `release-${release}`));
  writeFileSync(join(home, `release-${release}`, `worker-${port}.log`), 'out of memory\n');
  async function threeCommands(run: (command: string) => Promise<string>) {
    const folder = /release-\d+/.exec(await run('ls'))?.[0];
    const log = /worker-\d+\.log/.exec(await run(`ls ${folder}`))?.[0];
    assert.match(await run(`tail ${folder}/${log}`), /out of memory/);
  }
  return {
    work: 'Three commands over ssh',
    tiller: (call) => threeCommands(async (it) => (await call('os_run', { command: `ssh far ${it}` })).output),
    shell: (run) => threeCommands((it) => run(`ssh far ${it}`)),
    tmux: ({ run }) => threeCommands((it) => run(`ssh far ${it}`)),
    plainly: {
      work: 'The same in one login, which keeps its folder and variables',
      async tiller(call) {
        await call('os_run', { command: 'ssh far' });
        await threeCommands(async (command) => (await call('os_run', { command })).output);
      },
    },
  };
}

function awaitBuild(scratch: Scratch): Task {
  writeFileSync(join(scratch.home, 'build.cjs'), BUILD);
  const check = (reply: string) => assert.match(reply, /Built 400 modules\nexit 0/);
  const filtered = '(node build.cjs; echo exit $?) 2>&1 | tail';
  return {
    work: 'Wait for a chatty 20-second build',
    async tiller(call) {
      const { text, exit_code } = await call('os_run', { command: 'node build.cjs', until_done: true, max_bytes: 400 });
      assert(exit_code === 0 && text.includes('Built 400 modules'));
    },
    shell: async (run) => check(await run(filtered)),
    tmux: async ({ run }) => check(await run(filtered)),
  };
}

async function compare(scratch: Scratch, task: Task): Promise<Result[]> {
  const [ours, shell, tmux, plainly] = [new Cost(), new Cost(), new Cost(), new Cost()];
  await Promise.all([
    task.tiller(await tillerTool(scratch, ours)),
    task.shell(shellTool(scratch, shell)),
    task.tmux(tmuxTool(scratch, tmux)),
  ]);
  const { work, maxBytes = Infinity } = task;
  const lead = Math.min(shell.calls, tmux.calls) - ours.calls;
  const result = {
    work,
    tiller: `${ours}`,
    beside: `shell tool, ${shell}; tmux, ${tmux}`,
    outcome: lead === 0 ? 'a tie in calls' : lead > 0 ? 'fewer calls' : 'more calls',
    target: `no more calls${task.maxBytes ? `, under ${maxBytes / 1000} KB read` : ''}`,
    met: lead >= 0 && ours.read < maxBytes,
  };
  if (!task.plainly) return [result];
  await task.plainly.tiller(await tillerTool(scratch, plainly));
  return [result, { work: task.plainly.work, tiller: `${plainly}`, beside: '', outcome: '', target: 'reported' }];
}

export async function tasks(scratch: Scratch): Promise<Result[]> {
  const sshd = await startSshd();
  scratch.afterwards(() => sshd.stop());
  scratch.env.PATH = `${sshd.bin}:${scratch.env.PATH}`;
  // Python 3.13's own editor redraws the line at each key, which no tool should be charged for.
  scratch.env.PYTHON_BASIC_REPL = '1';
  const all = [...findFailure(scratch), fetchPage(scratch), useRepl(scratch), overSsh(sshd.home), awaitBuild(scratch)];
  const results: Result[] = [];
  for (const task of all) results.push(...(await compare(scratch, task)));
  return results;
}
