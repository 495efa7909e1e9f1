import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import type { Agent, RemoteSession } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { RELEASE } from '../support/release.ts';
import { Sandbox, test as sandboxTest } from '../support/sandbox.ts';
import { tiers } from './fixtures.ts';

/** Prints its pid once it is in the foreground. */
const JOB = `sh -c 'echo "pid $$"; exec sleep 60'`;

for (const [rows, tags] of tiers(2, [
  { title: 'bash', shell: 'bash', dotfile: '' },
  { title: 'zsh', shell: 'zsh', dotfile: '' },
  // compat32 brings back how 3.2 goes on with a typed list after Ctrl+C, and the trap does that for a sourced one.
  { title: 'bash as 3.2', shell: 'bash', dotfile: 'shopt -s compat32; trap : INT; __tiller_version=302; PS0=' },
  { title: 'fish', shell: 'fish', dotfile: '' },
]))
  describe.each(rows)('in $title', tags, ({ shell, dotfile }) => {
    const fish = shell === 'fish';
    let box: Sandbox;
    let agent: Agent;
    let session: RemoteSession;

    beforeAll(async () => {
      box = new Sandbox();
      box.write('.bashrc', dotfile);
      box.write('.zshrc', '');
      agent = await box.agent();
    });
    beforeEach(async (context) => {
      needs(context, shell);
      session = await agent.open({ shell });
    });
    afterEach(() => session?.close());
    afterAll(() => box.dispose());

    /** Starts a command, does something to its job, and gives the command's result. */
    async function disturb(command: string, typed: boolean, how: string) {
      const { next_seq } = await (typed ? session.send({ text: command }) : session.run(command, { timeout_ms: 0 }));
      const since_seq = typed ? next_seq : undefined;
      const command_id = typed ? undefined : (await session.status()).command_id;
      const started = await session.read({ since_seq, command_id, until: 'pid \\d+\\n' });
      if (how.startsWith('SIG')) process.kill(Number(/pid (\d+)/.exec(started.output)?.[1]), how);
      else await session.send({ keys: [how] });
      await session.settle(started);
      await session.run('true');
      return session.read({ command_id: started.command_id });
    }

    const forms = [
      JOB,
      `${JOB}; true`,
      `${JOB} | cat`,
      fish ? `for n in 1; ${JOB}; true; end` : `for n in 1; do ${JOB}; true; done`,
    ];

    test.for(['ctrl+c', 'ctrl+z', 'ctrl+\\'])('a command that gets %s is no success', async (key) => {
      const codes: Record<string, number> = {};
      for (const typed of [false, true])
        for (const form of forms)
          codes[`${typed ? 'typed' : 'run'} ${form}`] = (await disturb(form, typed, key)).exit_code;
      expect(Object.entries(codes).filter(([, code]) => !(code > 0))).toEqual([]);
    });

    test.for([
      ['SIGSTOP', JOB],
      ['SIGSTOP', `${JOB}; true`],
      ['SIGKILL', JOB],
      ['SIGKILL', `${JOB} | cat`],
    ] as const)('nor is one that gets %s from outside: %s', async ([signal, form]) => {
      for (const typed of [false, true]) expect((await disturb(form, typed, signal)).exit_code).toBeGreaterThan(128);
    });

    test('Ctrl+C gives up the rest of a command', async () => {
      const { output, exit_code } = await disturb(`${JOB}; echo after\necho after`, false, 'ctrl+c');
      expect(output).not.toContain('after');
      expect(exit_code).toBe(130);
    });

    test('a job that is stopped again after fg is no success, and later commands are their own', async () => {
      await disturb(JOB, false, 'ctrl+z');
      expect(await session.run('true; true')).toMatchObject({ exit_code: 0 });
      const resumed = await session.run('fg', { timeout_ms: 0 });
      await expect.poll(() => session.status()).toMatchObject({ foreground: 'sleep' });
      await session.send({ keys: ['ctrl+z'] });
      expect((await session.settle(resumed)).exit_code).toBeGreaterThan(128);
    });

    test('the shell lives on with any number of stopped jobs', async () => {
      // Bash's job table grows by eight slots.
      for (let count = 0; count < 17; count++)
        expect((await disturb(JOB, count % 2 === 1, 'ctrl+z')).exit_code).toBeGreaterThan(128);
    });

    test('a background job that stops at the terminal fails no command', async (context) => {
      needs(context, 'ps');
      const untilStopped = `sh -c 'until ps -o stat= -p "$(cat reader)" 2>/dev/null | grep -q T; do sleep .01; done'`;
      const command = `sh -c 'echo $$ > reader; exec cat /dev/tty' | cat & sleep 60 & ${untilStopped}`;
      expect(await session.run(command)).toMatchObject({ exit_code: 0 });
      expect(await session.run('true')).toMatchObject({ exit_code: 0 });
    });

    test('what ends well keeps its 0', async () => {
      const handles = `node -e 'process.on("SIGINT", () => process.exit(0)); console.log("pid", String(process.pid)); setInterval(() => {}, 1000)'`;
      if (!dotfile) expect(await disturb(`cd .; ${handles}`, false, 'ctrl+c')).toMatchObject({ exit_code: 0 });
      expect(await session.run('yes | head -1')).toMatchObject({ exit_code: 0 });
      const stopsOwnJob = `sleep 60 & kill -STOP ${fish ? '$last_pid' : '$!'}; sleep .1`;
      expect(await session.run(stopsOwnJob)).toMatchObject({ exit_code: 0 });
      expect(await session.run('true')).toMatchObject({ exit_code: 0 });
    });
  });

sandboxTest('nor is a command that gets ctrl+z in a shell without marks', RELEASE, async ({ agent, task, skip }) => {
  needs({ task, skip }, 'mksh');
  const session = await agent.open({ shell: 'mksh' });
  const { command_id } = await session.run(JOB, { timeout_ms: 0 });
  const started = await session.read({ command_id, until: 'pid \\d+\\n' });
  await session.send({ keys: ['ctrl+z'] });
  expect(await session.settle(started, { command_id })).toMatchObject({ exit_code: 148 });
});
