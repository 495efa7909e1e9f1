import { BEL, DEL, ESC, LF, SPACE } from './bytes.ts';

export const CSI = 0x5b;
export const OSC = 0x5d;
const DCS = 0x50;
const STRING_TERMINATOR = 0x5c;
const CANCEL = Buffer.from([0x18]);

/** OSC, DCS, SOS, PM, APC, and the window title of screen and tmux. */
const STRING_OPENERS = new Set([OSC, DCS, 0x58, 0x5e, 0x5f, 0x6b]);

export const INCOMPLETE = -1;

/**
 * The index just past the escape sequence that starts at `start`, or INCOMPLETE when `limit` comes first.
 * A byte that can't belong to the sequence ends it and is left unread. A line feed ends every kind, so that a stray
 * escape in binary output costs one line at most, and so that reading can start at any line.
 */
export function sequenceEnd(bytes: Uint8Array, start: number, limit: number): number {
  if (start + 1 >= limit) return INCOMPLETE;
  const kind = bytes[start + 1] ?? 0;
  if (STRING_OPENERS.has(kind)) return stringEnd(bytes, start + 2, limit);
  const firstFinal = kind === CSI ? 0x40 : 0x30;
  for (let index = start + (kind === CSI ? 2 : 1); index < limit; index++) {
    const byte = bytes[index] ?? 0;
    if (byte < SPACE || byte >= DEL) return index;
    if (byte >= firstFinal) return index + 1;
  }
  return INCOMPLETE;
}

function stringEnd(bytes: Uint8Array, start: number, limit: number): number {
  for (let index = start; index < limit; index++) {
    const byte = bytes[index];
    if (byte === BEL) return index + 1;
    if (byte === LF) return index;
    if (byte !== ESC) continue;
    if (index + 1 >= limit) return INCOMPLETE;
    return bytes[index + 1] === STRING_TERMINATOR ? index + 2 : index;
  }
  return INCOMPLETE;
}

/** True for a colour or style change, which is most sequences, and which nothing here needs to read. */
export function isStyle(bytes: Uint8Array, start: number, end: number): boolean {
  return bytes[start + 1] === CSI && bytes[end - 1] === 0x6d;
}

/** Sequences that make a terminal send something back: identity, cursor, modes, sizes, colours, clipboard. */
const QUERY = new RegExp(
  `^\x1b(?:${[
    'Z',
    '\\[[>=]?0?c',
    '\\[\\??\\d+n',
    '\\[\\??\\d+\\$p',
    '\\[>0?q',
    '\\[\\?\\d*u',
    '\\[(?:1[1-9]|2[01])(?:;\\d+)?t',
    '\\][\\d;a-z]+;\\?(?:\x07|\x1b\\\\)',
    'P[$+]q.*',
  ].join('|')})$`,
);

export function isQuery(sequence: string): boolean {
  return QUERY.test(sequence);
}

/** The runtime answers queries, so a second terminal that shows the same output must not see them. */
export function withoutQueries(bytes: Buffer): Buffer {
  const kept: Buffer[] = [];
  let keptFrom = 0;
  let previous: number | undefined;
  for (let start = bytes.indexOf(ESC); start !== -1; ) {
    const end = sequenceEnd(bytes, start, bytes.length);
    if (end === INCOMPLETE) break;
    if (!isStyle(bytes, start, end) && isQuery(bytes.toString('latin1', start, end))) {
      kept.push(bytes.subarray(keptFrom, start));
      // The query broke off an unfinished sequence, which must not go on into what follows.
      if (previous !== undefined && sequenceEnd(bytes, previous, start) === INCOMPLETE) kept.push(CANCEL);
      keptFrom = end;
    }
    previous = start;
    start = bytes.indexOf(ESC, end);
  }
  return Buffer.concat([...kept, bytes.subarray(keptFrom)]);
}

/** The standard marks (OSC 133) that stand in the log where the shell's secret ones were. */
export const LOG_MARKS = {
  prompt: Buffer.from('\x1b]133;A\x07'),
  input: Buffer.from('\x1b]133;B\x07'),
  output: Buffer.from('\x1b]133;C\x07'),
  end: Buffer.from('\x1b]133;D\x07'),
};

/** Whether the sequence at `start` is one of these marks. */
export function isMark(bytes: Buffer, start: number, end: number, ...marks: Buffer[]): boolean {
  return marks.some((mark) => end - start === mark.length && mark.compare(bytes, start, end) === 0);
}
