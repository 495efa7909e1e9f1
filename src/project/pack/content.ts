import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { bytesHoldKey } from '../../core/redaction/index.ts';
import { ifReadable, type PackEntry } from './entries.ts';

/** Searching one piece holds the event loop for a few milliseconds. */
const PIECE_BYTES = 256 * 1024;

/** Each piece is searched with this much of the one before, so that no key hides across the cut. */
const OVERLAP_BYTES = 32 * 1024;

/** A file in which no key was found, and the digest of the bytes that were searched. */
export interface CleanFile extends PackEntry {
  digest: string;
}

export async function scan(
  root: string,
  file: PackEntry,
  deadline: Deadline,
): Promise<CleanFile | 'holds_key' | 'unreadable'> {
  const search = async () => {
    const hash = createHash('sha256');
    let before = '';
    for await (const piece of piecesOf(root, file, deadline)) {
      const bytes = before + piece.toString('latin1');
      if (bytesHoldKey(bytes)) return 'holds_key';
      hash.update(piece);
      before = bytes.slice(-OVERLAP_BYTES);
    }
    return { ...file, digest: hash.digest('hex') };
  };
  return (await ifReadable(search())) ?? 'unreadable';
}

/** The file once more. Fails at its end unless these were the bytes that were searched. */
export async function* readAgain(root: string, file: CleanFile, deadline: Deadline): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  const pieces = piecesOf(root, file, deadline);
  try {
    for (let next = await ifReadable(pieces.next()); next?.done === false; next = await ifReadable(pieces.next())) {
      hash.update(next.value);
      yield next.value;
    }
  } finally {
    await pieces.return(undefined);
  }
  if (hash.digest('hex') !== file.digest) throw changed(root, file);
}

/** Stops at the size that was listed, so a log that grows meanwhile is stored as it was then. */
async function* piecesOf(root: string, file: PackEntry, deadline: Deadline): AsyncGenerator<Buffer> {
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
