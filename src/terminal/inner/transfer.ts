import { shellQuote } from '../../core/shell-quote.ts';

// How code reaches a shell that shares no files with us. The shell runs `RECEIVE`, which prints a mark and then reads
// lines from its terminal. Nothing is sent before that mark, so the lines pass no line editor and enter no history.

/** Well within the 1,023 bytes that a terminal on macOS keeps of a line. */
const LINE_LENGTH = 900;

/** A line that holds no code, and asks for the mark again. */
const PAUSE = '#+';

/**
 * Prints the code that it is sent, or nothing if a byte went missing. `$s` is the mark's secret, and `$i` its text.
 * The last line has the length.
 */
export const RECEIVE =
  `LC_ALL=C t= l="${PAUSE}"; while \\:; do case $l in ("${PAUSE}") ` +
  String.raw`\printf "\033]6973;%s;W;%s\007" "$s" "$i" >/dev/tty || exit;; ` +
  `(*+) l=\${l#?}; t=$t\${l%?};; (*"#"*) break;; esac; IFS= \\read -r l || break; done; ` +
  `test "$l" = "#\${#t}" && \\printf %b "$t"`;

/** Ends a `RECEIVE` that nobody has anything for. */
export const NOTHING = '#\n';

/**
 * The lines for `RECEIVE`, as one part for each of its marks. If a connection drops, the shell outside gets the rest of
 * them, from any byte on. So each is a comment, and any end of it is one word that names no program.
 */
export function encode(code: string): string[] {
  const octal = (byte: string) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const text = Buffer.from(code).toString('latin1').replace(/\W/g, octal);
  const lines: string[] = [];
  for (let start = 0; start < text.length; ) {
    // A backslash before the plus would be read as a quote.
    const end = start + LINE_LENGTH - Number(text[start + LINE_LENGTH - 1] === '\\');
    lines.push(`#${text.slice(start, end)}+\n`);
    start = end;
  }
  const last = `#${text.length}\n`;
  // The echo of many lines can fall behind, and would then come out among the command's output.
  return lines.length > 1 ? [`${lines.join('')}${PAUSE}\n`, last] : [lines.join('') + last];
}

/** What a terminal showed while it was sent such lines, less their echo. A background job's output must stay. */
export function withoutEcho(shown: Buffer, sent: string): Buffer {
  const lastLine = sent.slice(sent.lastIndexOf('#')).trimEnd();
  const echo = new RegExp(String.raw`(?:#[\w\\]*\+|${lastLine})\r*\n`, 'g');
  return Buffer.from(shown.toString('latin1').replace(echo, ''), 'latin1');
}

/**
 * The line that has a shell of any family say what it is, and run the code that it is then sent. Only fish reads two
 * backslashes in quotes as one. It has no plain `read`, so `sh` receives for it.
 */
export function probe(secret: string): string {
  const posix = `eval "$(s=${secret} i="\${BASH_VERSION:+bash}\${ZSH_VERSION:+zsh};\${HOME-}"; ${RECEIVE})"`;
  const fish = `env s=${secret} i="fish;$HOME" sh -c ${shellQuote(RECEIVE)} | source; true`;
  return String.raw` test '\\' = \\ && eval ${shellQuote(fish)} || eval ${shellQuote(posix)}`;
}
