import { BS, CR, characterStart, DEL, ESC, LF, SPACE, TAB } from './bytes.ts';
import { LineRedraws } from './redraws.ts';
import { CSI, INCOMPLETE, isMark, isStyle, LOG_MARKS, OSC, sequenceEnd } from './sequence.ts';

/** A line longer than this is handed over in pieces, so reading on from a cursor never renders much twice. */
export const PIECE_BYTES = 64 * 1024;

/** How far back the start of a cursor's line is looked for. */
export const CONTEXT_BYTES = 4096;

/** A line that has been redrawn for this many bytes forgets its earlier frames. */
const FRAMES_BYTES = 512 * 1024;

/** Whatever it holds, a piece ends here. */
export const MAX_PIECE_BYTES = 1024 * 1024;

export interface Line {
  /** With its line feed, if it ended in one. */
  text: string;
  /** The index where the next line starts. */
  end: number;
  /** False when the bytes ran out first, and more may still change it. */
  finished: boolean;
  /** Where the cursor stands in an unfinished line. */
  column?: number;
}

interface LineRange {
  /** Where the line's earlier bytes start. They set the cursor and the cells, and are not returned again. */
  context: number;
  from: number;
  /** The screen's width. */
  cols: number;
  /** No byte will ever follow these. */
  final: boolean;
}

/**
 * Renders one line of terminal output as the text that it leaves on the screen. A line ends at a line feed, at
 * either edge of a command's output, and at a move to another row. Each of those leaves no state behind, so the text
 * is the same wherever a reader started.
 */
export function renderLine(bytes: Buffer, { context, from, cols, final }: LineRange): Line {
  const cap = from + MAX_PIECE_BYTES;
  const capped = bytes.length > cap;
  const limit = capped ? characterStart(bytes, cap) : final ? bytes.length : characterStart(bytes, bytes.length);
  // A piece of separate frames ends before a return, which is how the next piece knows what it holds.
  let line = new LineRedraws(
    context === from && from >= CONTEXT_BYTES && isPrintable(bytes[from - 1] ?? 0) && bytes[from] === CR,
  );
  let inContext = context < from;
  let index = context;

  while (index < limit) {
    const byte = bytes[index] ?? 0;
    const isText = isPrintable(byte);
    let end = byte === ESC ? sequenceEnd(bytes, index, limit) : index + 1;
    if (end === INCOMPLETE) break;
    if (inContext && end > from) {
      line.markAsSeen();
      inContext = false;
    }

    if (isText) {
      const length = index - from;
      if (length >= PIECE_BYTES && line.hasGrownTo(PIECE_BYTES / 4)) {
        return { text: line.text(), end: index, finished: true };
      }
      if (length >= PIECE_BYTES && line.areSeparate && line.isAtLeftEdge) {
        return { text: `${line.text()}\n`, end: bytes[index - 1] === CR ? index - 1 : index, finished: true };
      }
      if (length >= FRAMES_BYTES && line.isAtLeftEdge) return { text: '', end: index, finished: true };
      const stop = Math.min(limit, inContext ? from : index + PIECE_BYTES);
      while (end < stop && isPrintable(bytes[end] ?? 0)) end++;
      if (end === stop && end < limit) end = Math.max(index + 1, characterStart(bytes, end));
      line.write(bytes.toString('utf8', index, end));
    } else if (byte === LF) {
      return { text: `${line.text()}\n`, end, finished: true };
    } else if (byte === CR) {
      if (end === limit || bytes[end] !== LF) line.carriageReturn(cols);
    } else if (byte === BS) {
      line.moveTo(line.column - 1);
    } else if (byte === ESC && !isStyle(bytes, index, end)) {
      const ending = applySequence(line, bytes, index, end);
      if (ending && inContext) line = new LineRedraws();
      else if (ending) {
        const text = line.text();
        return { text: text && ending === 'row' ? `${text}\n` : text, end, finished: true };
      }
    }
    index = end;
  }
  return {
    text: inContext ? '' : line.text(),
    end: Math.max(from, limit),
    finished: capped || final,
    column: line.column,
  };
}

function isPrintable(byte: number): boolean {
  return (byte >= SPACE && byte !== DEL) || byte === TAB;
}

/** Applies what a sequence does within the line, or says how it ends the line. */
function applySequence(line: LineRedraws, bytes: Buffer, start: number, end: number): 'command' | 'row' | undefined {
  const kind = bytes[start + 1];
  if (kind === OSC && isMark(bytes, start, end, LOG_MARKS.prompt, LOG_MARKS.input)) line.markAsPrompt();
  if (kind === OSC) return isMark(bytes, start, end, LOG_MARKS.output, LOG_MARKS.end) ? 'command' : undefined;
  if (kind !== CSI) return /^[DEMc]$/.test(bytes.toString('latin1', start + 1, end)) ? 'row' : undefined;

  const [, digits, action] = /^(\d*)[\d;]*([@-~])$/.exec(bytes.toString('latin1', start + 2, end)) ?? [];
  const number = Number(digits || 0);
  const count = Math.max(1, number);
  if (action === 'C' || action === 'D') line.moveTo(line.column + (action === 'C' ? count : -count));
  else if (action === 'G' || action === '`') line.moveTo(count - 1);
  else if (action === 'K') line.edit().erase(number === 0 ? line.column : 0, number === 1 ? line.column + 1 : Infinity);
  else if (action === 'J' && number === 0) line.edit().erase(line.column, Infinity);
  else if (action === 'X') line.edit().erase(line.column, line.column + count);
  else if (action === 'P') line.edit().delete(count);
  else if (action === '@') line.edit().insert(count);
  return action && 'ABEFHfd'.includes(action) ? 'row' : undefined;
}
