import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { faster, median, ms, type Result, repeat, sideBySide, timed } from './measure.ts';
import { pages, type Scratch } from './scratch.ts';

const LINES = 1_000_000;
const PAGE_BYTES = 4 * 2 ** 20;

/** A private tmux server. `run` types a command, waits for its end and captures the pane, all in one call. */
function startTmux(scratch: Scratch) {
  assert(spawnSync('tmux', ['-V']).status === 0, 'This row needs tmux: apt install tmux.');
  const config = join(scratch.home, 'tmux.conf');
  writeFileSync(config, `set -g history-limit ${LINES * 1.1}\n`);
  const tmux = (...args: string[]) =>
    scratch.run('tmux', '-S', join(scratch.home, 'tmux.socket'), '-f', config, ...args);
  tmux('new-session', '-d', '-x', '120', '-y', '30', 'bash');
  scratch.afterwards(() => tmux('kill-server'));
  return {
    tmux,
    run: (command: string, ...capture: string[]) =>
      tmux(
        'send-keys',
        `${command}; tmux wait-for -S done`,
        'Enter',
        ';',
        'wait-for',
        'done',
        ';',
        'capture-pane',
        '-p',
        ...capture,
      ),
  };
}

export async function echo(scratch: Scratch): Promise<Result[]> {
  const call = await scratch.agent();
  const { run } = startTmux(scratch);
  const ours = async () => {
    const { output, exit_code } = await call('os_run', { command: 'echo hi' });
    assert(output === 'hi\n' && exit_code === 0);
  };
  const theirs = () => assert.match(run('echo hi'), /^hi$/m);
  // In bursts, because starting tmux forks this process, and the page faults after that would fall on the next call.
  const times = await sideBySide(
    15,
    async () => median(await repeat(20, ours)),
    async () => median(await repeat(20, theirs)),
  );

  const flood = await call('os_create_session', {});
  await call('os_run', { session_id: flood.session_id, command: 'yes', timeout_ms: 500 });
  const flooded = await repeat(300, ours);
  return [
    faster('`os_run` of `echo hi` over MCP, guard on', 'tmux', times, 3),
    {
      work: 'The same while another session runs `yes`',
      tiller: ms(median(flooded)),
      beside: '',
      outcome: `slowest ${ms(Math.max(...flooded))}`,
      target: 'reported',
    },
  ];
}

export async function millionLines(scratch: Scratch): Promise<Result[]> {
  const call = await scratch.agent();
  const { tmux, run } = startTmux(scratch);
  const expected = Array.from({ length: LINES }, (_, index) => `${index + 1}\n`).join('');
  const command = `seq 1 ${LINES}`;

  /** With a timeout of 0, `os_run` returns at once and the output is read while the command runs. */
  const ours = (timeout_ms: number) => async () => {
    let text = '';
    const time = await timed(async () => {
      for await (const reply of pages(call, { command, timeout_ms }, PAGE_BYTES)) text += reply.output;
    });
    assert(text === expected, 'Tiller lost lines');
    return time;
  };
  const theirs = async () => {
    run('clear');
    tmux('clear-history');
    let text = '';
    const time = await timed(() => {
      text = run(command, '-S', '-');
    });
    assert(text.includes(expected), 'tmux lost lines');
    return time;
  };
  const afterwards = faster(
    'The same, read only once the command has ended',
    'tmux',
    await sideBySide(11, ours(30_000), theirs),
    1,
  );
  return [
    faster(
      '`seq 1 1000000`, every line delivered over MCP as it comes',
      'tmux',
      await sideBySide(21, ours(0), theirs),
      1,
    ),
    afterwards,
  ];
}
