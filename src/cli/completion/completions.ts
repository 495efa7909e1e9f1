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
  /** The start of the word, which the candidates go on from: `--cwd=` or `file.open:`. */
  lead?: string;
}

export const plainly = (texts: readonly unknown[]): Candidate[] => texts.map((text) => ({ text: String(text) }));
