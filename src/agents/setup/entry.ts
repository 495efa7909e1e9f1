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
  /** `taken` means that something of the user's own is in its place. Throws a `Mistake` for a file that can't hold it. */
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
    return new UneditableFile(`line ${text.slice(0, offset).split(/\r\n?|\n/).length}: ${cause}`);
  }
}

export function newlineOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? '\n';
}

export function splice(text: string, from: number, to: number, insert = ''): string {
  return text.slice(0, from) + insert + text.slice(to);
}
