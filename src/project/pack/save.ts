import { randomUUID } from 'node:crypto';
import { link, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { diskFull, errnoOf, isDiskFull, TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import type { ProjectLocation } from './location.ts';

const NO_HARD_LINKS = ['EPERM', 'ENOTSUP', 'EOPNOTSUPP', 'ENOSYS'];

/** Writes the archive beside the project, under the first free name, which it gets only once it is whole. */
export async function saveBeside({ root, name }: ProjectLocation, bytes: AsyncIterable<Buffer>): Promise<string> {
  const folder = dirname(root);
  const draft = join(folder, `.tiller-${randomUUID()}.tmp`);
  try {
    const handle = await open(draft, 'wx', PRIVATE_FILE);
    try {
      await writeFile(handle, bytes);
      await handle.sync();
      for (let number = 1; ; number++) {
        const path = join(folder, number === 1 ? `${name}.zip` : `${name}-${number}.zip`);
        if (await claim(draft, path)) return path;
      }
    } finally {
      await Promise.all([handle.close(), rm(draft, { force: true })]);
    }
  } catch (error) {
    const errno = errnoOf(error);
    if (isDiskFull(errno)) throw diskFull(`that holds ${folder}`);
    if (!['EACCES', 'EPERM', 'EROFS'].includes(errno ?? '')) throw error;
    throw new TillerError(
      'permission_denied',
      `The archive goes in ${folder}, which can't be written (${errno}). Check its owner and mode, or pack a copy elsewhere.`,
    );
  }
}

/** False when the name is taken. Unlike a rename, a link never replaces a file. */
async function claim(draft: string, path: string): Promise<boolean> {
  try {
    await link(draft, path).catch(async (error: unknown) => {
      if (!NO_HARD_LINKS.includes(errnoOf(error) ?? '')) throw error;
      await writeFile(path, '', { flag: 'wx' });
      await rename(draft, path);
    });
    return true;
  } catch (error) {
    if (errnoOf(error) === 'EEXIST') return false;
    throw error;
  }
}
