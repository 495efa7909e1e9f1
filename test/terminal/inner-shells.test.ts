import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { RemoteSession } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { type Sshd, startSshd } from '../support/sshd.ts';
import { test as terminalTest, tiers } from './fixtures.ts';

/** Stands in for a container's runtime: it runs the command on a terminal of its own. */
const DOCKER = `#!/usr/bin/env python3
import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[4:])))
`;
const NIX_SHELL = String.raw`#!/bin/bash
exec bash --rcfile <(echo "PS1='\n\[\e[1;32m\][nix-shell:\w]\$\[\e[0m\] '")
`;

const test = terminalTest.extend<{ far: Sshd; session: RemoteSession; env: Record<string, string> }>({
  far: async ({ task, skip }, use) => {
    needs({ task, skip }, 'linux', 'ssh', 'sshd', 'python3');
    const far = await startSshd();
    writeFileSync(join(far.bin, 'docker'), DOCKER, { mode: 0o755 });
    writeFileSync(join(far.bin, 'nix-shell'), NIX_SHELL, { mode: 0o755 });
    await use(far);
    await far.stop();
  },
  env: ({ far, box }, use) => use({ PATH: `${far.bin}:${box.env.PATH}` }),
  session: async ({ agent, env }, use) => use(await agent.open({ env })),
});

const ENTERED = { done: false, reason: 'inner_shell', state: 'idle' };

for (const [rows, tags] of tiers(5, [
  ['bash', 'bash'],
  ['exec zsh', 'zsh'],
  ['ssh far', 'ssh far'],
  ['ssh far-dash', 'ssh far-dash'],
  ['ssh far-fish', 'ssh far-fish'],
  ['ssh far-zsh', 'ssh far-zsh'],
  ['exec bash -l', 'bash'],
  ['dash', 'dash'],
  ['fish', 'fish'],
  ['su -m', 'su'],
  ['script -qef', 'script'],
  ['docker exec -it web sh', 'docker web'],
  ['nix-shell', 'nix-shell'],
]))
  test.for(rows)('commands run exactly inside %s', tags, async ([opener, where], { box, session, task, skip }) => {
    needs({ task, skip }, 'zsh', 'fish', 'dash', ...(where === 'su' ? (['root'] as const) : []));
    box.write('.zshrc', '');
    const isFish = opener.includes('fish');
    const opened = await session.run(opener);
    expect(opened, JSON.stringify(opened)).toMatchObject(ENTERED);
    expect(opened.where).toBeUndefined();
    const expectRun = async (command: string, output: string, exit_code = 0) =>
      expect(await session.run(command)).toMatchObject({ done: true, output, exit_code, where });

    await expectRun('echo out; echo err >&2; sh -c "exit 7"', 'out\nerr\n', 7);
    await expectRun(isFish ? 'echo $status' : 'echo $?', '7\n');
    await expectRun('cd /usr; export KEPT=yes', '');
    await expectRun('printf %s "$PWD $KEPT"', '/usr yes');
    expect(await session.status()).toMatchObject({ state: 'idle', where, cwd: '/usr' });
    const odd = 'a\tb !! "q" $x `y` é日本😀 ~. %s';
    await expectRun(`printf '%s\\n' '${odd}\n# two'`, `${odd}\n# two\n`);
    if (!isFish) await expectRun("cat <<'E'\n\tit's \\n\n\nE", "\tit's \\n\n\n");
    await expectRun(`printf %s ${'x/'.repeat(10_000)} | wc -c`, '20000\n');
    expect(await session.attempt('os_run', { command: 'echo "open' })).toMatchObject({ error: 'incomplete_input' });
    expect((await session.run(isFish ? 'end' : 'fi')).exit_code).toBeGreaterThan(0);
    expect(await session.type('echo typed; false')).toMatchObject({ output: 'typed\n', exit_code: 1, where });

    const asked = await session.run(`sh -c 'printf "Name: "; read n; echo "hi $n"'`, { timeout_ms: 0 });
    await session.read({ command_id: asked.command_id, until: '^Name: ' });
    await session.settle(await session.send({ text: 'Ada' }));
    expect(await session.read({ command_id: asked.command_id })).toMatchObject({
      output: 'Name: Ada\nhi Ada\n',
      exit_code: 0,
    });

    const slow = await session.run(`sh -c 'echo begun; exec sleep 60'; echo after`, { timeout_ms: 0 });
    await session.read({ command_id: slow.command_id, until: '^begun' });
    await session.settle(await session.send({ keys: ['ctrl+c'] }));
    expect(await session.read({ command_id: slow.command_id })).toMatchObject({ exit_code: 130 });

    const shown = await session.readAll();
    expect(shown).toContain('cd /usr; export KEPT=yes\n');
    expect(shown).not.toMatch(/__tiller|6973|\\00/);

    expect(await session.run('exit 3')).toMatchObject({ done: true, exit_code: 3, where });
    expect(await session.read({ command_id: opened.command_id })).toMatchObject({ exit_code: 3 });
    if (opener.startsWith('exec')) return;
    const outside = await session.run('echo "$PWD $KEPT"');
    expect([outside.output, outside.where]).toEqual([`${box.home} \n`, undefined]);
  });
