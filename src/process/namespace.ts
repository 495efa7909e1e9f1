import type { ProcessIdentity } from '../core/caller.ts';
import type { JsonObject } from '../core/json.ts';
import { identify, ownIdentity, pidExists } from './identity.ts';
import { listProc, procLink, readProc, readStat } from './linux/stat.ts';

/** Linux gives the namespace that it boots with this fixed number. */
const ROOT_NAMESPACE = 'pid:[4026531836]';

const isLinux = process.platform === 'linux';

let own: { namespace: string; boot?: string };

/** Where a pid and a start time mean something. A sandbox or a container has a namespace of its own. */
export function ownScope() {
  // Start times are counted in the reader's time namespace.
  own ??= isLinux
    ? {
        namespace: [procLink('self/ns/pid'), procLink('self/ns/time')].join(' '),
        boot: readProc('sys/kernel/random/boot_id')?.trim(),
      }
    : { namespace: process.platform };
  return own;
}

/** A sandbox may have no /proc, or another namespace's. On macOS it may forbid `ps`. */
const canInspect = () => (isLinux ? procLink('self') === String(process.pid) : ownIdentity().started !== 'unknown');

export const seesEveryProcess = () => canInspect() && (!isLinux || ownScope().namespace.startsWith(ROOT_NAMESPACE));

/** Whether the process runs, by its pid. Undefined when that can't be seen from here. */
export function isSeenAlive(recorded: ProcessIdentity & JsonObject): boolean | undefined {
  const { pid, started, namespace, boot } = recorded;
  if (namespace !== ownScope().namespace || boot !== ownScope().boot) return undefined;
  if (isLinux && !canInspect()) return undefined;
  if (!pidExists(pid)) return false;
  const found = identify(pid);
  if (found) return found.started === started;
  // Either it awaits its parent, or it is hidden, or no `ps` could be started.
  const isZombie = isLinux ? readProc(`${pid}/stat`) !== undefined : identify(process.pid) !== undefined;
  return isZombie ? false : undefined;
}

/** The pid here of a process in a sandbox below this namespace, which knows itself by another. */
export function nestedPid({ pid, started }: ProcessIdentity): number | undefined {
  if (!isLinux || !canInspect()) return undefined;
  const innermost = (it: number) => Number(/^NSpid:.*\d\s+(\d+)$/m.exec(readProc(`${it}/status`) ?? '')?.[1]);
  return listProc('')
    .map(Number)
    .find((it) => it > 0 && readStat(it)?.started === started && innermost(it) === pid);
}

/** Whether a process can't have been one of those that this process sees: it is older than all of them. */
export function isOutOfSight({ pid, started }: ProcessIdentity): boolean {
  if (!isLinux) return !canInspect() && pidExists(pid);
  const init = canInspect() ? readStat(1) : undefined;
  return !seesEveryProcess() && (!init || Number(started) <= Number(init.started));
}
