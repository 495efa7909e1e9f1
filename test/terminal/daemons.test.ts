import { spawnSync } from 'node:child_process';
import { spawn } from '@lydell/node-pty';
import { describe, expect, onTestFinished } from 'vitest';
import { identify, sendSignal } from '../../src/process/identity.ts';
import { linuxFacts } from '../../src/process/linux/facts.ts';
import { psFacts } from '../../src/process/ps-facts.ts';
import { endProcesses } from '../../src/terminal/ending.ts';
import { needs } from '../support/needs.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { test as windowTest } from '../support/window.ts';
import { test } from './fixtures.ts';

/** Shell text for a process that writes its pid to the file `name`, and waits. */
const sleeper = (name: string) => `/bin/sh -c 'echo $$ > ${name}; exec /bin/sleep 300'`;

/** The pids that sleepers wrote. Whichever are left when the test ends are killed. */
async function pidsOf(box: Sandbox, ...names: string[]): Promise<number[]> {
  for (const name of names) await expect.poll(() => box.read(name)).toMatch(/\d\n/);
  const pids = names.map((name) => Number(box.read(name)));
  onTestFinished(() => {
    for (const pid of pids.filter(identify)) sendSignal(pid, 'SIGKILL');
  });
  return pids;
}

describe('closing a session', () => {
  test('leaves a tmux server that was started there, with all its sessions, and names it', async ({
    box,
    agent,
    task,
    skip,
  }) => {
    needs({ task, skip }, 'tmux');
    const tmux = (...args: string[]) =>
      spawnSync('tmux', ['-S', box.path('socket'), ...args], { env: box.env, encoding: 'utf8' }).stdout;
    const session = await agent.open();
    await session.send({ text: 'tmux -S ~/socket new -s inside' });
    try {
      await expect.poll(() => tmux('list-clients')).toContain('inside');
      tmux('new', '-d', '-s', 'outside');
      const pid = Number(tmux('display', '-p', '#{pid}'));
      const { daemons } = await session.close();
      expect(tmux('ls', '-F', '#S')).toBe('inside\noutside\n');
      expect(daemons).toEqual([{ pid, name: expect.stringContaining('tmux') }]);
      await expect.poll(() => tmux('list-clients')).toBe('');
    } finally {
      tmux('kill-server');
    }
  });

  test('leaves what has detached, though its parent still runs, and ends what a job holds', async ({
    box,
    agent,
    task,
    skip,
  }) => {
    needs({ task, skip }, 'linux', 'python3');
    box.write(
      'parent.py',
      `import pty, subprocess, sys
subprocess.Popen("exec " + sys.argv[1], shell=True, start_new_session=True, stdout=subprocess.DEVNULL)
held = subprocess.Popen("exec " + sys.argv[2], shell=True, start_new_session=True, stdout=subprocess.PIPE)
pty.spawn(["sh", "-c", "trap '' HUP; " + sys.argv[3]])`,
    );
    const quoted = (name: string) => `"${sleeper(name).replaceAll('$', '\\$')}"`;
    const session = await agent.open();
    await session.run(`setsid ${sleeper('orphan')}; nohup ${sleeper('nohup')} &`);
    await session.send({ text: `python3 parent.py ${['child', 'piped', 'nested'].map(quoted).join(' ')}` });
    const daemons = await pidsOf(box, 'orphan', 'child');
    const jobs = await pidsOf(box, 'nohup', 'piped', 'nested');
    const { stdout } = await box.run('session', 'close', session.id);
    expect([...daemons, ...jobs].filter(identify)).toEqual(daemons);
    expect(stdout.split('keep running:')[1]?.match(/\d+/g)?.map(Number).sort()).toEqual(daemons.sort());
  });

  test.for(['its shell has exited', 'its runtime was killed'])(
    'ends a job that shows no environment, after %s',
    async (how, { box, agent }) => {
      const session = await agent.open();
      await session.run(`env -i nohup ${sleeper('stray')} >/dev/null 2>&1 & disown`);
      const strays = await pidsOf(box, 'stray');
      if (how === 'its shell has exited') await session.run('exit');
      else await box.killRuntime();
      await session.close();
      expect(strays.filter(identify)).toEqual([]);
    },
  );
});

/** `env -i` stands in for Apple's programs, whose environment the kernel shows to nobody. */
describe.each([
  { system: 'Linux', facts: linuxFacts },
  { system: 'macOS', facts: psFacts },
])('with the process facts for $system, once the shell has gone', ({ facts }) => {
  async function leaveStrays(box: Sandbox) {
    const from = Date.now();
    const script = `set -m; env -i nohup ${sleeper('stray')} & setsid ${sleeper('daemon')}; read -r _`;
    const pty = spawn('bash', ['-c', script], { cwd: box.home, env: { ...box.env, MARK: box.home } });
    const pids = await pidsOf(box, 'stray', 'daemon');
    await new Promise((resolve) => {
      pty.onExit(resolve);
      pty.write('\n');
    });
    const session = { leader: pty.pid, marker: `MARK=${box.home}` };
    return { pids, session, lifetime: { from, to: Date.now() } };
  }

  test('a job that hides its environment is ended, and a daemon is named', async ({ box, task, skip }) => {
    needs({ task, skip }, 'linux', 'ps', 'lsof', 'perl');
    const { pids, session, lifetime } = await leaveStrays(box);
    const [stray, daemon] = pids.map((pid) => [{ pid }]);
    expect(await endProcesses({ ...session, lifetime }, facts)).toMatchObject({ ended: stray, daemons: daemon });
    expect(pids.filter(identify)).toEqual(pids.slice(1));
  });

  test("a later session that got the shell's pid is left alone", async ({ box, task, skip }) => {
    needs({ task, skip }, 'linux', 'ps', 'lsof', 'perl');
    const { pids, session, lifetime } = await leaveStrays(box);
    const earlier = { from: lifetime.from - 120_000, to: lifetime.from - 60_000 };
    expect(await endProcesses({ ...session, lifetime: earlier }, facts)).toMatchObject({ ended: [] });
    expect(pids.filter(identify)).toEqual(pids);
  });
});

windowTest('closing a block names the daemons that stay', async ({ win, box, task, skip }) => {
  needs({ task, skip }, 'linux');
  const { block } = await win.do('block.split');
  await win.command(`setsid -f ${sleeper('daemon')} </dev/null >/dev/null 2>&1`, block);
  const [daemon] = await pidsOf(box, 'daemon');
  const { stderr } = await box.run('do', 'block.close', '--block', String(block));
  expect(stderr).toMatch(new RegExp(`keep running: \\w+ \\(${daemon}\\)`));
});
