import { writeSync } from 'node:fs';
import type { Presentation } from '../command/reply.ts';
import { errnoOf } from '../core/errors.ts';

const FULL_PIPE_WAIT_MS = 2;

/** Writes straight to the descriptor: setting up `process.stdout` would be a tenth of a short command's time. */
function write(fd: number, content: string | Buffer): void {
  let bytes = Buffer.from(content);
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(writeSync(fd, bytes));
    } catch (error) {
      // The reader has gone, as `head` does when it has had enough.
      if (errnoOf(error) === 'EPIPE') process.exit(141);
      if (errnoOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_WAIT_MS);
    }
  }
}

export function print(content: string | Buffer): void {
  write(1, content);
}

export function printJson(value: unknown): void {
  print(`${JSON.stringify(value)}\n`);
}

export function printAside(text: string): void {
  write(2, text);
}

/** Says something on standard error, apart from the output. */
export function tell(message: string): void {
  printAside(`tiller: ${message}\n`);
}

export function show({ text, note }: Presentation): void {
  print(text);
  if (note) tell(note);
}
