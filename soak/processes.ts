import { listFolder } from '../src/core/files.ts';
import { sendSignal } from '../src/process/identity.ts';
import { readProc, readStat } from '../src/process/linux/stat.ts';

export interface Marked {
  pid: number;
  parent: number;
  started: string;
  /** Its arguments, with spaces between. */
  command: string;
}

export const isRuntime = ({ command }: Marked) => /^\S*node .*\/runtime\.cjs /.test(command);

export const isHost = ({ command }: Marked) => /^\S*node .*\/(host|window)\.cjs$/.test(command);

export const isBrowser = ({ command }: Marked) =>
  command.includes(' --remote-debugging-pipe') && !command.includes(' --type=');

/** The processes of this run, known by a variable that they all inherit. No other is ever signalled. */
export class MarkedProcesses {
  constructor(
    private readonly variable: string,
    private readonly config: string,
  ) {}

  all(): Marked[] {
    return listFolder('/proc').flatMap((name) => (/^\d+$/.test(name) && this.#find(Number(name))) || []);
  }

  /** False when it has gone, or is no process of this run. */
  kill(pid: number): boolean {
    if (!this.#find(pid)) return false;
    sendSignal(pid, 'SIGKILL');
    return true;
  }

  has(pid: number): boolean {
    return this.#find(pid) !== undefined;
  }

  #find(pid: number): Marked | undefined {
    const command = readProc(`${pid}/cmdline`)?.replaceAll('\0', ' ').trimEnd();
    if (!command) return undefined;
    // Chromium's helpers write their titles over their environment, so their mark is their profile.
    const isMarked =
      command.includes(` --user-data-dir=${this.config}/`) ||
      readProc(`${pid}/environ`)?.split('\0').includes(this.variable);
    const stat = isMarked ? readStat(pid) : undefined;
    return stat && { pid, parent: stat.parent, started: stat.started, command };
  }
}
