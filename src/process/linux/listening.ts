import { closeSync, openSync, readSync } from 'node:fs';
import { quietly } from '../../core/files.ts';
import type { Listening, ProcessInfo } from '../facts.ts';
import { listProc, procLink, readProc, readStat } from './stat.ts';

type SystemCall = 'read' | 'select' | 'poll' | 'epoll' | 'futex';

/** The numbers of the system calls in which a thread waits, by processor. */
const CALL_NUMBERS: Record<string, Record<SystemCall, number[]>> = {
  x64: { read: [0, 19], select: [23, 270], poll: [7, 271], epoll: [232, 281, 441], futex: [202] },
  arm64: { read: [63, 65], select: [72], poll: [73], epoll: [22, 441], futex: [98] },
};

const POLLIN = 1;
const POLL_ENTRY_BYTES = 8;
const MAX_DESCRIPTORS = 1024;

type ThreadState = 'reading' | 'polling' | 'parked' | 'elsewhere' | 'busy' | 'hidden';

/** Looks at the system call that each thread of a job is blocked in. */
export function listeningOf(tty: string, job: readonly ProcessInfo[]): Listening {
  const states = job.flatMap(({ pid }) => processStates(pid, tty));
  if (states.includes('reading')) return states.includes('busy') ? 'polling' : 'reading';
  if (states.includes('polling')) return 'polling';
  return states.includes('hidden') ? 'unknown' : 'nothing';
}

function processStates(pid: number, tty: string): ThreadState[] {
  const threads = listProc(`${pid}/task`);
  const states = threads.map((thread) => threadState(pid, thread, tty));
  // A side thread that reads while others work is a listener for shortcut keys, and the program isn't waiting on it.
  const mainReads = states[threads.indexOf(String(pid))] === 'reading';
  if (mainReads || states.every((state) => state === 'reading' || state === 'parked')) return states;
  return states.map((state) => (state === 'reading' ? 'polling' : state));
}

function threadState(pid: number, thread: string, tty: string): ThreadState {
  const numbers = CALL_NUMBERS[process.arch];
  const line = readProc(`${pid}/task/${thread}/syscall`);
  if (!numbers || line === undefined) return readStat(Number(thread)) ? 'hidden' : 'busy';
  if (line.startsWith('running')) return 'busy';

  const [number = -1, first = 0, second = 0] = line.split(' ').map(Number);
  const isTerminal = (fd: number) => [tty, '/dev/tty'].includes(procLink(`${pid}/fd/${fd}`) ?? '');
  if (numbers.read.includes(number)) return isTerminal(first) ? 'reading' : 'elsewhere';
  if (numbers.futex.includes(number)) return 'parked';

  let watched: number[] | undefined = [];
  if (numbers.select.includes(number)) watched = selected(pid, first, second);
  if (numbers.poll.includes(number)) watched = polled(pid, first, second);
  if (numbers.epoll.includes(number)) watched = epolled(pid, first);
  if (!watched) return 'hidden';
  return watched.some(isTerminal) ? 'polling' : 'elsewhere';
}

function selected(pid: number, count: number, address: number): number[] | undefined {
  if (address === 0) return [];
  const limit = Math.min(count, MAX_DESCRIPTORS);
  const bits = readMemory(pid, address, Math.ceil(limit / 8));
  return bits && range(limit).filter((fd) => bits.readUInt8(fd >> 3) & (1 << (fd & 7)));
}

function polled(pid: number, address: number, count: number): number[] | undefined {
  const limit = Math.min(count, MAX_DESCRIPTORS);
  const entries = readMemory(pid, address, limit * POLL_ENTRY_BYTES);
  if (!entries) return undefined;
  return range(limit)
    .filter((index) => entries.readInt16LE(index * POLL_ENTRY_BYTES + 4) & POLLIN)
    .map((index) => entries.readInt32LE(index * POLL_ENTRY_BYTES));
}

function epolled(pid: number, fd: number): number[] | undefined {
  const info = readProc(`${pid}/fdinfo/${fd}`);
  if (info === undefined) return undefined;
  return [...info.matchAll(/^tfd:\s*(\d+)\s+events:\s*([0-9a-f]+)/gm)]
    .filter(([, , events = '0']) => Number.parseInt(events, 16) & POLLIN)
    .map(([, watched]) => Number(watched));
}

/** `select` and `poll` take their descriptor lists by address, so those few bytes are read from the process. */
function readMemory(pid: number, address: number, length: number): Buffer | undefined {
  return quietly(() => {
    const fd = openSync(`/proc/${pid}/mem`, 'r');
    try {
      const bytes = Buffer.alloc(length);
      readSync(fd, bytes, 0, length, address);
      return bytes;
    } finally {
      closeSync(fd);
    }
  });
}

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}
