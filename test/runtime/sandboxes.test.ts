import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { describe, expect, onTestFinished, type TestContext } from 'vitest';
import { identify } from '../../src/process/identity.ts';
import { Agent } from '../support/agent.ts';
import { test as labTest } from '../support/lab.ts';
import { App } from '../support/mobile/app.ts';
import { needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { finish, type Sandbox, test } from '../support/sandbox.ts';
import { tiers } from '../terminal/fixtures.ts';

const BWRAP = ['bwrap', '--die-with-parent', '--dev-bind', '/', '/'];
const OWN_PIDS = [...BWRAP, '--unshare-pid', '--proc', '/proc'];

const SANDBOXES = {
  'its own pid namespace': ['unshare', '-Urpf', '--mount-proc'],
  'its own pid namespace, by bwrap': OWN_PIDS,
  "its own pid namespace and the machine's /proc": ['unshare', '-Urpf'],
  'an empty /proc': [...BWRAP, '--tmpfs', '/proc'],
};

const needsSandboxes = (context: Pick<TestContext, 'task' | 'skip'>) => needs(context, 'linux', 'bwrap', 'unshare');

function start(box: Sandbox, sandbox: string[], ...command: string[]) {
  const [program = '', ...args] = [...sandbox, ...command];
  return spawn(program, args, { cwd: box.home, env: box.env });
}

async function inside(box: Sandbox, sandbox: string[], ...args: string[]) {
  return JSON.parse((await finish(start(box, sandbox, ...box.tiller, '--json', ...args))).stdout);
}

async function agentInside(box: Sandbox): Promise<Agent> {
  const { tiller } = box;
  box.tiller = [...OWN_PIDS, ...tiller];
  const connecting = Agent.connect(box);
  box.tiller = tiller;
  const agent = await connecting;
  box.own(agent);
  return agent;
}

const lockOf = (box: Sandbox) => JSON.parse(box.read('config/mailbox/runtime.lock'));

describe('a caller in a sandbox', () => {
  for (const [rows, tags] of tiers(1, Object.entries(SANDBOXES)))
    test.for(rows)('with %s uses the live runtime', tags, async ([, sandbox], { box, agent, task, skip }) => {
      needsSandboxes({ task, skip });
      const session = await agent.open();
      await session.run('A=kept');
      const lock = lockOf(box);
      expect(await inside(box, sandbox, 'session', 'list')).toMatchObject({ sessions: [{ state: 'idle' }] });
      expect(await inside(box, sandbox, 'runtime', 'status')).toMatchObject({ status: 'running', sessions: 1 });
      // Long enough for the runtime to look whether the caller has gone.
      const reply = await inside(box, sandbox, 'session', 'exec', '--session-id', session.id, 'sleep 1.1; echo $A');
      expect(reply).toMatchObject({ output: 'kept\n' });
      expect(lockOf(box)).toEqual(lock);
    });

  test("that can't write the config folder is told so", async ({ box, agent, task, skip }) => {
    needsSandboxes({ task, skip });
    await agent.open();
    const readOnly = [...OWN_PIDS, '--ro-bind', box.config, box.config];
    for (const command of ['runtime status', 'runtime stop', 'state', 'ask http://localhost/', 'session list']) {
      expect(await inside(box, readOnly, ...command.split(' ')), command).toMatchObject({
        error: 'mailbox_unwritable',
        message: expect.stringContaining('The runtime is running'),
      });
    }
  });

  test(
    'leaves a stopped runtime its lock, signals nobody, and can stop one that answers',
    RELEASE,
    async ({ box, agent, task, skip }) => {
      needsSandboxes({ task, skip });
      const session = await agent.open();
      const { pid } = lockOf(box);
      process.kill(pid, 'SIGSTOP');
      const replies = await Promise.all([
        inside(box, OWN_PIDS, 'runtime', 'start'),
        inside(box, OWN_PIDS, 'runtime', 'stop', '--force'),
      ]).finally(() => process.kill(pid, 'SIGCONT'));
      expect(replies).toMatchObject([{ status: 'unresponsive' }, { error: 'runtime_unreachable' }]);
      expect(await session.run('echo alive')).toMatchObject({ output: 'alive\n' });
      expect(await inside(box, OWN_PIDS, 'runtime', 'stop')).toMatchObject({ status: 'stopped' });
      expect(identify(session.pid)).toBeUndefined();
    },
  );

  test('sees that a killed runtime is dead', async ({ box, agent, task, skip }) => {
    needsSandboxes({ task, skip });
    const session = await agent.open();
    const waiting = inside(box, OWN_PIDS, 'session', 'exec', '--session-id', session.id, 'echo begun; sleep 60');
    await session.read({ until: '^begun' });
    await box.killRuntime();
    expect(await waiting).toMatchObject({ error: 'runtime_lost' });
    expect(await inside(box, OWN_PIDS, 'runtime', 'status')).toMatchObject({ status: 'stopped' });
  });

  test(
    'keeps its own default session while it lives, beside another with the same pid',
    RELEASE,
    async ({ box, task, skip }) => {
      needsSandboxes({ task, skip });
      box.settings({ terminal: { defaultIdleMinutes: 0.001 } });
      await box.run('runtime', 'start');
      const [first, second] = await Promise.all([agentInside(box), agentInside(box)]);
      await Promise.all([first.run('A=first'), second.run('A=second')]);
      await second.close();
      await expect.poll(async () => (await first.call('os_list_sessions')).sessions).toHaveLength(1);
      expect(await first.run('echo $A')).toMatchObject({ output: 'first\n' });
      await expect.poll(() => readdirSync(box.path('config/mailbox/replies'))).toHaveLength(1);
    },
  );

  test('respects a lock that has only a pid, as the first release wrote it', RELEASE, async ({ box, task, skip }) => {
    needsSandboxes({ task, skip });
    const holder = spawn('sleep', ['300']);
    onTestFinished(() => void holder.kill());
    const lock = { ...identify(holder.pid ?? 0), protocol: 1, version: '0.1.0' };
    box.write('config/mailbox/runtime.lock', JSON.stringify(lock));
    expect(await inside(box, OWN_PIDS, 'runtime', 'start')).toMatchObject({ status: 'unresponsive' });
    expect(lockOf(box)).toEqual(lock);
    expect(await inside(box, OWN_PIDS, 'runtime', 'stop', '--force')).toMatchObject({ status: 'stopped' });
    expect(await inside(box, OWN_PIDS, 'session', 'list')).toMatchObject({ sessions: [] });
  });
});

describe('a runtime that was started in a sandbox', () => {
  /** The sandbox lasts until the function that this gives is called. */
  async function startInside(box: Sandbox, ...args: string[]) {
    const sandbox = start(box, OWN_PIDS, 'sh', '-c', '"$@"; read -r _', 'sh', ...box.tiller, ...args);
    const ended = once(sandbox, 'close');
    const end = async () => {
      sandbox.stdin.end();
      await ended;
    };
    onTestFinished(end);
    await once(sandbox.stdout, 'data');
    return end;
  }

  test('makes way for a caller outside, whose shell outlives the sandbox', async ({ box, agent, task, skip }) => {
    needsSandboxes({ task, skip });
    const end = await startInside(box, 'runtime', 'start');
    expect(await agent.call('os_list_sessions')).toMatchObject({ sessions: [] });
    const { output } = await agent.run('A=kept; echo $$');
    await end();
    expect(identify(Number(output))).toBeDefined();
    expect(await agent.run('echo $A')).toMatchObject({ output: 'kept\n' });
  });

  test(
    'keeps its sessions, starts nothing for a caller outside, and is stopped by its real pid',
    RELEASE,
    async ({ box, agent, task, skip }) => {
      needsSandboxes({ task, skip });
      await startInside(box, 'session', 'new');
      expect(await agent.attempt('os_run', { command: 'true' })).toMatchObject({ error: 'runtime_sandboxed' });
      expect(await agent.session('s1').run('echo inside')).toMatchObject({ output: 'inside\n' });
      const { pid } = await box.json('runtime', 'status');
      expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).toContain(box.config);
      expect(await box.json('runtime', 'stop', '--force')).toMatchObject({ status: 'stopped', pid });
      expect(await agent.run('echo outside')).toMatchObject({ output: 'outside\n' });
    },
  );
});

