import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder, quietly, readEnd } from '../../core/files.ts';
import { isRecord } from '../../core/json.ts';
import { lineAt } from '../../core/jsonc.ts';
import { shellQuote, unquoteWords } from '../../core/shell-quote.ts';

/** What adding entries did to a file besides, which can't be told from the file later. Keys are dotted paths. */
export interface EditRecord {
  /** The objects and lists that were made to hold an entry. Unknown when the record is lost. */
  made?: string[];
  /** The white space inside those that were there, and empty. */
  blanks: Record<string, string>;
}

interface EntryState {
  /** The launchers that it runs, which may be those of other config folders. None when it is absent. */
  launchers: string[];
  /** Something of the user's own is in its place. */
  isTaken: boolean;
  /** It is Tiller's, but not as this release writes it. `update` mends that. */
  isStale?: boolean;
}

/** One thing of Tiller's in a client's file. `remove` undoes `add` to the byte. */
export interface ConfigEntry {
  /** Where it stands in the file, as a dotted path. */
  at: string;
  launcher: string;
  /** What it runs after the launcher. */
  words: string;
  /** Nothing else is in its file, which goes with it. */
  isWholeFile?: boolean;
  /** Throws an `UneditableFile` for a file that can't hold it. */
  findIn(text: string): EntryState;
  /** Points it at this launcher where it stands, and leaves one of it. */
  update(text: string): string;
  add(text: string, edits: EditRecord): string;
  remove(text: string, edits: EditRecord): string;
}

export const commandOf = ({ launcher, words }: Pick<ConfigEntry, 'launcher' | 'words'>) =>
  `${shellQuote(launcher)} ${words}`;

/** Why a file can't be edited. Whoever knows the file's path makes the error that the user sees. */
export class UneditableFile extends Error {
  static at(text: string, offset: number, cause: string): UneditableFile {
    return new UneditableFile(`line ${lineAt(text, offset)}: ${cause}`);
  }
}

const MAX_LAUNCHER_BYTES = 16 * 1024;

/**
 * Whether a path is, or was, the launcher of a config folder. An installed `bin/tiller` that the user pointed an entry
 * at is another program, or if it has gone, has left other programs beside it.
 */
function isLauncher(path: unknown): path is string {
  if (typeof path !== 'string' || !path.startsWith('/') || !path.endsWith('/bin/tiller')) return false;
  const stat = (file: string) => quietly(() => lstatSync(file));
  const own = stat(path);
  if (own)
    return own.isFile() && quietly(() => readEnd(path, MAX_LAUNCHER_BYTES).includes('export TILLER_CONFIG=')) === true;
  const bin = dirname(path);
  const isLeftover = (name: string) =>
    name === '.gitignore' || (name === 'vobuda' && stat(join(bin, name))?.isSymbolicLink());
  return quietly(() => listFolder(bin).every(isLeftover)) === true;
}

/** What the value of a client's server named `tiller` is. opencode has the program and its arguments in one list. */
export function serverState(server: unknown, launcher: string): EntryState {
  const fields = isRecord(server) ? server : {};
  const [command, first]: unknown[] = [fields.command, fields.args].flat();
  const isOurs = first === 'mcp' && (command === launcher || isLauncher(command));
  return { launchers: isOurs ? [command] : [], isTaken: !isOurs && server !== undefined };
}

/** The launcher that a shell line starts with, if it is quoted as setup quotes it, and the rest of the line. */
export function splitLauncher(line: string, current: string): { launcher: string; rest: string } | undefined {
  const [, word = '', rest = ''] = /^((?:'[^']*'|\\.|[^\s'\\])+) (.*)$/s.exec(line) ?? [];
  const [launcher = ''] = unquoteWords(word);
  return shellQuote(launcher) === word && (launcher === current || isLauncher(launcher))
    ? { launcher, rest }
    : undefined;
}
