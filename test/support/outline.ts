// A reader of outlines that knows only what docs/outline.md says.

const WORDS = new Set(
  `page app text heading image canvas video progressbar tooltip separator application document alert status
  input combobox slider spinbutton button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio
  treeitem clickable table grid treegrid columns row cell gridcell columnheader rowheader dialog alertdialog menu listbox
  frame form search navigation menubar list item tablist tabpanel toolbar tree radiogroup group region pane
  label placeholder testId href options rows items checked unchecked mixed pressed expanded collapsed selected disabled
  required invalid inert ascending descending sorted scrolls up down left right`.split(/\s+/),
);

const TOKEN =
  /("(?:[^"\\]|\\.)*")|\[([a-z]+\d+)\]|([a-zA-Z]+)|\d+x\d+|\d+|\((?:cut|as typed|no longer [a-z, ]+|lines [\d-]+ of \d+)\)|[ ,:=|]/gy;

/** What ends a line for some reader, reorders it, or hides in it. */
const UNSAFE = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;

export interface ParsedLine {
  kind: 'node' | 'note' | 'block';
  /** Tiller's own words. */
  words: string[];
  texts: string[];
  refs: string[];
  cells: number;
}

/** Throws for anything outside the format. */
export function parseOutline(outline: string): ParsedLine[] {
  if (UNSAFE.test(outline)) throw new Error(`An unsafe character is in ${JSON.stringify(outline)}`);
  return outline.split('\n').map((whole) => {
    const line = whole.replace(/^[+~-]? */, '');
    const parsed: ParsedLine = { kind: 'node', words: [], texts: [], refs: [], cells: 1 };
    if (line.startsWith('>')) return { ...parsed, kind: 'block', texts: [line.slice(2)] };
    if (line.startsWith('(')) {
      const own = line.replace(/"(?:[^"\\]|\\.)*"/g, '');
      if (!/^\([\w ,:;=-]+\)$/.test(own)) throw new Error(`This is no note: ${whole}`);
      return { ...parsed, kind: 'note', words: own.match(/\w+/g) ?? [] };
    }
    let read = 0;
    for (const [token, text, ref, word] of line.matchAll(TOKEN)) {
      read += token.length;
      if (text) parsed.texts.push(JSON.parse(text));
      if (ref) parsed.refs.push(ref);
      if (word && !WORDS.has(word)) throw new Error(`${word} is no word of the outline: ${whole}`);
      if (word) parsed.words.push(word);
      if (token === '|') parsed.cells++;
    }
    if (read < line.length || read === 0) throw new Error(`This is no line: ${whole}`);
    return parsed;
  });
}

/** With each reference as `[]`, for comparing. */
export const withoutIds = (outline: string) => outline.replace(/\[[a-z]+\d+\]/g, '[]');
