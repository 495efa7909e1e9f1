export interface Candidate {
  text: string;
  description?: string | undefined;
  /** More of the same word follows, so no space does. */
  isPartial?: boolean;
}

export type PathKind = 'files' | 'folders';

/** What can stand at the cursor. */
export interface Completions {
  candidates?: readonly Candidate[];
  paths?: PathKind | undefined;
  /** The start of the word, which the offer is about the rest of: `--cwd=` or `file.open:`. */
  lead?: string;
}

/** Arguments that take a path say so in their names, such as `cwd`, `outFile` or `recording_dir`. */
export function pathKindOf(name: string): PathKind | undefined {
  const noun =
    name
      .split(/_|(?=[A-Z])/)
      .at(-1)
      ?.toLowerCase() ?? '';
  if (['cwd', 'dir', 'directory', 'folder'].includes(noun)) return 'folders';
  return ['file', 'files', 'path', 'paths', 'module', 'apk'].includes(noun) ? 'files' : undefined;
}

export const plainly = (texts: readonly unknown[]): Candidate[] => texts.map((text) => ({ text: String(text) }));
