import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { ifPresent, makePrivateFolder, PRIVATE_FILE, quietly, removeFile, rewriteFile } from '../../core/files.ts';
import { realPath } from '../../core/paths.ts';
import { UneditableFile } from './entry.ts';

/** The clients read only UTF-8, and other bytes would not come back from a string as they were. */
export function readUserFile(path: string): string | undefined {
  const bytes = ifPresent(() => readFileSync(path));
  if (!bytes || isUtf8(bytes)) return bytes?.toString();
  const text = bytes.toString();
  throw UneditableFile.at(text, text.indexOf('\uFFFD'), 'the text is not saved as UTF-8');
}

/** With no text, the file goes. A link to it stays in either case. */
export function writeUserFile(path: string, text: string | undefined): void {
  const target = realPath(path);
  if (text === undefined) {
    removeFile(target);
    return;
  }
  makePrivateFolder(dirname(target));
  rewriteFile(target, Buffer.from(text), PRIVATE_FILE);
}

/** The folders that writing this file would make. */
export function missingFolders(path: string): string[] {
  const folders = [];
  for (let folder = dirname(realPath(path)); !existsSync(folder); folder = dirname(folder)) folders.push(folder);
  return folders;
}

export function removeEmptyFolders(folders: readonly string[]): void {
  for (const folder of folders.toSorted((a, b) => b.length - a.length)) quietly(() => rmdirSync(folder));
}
