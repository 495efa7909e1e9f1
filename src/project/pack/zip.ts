import { PassThrough, Readable } from 'node:stream';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Deadline } from '../../core/deadline.ts';
import { type CleanFile, readAgain } from './content.ts';
import type { Link, PackEntry } from './entries.ts';
import type { ProjectLocation } from './location.ts';

const ENTRIES_A_TICK = 200;

interface Contents {
  description: string;
  folders: readonly PackEntry[];
  links: readonly Link[];
  files: readonly CleanFile[];
}

/** The archive's bytes, with one file open at a time. The description lies beside the project's folder, not in it. */
export async function* zipOf(
  { root, name }: ProjectLocation,
  contents: Contents,
  deadline: Deadline,
): AsyncGenerator<Buffer> {
  const zip = new (await import('yazl')).ZipFile();
  const output = zip.outputStream.pipe(new PassThrough());
  const inZip = ({ path }: PackEntry) => `${name}/${path}`;
  const factsOf = ({ stat }: PackEntry) => ({ mode: stat.mode, mtime: stat.mtime });
  const addEach = async <Item>(items: readonly Item[], add: (item: Item) => void) => {
    for (const [index, item] of items.entries()) {
      if (index % ENTRIES_A_TICK === 0) await yieldToEventLoop();
      deadline.throwIfOver();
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
    zip.addBuffer(Buffer.from(contents.description), `ABOUT-${name}.md`, { compress: false, mode: 0o100644 });
    await addEach(contents.folders, (folder) => zip.addEmptyDirectory(inZip(folder), factsOf(folder)));
    await addEach(contents.files, (file) =>
      zip.addReadStreamLazy(inZip(file), factsOf(file), (give) => {
        if (output.destroyed) return;
        reading = Readable.from(readAgain(root, file, deadline), { objectMode: false });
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
