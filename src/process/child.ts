import type { ChildProcess, IOType } from 'node:child_process';
import { Duplex } from 'node:stream';
import { Channel, type Serve } from '../core/channel.ts';
import { messageOf, TillerError } from '../core/errors.ts';
import { spawnWithoutTerminals } from './descriptors.ts';
import { sendSignal } from './identity.ts';

const KEPT_OUTPUT_BYTES = 8192;

/** How long a pipe may stay open, held by something that left the process group, after the child has ended. */
const DRAIN_MS = 200;

/** A watcher waits for descriptor 4 to close, which it does however this process ends, and then kills the group. */
const TETHER = '(read -r _ <&4; kill -KILL 0) >/dev/null 2>&1 3>&- & exec "$@" 4>&-';

/** Starts a process group that ends when this process does. `stdio` is its first four descriptors. */
export function spawnTethered(
  command: readonly string[],
  { stdio, ...options }: { cwd: string; env: Record<string, string>; stdio: [IOType, IOType, IOType, IOType] },
): ChildProcess {
  const words = ['-c', TETHER, 'sh', ...command];
  return spawnWithoutTerminals('/bin/sh', words, { ...options, stdio: [...stdio, 'pipe'], detached: true });
}

export interface ChildOptions {
  command: readonly string[];
  cwd: string;
  env: Record<string, string>;
  maxFrameBytes: number;
  serve: Serve;
  /** The error for calls that the child will never answer. */
  lost(how: string): TillerError;
}

/**
 * A process that we talk to on its descriptor 3. Neither it nor anything that it starts outlives this process,
 * even when it is stuck in a loop and this process is killed.
 */
export class Child {
  readonly channel: Channel;
  /** Resolves, with the error that its calls now get, when it has gone. */
  readonly ended: Promise<TillerError>;
  readonly #process: ChildProcess;
  #output = Buffer.alloc(0);
  #exited = false;
  #reason: TillerError | undefined;

  constructor({ command, cwd, env, maxFrameBytes, serve, lost }: ChildOptions) {
    const child = spawnTethered(command, { cwd, env, stdio: ['ignore', 'pipe', 'pipe', 'pipe'] });
    this.#process = child;
    const pipe = child.stdio?.[3];
    this.channel = new Channel(pipe instanceof Duplex ? pipe : new Duplex({ read() {} }).destroy(), serve, {
      maxFrameBytes,
      onFault: (error) => void this.kill(error),
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on('data', (bytes: Buffer) => {
        this.#output = Buffer.concat([this.#output, bytes]).subarray(-KEPT_OUTPUT_BYTES);
      });
    }
    this.ended = new Promise((resolve) => {
      const finish = (how: string) => {
        for (const stream of child.stdio ?? []) stream?.destroy();
        this.#reason ??= lost(how);
        this.channel.end(this.#reason);
        resolve(this.#reason);
      };
      child.on('error', (error) => finish(`could not start (${messageOf(error)})`));
      child.on('exit', (code, signal) => {
        this.#killGroup();
        this.#exited = true;
        const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
        const timer = setTimeout(() => finish(how), DRAIN_MS);
        child.on('close', () => {
          clearTimeout(timer);
          finish(how);
        });
      });
    });
  }

  get pid(): number | undefined {
    return this.#process.pid;
  }

  /** The end of what it has printed, on either stream. */
  get output(): string {
    return this.#output.toString();
  }

  async kill(reason = new TillerError('cancelled', 'The process was stopped.')): Promise<void> {
    this.#reason ??= reason;
    this.channel.end(this.#reason);
    this.#killGroup();
    await this.ended;
  }

  #killGroup(): void {
    if (this.pid && !this.#exited) sendSignal(-this.pid, 'SIGKILL');
  }
}
