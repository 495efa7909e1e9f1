/** The keys that a terminal turns into signals: how it echoes each, and the exit code of a job that it ends. */
const SIGNAL_KEYS = new Map([
  ['\x03', { echo: '^C', code: 130 }],
  ['\x1c', { echo: '^\\', code: 131 }],
  ['\x1a', { echo: '^Z', code: 148 }],
]);

const STOPPED = 148;

/** Deaths by SIGINT, SIGQUIT, SIGKILL and SIGTERM. SIGPIPE is how `yes | head` is meant to end. */
const KILLED = [130, 131, 137, 143];

const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"|\\./gs;
const LEADING_SETUP = /^(?:\s*(?:cd|export|set) [^;\n|]*[;\n])*/;

/** What a shell says of its jobs when a command ends. */
export interface JobReport {
  /** The exit code of each part of the last pipeline. */
  pipeline: number[];
  /** The stopped jobs that may have been in the foreground, by a process of each. */
  stopped: number[];
  /** The last process that was started in the background. */
  background: number | undefined;
}

/**
 * Notices that a command was stopped, interrupted or killed, where its shell still reports 0: shells go on with a list
 * after Ctrl+Z, bash 3.2 does after Ctrl+C, and a pipeline has the code of its last part.
 */
export class InterruptDetector {
  #key: { echo: string; code: number; echoed: boolean } | undefined;
  #reported: number | undefined;
  #stoppedBefore: number[] = [];

  begin(): void {
    this.#key = undefined;
    this.#reported = undefined;
  }

  /** Input after a signal shows that the program lived through it, as a REPL does. */
  input(text: string): void {
    const key = SIGNAL_KEYS.get(text.at(-1) ?? '');
    this.#key = key && { ...key, echoed: this.#key?.echoed ?? false };
  }

  /** Without the echo, a program took the key as a key. */
  output(bytes: Buffer): void {
    if (this.#key?.echoed === false) this.#key.echoed = bytes.includes(this.#key.echo);
  }

  report({ pipeline, stopped, background }: JobReport): void {
    const isNew = (pid: number) => pid !== background && !this.#stoppedBefore.includes(pid);
    const wasStopped = stopped.some(isNew) || (stopped.length > 0 && this.#key?.code === STOPPED);
    this.#reported ??= wasStopped ? STOPPED : pipeline.find((code) => KILLED.includes(code));
    if (stopped.length > 0) this.#stoppedBefore = stopped;
  }

  /** A lone program that handles the signal and exits with 0 keeps that. In a list, the 0 may be a later command's. */
  exitCode(command: string, code: number, reportsJobs: boolean): number {
    if (code !== 0) return code;
    const isList = () => /[;\n|]/.test(command.trim().replace(QUOTED, '').replace(LEADING_SETUP, ''));
    const mayBeStopped = !reportsJobs && this.#key?.code === STOPPED;
    return this.#reported ?? (this.#key?.echoed && (mayBeStopped || isList()) ? this.#key.code : 0);
  }
}
