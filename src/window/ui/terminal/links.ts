import { WebLinksAddon } from '@xterm/addon-web-links';
import type { ILink, Terminal } from '@xterm/xterm';
import { act } from '../post.ts';
import { IS_MAC } from '../scene.ts';

/** `src/a.ts:12:5`, `a.ts(12,5)` as tsc writes it, and `"a.py", line 12` as Python does. */
const FILE_LOCATION =
  /(?<![\p{L}\p{N}_./:@~-])([\p{L}\p{N}_./@~+-]{1,300}\.\p{L}[\p{L}\p{N}]{0,9})(?::|\(|", line )(\d+)(?:[:,](\d+))?/gu;

/** A plain click only focuses or selects. */
const follows = (event: MouseEvent) => (IS_MAC ? event.metaKey : event.ctrlKey);

export function addLinks(xterm: Terminal, block: number): void {
  const openPage = (event: MouseEvent, url: string) => follows(event) && act(`page.ask:${url}`, block);
  xterm.loadAddon(new WebLinksAddon(openPage));
  xterm.options.linkHandler = { activate: openPage };
  xterm.registerLinkProvider({
    provideLinks(row, done) {
      const { text, cells } = wholeLine(xterm, row);
      const links = [...text.matchAll(FILE_LOCATION)].flatMap((match): ILink[] => {
        const [whole, path, line, column = 1] = match;
        const [start, end] = [cells[match.index], cells[match.index + whole.length - 1]];
        const activate = (event: MouseEvent) => follows(event) && act(`file.open:${path}:${line}:${column}`, block);
        return start && end ? [{ range: { start, end }, text: whole, activate }] : [];
      });
      done(links);
    },
  });
}

/** The text of a row and of those that it wraps with, and the cell of each code unit. Rows count from 1. */
function wholeLine({ buffer: { active }, cols }: Terminal, row: number) {
  const reach = Math.ceil(400 / cols);
  let [first, last] = [row, row];
  while (row - first < reach && active.getLine(first - 1)?.isWrapped) first--;
  while (last - row < reach && active.getLine(last)?.isWrapped) last++;
  const cells: { x: number; y: number }[] = [];
  let text = '';
  for (let y = first; y <= last; y++) {
    const line = active.getLine(y - 1);
    for (let x = 1; x <= cols; x++) {
      const cell = line?.getCell(x - 1);
      if (cell?.getWidth()) text += cell.getChars() || ' ';
      while (cells.length < text.length) cells.push({ x, y });
    }
  }
  return { text, cells };
}
