const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

/** Shorter base64 turns up by chance. */
const MIN_ENCODED_BYTES = 5;

const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

const hex = (number: number, width: number) =>
  number
    .toString(16)
    .padStart(width, '0')
    .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

/** Once, or twice for a URL inside a URL. */
const percent = (bytes: Iterable<number>) => [...bytes].map((byte) => `%(?:25)?${hex(byte, 2)}`).join('');

const BACKSLASH = String.raw`(?:\\|${percent([0x5c])})`;

/** One character as a URL, a form, JSON, HTML or Android's `input text` may write it. */
function spellingsOf(character: string, followsBackslash: boolean): string {
  if (/^[A-Za-z0-9]$/.test(character)) return character;
  if (character.startsWith('\\')) return `${BACKSLASH}{1,${character.length * 8}}`;
  const code = character.codePointAt(0) ?? 0;
  const escaped = followsBackslash ? '' : `${BACKSLASH}{0,7}`;
  const ways = [
    `${escaped}(?:${literal(character)}|${percent(Buffer.from(character))})`,
    character
      .split('')
      .map((unit, at) => `${at > 0 ? `${BACKSLASH}{1,7}` : escaped}u${hex(unit.charCodeAt(0), 4)}`)
      .join(''),
    `&#0{0,2}${code};|&#[xX]0{0,2}${hex(code, 1)};|%26%23${code}%3B`,
    ENTITIES[character] && `&${ENTITIES[character]};`,
    code >= 0x80 && code <= 0xff && percent([code]),
    character === ' ' && `\\+|${percent([0x2b])}|%s`,
  ];
  return `(?:${ways.filter(Boolean).join('|')})`;
}

/** A pattern for a text, with each of its characters written in any of the ways that requests and pages write it. */
export function spelled(text: string): string {
  const characters = text.match(/\\+|./gsu) ?? [];
  return characters.map((it, at) => spellingsOf(it, characters[at - 1]?.startsWith('\\') === true)).join('');
}

/** Patterns for a text in hex, and in base64 wherever it stands in what was encoded, as after the user in Basic auth. */
export function encoded(text: string): string[] {
  const forms = new Set([text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text.toWellFormed())]);
  const buffers = [...[...forms].map((form) => Buffer.from(form)), Buffer.from(text, 'latin1')];
  const patterns = buffers
    .filter(({ length }) => length >= MIN_ENCODED_BYTES)
    .flatMap((bytes) => [[...bytes].map((byte) => hex(byte, 2)).join(''), ...[0, 1, 2].map((it) => base64(bytes, it))]);
  return [...new Set(patterns)];
}

/** The digits that depend on these bytes alone, after `offset` others, and the one that they share with the next. */
function base64(bytes: Buffer, offset: number): string {
  const digits = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
  const end = ((offset + bytes.length) * 4) / 3;
  const own = digits.slice(Math.ceil((offset * 4) / 3), Math.floor(end));
  const pattern = own.replace(/[+/]/g, (sign) => (sign === '+' ? '(?:[+-]|%2[Bb])' : String.raw`(?:\\?/|_|%2[Ff])`));
  return Number.isInteger(end) ? pattern : `${pattern}[\\w+/-]?`;
}
