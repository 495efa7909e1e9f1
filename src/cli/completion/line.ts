export type Quote = '' | "'" | '"';

export interface Word {
  /** With the quotes taken off, and `~` and variables left as they were typed. */
  text: string;
  /** The quote that is still open at its end. */
  quote: Quote;
}

/** One piece of a word: quoted, escaped or plain. The last quote of a line may be open. */
const PIECE = /'([^']*)('?)|"((?:[^"\\]|\\.|\\$)*)("?)|\\(.?)|([^\s'"\\]+)|\s+/gs;

/** Splits a line that ends at the cursor, and runs none of it. The last word is the one being typed, and may be empty. */
export function splitLine(line: string): Word[] {
  const words: Word[] = [];
  let word: Word | undefined;
  for (const [piece, single, singleEnd, double, doubleEnd, escaped, plain] of line.matchAll(PIECE)) {
    if (piece === '\\\n') continue;
    const text = single ?? double?.replace(/\\([$`"\\]|$)/g, '$1') ?? escaped ?? plain;
    if (text === undefined) {
      if (word) words.push(word);
      word = undefined;
    } else {
      word = { text: (word?.text ?? '') + text, quote: singleEnd === '' ? "'" : doubleEnd === '' ? '"' : '' };
    }
  }
  return [...words, word ?? { text: '', quote: '' }];
}

/** The path that a typed one stands for. */
export function expandPath(typed: string, env: NodeJS.ProcessEnv): string {
  return typed
    .replace(/^~(?=\/|$)/, () => '$HOME')
    .replace(/\$(?:(\w+)|\{(\w+)\})/g, (whole, plain, braced) => env[plain ?? braced] ?? whole);
}
