import { readFileSync, statSync } from 'node:fs';
import { TillerError } from '../../../core/errors.ts';
import { ifPresent, quietly } from '../../../core/files.ts';

const MAX_BYTES = 4 * 1024 * 1024;

/** A file as an editor holds it, and what it takes to write the same bytes back. */
export interface TextFile {
  text: string;
  hasMark: boolean;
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
  const bytes = stat ? readFileSync(path) : Buffer.alloc(0);
  const whole = bytes.toString();
  if (bytes.includes(0) || !Buffer.from(whole).equals(bytes)) throw refuse('is not UTF-8 text');
  const hasMark = whole.startsWith('\uFEFF');
  const usesCrLf = whole.includes('\r\n') && !/(?<!\r)\n/.test(whole);
  const text = whole.slice(Number(hasMark));
  return { text: usesCrLf ? text.replaceAll('\r\n', '\n') : text, hasMark, usesCrLf, stamp };
}

export function bytesFor(text: string, { hasMark, usesCrLf }: TextFile): Buffer {
  return Buffer.from((hasMark ? '\uFEFF' : '') + (usesCrLf ? text.replaceAll('\n', '\r\n') : text));
}
