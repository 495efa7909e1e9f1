import { shorten } from '../model/text.ts';

/** These draw nothing and move nothing, and selectors ignore them. */
const BLANK = /[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g;

/** What could end a line, turn it round or hide in it, and a look-alike of the quote. Joiners are a part of spelling. */
const UNSAFE = /(?![\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\uff02]/gu;

/** A text as `quote` gives it. */
export const QUOTED = /"(?:[^"\\]|\\.)*"/g;

const escapeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text that stays on its line, and reads in the order in which it was written. */
export const oneLine = (text: string) =>
  text.replace(BLANK, '').replace(UNSAFE, (character) => character.split('').map(escapeUnit).join(''));

/** Words that a page or an app wrote, as a JSON string that can't pass for anything of Tiller's. */
export const quote = (text: string, length = Number.POSITIVE_INFINITY) =>
  oneLine(JSON.stringify(shorten(text, length)));
