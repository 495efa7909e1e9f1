import { readlinkSync, rmdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { quietly, removeFile } from '../core/files.ts';

/** A browser that was killed leaves its lock in the profile, and the socket that the lock points to among the temporary files. */
export async function clearProfile(profile: string, whole: boolean): Promise<void> {
  const socket = quietly(() => readlinkSync(join(profile, 'SingletonSocket')));
  for (const folder of socket ? [dirname(socket), profile] : []) {
    for (const name of ['SingletonSocket', 'SingletonCookie', 'SingletonLock'])
      quietly(() => removeFile(join(folder, name)));
  }
  if (socket) quietly(() => rmdirSync(dirname(socket)));
  if (whole) await rm(profile, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
}
