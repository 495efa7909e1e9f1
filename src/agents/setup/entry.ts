import { lineAt } from '../../core/jsonc.ts';
import { shellQuote } from '../../core/shell-quote.ts';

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
}

/** One thing of Tiller's in a client's file. `remove` undoes `add` to the byte. */
export interface ConfigEntry {
  /** Where it stands in the file, as a dotted path. */
  at: string;
  launcher: string;
  /** What it runs after the launcher. */
  words: string;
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
