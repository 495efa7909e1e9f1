import { columnsOf } from '../output/cells.ts';
import type { ScreenText } from '../output/screen.ts';

// What the text before the cursor says about who is reading. On another machine, there is little else to go by.

export interface Prompt {
  /** The cursor's line, up to the cursor. */
  line: string;
  above: string;
}

interface Evidence {
  /** The reader takes pastes, as the line editors of bash, zsh and fish do. So do those of some REPLs. */
  takesPastes: boolean;
  /** The system shows that the reader is a shell. It may still be asking a question for a dotfile. */
  isShell: boolean;
}

const QUESTION = /^\? |\p{L}\?(?:\s|$)|[?:]$|[[(]y(?:es)?\/no?\b|pass(?:word|phrase)\b.*:|^read>$/iu;
/** psql, Python, a shell in the middle of a statement, a rule under a banner, and a progress figure. */
const OTHER_PROGRAM =
  /^[\w.-]+[=(*!'"^-][*!?]?[#>]$|^(?:\w*quote|heredoc|for|if|then|while)>$|[#>%$]{2}$|(?:^|\s)[\d.]+ ?%$/;

const USER_AT_HOST = /[\w!.-]@[\w.-]+/;
const FOLDER = /(?:^|[\s:[(])[~/]/;
/** An environment's name, as in `(venv) $`. */
const LEADING_TAGS = /^(?:\([^)]*\) ?)+/;
/** What sh, an old bash and the bash of macOS show where they name no folder by its path. */
const PLAIN = /^(?:[$#]|\w*sh-[\d.]+[$#]|[\w.-]+\$|[\w.-]+:\S.* [\w.-]+[$#])$/;
/** Arrows and the like, which themes end or begin a prompt with. */
const ORNAMENT = /[λ»›❯❱⟩\p{Co}]$|(?!\p{ASCII})\p{S}\ufe0f?$|^[➜→❯λ] /u;

export function isShellPrompt({ line, above }: Prompt, { takesPastes, isShell }: Evidence): boolean {
  const text = line.trim().replace(LEADING_TAGS, '');
  if (!text || QUESTION.test(text) || OTHER_PROGRAM.test(text)) return false;
  if (PLAIN.test(text) || (isShell && takesPastes)) return true;
  const namesPlace = (part: string) => USER_AT_HOST.test(part) || FOLDER.test(part);
  // Most REPLs end their prompts so, and none of them names a folder.
  if (text === '>') return takesPastes && FOLDER.test(above) && USER_AT_HOST.test(above);
  if (text.endsWith('>')) return FOLDER.test(text) && (takesPastes || USER_AT_HOST.test(text));
  const isOrnate = ORNAMENT.test(text);
  if (!isOrnate && !/[$#%]$/.test(text)) return false;
  const isSentence = /(?:^|\s)\p{L}+ \p{L}+ \p{L}+\s/u.test(text);
  if (isSentence) return USER_AT_HOST.test(text) && FOLDER.test(text);
  return namesPlace(text) || takesPastes || isShell || /^\S*❯$/.test(text);
}

/** Whether two prompts are one shell's, which may have changed its folder in between. */
export function isSamePrompt(first: string, second: string): boolean {
  const identity = (line: string) => USER_AT_HOST.exec(line)?.[0] ?? line.trim();
  return identity(first) === identity(second);
}

/** Whether output that stops in the middle of this line is more likely a question than a report of progress. */
export const mayAsk = (unfinished: string) => /[^\s.…%\d]\s*$|^\.\.\. $/.test(unfinished);

/** A prompt on the right of the screen is left out, and one that wraps is joined. */
export function promptOn({ text, wrapped, cursor }: ScreenText): Prompt {
  const rows = text.split('\n');
  let line = '';
  let columns = 0;
  for (const character of rows[cursor.row] ?? '') {
    columns += columnsOf(character);
    if (columns <= cursor.col) line += character;
  }
  let row = cursor.row;
  while (row > 0 && wrapped[row]) line = `${rows[--row] ?? ''}${line}`;
  return { line, above: rows[row - 1] ?? '' };
}
