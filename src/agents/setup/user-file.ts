import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync, rmdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import {
  decodeText,
  ifPresent,
  makePrivateFolder,
  PRIVATE_FILE,
  quietly,
  removeFile,
  rewriteFile,
} from '../../core/files.ts';
import { isRecord, type JsonObject } from '../../core/json.ts';
import { parseJsonc } from '../../core/jsonc.ts';
import { realPath } from '../../core/paths.ts';
import { UneditableFile } from './entry.ts';

/** The clients read only UTF-8, and other bytes would not come back from a string as they were. */
export function readUserFile(path: string): string | undefined {
  const bytes = ifPresent(() => readFileSync(path));
  if (!bytes || isUtf8(bytes)) return bytes?.toString();
  const text = bytes.toString();
  throw UneditableFile.at(text, text.indexOf('\uFFFD'), 'the text is not saved as UTF-8');
}

/** What a client's JSON or TOML file says, as far as that can be made out. */
export function readSettings(path: string): JsonObject {
  const settings = quietly((): unknown => {
    // A project may have linked its settings to a device or a pipe.
    if (!statSync(path).isFile()) return undefined;
    const bytes = readFileSync(path);
    if (!path.endsWith('.toml')) return parseJsonc(bytes).root;
    return getStaticTOMLValue(parseTOML(decodeText(bytes), { tomlVersion: '1.1' }));
  });
  return isRecord(settings) ? settings : {};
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
