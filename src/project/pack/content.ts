import { createHash } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { lstat, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Deadline } from '../../core/deadline.ts';
import { errnoOf, TillerError } from '../../core/errors.ts';
import { bytesHoldKey } from '../../core/redaction/index.ts';

/** Searching one piece holds the event loop for a few milliseconds. */
const PIECE_BYTES = 256 * 1024;

/** Each piece is searched with this much of the one before, so that no key hides across the cut. */
const OVERLAP_BYTES = 32 * 1024;

const UNREADABLE = ['EACCES', 'EPERM', 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'EIO', 'ENXIO', 'ESTALE'];

/** The packing of one project. Both paths are real. */
export interface PackJob {
  root: string;
  configFolder: string;
  /** For the archive, and for the folder in it. */
  name: string;
  deadline: Deadline;
}

export interface PackEntry {
  /** From the project's top. */
  path: string;
  stat: Stats;
}

/** A file in which no key was found, and the digest of the bytes that were searched. */
export type CleanFile = PackEntry & { digest: string };

/** Catches an error for which one path is at fault. The machine's own troubles, such as no descriptors, are thrown. */
export function ignoreUnreadable(error: unknown): undefined {
  if (!UNREADABLE.includes(errnoOf(error) ?? '')) throw error;
}

export const statOf = (path: string) => lstat(path).catch(ignoreUnreadable);

/** As bytes, since a name needn't be UTF-8. */
export const namesIn = (folder: string) => readdir(folder, { encoding: 'buffer' }).catch(ignoreUnreadable);

export async function scan(job: PackJob, file: PackEntry): Promise<CleanFile | 'holds_key' | 'unreadable'> {
  const hash = createHash('sha256');
  let before = '';
  try {
    for await (const piece of piecesOf(job, file)) {
      const bytes = before + piece.toString('latin1');
      if (bytesHoldKey(bytes)) return 'holds_key';
      hash.update(piece);
      before = bytes.slice(-OVERLAP_BYTES);
    }
  } catch (error) {
    ignoreUnreadable(error);
    return 'unreadable';
  }
  return { ...file, digest: hash.digest('hex') };
}

/** The file once more. Fails at its end unless these were the bytes that were searched. */
export async function* readAgain(job: PackJob, file: CleanFile): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  try {
    for await (const piece of piecesOf(job, file)) {
      hash.update(piece);
      yield piece;
    }
  } catch (error) {
    ignoreUnreadable(error);
  }
  if (hash.digest('hex') !== file.digest) throw changed(job.root, file);
}

/** Stops at the size that was listed, so a log that grows meanwhile is stored as it was then. */
async function* piecesOf({ root, deadline }: PackJob, file: PackEntry): AsyncGenerator<Buffer> {
  deadline.throwIfOver();
  // The path may have become a link or a pipe since the listing.
  const handle = await open(join(root, file.path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const now = await handle.stat();
    if (!now.isFile() || now.ino !== file.stat.ino || now.dev !== file.stat.dev) throw changed(root, file);
    for (let left = file.stat.size; left > 0; ) {
      deadline.throwIfOver();
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(Math.min(left, PIECE_BYTES)));
      if (bytesRead === 0) return;
      left -= bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await handle.close();
  }
}

function changed(root: string, { path }: PackEntry): TillerError {
  return new TillerError(
    'project_changed',
    `${JSON.stringify(join(root, path))} changed while it was being packed, so no archive was made. Stop what writes to it, and pack again.`,
  );
}
