import { randomUUID } from 'node:crypto';
import { link, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { diskFull, errnoOf, isDiskFull, TillerError } from '../../core/errors.ts';
import { PRIVATE_FILE } from '../../core/files.ts';
import { type CleanFile, type PackEntry, type PackJob, readAgain } from './content.ts';
import type { Link } from './selection.ts';

const ENTRIES_A_TICK = 200;
const NO_HARD_LINKS = ['EPERM', 'ENOTSUP', 'EOPNOTSUPP', 'ENOSYS'];

interface Contents {
  description: string;
  folders: readonly PackEntry[];
  links: readonly Link[];
  files: readonly CleanFile[];
}

/** The archive's bytes, with one file open at a time. The description lies beside the project's folder, not in it. */
async function* zipOf(job: PackJob, contents: Contents): AsyncGenerator<Buffer> {
  const zip = new (await import('yazl')).ZipFile();
  const output = zip.outputStream.pipe(new PassThrough());
  const inZip = ({ path }: PackEntry) => `${job.name}/${path}`;
  const factsOf = ({ stat }: PackEntry) => ({ mode: stat.mode, mtime: stat.mtime });
  const addEach = async <Item>(items: readonly Item[], add: (item: Item) => void) => {
    for (const [index, item] of items.entries()) {
      if (index % ENTRIES_A_TICK === 0) await yieldToEventLoop();
      job.deadline.throwIfOver();
      add(item);
    }
  };
  let reading: Readable | undefined;
  const fail = (error: Error) => output.destroy(error);
  zip.on('error', fail);
  // An early failure is thrown when the output is read, and must not be an unhandled event until then.
  output.on('error', () => {});

  try {
    // Uncompressed, it is written at once. Folders that queued behind it would be written by a recursion as deep.
    zip.addBuffer(Buffer.from(contents.description), `ABOUT-${job.name}.md`, { compress: false, mode: 0o100644 });
    await addEach(contents.folders, (folder) => zip.addEmptyDirectory(inZip(folder), factsOf(folder)));
    await addEach(contents.files, (file) =>
      zip.addReadStreamLazy(inZip(file), factsOf(file), (give) => {
        if (output.destroyed) return;
        reading = Readable.from(readAgain(job, file), { objectMode: false });
        give(null, reading.on('error', fail));
      }),
    );
    await addEach(contents.links, (link) =>
      zip.addBuffer(Buffer.from(link.target), inZip(link), { ...factsOf(link), compress: false }),
    );
    zip.end();
    yield* output;
  } finally {
    output.destroy();
    reading?.destroy();
  }
}

/** Writes the archive beside the project, under the first free name, which it gets only once it is whole. */
export async function saveZip(job: PackJob, contents: Contents): Promise<string> {
  const { root, name } = job;
  const folder = dirname(root);
  const draft = join(folder, `.tiller-${randomUUID()}.tmp`);
  try {
    const handle = await open(draft, 'wx', PRIVATE_FILE);
    try {
      await writeFile(handle, zipOf(job, contents));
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
