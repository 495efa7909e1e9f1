import { MASK } from '../../core/redaction/index.ts';
import type { ByteSource } from './log.ts';
import { keysOf } from './masked.ts';
import type { ScreenText } from './screen.ts';

/** How much of the output is searched for the keys that the screen may show a part of. */
const RECENT_BYTES = 256 * 1024;

/** A shorter piece of a key could be there by chance, unless a wrap made it. */
const TELLING_LENGTH = 8;

/** A screen breaks a key over rows, and may show only a part of it. The output that drew it has the whole. */
export function maskScreen({ text, wrapped }: Pick<ScreenText, 'text' | 'wrapped'>, log: ByteSource): string {
  const rows = text.split('\n');
  const lines = rows.map((row, index) => (index === 0 || wrapped[index] ? row : `\n${row}`)).join('');
  const recent = log.read(Math.max(log.start, log.end - RECENT_BYTES), log.end);
  const keys = [...new Set([...keysOf(Buffer.from(lines)), ...keysOf(recent)])].sort((a, b) => b.length - a.length);
  if (keys.length === 0) return text;
  return rows.map((row, index) => maskRow(row, keys, wrapped[index] === true, wrapped[index + 1] === true)).join('\n');
}

function maskRow(row: string, keys: string[], continues: boolean, goesOn: boolean): string {
  const masked = keys.reduce((text, key) => text.replaceAll(key, MASK), row);
  return masked.replace(/[\w+/=.-]+/g, (word, index: number) => {
    if (word.length >= TELLING_LENGTH && keys.some((key) => key.includes(word))) return MASK;
    const keyEnd = longest(word.length, continues && index === 0, (length) =>
      keys.some((key) => key.endsWith(word.slice(0, length))),
    );
    const keyStart = longest(word.length - keyEnd, goesOn && index + word.length === masked.length, (length) =>
      keys.some((key) => key.startsWith(word.slice(-length))),
    );
    return `${keyEnd ? MASK : ''}${word.slice(keyEnd, word.length - keyStart)}${keyStart ? MASK : ''}`;
  });
}

function longest(most: number, isAtWrap: boolean, fits: (length: number) => boolean): number {
  for (let length = most; length >= (isAtWrap ? 1 : TELLING_LENGTH); length--) if (fits(length)) return length;
  return 0;
}
