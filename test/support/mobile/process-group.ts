import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';

/** Signals a child that was spawned `detached`, and all that it started. False when none of them is left. */
export function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  try {
    return pid !== undefined && process.kill(-pid, signal);
  } catch {
    return false;
  }
}

export const running = (child: ChildProcess) =>
  child.pid !== undefined && child.exitCode === null && child.signalCode === null;

export async function endGroup(child: ChildProcess): Promise<void> {
  signalGroup(child, 'SIGKILL');
  if (running(child)) await once(child, 'exit');
}
