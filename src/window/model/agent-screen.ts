import type { ScreenText } from '../../terminal/output/screen.ts';
import { findPanel, showsPanelDialog } from './agent-panel.ts';

/**
 * An agent's input, as its screen shows it.
 * - `marked`: the cursor is after a prompt sign, where Claude Code, Codex and Gemini CLI keep it, or in opencode's panel.
 * - `drawn`: there is a prompt sign, and the cursor is parked below the interface.
 * - `bare`: the cursor is all there is, as for a program that reads lines.
 */
export interface AgentInput {
  kind: 'marked' | 'drawn' | 'bare';
  sign: string;
  /** What it holds, or its placeholder. */
  text: string;
  cursorAtStart: boolean;
}

const FRAME = /[\u2500-\u259f]/g;
const BORDER = /^\s?[─━═▀▄╭╰┌└].*[─━═▀▄]{3}/;
const SIGN = /^(?: ?[│┃] ?| ?)([>›❯*!]|[\w-]{1,20}[>:]|>>>)(?: |\u00a0|$)/;
/** What stands for a long paste, or for the path of a picture. */
const FOLDED = /\[(?:pasted|image)\b[^\]]*\]$/i;

const CHOSEN_OPTION = /^[●❯›>▶→◉] ?\d+[.)] /;
const OPTION = /^(?:[●❯›>▶→◉○] ?)?\d+[.)] /;
const KEY_HINT =
  /\b(?:enter|esc)(?: to)? (?:confirm|select|continue|cancel|save|submit|close|(?:go )?back|exit)\b(?!,)|press any key/i;
const YES_OR_NO = /[[(]y(?:es)?\/no?\b[^\])]*[\])][\s:?>]*$|\(y\)es\/\(n\)o/i;
const PERMISSION = /^(?:do you (?:want to )?)?(?:allow|trust|approve)\b.*\?/i;

const WORK_HINT = /\((?:esc to cancel, \d|[^()]*esc to interrupt\))|[■⬝] +esc (?:again to )?interrupt/i;

const CANCELLED = /Request cancelled\.\s+(?:\? for shortcuts\s+)?─{10,}\n(?:.*\n){1,4}.{1,6}Type your message/;

/** How far above the last row of text an input or a menu's options may end. */
const FOOTER_ROWS = 6;

/** Long text scrolls inside the input, so only this much of either end is looked for. */
const COMPARED_LENGTH = 24;

const unframed = (row: string) => row.replace(FRAME, ' ').trim();
const rowsOf = ({ text }: ScreenText) => text.split('\n');
const continues = (row: string) => !BORDER.test(row) && /^(?:[ │┃]{2}|$)/.test(row);

/** Undefined when the cursor is in a line of text that has no prompt sign. */
export function findInput(screen: ScreenText): AgentInput | undefined {
  const panel = findPanel(screen);
  if (panel)
    return { kind: 'marked', sign: panel.isShell ? '!' : '┃', text: panel.text, cursorAtStart: panel.cursorAtStart };
  const rows = rowsOf(screen);
  const { row, col } = screen.cursor;
  const isParked = col < 2 && !rows[row];
  const first = isParked
    ? rows.findLastIndex((line, at) => SIGN.test(line) && at >= rows.length - FOOTER_ROWS)
    : rows.findLastIndex((line, at) => at <= row && (SIGN.test(line) || !continues(line)));
  const [lead, sign] = SIGN.exec(rows[first] ?? '') ?? [];
  if (lead === undefined || sign === undefined) {
    const line = rows[row] ?? '';
    if (/[\p{L}\p{N}]/u.test(line.slice(0, col))) return undefined;
    return { kind: 'bare', sign: '', text: '', cursorAtStart: true };
  }
  if (first === row && col < lead.length) return undefined;
  // Without a border below, further rows are a footer or a pop-up.
  const end = rows.findIndex((line, at) => at > first && !continues(line));
  const last = BORDER.test(rows[first - 1] ?? '') && BORDER.test(rows[end] ?? '') ? end - 1 : isParked ? first : row;
  const lines = [rows[first]?.slice(lead.length) ?? '', ...rows.slice(first + 1, last + 1)];
  return {
    kind: isParked ? 'drawn' : 'marked',
    sign,
    text: lines.map(unframed).join('\n').trim(),
    cursorAtStart: isParked || (first === row && col <= lead.length + 1),
  };
}

