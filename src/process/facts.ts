import { setImmediate } from 'node:timers/promises';

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  name: string;
}

/** A process below a terminal's shell, or that shell. */
export interface TerminalProcess extends ProcessInfo {
  /** Its group has the terminal's keyboard. */
  inFront: boolean;
  args: string[];
  cpuSeconds: number;
  memoryBytes: number;
}

/** A process with its POSIX session. That id can be read when its environment can't, and outlasts its terminal. */
export interface SessionMember extends ProcessInfo {
  session: number;
  hasTerminal: boolean;
  /** Milliseconds since the epoch, right to a second. */
  startedAt: number;
}

/** A terminal, and the process that was started on it. */
export interface Terminal {
  leader: number;
  /** The device, such as /dev/pts/3. */
  tty: string;
}

/** How a job listens to its terminal. `reading` and `nothing` are certain. */
export type Listening = 'reading' | 'polling' | 'nothing' | 'unknown';

/** What the operating system knows about a terminal's processes. Zombies count as gone. */
export interface ProcessFacts {
  /** The process group that has the terminal's keyboard, leader first. */
  foreground(terminal: Terminal): Promise<ProcessInfo[]>;
  listening(terminal: Terminal, job: readonly ProcessInfo[]): Promise<Listening>;
  /** Everything on the terminal or descended from something on it. */
  members(terminal: Terminal): Promise<ProcessInfo[]>;
  /** Each leader and its descendants, parents first. Cheap enough to ask every second. */
  families(leaders: readonly number[]): Promise<TerminalProcess[][]>;
  all(): Promise<SessionMember[]>;
  /** The pids that can be seen to have inherited a `NAME=value` entry. Apple's programs and some others hide theirs. */
  carrying(entry: string): Promise<number[]>;
  /** What a file descriptor leads to. A socket counts as a pipe. Undefined for a device, and when that can't be seen. */
  streamOf(pid: number, fd: number): Promise<'pipe' | 'file' | undefined>;
  /** The TCP ports that these processes listen on, ascending. */
  ports(pids: readonly number[]): Promise<number[]>;
  /** Who can be seen to listen on a TCP port, at any address. Undefined if nothing does, and empty for another user's program. */
  listeners(port: number): Promise<number[] | undefined>;
  cwd(pid: number): Promise<string | undefined>;
  /** The machine's network bytes since boot, without loopback. */
  traffic(): Promise<{ received: number; sent: number } | undefined>;
}

/** The roots, and everything in `all` that descends from them. */
export function withDescendants<Info extends ProcessInfo>(all: readonly Info[], roots: readonly Info[]): Info[] {
  const family = new Set(roots);
  for (const member of family) {
    for (const other of all) if (other.parent === member.pid) family.add(other);
  }
  return [...family];
}

export function leaderFirst<Info extends ProcessInfo>(job: Info[]): Info[] {
  return job.sort((a, b) => Number(b.pid === b.group) - Number(a.pid === a.group) || a.pid - b.pid);
}

/** Adds up matches whose two groups are an interface's bytes in and out. */
export function sumTraffic(rows: readonly RegExpExecArray[]) {
  const sum = (group: number) => rows.reduce((total, row) => total + Number(row[group]), 0);
  return rows.length > 0 ? { received: sum(1), sent: sum(2) } : undefined;
}

export function ascending(ports: Iterable<number>): number[] {
  return [...new Set(ports)].sort((a, b) => a - b);
}

/**
 * Lets all who ask in one turn of the event loop share one scan of the machine's processes. It is taken after the last
 * of them has asked, so none gets an old answer, and a hundred sessions that end together cost what one does.
 */
export function sharedScan<Result>(scan: () => Result | Promise<Result>): () => Promise<Result> {
  let next: Promise<Result> | undefined;
  return () => {
    next ??= setImmediate().then(() => {
      next = undefined;
      return scan();
    });
    return next;
  };
}
