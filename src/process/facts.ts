export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  name: string;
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
  /** Everything that inherited a `NAME=value` entry. A daemon has left the terminal that it started on. */
  carrying(entry: string, leader: number): Promise<(ProcessInfo & { daemon: boolean })[]>;
  stillRunning(processes: readonly ProcessInfo[]): Promise<ProcessInfo[]>;
  /** The TCP ports that these processes listen on, ascending. */
  ports(pids: readonly number[]): Promise<number[]>;
  cwd(pid: number): Promise<string | undefined>;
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

export function ascending(ports: Iterable<number>): number[] {
  return [...new Set(ports)].sort((a, b) => a - b);
}