/** Whether the screen ends in a menu or a question, where keys are answers. What is above an input is history. */
export function showsQuestion(screen: ScreenText): boolean {
  if (findPanel(screen)) return false;
  if (showsPanelDialog(screen)) return true;
  const rows = rowsOf(screen);
  const input = findInput(screen);
  const below = input?.kind === 'marked' ? screen.cursor.row + 1 : 0;
  const all = rows.slice(below).map(unframed).filter(Boolean);
  if (input?.kind === 'marked') {
    // A text field of a dialog, or a menu with the cursor on its chosen option.
    const isFramed = rows.slice(below).some((row) => BORDER.test(row));
    const options = [...input.text.split('\n'), ...all].filter(isOption);
    return all.some((row) => KEY_HINT.test(row)) || (!isFramed && isOption(input.text) && options.length > 1);
  }
  const end = all.slice(all.findLastIndex((row) => /^[>›❯](?:$| (?!\d+[.)] ))/.test(row)) + 1);
  const last = all.at(-1) ?? '';
  const isMenu = end.slice(-FOOTER_ROWS).some(isOption) && end.some((row) => CHOSEN_OPTION.test(row));
  const asksPermission = PERMISSION.test(all.findLast((row) => !isOption(row)) ?? '');
  const hintsKey = end.slice(-2).some((row) => KEY_HINT.test(row));
  return (isMenu && end.filter(isOption).length > 1) || asksPermission || hintsKey || YES_OR_NO.test(last);
}

const isOption = (row: string) => OPTION.test(row);

/** Whether it shows the line that clients keep above their input during a turn. */
export function showsWork(screen: ScreenText): boolean {
  return WORK_HINT.test(endOfScreen(screen, FOOTER_ROWS + 2));
}

/** Whether the last thing above Gemini CLI's empty input says that the turn was cancelled. */
export function showsCancelled(screen: ScreenText): boolean {
  return CANCELLED.test(screen.text);
}

export function hasFrames({ text }: ScreenText): boolean {
  return text.search(FRAME) >= 0;
}

/** Wrapping, frames and the widths of emoji all change what is drawn, so letters are compared where there are any. */
function comparer(text: string): (shown: string) => string {
  const dropped = /[\p{L}\p{N}]/u.test(text) ? /[^\p{L}\p{N}]/gu : /[\s\p{M}\p{C}\u2500-\u259f]/gu;
  return (shown) => shown.normalize('NFKD').replace(dropped, '');
}

/** Whether the input now holds this text, which it didn't before. The same words elsewhere on screen don't count. */
export function showsTyped(before: ScreenText, after: ScreenText, text: string): boolean {
  const reduce = comparer(text);
  const endsInText = (shown: string) => reduce(shown).endsWith(reduce(text).slice(-COMPARED_LENGTH));
  const panel = findPanel(after);
  if (panel) return panel.text !== findPanel(before)?.text && (FOLDED.test(panel.text) || endsInText(panel.text));
  const [was, now] = [findInput(before), findInput(after)];
  if (now?.kind === 'drawn' && was?.kind === 'drawn') {
    const holds = (shown: string) =>
      FOLDED.test(shown) || reduce(shown).startsWith(reduce(text).slice(0, COMPARED_LENGTH));
    return holds(now.text) && now.text !== was.text && !showsQuestion(after);
  }
  const { row, col } = after.cursor;
  const rows = rowsOf(after);
  const hasMoved = row !== before.cursor.row || col !== before.cursor.col || rows[row] !== rowsOf(before)[row];
  if (!hasMoved || (col === 0 && !rows[row]) || rows.slice(row + 1).some((line) => KEY_HINT.test(line))) return false;
  // The text may itself read like a question, and a question may end in the text's words.
  if (showsQuestion(after) && !reduce(text).endsWith(reduce((rows[row] ?? '').replace(SIGN, '')))) return false;
  // A slash command may be followed by a hint of its arguments.
  const upToCursor = rows
    .slice(0, row + 1)
    .map(unframed)
    .join(' ')
    .trim();
  const shown = text.startsWith('/') ? [upToCursor, upToCursor.replace(/ +[[<].*$/, '')] : [upToCursor];
  return FOLDED.test(upToCursor) || shown.some(endsInText);
}

/** Whether a pop-up offers other slash commands and not this one, so that Enter would run one of those. */
export function offersOtherCommand(before: ScreenText, after: ScreenText, command: string): boolean {
  const old = new Set(rowsOf(before));
  const offers = rowsOf(after)
    .filter((row, at) => at !== after.cursor.row && !old.has(row))
    .flatMap((row) => /^[\s❯›>┃]*\/([\w:-]+(?: \([^)]*\))?) {2}/.exec(row)?.[1] ?? []);
  return offers.length > 0 && !offers.some((names) => names.split(/[ (),]+/).includes(command.slice(1)));
}

/** The last rows of text, for a reply. */
export function endOfScreen(screen: ScreenText, count = 12): string {
  const rows = rowsOf(screen).map((row) => unframed(row).replace(/ {3,}/g, '  '));
  return rows.filter(Boolean).slice(-count).join('\n');
}
