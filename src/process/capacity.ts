import { spawnSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { errnoOf } from '../core/errors.ts';
import { quietly } from '../core/files.ts';
import { readProc } from './linux/stat.ts';

/** What must stay free, for the new session itself and for the runtime to go on serving the others. */
const SPARE = { descriptors: 32, processes: 8, bytes: 128 * 2 ** 20 };

/** A shell that is refused a process says so at once, and may then try again for many seconds. */
const PROBE_MS = 500;

const MEMORY_LIMITS = [
  { limit: 'address space', used: 'VmSize', flag: '-v' },
  { limit: 'data size', used: 'VmData', flag: '-d' },
];

/** Which of this process's limits is too near for another terminal, as a phrase. Undefined when there is room. */
export function nearLimit(): string | undefined {
  if (!canOpenFiles()) return 'open files (ulimit -n)';
  const [limits, status] = [readProc('self/limits') ?? '', readProc('self/status') ?? ''];
  const bytesOf = (name: string) => Number(new RegExp(`^Max ${name} +(\\d+)`, 'm').exec(limits)?.[1]);
  for (const { limit, used, flag } of MEMORY_LIMITS) {
    const free = bytesOf(limit) - Number(new RegExp(`^${used}:\\s*(\\d+)`, 'm').exec(status)?.[1]) * 1024;
    // A thread's stack is as large as the limit on the stack.
    if (free < SPARE.bytes + (bytesOf('stack size') || 0)) return `memory (ulimit ${flag})`;
  }
  return canStartProcesses() ? undefined : "processes and threads (ulimit -u, or a container's pids.max)";
}

function canOpenFiles(): boolean {
  const opened = Array.from({ length: SPARE.descriptors }, () => quietly(() => openSync('/dev/null', 'r')));
  for (const fd of opened) if (fd !== undefined) closeSync(fd);
  return !opened.includes(undefined);
}

/** The user, each control group and the kernel all have a limit, so the one sure way is to try. Threads count alike. */
function canStartProcesses(): boolean {
  const nested = `${'( '.repeat(SPARE.processes - 1)}:${' ); :'.repeat(SPARE.processes - 1)}`;
  const { error, stderr } = spawnSync('/bin/sh', ['-c', nested], {
    env: {},
    stdio: ['ignore', 'ignore', 'pipe'],
    timeout: PROBE_MS,
    killSignal: 'SIGKILL',
  });
  return !['EAGAIN', 'ENOMEM'].includes(errnoOf(error) ?? '') && !/fork/i.test(String(stderr));
}
