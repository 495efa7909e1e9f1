const INVISIBLE = /[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]|\ufe0e|\ufe0f/g;
const HYPHENS = /[\u2010-\u2015\u2212]/g;
const SINGLE_QUOTES = /[\u2018-\u201b\u02bc\u2032]/g;
const DOUBLE_QUOTES = /[\u201c-\u201f\u2033]/g;

/** Printable ASCII words with one space between, which is nearly all text and needs no work. */
const ALREADY_PLAIN = /^[!-~]+(?: [!-~]+)*$/;

export function collapse(text: string): string {
  if (ALREADY_PLAIN.test(text)) return text;
  // Pages keep an empty box open with a space of no width.
  return /^[\s\u200b]*$/.test(text) ? '' : text.replace(/\s+/g, ' ').trim();
}

/** Text as it is compared: what a reader can't tell apart on a screen counts as the same. */
export function comparable(text: string): string {
  if (ALREADY_PLAIN.test(text)) return text;
  const plain = text.replace(INVISIBLE, '').replace(HYPHENS, '-').replace(SINGLE_QUOTES, "'");
  return collapse(plain.replace(DOUBLE_QUOTES, '"')).normalize('NFC');
}

/** Text as a search compares it, in which case doesn't count. */
export const searchable = (text: string) => comparable(text).toLowerCase();

/** A key that types itself, and so may be a part of a password. */
export const isCharacter = (key: string) => /^(?:Shift\+)?.$/u.test(key);

/** Less of a key than this may not be known for one, and would then go unmasked. */
const KNOWN_KEY_LENGTH = 56;

/** Where to cut a text at `at` or just before, so that the start of a long token isn't left. */
export function cutBeforeToken(text: string, at: number): number {
  const [before] = /[\w-]*$/.exec(text.slice(Math.max(0, at - KNOWN_KEY_LENGTH), at)) ?? [''];
  const [after] = /^[\w-]*/.exec(text.slice(at, at + KNOWN_KEY_LENGTH)) ?? [''];
  const isToken =
    after !== '' && before.length + after.length >= 20 && /\d.*[A-Za-z]|[A-Za-z].*\d|[a-z][A-Z]/.test(before + after);
  return isToken && before.length < KNOWN_KEY_LENGTH ? at - before.length : at;
}

export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, cutBeforeToken(text, length - 1)).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** About `length` characters of a text, around the first place that has `piece`. It starts at a line or a word. */
export function excerpt(text: string, piece: string, length: number): string {
  const at = text.length > length ? text.toLowerCase().indexOf(piece.trim().toLowerCase()) : -1;
  if (at + piece.length < length / 2) return shorten(text, length);
  const from = Math.max(0, at - Math.floor(length / 3));
  const lead = text.slice(from, at);
  const gap = lead.includes('\n') ? lead.indexOf('\n') : lead.search(/\s/);
  // Half a key would go unmasked, so with no gap to start at, the piece comes with the start of the text alone.
  if (gap < 0 && /[\w-]{20}$/.test(lead)) return shorten(text, length);
  return `…${shorten(text.slice(gap < 0 ? at : from + gap), length)}`;
}
