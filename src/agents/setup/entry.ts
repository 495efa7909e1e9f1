import { lineAt } from '../../core/jsonc.ts';

/** What adding entries did to a file besides, which can't be told from the file later. Keys are dotted paths. */
export interface EditRecord {
  /** The objects and lists that were made to hold an entry. Unknown when the record is lost. */
  made?: string[];
  /** The white space inside those that were there, and empty. */
  blanks: Record<string, string>;
}

/** One thing of Tiller's in a client's file. `remove` undoes `add` to the byte. */
export interface ConfigEntry {
  /** Its place in the file, as a dotted path. */
  at: string;
  /** What it runs. */
  command: string;
  /** The part of that after the launcher. */
  words: string;
  /** `taken` means that something of the user's own is in its place. Throws an `UneditableFile` for a file that can't hold it. */
  stateIn(text: string): 'absent' | 'present' | 'taken';
  /** The launchers of other config folders that it has been set up with. It is `present` with those too. */
  formerIn(text: string): string[];
  /** Points it at this launcher where it stands, and leaves one of it. */
  update(text: string): string;
  add(text: string, traces: EditRecord): string;
  remove(text: string, traces: EditRecord): string;
}

/** Why a file can't be edited. Whoever knows the file's path makes the error that the user sees. */
export class UneditableFile extends Error {
  static at(text: string, offset: number, cause: string): UneditableFile {
    return new UneditableFile(`line ${lineAt(text, offset)}: ${cause}`);
  }
}
