import { columnsOf } from '../../terminal/output/cells.ts';
import type { ScreenText } from '../../terminal/output/screen.ts';

/**
 * opencode's input, which has no prompt sign. It is a bar down the left with a lower edge, anywhere on the screen:
 *
 *     ┃
 *     ┃  the text
 *     ┃
 *     ┃  Build · the model, or Shell
 *     ╹▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀▀
 */
const LOWER_EDGE = /^( *)╹▀+/;
const LEAD = '┃  ';
const ROWS_BELOW_TEXT = 3;

/** The title of a dialog that lies over the panel, with its key at the right. */
const DIALOG_TITLE = /\S {10,}esc(?: {2}|$)/;
const ROWS_BELOW_TITLE = 3;

/** The panel's text, while the cursor is in it. */
export function findPanel({ text, cursor }: ScreenText) {
  const rows = text.split('\n');
  const bottom = rows.findLastIndex((row) => LOWER_EDGE.test(row));
  const [edge, margin] = LOWER_EDGE.exec(rows[bottom] ?? '') ?? [];
  if (edge === undefined || margin === undefined) return undefined;
  // A list of completions stands on the panel, with a bar on both sides.
  const isOwn = (row: string) => row.startsWith(`${margin}┃`) && !/^ *┃ \S/.test(row);
  const first = rows.findLastIndex((row, at) => at < bottom && !isOwn(row)) + 2;
  const start = margin.length + LEAD.length;
  if (cursor.row < first || cursor.row > bottom - ROWS_BELOW_TEXT || cursor.col < start) return undefined;
  const lines = rows.slice(first, bottom).map((row) => cropped(row, edge.length).slice(start).trim());
  return {
    isShell: lines.at(-1) === 'Shell',
    text: lines.slice(0, -1).join('\n').trim(),
    cursorAtStart: cursor.row === first && cursor.col <= start + 1,
  };
}

/** Whether the cursor is in the field of a dialog that opencode has drawn over its panel. */
export function showsPanelDialog({ text, cursor }: ScreenText): boolean {
  const rows = text.split('\n');
  const above = rows.slice(Math.max(0, cursor.row - ROWS_BELOW_TITLE), cursor.row);
  return rows.some((row) => LOWER_EDGE.test(row)) && above.some((row) => DIALOG_TITLE.test(row));
}

/** A sidebar may share the panel's rows. */
function cropped(row: string, columns: number): string {
  let [kept, used] = ['', 0];
  for (const character of row) {
    used += columnsOf(character);
    if (used <= columns) kept += character;
  }
  return kept;
}
