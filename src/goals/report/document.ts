/** A piece of a line. A plain string is text, whoever wrote it, and a renderer escapes it. */
export type Span =
  string | { code: string } | { strong: string; tone?: Tone | undefined } | { toned: string; tone: Tone | undefined };

export type Tone = 'good' | 'bad' | 'unsure';

export type Line = readonly Span[];

/** What a report is made of, in any format. */
export type Part =
  | { type: 'heading'; level: 1 | 2 | 3; line: Line }
  | { type: 'paragraph'; line: Line; look?: 'aside' | 'warning' | 'quote' }
  | { type: 'table'; header: string[]; rows: Line[][] /** How many rows are missing. */; more?: number }
  | { type: 'output' | 'diff'; text: string }
  /** `summary` is Tiller's own text. */
  | { type: 'fold'; summary: string; parts: Part[] }
  | { type: 'group'; parts: Part[] }
  | { type: 'pictures'; operationId: string };

export const count = (number: number, noun: string) =>
  `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
