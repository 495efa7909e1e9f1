import type { ChildProcess } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { currentEnvironment, ownProcessEnvironment, type ProcessIdentity } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { Deadline } from '../core/deadline.ts';
import { messageOf, TillerError } from '../core/errors.ts';
import { readText } from '../core/files.ts';
import { isAlive } from '../process/identity.ts';
import { type Holder, Lock, lockHolder, parseLock } from '../process/lock.ts';
import { isOutOfSight, nestedPid, seesEveryProcess } from '../process/namespace.ts';
import { type Build, mailboxPaths } from './protocol.ts';

const START_TIMEOUT_MS = 20_000;
const START_POLL_MS = 5;

/** A small young generation keeps a flood of output from growing the heap. */
const RUNTIME_FLAGS = ['--max-semi-space-size=2'];

/**
 * The runtime's parent while it starts, which passes on the exit code of a failure. Ending it leaves the runtime no
 * descendant of its first caller: opencode signals all that descends from an MCP server when it exits.
 */
const STARTER = ['-c', '"$@" & wait $! 2>/dev/null', 'sh'];

/** What the runtime's lock says about it. */
export interface RuntimeIdentity extends ProcessIdentity, Build {
  id: string;
  /** The machine that it runs on, if that isn't this one. */
  remoteHost: string | undefined;
  /** Its lock has no FIFO, and its pid can't be seen. Only an answer shows that it lives. */
  unconfirmed: boolean;
  /** Its lock has no tag, so it is of 0.1.0. */
  isEarlier: boolean;
}

export const runtimeScriptIn = (dist: string) => join(dist, 'runtime.cjs');

export function runtimeId({ pid, started }: ProcessIdentity): string {
  return `${pid}@${started}`;
}

export function findRuntime(config: ConfigFolder): RuntimeIdentity | undefined {
  const holder = lockHolder(mailboxPaths(config).runtimeLock);
  if (holder) return identityOf(holder);
  const runtime = unconfirmedRuntime(config);
  return runtime && (isOutOfSight(runtime) || nestedPid(runtime) !== undefined) ? runtime : undefined;
}

/** What a lock names that has only a pid, as that of 0.1.0 has, when that pid may be another namespace's. */
export function unconfirmedRuntime(config: ConfigFolder): RuntimeIdentity | undefined {
  const path = mailboxPaths(config).runtimeLock;
  const holder = parseLock(readText(path));
  if (!holder || holder.tag !== undefined) return undefined;
  const bootedAt = Date.now() - process.getBuiltinModule('node:os').uptime() * 1000;
  if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < bootedAt) return undefined;
  if (seesEveryProcess() && nestedPid(holder) === undefined) return undefined;
  // An empty FIFO still says that the pid is no use here.
  return { ...identityOf(holder), fifo: '', unconfirmed: true };
}

export function isRunning(config: ConfigFolder, runtime: RuntimeIdentity): boolean {
  if (runtime.fifo === undefined && isAlive(runtime)) return true;
  return (runtime.unconfirmed ? unconfirmedRuntime(config) : findRuntime(config))?.id === runtime.id;
}

function identityOf(holder: Holder): RuntimeIdentity {
  const { pid, started, fifo, remoteHost, protocol, version, tag } = holder;
  const build = { protocol: Number(protocol), version: String(version) };
  return { id: runtimeId(holder), pid, started, fifo, remoteHost, unconfirmed: false, isEarlier: !tag, ...build };
}

/** Starts the runtime, or waits for the client that is doing so. */
export async function startRuntime(config: ConfigFolder, script: string): Promise<RuntimeIdentity> {
  const deadline = new Deadline(START_TIMEOUT_MS);
  deadline.step('waiting for the runtime to start');
  let lock: Lock | undefined;
  let child: ChildProcess | undefined;
  let failure: string | undefined;
  const onFailure = (why: string) => (failure = why);
  try {
    for (;;) {
      lock ??= Lock.acquire(mailboxPaths(config).startLock);
      const runtime = findRuntime(config);
      if (runtime) return runtime;
      if (failure) throw new TillerError('runtime_start_failed', `The runtime didn't start: ${failure}`);
      if (deadline.expired) throw deadline.timeout();
      if (lock) child ??= spawnRuntime(config, script, onFailure);
      await deadline.sleep(lock ? START_POLL_MS : START_POLL_MS * 4);
    }
  } finally {
    child?.kill('SIGKILL');
    child?.stderr?.destroy();
    child?.unref();
    lock?.release();
  }
}

function spawnRuntime(config: ConfigFolder, script: string, onFailure: (why: string) => void): ChildProcess {
  const { spawn } = process.getBuiltinModule('node:child_process');
  const child = spawn('/bin/sh', [...STARTER, process.execPath, ...RUNTIME_FLAGS, script, config.path], {
    cwd: '/',
    detached: true,
    env: ownProcessEnvironment(currentEnvironment()),
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let complaint = '';
  child.stderr.on('data', (bytes: Buffer) => (complaint += bytes));
  child.on('error', (error) => onFailure(messageOf(error)));
  return child.on('close', (code, signal) => {
    const cause = /^\w*Error: (.+)/m.exec(complaint)?.[1] ?? complaint.trim();
    const { signals } = process.getBuiltinModule('node:os').constants;
    const [killedBy] = Object.entries(signals).find(([, number]) => code === 128 + number) ?? [signal];
    onFailure(cause || `it exited with ${killedBy ?? code}. \`tiller log\` may say why.`);
  });
}
