import assert from 'node:assert/strict';
import type { Result } from './measure.ts';
import { pages, type Scratch } from './scratch.ts';

const SESSIONS = 50;
const FLOOD_BYTES = 10 ** 9;

export async function memory(scratch: Scratch): Promise<Result[]> {
  const { pid }: { pid: number } = JSON.parse(scratch.tiller('runtime', 'start', '--json'));
  const measure = (work: string, limit: number): Result => {
    const mib = Number(scratch.run('ps', '-o', 'rss=', '-p', String(pid))) / 1024;
    return {
      work,
      tiller: `${mib.toFixed(0)} MiB`,
      beside: '',
      outcome: '',
      target: `at most ${limit} MiB`,
      met: mib <= limit,
    };
  };
  const call = await scratch.agent();
  await call('os_list_sessions', {});
  const idle = measure('Runtime memory, idle', 90);

  for (let count = 0; count < SESSIONS; count++) {
    const { session_id } = await call('os_create_session', {});
    await call('os_run', { session_id, command: 'seq 1 2000' });
    assert.match((await call('os_read_output', { session_id, format: 'screen' })).output, /^2000$/m);
  }
  const loaded = measure(`With ${SESSIONS} sessions of 2,000 lines, each screen drawn`, 150);

  const command = `yes ${'x'.repeat(99)} | head -c ${FLOOD_BYTES}`;
  let position = 0;
  for await (const { next_seq } of pages(call, { command, timeout_ms: 0 }, 2 ** 20)) position = next_seq;
  assert(position > FLOOD_BYTES);
  return [idle, loaded, measure('After 1 GB more, read as it came', 250)];
}
