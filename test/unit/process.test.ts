import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from '@lydell/node-pty';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startedByPs } from '../../src/process/identity.ts';
import { linuxFacts } from '../../src/process/linux/facts.ts';
import { psFacts } from '../../src/process/ps-facts.ts';
import { readTtyModes } from '../../src/process/tty-modes.ts';
import { scratchFolder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';
import { FIXTURES } from '../support/sandbox.ts';

/** The macOS implementation asks `ps`, `lsof` and `stty`, which Linux has too, so both meet the same real processes. */
describe.each([
  { system: 'Linux', facts: linuxFacts, wants: ['linux'] as const },
  { system: 'macOS', facts: psFacts, wants: ['ps', 'lsof'] as const },
])('process facts for $system', ({ facts, wants }) => {
  test('find the foreground job, the members, the port and the folder', async (context) => {
    needs(context, ...wants);
    const cwd = realpathSync(scratchFolder());
    const script = `set -m; "$0" -e 'setTimeout(() => {}, 60000)' & echo "helper $!"; "$0" "$1"; kill $!; wait`;
    const env = { PATH: process.env.PATH, MARKER: cwd };
    const pty = spawn('bash', ['-c', script, process.execPath, join(FIXTURES, 'dev-server.cjs')], { cwd, env });
    const exited = new Promise((resolve) => pty.onExit(resolve));
    onTestFinished(async () => {
      pty.write('q');
      await exited;
    });
    let output = '';
    pty.onData((data) => {
      output += data;
    });
    await expect.poll(() => output).toMatch(/listening on \d+,/);
    const [helper, port] = (output.match(/\d+/g) ?? []).map(Number);
    const terminal = { leader: pty.pid, tty: Reflect.get(pty, 'ptsName') };
    const pids = (processes: { pid: number }[]) => processes.map(({ pid }) => pid).sort();

    const job = await facts.foreground(terminal);
    expect(job).toMatchObject([{ name: expect.stringMatching(/node|MainThread/), parent: pty.pid }]);
    await expect.poll(() => facts.listening(terminal, job)).toBe('polling');
    expect(await readTtyModes(terminal.tty)).toEqual({ canonical: false, echo: false });
    const members = await facts.members(terminal);
    expect(pids(members)).toEqual([pty.pid, helper, job[0]?.pid].sort());
    expect((await facts.carrying(`MARKER=${cwd}`)).sort()).toEqual(pids(members));
    const inSession = (await facts.all()).filter(({ session }) => session === pty.pid);
    expect(pids(inSession)).toEqual(pids(members));
    expect(await facts.ports(pids(members))).toEqual([port]);
    expect(await facts.listeners(Number(port))).toEqual([job[0]?.pid]);
    expect(await facts.cwd(pty.pid)).toBe(cwd);
  });
});

test('ps gives a steady start time for a live process, and none for a dead one', (context) => {
  needs(context, 'ps');
  expect(startedByPs(process.pid)).toMatch(/\d\d:\d\d:\d\d \d{4}$/);
  expect(startedByPs(process.pid)).toBe(startedByPs(process.pid));
  expect(startedByPs(4194303)).toBeUndefined();
});
