import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { TillerError } from '../../../core/errors.ts';
import { ifPresent, quietly } from '../../../core/files.ts';
import { splitMark } from '../../../core/saved-text.ts';

const MAX_BYTES = 4 * 1024 * 1024;

/** A file as an editor holds it, and what it takes to write the same bytes back. */
export interface TextFile {
  text: string;
  /** Its byte-order mark, which may be empty. */
  mark: Buffer;
  /** Only when every line ends so. Mixed line ends stay in the text. */
  usesCrLf: boolean;
  stamp: string;
}

export function stampOf(path: string): string {
  const stat = quietly(() => statSync(path));
  return stat ? `${stat.size} ${stat.mtimeMs}` : 'absent';
}

/** A file that isn't there is empty, and is made when it is saved. */
export function readTextFile(path: string): TextFile {
  const refuse = (why: string) =>
    new TillerError('file_not_editable', `${path} ${why}, so the editor leaves it alone.`, { path });
  const stamp = stampOf(path);
  const stat = ifPresent(() => statSync(path));
  if (stat && !stat.isFile()) throw refuse('is not a plain file');
  if (stat && stat.size > MAX_BYTES) throw refuse(`is larger than ${MAX_BYTES} bytes`);
  const { mark, encoding, rest } = splitMark(stat ? readFileSync(path) : Buffer.alloc(0));
  if (encoding !== 'utf-8' || rest.includes(0) || !isUtf8(rest)) throw refuse('is not UTF-8 text');
  const text = rest.toString();
  const usesCrLf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
  // A view of the mark would keep all the file's bytes in memory.
  return { text: usesCrLf ? text.replaceAll('\r\n', '\n') : text, mark: Buffer.from(mark), usesCrLf, stamp };
}

export function bytesFor(text: string, { mark, usesCrLf }: TextFile): Buffer {
  return Buffer.concat([mark, Buffer.from(usesCrLf ? text.replaceAll('\n', '\r\n') : text)]);
}
