import { closeSync, constants, openSync, readSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errnoOf } from '../core/errors.ts';
import { draftOf, quietly, removeFile } from '../core/files.ts';

/** Node can't make a FIFO without starting a program, so one that has served is kept for the next holder. */
const spareBeside = (path: string) => join(dirname(path), '.spare.fifo');

/**
 * A FIFO that a process keeps open to show that it lives. The kernel closes it at any death and at nothing else, so
 * it can be trusted where the pid can't be seen, and while the process is stopped.
 */
export class LivenessFifo {
  #fd: number | undefined;

  private constructor(
    readonly path: string,
    fd: number,
  ) {
    this.#fd = fd;
  }

  /** Undefined where no FIFO can be made. */
  static hold(path: string): LivenessFifo | undefined {
    const draft = draftOf(path);
    let fd: number | undefined;
    try {
      takeSpare(draft);
      // It gets its name once it is open, so that it never looks abandoned.
      fd = openSync(draft, constants.O_RDWR | constants.O_NONBLOCK);
      renameSync(draft, path);
      return new LivenessFifo(path, fd);
    } catch {
      if (fd !== undefined) closeSync(fd);
      quietly(() => removeFile(draft));
      return undefined;
    }
  }

  /** Puts away the FIFO of a holder that has gone. */
  static recycle(path: string): void {
    quietly(() => renameSync(path, spareBeside(path)));
  }

  /** Undefined when there is no FIFO to ask. Asking takes only the right to read. */
  static isHeld(path: string): boolean | undefined {
    const fd = quietly(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
    if (fd === undefined) return undefined;
    try {
      // With no writer a FIFO is at its end, and with one it has nothing to read yet.
      return readSync(fd, Buffer.alloc(1)) > 0 ? undefined : false;
    } catch (error) {
      return errnoOf(error) === 'EAGAIN' || undefined;
    } finally {
      closeSync(fd);
    }
  }

  release(): void {
    if (this.#fd === undefined) return;
    closeSync(this.#fd);
    this.#fd = undefined;
    LivenessFifo.recycle(this.path);
  }
}

function takeSpare(path: string): void {
  try {
    renameSync(spareBeside(path), path);
  } catch {
    const { spawnSync } = process.getBuiltinModule('node:child_process');
    const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
    spawnSync('mkfifo', ['-m', '600', path], { env, stdio: 'ignore' });
  }
}
