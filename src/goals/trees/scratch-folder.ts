import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { spawnWithoutTerminals } from '../../process/descriptors.ts';

/** A test may leave a folder that can't be written. */
const REMOVE_AT_END_OF_INPUT = 'read _; rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }';

/** A private folder for the time of `work`. A process that waits on a pipe removes it, so it goes even after `kill -9`. */
export async function withScratchFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tiller-goal-')));
  const remover = spawnWithoutTerminals('/bin/sh', ['-c', REMOVE_AT_END_OF_INPUT, folder], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const removed = new Promise((resolve) => remover.on('error', resolve).on('close', resolve));
  try {
    return await work(folder);
  } finally {
    remover.stdin?.destroy();
    await removed;
  }
}