test('a runtime on another machine keeps a shared config folder for as long as it renews its lock', async ({ box }) => {
  const elsewhere = { boot: 'another', host: 'laptop', tag: '1-a-1', namespace: 'any' };
  const lock = { pid: 4_000_000, started: '1', protocol: 1, version: '1', ...elsewhere };
  const path = box.write('config/mailbox/runtime.lock', JSON.stringify(lock));
  for (const command of ['session list', 'runtime status', 'runtime stop --force']) {
    expect(await box.json(...command.split(' '))).toMatchObject({
      error: 'runtime_unreachable',
      message: expect.stringContaining('laptop'),
    });
  }
  utimesSync(path, new Date(0), new Date(0));
  expect(await box.json('session', 'list')).toMatchObject({ sessions: [] });
});

labTest(
  "a device's owner is seen from a sandbox, whose force-stop signals nobody",
  RELEASE,
  async ({ lab, box, task, skip }) => {
    needsSandboxes({ task, skip });
    const { phone, handset } = await lab.android(
      new App('com.example.till', [{ kind: 'button', text: 'Pay', box: [20, 200, 380, 250] }]),
    );
    await (await handset.intent()).act({ action: 'tap', selector: { text: 'Pay' } });
    const ask = async (operation: string) => {
      const words = ['app', 'device-ownership', '--operation', operation, '--serial', phone.serial];
      return JSON.parse((await finish(start(box, OWN_PIDS, ...box.tiller, ...words))).stdout).value;
    };
    const { phase, hostPids } = await ask('status');
    expect(phase).toBe('owned');
    expect(await ask('force-stop')).toMatchObject({ error: 'force_stop_host_still_owned' });
    expect(hostPids.filter(identify)).toHaveLength(1);
  },
);
