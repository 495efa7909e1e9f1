import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median, ms, type Result, repeat, sideBySide, timed, within } from './measure.ts';
import type { Scratch } from './scratch.ts';

const MIB = 2 ** 20;
const LOG_MIB = 256;
const MOST_GROWTH_MIB = 64;
const PATTERNS = ['(ERROR|FATAL).*timed out', 'took [0-9]{5,}ms', 'deadlock'];

/** A server's log, with a line that matches in every 16 MiB. */
function writeLog(file: string): void {
  const routes = ['GET /api/orders', 'POST /api/cart/items', 'GET /assets/app.js', 'PUT /api/users'];
  for (let mib = 0, count = 0; mib < LOG_MIB; mib++) {
    let text = mib % 16 === 8 ? '2026-03-14T09:10:11.000Z ERROR db: deadlock, timed out, took 30000ms\n' : '';
    for (; text.length < MIB; count++) {
      const time = `2026-03-14T09:${10 + (count % 50)}:11.${100 + (count % 900)}Z`;
      const request = `${routes[count % 4]}/${count % 9973} request=${((count * 2654435761) % 2 ** 32).toString(16)}`;
      text += `${time} ${count % 50 ? 'INFO' : 'WARN'} http: ${request} status=200 took ${count % 700}ms\n`;
    }
    appendFileSync(file, text);
  }
}

export async function search(scratch: Scratch): Promise<Result[]> {
  writeLog(join(scratch.home, 'server.log'));
  const config = join(scratch.home, '.config/tiller');
  mkdirSync(config, { recursive: true, mode: 0o700 });
  writeFileSync(join(config, 'settings.json'), JSON.stringify({ terminal: { outputMiB: LOG_MIB * 2 } }));
  const { pid }: { pid: number } = JSON.parse(scratch.tiller('runtime', 'start', '--json'));
  const residentMib = () => Number(scratch.run('ps', '-o', 'rss=', '-p', String(pid))) / 1024;

  const call = await scratch.agent();
  const { session_id } = await call('os_create_session', {});
  const { command_id } = await call('os_run', { session_id, command: 'cat server.log', until_done: true });
  const find = async (search: string) => {
    const { matches = [], has_more } = await call('os_read_output', { session_id, command_id, search });
    assert(!has_more);
    return matches.map(({ line, text }) => `${line}:${text}\n`).join('');
  };

  const results: Result[] = [];
  const before = residentMib();
  let most = before;
  for (const pattern of PATTERNS) {
    const grep = () => scratch.run('grep', '-nE', pattern, 'server.log');
    assert.equal(await find(pattern), grep());
    const ours = () => timed(() => find(pattern)).finally(() => (most = Math.max(most, residentMib())));
    const times = await sideBySide(5, ours, () => timed(grep));
    const work = `\`search\` of ${LOG_MIB} MiB for \`${pattern.replaceAll('|', '\\|')}\``;
    results.push(within(work, '`grep -nE`', times, 3));
  }

  const echo = () => timed(() => call('os_run', { command: 'echo hi' }));
  const alone = median(await repeat(50, () => call('os_run', { command: 'echo hi' })));
  const echoes: number[] = [];
  let isSearching = true;
  const searches = find(PATTERNS.join('|')).finally(() => (isSearching = false));
  while (isSearching) echoes.push(await echo());
  await searches;
  const growth = most - before;
  return [
    ...results,
    {
      work: 'Growth of the runtime over those searches',
      tiller: `${growth.toFixed(0)} MiB`,
      beside: '',
      outcome: '',
      target: `at most ${MOST_GROWTH_MIB} MiB`,
      met: growth <= MOST_GROWTH_MIB,
    },
    {
      work: '`echo hi` in another session during a search',
      tiller: ms(median(echoes)),
      beside: `without a search, ${ms(alone)}`,
      outcome: `slowest ${ms(Math.max(...echoes))}`,
      target: 'reported',
    },
  ];
}
