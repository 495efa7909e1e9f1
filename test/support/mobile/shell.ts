import { type ChildProcess, spawn } from 'node:child_process';
import { constants } from 'node:os';
import type { Duplex, Readable } from 'node:stream';
import { endGroup, running, signalGroup } from './process-group.ts';
import { hostProgram } from './shims.ts';

const FRAME = { stdin: 0, stdout: 1, stderr: 2, exit: 3, closeStdin: 4 };

function frame(kind: number, data: Buffer): Buffer {
  const header = Buffer.from([kind, 0, 0, 0, 0]);
  header.writeUInt32LE(data.length, 1);
  return Buffer.concat([header, data]);
}

function readFrames(stream: Duplex, handle: (kind: number, data: Buffer) => void): void {
  let pending = Buffer.alloc(0);
  stream.on('data', (chunk: Buffer) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 5 && pending.length >= 5 + pending.readUInt32LE(1)) {
      const end = 5 + pending.readUInt32LE(1);
      handle(pending.readUInt8(0), pending.subarray(5, end));
      pending = pending.subarray(end);
    }
  });
}

/** adbd's `shell` and `exec` services, on the real mksh. */
export class Shell {
  readonly #children = new Set<ChildProcess>();
  readonly #mksh = hostProgram('mksh');

  constructor(
    private readonly folder: string,
    private readonly path: string,
  ) {}

  /** Without `framed`, stdout and stderr are one stream and there is no exit code. */
  run(line: string, framed: boolean, stream: Duplex): void {
    this.#forgetEnded();
    const child = spawn(this.#mksh, line ? ['-c', line] : [], {
      argv0: '/system/bin/sh',
      cwd: this.folder,
      env: { PATH: this.path, HOME: this.folder, TMPDIR: this.folder },
      detached: true,
    });
    this.#children.add(child);
    child.on('error', () => stream.destroy());
    child.stdin.on('error', () => {}).on('drain', () => stream.resume());
    const feed = (data: Buffer) => {
      if (child.stdin.writable && !child.stdin.write(data)) stream.pause();
    };
    const forward = (output: Readable, kind: number) => {
      output
        .on('error', () => {})
        .on('data', (data) => stream.write(framed ? frame(kind, data) : data) || output.pause());
      stream.on('drain', () => output.resume());
    };
    forward(child.stdout, FRAME.stdout);
    forward(child.stderr, FRAME.stderr);
    if (framed)
      readFrames(stream, (kind, data) => {
        if (kind === FRAME.stdin) feed(data);
        if (kind === FRAME.closeStdin) child.stdin.end();
      });
    else stream.on('data', feed);

    // Like adbd, this waits for the output to end, which a job in the background can put off.
    child.on('close', (code, signal) => {
      const status = signal ? 128 + constants.signals[signal] : (code ?? 0);
      stream.end(framed ? frame(FRAME.exit, Buffer.from([status])) : undefined);
    });
    stream.on('close', () => {
      // adbd signals only the shell. It gives `exec` a terminal, whose hang-up reaches the whole group.
      if (framed) child.kill('SIGHUP');
      else if (running(child)) signalGroup(child, 'SIGHUP');
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    });
  }

  /** The id of a group that has ended can go to a stranger. */
  #forgetEnded(): void {
    for (const child of this.#children) if (!running(child) && !signalGroup(child, 0)) this.#children.delete(child);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#children].map(endGroup));
    this.#children.clear();
  }
}
