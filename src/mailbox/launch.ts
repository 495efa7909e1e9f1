import { join } from 'node:path';
import { currentEnvironment, ownProcessEnvironment, type ProcessIdentity } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { Deadline } from '../core/deadline.ts';
import { messageOf, TillerError } from '../core/errors.ts';
import { Lock, lockHolder } from '../process/lock.ts';
import { type Build, MailboxPaths } from './protocol.ts';

const START_TIMEOUT_MS = 20_000;
const START_POLL_MS = 5;

/** A small young generation keeps a flood of output from growing the heap. */
const RUNTIME_FLAGS = ['--max-semi-space-size=2'];

/** What the runtime's lock says about it. */
export interface RuntimeIdentity extends ProcessIdentity, Build {
  id: string;
}

export const runtimeScriptIn = (dist: string) => join(dist, 'runtime.cjs');

export function runtimeId({ pid, started }: ProcessIdentity): string {
  return `${pid}@${started}`;
}

export function findRuntime(config: ConfigFolder): RuntimeIdentity | undefined {
  const holder = lockHolder(new MailboxPaths(config).runtimeLock);
  if (!holder) return undefined;
  const { pid, started, protocol, version } = holder;
  return { id: runtimeId(holder), pid, started, protocol: Number(protocol), version: String(version) };
}

/** Starts the runtime, or waits for the client that is doing so. */
export async function startRuntime(config: ConfigFolder, script: string): Promise<RuntimeIdentity> {
  const deadline = new Deadline(START_TIMEOUT_MS);
  deadline.step('waiting for the runtime to start');
  let lock: Lock | undefined;
  let launch: Launch | undefined;
  try {
    for (;;) {
      lock ??= Lock.acquire(new MailboxPaths(config).startLock);
      const runtime = findRuntime(config);
      if (runtime) return runtime;
      if (launch?.failure) {
        throw new TillerError('runtime_start_failed', `The runtime didn't start: ${launch.failure}`);
      }
      if (deadline.expired) throw deadline.timeout();
      if (lock) launch ??= spawnRuntime(config, script);
      await deadline.sleep(lock ? START_POLL_MS : START_POLL_MS * 4);
    }
  } finally {
    launch?.letGo();
    lock?.release();
  }
}

interface Launch {
  failure?: string;
  letGo(): void;
}

function spawnRuntime(config: ConfigFolder, script: string): Launch {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const child = spawn(process.execPath, [...RUNTIME_FLAGS, script, config.path], {
    cwd: '/',
    detached: true,
    env: ownProcessEnvironment(currentEnvironment()),
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let complaint = '';
  const launch: Launch = {
    letGo() {
      child.stderr.destroy();
      child.unref();
    },
  };
  child.stderr.on('data', (bytes: Buffer) => {
    complaint += bytes;
  });
  child.on('error', (error) => {
    launch.failure = messageOf(error);
  });
  child.on('close', (code, signal) => {
    const cause = /^\w*Error: (.+)/m.exec(complaint)?.[1] ?? complaint.trim();
    launch.failure = cause || `it exited with ${signal ?? code}. \`tiller log\` may say why.`;
  });
  return launch;
}
