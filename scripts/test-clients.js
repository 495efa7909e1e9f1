// `npm run test:clients [-- VITEST ARGUMENTS]`: installs the pinned agent clients, and tests Tiller inside them.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { install, prepare, root } from './prepare.js';

/** Codex behaves differently in a home folder under /tmp. */
const SCRATCH = '/var/tmp';

/**
 * Runs a program in a network namespace that has only a loopback interface, and exits if it fails.
 * @param {string[]} command
 * @param {string} cwd
 * @param {NodeJS.ProcessEnv} env
 */
function runOffline(command, cwd, env) {
  const flags = process.getuid?.() === 0 ? ['--net'] : ['--net', '--map-root-user'];
  const script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"';
  const { status, error } = spawnSync('unshare', [...flags, 'sh', '-c', script, 'sh', ...command], {
    cwd,
    env,
    stdio: 'inherit',
  });
  if (error) console.error(`These tests need Linux, with unshare and ip: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const folder = join(root, 'test/clients');
await prepare();
await install(folder);

// Two clients put their program in place with an install script, and one of those scripts runs the program.
const linked = join(folder, 'node_modules', 'opencode-ai', '.linked');
if (!existsSync(linked)) {
  const HOME = mkdtempSync(join(SCRATCH, 'tiller-install-'));
  process.on('exit', () => rmSync(HOME, { recursive: true, force: true }));
  for (const script of ['@anthropic-ai/claude-code/install.cjs', 'opencode-ai/postinstall.mjs'])
    runOffline([process.execPath, join('node_modules', script)], folder, {
      HOME,
      TMPDIR: HOME,
      PATH: process.env.PATH,
    });
  writeFileSync(linked, '');
}

const vitest = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', '--config', 'test/clients/vitest.config.ts'];
runOffline([...vitest, ...process.argv.slice(2)], root, { ...process.env, TMPDIR: SCRATCH });
