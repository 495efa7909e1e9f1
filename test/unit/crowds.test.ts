import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { Logger } from '../../src/core/logger.ts';
import { Settings } from '../../src/core/settings.ts';
import { sharedScan } from '../../src/process/facts.ts';
import { linuxFacts } from '../../src/process/linux/facts.ts';
import { processFacts } from '../../src/process/system.ts';
import { endProcesses } from '../../src/terminal/ending.ts';
import { SETTLE_MS } from '../../src/terminal/live-shell.ts';
import { Sessions } from '../../src/terminal/sessions.ts';
import { terminalSettings } from '../../src/terminal/settings.ts';
import { scratchFolder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';

const crowd = <Result>(size: number, ask: () => Promise<Result>) => Promise.all(Array.from({ length: size }, ask));

/** A session in this process, and a count of the times that the system is asked about it. */
async function silentShell() {
  const home = scratchFolder();
  const config = new ConfigFolder(home);
  const logger = new Logger(config.log);
  const sessions = new Sessions(config, new Settings(config.settings, [terminalSettings], logger), logger);
  const env = { HOME: home, PATH: process.env.PATH ?? '' };
  const session = sessions.create({ shell: 'sh' }, { origin: 'person', cwd: home, env });
  const probes = vi.spyOn(processFacts, 'foreground');
  onTestFinished(async () => {
    probes.mockRestore();
    await session.end('closed');
  });
  const shell = session.requireShell();
  await expect.poll(() => session.transcript.position > 0 && shell.silentMs > SETTLE_MS).toBe(true);
  return { home, shell, probes };
}

test('callers who ask about a silent shell at once share one probe', async () => {
  const { shell, probes } = await silentShell();
  await crowd(50, () => shell.observe());
  expect(probes).toHaveBeenCalledTimes(1);
  await shell.observe();
  expect(probes).toHaveBeenCalledTimes(2);
});

test('a shell whose output a busy runtime has yet to read is not probed', async () => {
  const { home, shell, probes } = await silentShell();
  shell.type('echo printed; sleep 0.1; : > done\r', 'person');
  spawnSync('sh', ['-c', 'until [ -e "$0" ]; do sleep 0.02; done', join(home, 'done')], { timeout: 30_000 });
  expect(shell.silentMs).toBeGreaterThan(SETTLE_MS);
  await shell.observe();
  expect(probes).not.toHaveBeenCalled();
});

test('a hundred sessions that end together read /proc about as much as one', async (context) => {
  needs(context, 'linux');
  const reads = () => Number(/^syscr: (\d+)/m.exec(readFileSync('/proc/self/io', 'utf8'))?.[1]);
  const readsFor = async (sessions: number) => {
    const before = reads();
    await crowd(sessions, async () => {
      await linuxFacts.all();
      await linuxFacts.members({ leader: process.pid, tty: '' });
      await linuxFacts.carrying('NO=one');
    });
    return reads() - before;
  };
  expect(await readsFor(100)).toBeLessThan((await readsFor(1)) * 10);
});

test('a shared look is never older than the asking', async () => {
  let now = 1;
  const look = sharedScan(() => now);
  const first = look();
  now = 2;
  expect(await Promise.all([first, look()])).toEqual([2, 2]);
  now = 3;
  expect(await look()).toBe(3);
});

test('a runtime that is held up for seconds still ends what ignores the hang-up', async () => {
  const mark = scratchFolder();
  const job = spawn('sh', ['-c', "trap '' HUP TERM; echo ready; read -r _"], {
    env: { PATH: process.env.PATH, MARK: mark },
  });
  await once(job.stdout, 'data');
  const uptime = process.uptime.bind(process);
  const clock = vi.spyOn(process, 'uptime');
  onTestFinished(() => {
    clock.mockRestore();
    job.kill('SIGKILL');
  });
  const ending = endProcesses({ leader: 0, marker: `MARK=${mark}`, daemons: true });
  clock.mockImplementation(() => uptime() + 10);
  expect(await ending).toEqual({ ended: [{ pid: job.pid, name: 'sh' }], survivors: [] });
});
