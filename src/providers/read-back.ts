import { Answered, type Attempt } from '../apps/model/attempt.ts';
import { shorten } from '../apps/model/text.ts';

const SHOWN_LENGTH = 200;

export const quoteField = (actual: string) => JSON.stringify(shorten(actual, SHOWN_LENGTH));

/** Editors keep spaces as no-break spaces. */
export function sameText(a: string, b: string): boolean {
  const plain = (text: string) => text.replaceAll('\u00a0', ' ').replace(/\r\n?/g, '\n');
  return plain(a) === plain(b);
}

/** What is left of a text when a mask's spaces, brackets and dashes are taken out. A decimal point stays. */
const essence = (text: string) => text.toLowerCase().replace(/[^\S\n]|[()/,]|(?<!^)-/g, '');

/** For a field that doesn't hold what was typed: a warning if its mask has only reformatted that, or else a failure. */
export function judgeDifference(
  attempt: Attempt,
  { name, typed, actual, secret }: { name: string; typed: string; actual: string; secret: boolean },
  advice: string,
): void {
  if (secret || essence(typed) === '' || essence(actual) !== essence(typed)) {
    const message = `The text was typed, and the ${name} now holds ${secret ? 'something else' : quoteField(actual)}. ${advice}`;
    throw new Answered('input_mismatch', message, secret ? {} : { actual: shorten(actual, SHOWN_LENGTH) });
  }
  attempt.warn('input_reformatted', `The app reformatted the text as ${quoteField(actual)}.`);
}
