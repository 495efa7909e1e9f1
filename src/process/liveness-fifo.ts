import { closeSync, constants, openSync, readSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errnoOf } from '../core/errors.ts';
import { draftOf, quietly, removeFile } from '../core/files.ts';

/**
 * Keeps a FIFO open to show that this process lives. The kernel closes it at any death and at nothing else, so it can
 * be trusted where the pid can't be seen, and while the process is stopped. Returns the function that releases it.
 * Where no FIFO can be made, nothing is held.
 */
export function holdFifo(path: string): () => void {
  // Node can't make a FIFO without starting a program, so one that has served is kept for the next holder.
  const spare = join(dirname(path), '.spare.fifo');
  const draft = draftOf(path);
  let fd: number | undefined;
  const close = () => {
    if (fd !== undefined) closeSync(fd);
    fd = undefined;
  };
  try {
    takeOrMake(spare, draft);
    // It gets its name once it is open, so that it never looks abandoned.
    fd = openSync(draft, constants.O_RDWR | constants.O_NONBLOCK);
    renameSync(draft, path);
  } catch {
    close();
    quietly(() => removeFile(draft));
  }
  return () => {
    close();
    quietly(() => renameSync(path, spare));
  };
}

/** Undefined when there is no FIFO to ask. Asking takes only the right to read. */
export function isFifoHeld(path: string): boolean | undefined {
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

function takeOrMake(spare: string, path: string): void {
  try {
    renameSync(spare, path);
  } catch {
    const { spawnSync } = process.getBuiltinModule('node:child_process');
    const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
    spawnSync('mkfifo', ['-m', '600', path], { env, stdio: 'ignore' });
  }
}
