import { Deadline } from '../../core/deadline.ts';
import { hasCode, toFailure } from '../../core/errors.ts';
import { type JsonObject, pick } from '../../core/json.ts';
import { isAlive, sendSignal } from '../../process/identity.ts';
import { lockHolder, reachablePid } from '../../process/lock.ts';
import type { DeviceFiles } from './device-files.ts';
import { askOnce } from './device-host.ts';
import { ownerOf } from './ownership.ts';

const POLL_MS = 5;
const KILL_MS = 5000;

export function ownershipStatus(files: DeviceFiles): JsonObject {
  const owner = ownerOf(lockHolder(files.lock));
  const { pending, frozen } = files.journal;
  const remoteResetPending = files.reset?.remoteResetPending ?? false;
  const isUnresolved = remoteResetPending || pending.some(({ outcome }) => outcome || !owner);
  const phase = isUnresolved ? 'unresolved' : owner ? 'owned' : 'idle';
  const facts = { ...files.ids, active: phase === 'idle' ? 0 : 1, maxActive: 1, phase, remoteResetPending };
  const hostPids = files.hosts().map(({ pid }) => pid);
  if (phase === 'idle') return { ...facts, hostPids, ownership: null };
  return { ...facts, hostPids, ownership: { ...owner, pending, frozen }, recoveryHint: files.recoveryHint };
}

/** Frees a device through files and signals alone, so that no hung runtime or host can stand in its way. */
export async function forceStop(files: DeviceFiles, env: Record<string, string>, deadline: Deadline) {
  const reset = { resetId: crypto.randomUUID(), resetAtMs: Date.now() };
  const leftFrozen = unlessDamaged(() => files.reset?.frozen) ?? [];
  // From here until the device has been reset, every runtime refuses to write to it.
  files.reset = { ...reset, remoteResetPending: true, frozen: leftFrozen };
  const journal = unlessDamaged(() => files.journal);
  const [abandoned, frozen] = [journal?.pending ?? [], [...new Set([...leftFrozen, ...(journal?.frozen ?? [])])]];
  files.reset = { ...reset, remoteResetPending: true, frozen };

  const stoppedHostPids = await killHosts(files);
  const archivePath = files.archive({ ...reset, abandoned, stoppedHostPids });
  files.journal = { pending: [], frozen: [] };
  const facts = {
    ...files.ids,
    ...reset,
    ownershipReleased: true,
    disposition: 'force_stopped',
    outcome: 'unknown',
    abandoned,
    archivePath,
    stoppedHostPids,
  };
  try {
    const answer = await askOnce(files.address, { operation: 'reset', frozen }, env, deadline);
    const phone = pick(answer, ['helperStopped', 'thawed']);
    files.reset = { ...reset, remoteResetPending: false, frozen: [] };
    const message = 'The device is free. What was sent before may or may not have been done: observe it first.';
    return { ...facts, phase: 'idle', remoteResetPending: false, phone, message };
  } catch (error) {
    const { error: code, message } = toFailure(error);
    return {
      ok: false,
      error: 'force_stop_device_failed',
      message: `Its operations have ended, and the device itself was not reached. ${message} Then repeat this force-stop.`,
      ...facts,
      phase: 'unresolved',
      remoteResetPending: true,
      remoteError: { code, message },
      recoveryHint: files.recoveryHint,
    };
  }
}

async function killHosts(files: DeviceFiles): Promise<number[]> {
  const hosts = [...files.hosts(), ...[lockHolder(files.lock) ?? []].flat()];
  // A host leads a process group, which has the tools that it started.
  for (const pid of hosts.flatMap((host) => reachablePid(host) ?? [])) sendSignal(-pid, 'SIGKILL');
  const deadline = new Deadline(KILL_MS);
  while (hosts.some(isAlive) && !deadline.expired) await deadline.sleep(POLL_MS);
  const survivor = hosts.find(isAlive);
  if (!survivor) return [...new Set(hosts.map(({ pid }) => pid))];
  const message = `The host process ${survivor.pid} could not be ended. End it yourself, or leave the sandbox if this runs in one, and repeat the force-stop.`;
  throw files.refusal('force_stop_host_still_owned', message, { ownershipReleased: false, remoteResetPending: true });
}

/** A damaged file is one of the things that force-stop is for. */
function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'device_ownership_corrupt')) return undefined;
    throw error;
  }
}
