import type { ProcessIdentity } from '../core/caller.ts';
import { errnoOf } from '../core/errors.ts';
import { readStat } from './linux/stat.ts';
import { isFifoHeld } from './liveness-fifo.ts';

/** In a sandbox, /proc may list this process under another pid, so there it is asked for as `self`. */
function startOf(pid: number | 'self'): string | undefined {
  return process.platform === 'linux' ? readStat(pid)?.started : startedByPs(pid === 'self' ? process.pid : pid);
}

/** Undefined when no such process runs. */
export function identify(pid: number): ProcessIdentity | undefined {
  const started = startOf(pid);
  return started ? { pid, started } : undefined;
}

let self: ProcessIdentity | undefined;

export function ownIdentity(): ProcessIdentity {
  self ??= { pid: process.pid, started: startOf('self') ?? 'unknown' };
  return self;
}

const VERIFIED_FOR_MS = 2000;
let verified: { identity: ProcessIdentity; at: number } | undefined;

export function isAlive(identity: ProcessIdentity): boolean {
  if (identity.fifo !== undefined) return isFifoHeld(identity.fifo) === true;
  if (!pidExists(identity.pid)) return false;
  // Without /proc the start time costs a `ps`, and a pid is not reused within moments.
  const recent = verified?.identity === identity && Date.now() - verified.at < VERIFIED_FOR_MS;
  if (recent && process.platform !== 'linux') return true;
  if (identify(identity.pid)?.started !== identity.started) return false;
  verified = { identity, at: Date.now() };
  return true;
}

export function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) === 'EPERM';
  }
}

/** A process that has gone already, or isn't ours to signal, is left for the caller's next look to find. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (errnoOf(error) !== 'ESRCH' && errnoOf(error) !== 'EPERM') throw error;
  }
}

export function startedByPs(pid: number): string | undefined {
  // Loaded late: the command line's start-up time is mostly the modules it loads.
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const options = { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' } } as const;
  const { stdout } = spawnSync('/bin/ps', ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], options);
  const [state, ...started] = (stdout ?? '').trim().split(/\s+/);
  return !state || state.startsWith('Z') ? undefined : started.join(' ');
}
