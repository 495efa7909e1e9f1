import { createReadStream, readFileSync, readlinkSync, type Stats } from 'node:fs';
import type { TreeEntry } from './object-reader.ts';

/** A file as a snapshot would hold it. Undefined when it can't be read. */
export async function entryOf(path: Buffer, stat: Stats): Promise<TreeEntry | undefined> {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha1').update(`blob ${stat.size}\0`);
  try {
    if (stat.isSymbolicLink()) return { mode: '120000', id: hash.update(readlinkSync(path, 'buffer')).digest('hex') };
    for await (const chunk of stat.size > 2 ** 20 ? createReadStream(path) : [readFileSync(path)]) hash.update(chunk);
    return { mode: stat.mode & 0o100 ? '100755' : '100644', id: hash.digest('hex') };
  } catch {
    return undefined;
  }
}
