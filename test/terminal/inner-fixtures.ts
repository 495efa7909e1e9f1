import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RemoteSession } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { type Sshd, startSshd } from '../support/sshd.ts';
import { test as terminalTest } from './fixtures.ts';

/** Stands in for `docker exec -it NAME COMMAND`: it runs the command on a terminal of its own. */
const DOCKER = `#!/usr/bin/env python3
import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[4:])))
`;

/** Stands in for nix-shell, which starts bash with a start-up file and a prompt of its own. */
const NIX_SHELL = String.raw`#!/bin/bash
exec bash --rcfile <(echo "PS1='\n\[\e[1;32m\][nix-shell:\w]\$\[\e[0m\] '")
`;

export const ENTERED = { done: false, reason: 'inner_shell', state: 'idle' };

/** `far` is a real sshd, and `session` one in which `ssh far` reaches it. */
export const test = terminalTest.extend<{ far: Sshd; session: RemoteSession }>({
  far: async ({ task, skip }, use) => {
    needs({ task, skip }, 'linux', 'ssh', 'sshd', 'python3');
    const far = await startSshd();
    writeFileSync(join(far.bin, 'docker'), DOCKER, { mode: 0o755 });
    writeFileSync(join(far.bin, 'nix-shell'), NIX_SHELL, { mode: 0o755 });
    await use(far);
    await far.stop();
  },
  session: async ({ agent, far, box }, use) => use(await agent.open({ env: { PATH: `${far.bin}:${box.env.PATH}` } })),
});
