import type { ChangedFile, Comparison, Tree } from '../../src/checks/model.ts';

export type Files = Record<string, string>;

/** A file's new text, a function that makes it, or null to remove the file. */
export type Edit = string | null | ((text: string, files: Files) => string);
export type Edits = Record<string, Edit>;

/** Takes pairs of old and new text, and fails when the old isn't there. */
export const replace =
  (...pairs: string[]) =>
  (text: string): string => {
    const [old, now = '', ...rest] = pairs;
    if (old === undefined) return text;
    if (!text.includes(old)) throw new Error(`The file doesn't have ${old}`);
    return replace(...rest)(text.replaceAll(old, () => now));
  };

export const append = (more: string) => (text: string) => `${text}${more}\n`;
export const prepend = (more: string) => (text: string) => `${more}\n${text}`;

/** Another file's old text, with replacements. */
export const copyOf =
  (path: string, ...pairs: string[]) =>
  (_: string, files: Files) =>
    replace(...pairs)(files[path] ?? '');

export const move = (from: string, to: string, ...pairs: string[]): Edits => ({
  [from]: null,
  [to]: copyOf(from, ...pairs),
});

export function edited(files: Files, edits: Edits): Files {
  const result = { ...files };
  for (const [path, edit] of Object.entries(edits)) {
    if (edit === null) delete result[path];
    else result[path] = typeof edit === 'string' ? edit : edit(files[path] ?? '', files);
  }
  return result;
}

const treeOf = (files: Files): Tree => ({
  read: async (path) => files[path],
  list: async (folder) => Object.keys(files).filter((path) => !folder || path.startsWith(`${folder}/`)),
});

/** Compares two projects in memory. */
export function comparisonOf(before: Files, edits: Edits): Comparison {
  const after = edited(before, edits);
  const files = Object.keys(edits)
    .filter((path) => before[path] !== after[path])
    .map(
      (path): ChangedFile => ({ path, change: !(path in before) ? 'added' : path in after ? 'modified' : 'removed' }),
    );
  return { before: treeOf(before), after: treeOf(after), files };
}
