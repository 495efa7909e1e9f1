/** One run of changed lines. Lines are raw and keep their ends, and positions count from 0. */
export interface Edit {
  oldAt: number;
  newAt: number;
  removed: string[];
  added: string[];
}

export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

export const reversed = ({ oldAt, newAt, removed, added }: Edit): Edit => ({
  oldAt: newAt,
  newAt: oldAt,
  removed: added,
  added: removed,
});

export const isSameEdit = (one: Edit, other: Edit) =>
  one.oldAt === other.oldAt &&
  one.removed.length === other.removed.length &&
  one.added.join('') === other.added.join('');

/** The same edit for a file whose lines end in CRLF, which git's diff shows as LF. */
export function withReturns(edit: Edit): Edit {
  const convert = (lines: string[]) => lines.map((line) => line.replace(/\r?\n$/, '\r\n'));
  return { ...edit, removed: convert(edit.removed), added: convert(edit.added) };
}

/** Makes each edit at exactly its line, where `git apply` would take any that fits. Undefined if one doesn't fit. */
export function applyEdits(text: string, edits: readonly Edit[]): string | undefined {
  const lines = linesOf(text);
  for (const { oldAt, removed, added } of edits.toSorted((one, other) => other.oldAt - one.oldAt)) {
    if (oldAt > lines.length || lines.slice(oldAt, oldAt + removed.length).join('') !== removed.join(''))
      return undefined;
    lines.splice(oldAt, removed.length, added.join(''));
  }
  return lines.join('');
}
