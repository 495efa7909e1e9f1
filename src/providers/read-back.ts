import { Answered, type Attempt } from '../apps/model/attempt.ts';
import { shorten } from '../apps/model/text.ts';
import { TillerError } from '../core/errors.ts';

const SHOWN_LENGTH = 200;

export const quoteField = (actual: string) => JSON.stringify(shorten(actual, SHOWN_LENGTH));

/** Editors keep spaces as no-break spaces. */
export function sameText(a: string, b: string): boolean {
  const plain = (text: string) => text.replaceAll('\u00a0', ' ').replace(/\r\n?/g, '\n');
  return plain(a) === plain(b);
}

/** What is left of a text when a mask's spaces, brackets and dashes are taken out. A decimal point stays. */
const essence = (text: string) => text.toLowerCase().replace(/[^\S\n]|[()/,]|(?<!^)-/g, '');

/** The start of a long text may not show how it differs. */
function quoteDifference(typed: string, actual: string): string {
  const [wanted = [], lines = []] = [typed, actual].map((text) => text.split(/\r?\n/));
  if (actual.length <= SHOWN_LENGTH || lines.length === 1) return quoteField(actual);
  const index = lines.findIndex((line, at) => line !== wanted[at]);
  return index < 0 ? `only the first ${lines.length} lines` : `${quoteField(lines[index] ?? '')} in line ${index + 1}`;
}

interface Difference {
  name: string;
  typed: string;
  actual: string;
  secret: boolean;
  /** No difference is a mere matter of form. */
  isExact?: boolean;
}

/** For a field that doesn't hold what was typed: a warning if its mask has only reformatted that, or else a failure. */
export function judgeDifference(
  attempt: Attempt,
  { name, typed, actual, secret, isExact }: Difference,
  advice: string,
): void {
  if (secret || isExact || essence(typed) === '' || essence(actual) !== essence(typed)) {
    const message = `The text was typed, and the ${name} now holds ${secret ? 'something else' : quoteDifference(typed, actual)}. ${advice}`;
    throw new Answered('input_mismatch', message, secret ? {} : { actual: shorten(actual, SHOWN_LENGTH) });
  }
  attempt.warn('input_reformatted', `The app reformatted the text as ${quoteField(actual)}.`);
}

export const notCheckable = (name: string) =>
  new TillerError(
    'input_refused',
    `The ${name} is no checkbox, switch or radio button, or doesn't say how it stands. Use tap.`,
  );

export const cannotUncheck = (name: string) =>
  new TillerError('input_refused', `The ${name} is unchecked only by checking another of its group.`);

export function staysAsItWas(name: string, actual: boolean | 'mixed'): Answered {
  const state = actual === 'mixed' ? actual : actual ? 'checked' : 'unchecked';
  return new Answered('input_mismatch', `The ${name} was clicked, and is ${state}: the app refused or undid it.`, {
    actual,
  });
}
