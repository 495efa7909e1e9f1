import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Agent, RemoteSession } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { ROOT, test } from '../support/sandbox.ts';
import { tiers } from '../terminal/fixtures.ts';

/** Opens sessions until one is refused, and checks that nothing else suffers. */
async function expectRefusal(agent: Agent, limit: RegExp): Promise<void> {
  const first = await agent.open({ shell: 'bash' });
  await first.run('A=kept');
  const others: RemoteSession[] = [];
  let reply = await agent.attempt('os_create_session', { shell: 'sh' });
  for (; reply.ok; reply = await agent.attempt('os_create_session', { shell: 'sh' }))
    others.push(agent.session(reply.session_id));
  expect(reply).toMatchObject({ error: 'spawn_failed', message: expect.stringMatching(limit) });

  expect((await agent.call('os_list_sessions')).sessions).toHaveLength(others.length + 1);
  expect(await first.run('/bin/echo $A')).toMatchObject({ output: 'kept\n' });
  await Promise.all(others.map((session) => session.close()));
  expect(await (await agent.open()).run('echo again')).toMatchObject({ output: 'again\n' });
}

for (const [rows, tags] of tiers(1, [
  ['open files', /ulimit -n/, () => '--nofile=80'],
  ['data', /ulimit -d/, (status: string) => `--data=${Number(/VmData:\s*(\d+)/.exec(status)?.[1]) * 1024 + 250e6}`],
]))
  test.for(rows)(
    'at the limit on %s, only the new session fails',
    tags,
    async ([, limit, flag], { box, agent, task, skip }) => {
      needs({ task, skip }, 'linux', 'prlimit');
      const { pid } = await box.json('runtime', 'start');
      execFileSync('prlimit', [`--pid=${pid}`, flag(readFileSync(`/proc/${pid}/status`, 'utf8'))]);
      await expectRefusal(agent, limit);
    },
  );

// A session takes a process and a thread, so one of two limits in a row leaves room for the process alone.
test.for([60, 61])(
  'at a limit of %i processes and threads, only the new session fails',
  RELEASE,
  async (count, { box, task, skip }) => {
    needs({ task, skip }, 'linux', 'root', 'prlimit', 'setpriv');
    // Root has no such limit, so the program runs as a user who has no other process, from a copy that this user can read.
    const user = 1_000_000 + process.pid;
    for (const folder of ['dist', 'node_modules/@lydell'])
      cpSync(join(ROOT, folder), box.path(folder), { recursive: true });
    execFileSync('chown', ['-R', `${user}:${user}`, box.home]);
    const asUser = ['setpriv', `--reuid=${user}`, `--regid=${user}`, '--clear-groups'];
    box.tiller = ['prlimit', `--nproc=${count}`, ...asUser, process.execPath, box.path('dist/tiller.cjs')];
    await expectRefusal(await box.agent(), /ulimit -u/);
  },
);
