import { distance } from 'fastest-levenshtein';

const MAX_TYPOS = 2;

/** A sentence, with a leading space, that offers the name probably meant, or else lists them all. */
export function suggest(given: string, names: readonly string[]): string {
  if (names.length === 0) return '';
  const wanted = given.slice(0, 100).toLowerCase();
  const near =
    names.find((name) => wanted.length > 3 && name.startsWith(wanted)) ??
    names
      .filter((name) => distance(wanted, name) <= Math.min(MAX_TYPOS, wanted.length / 2))
      .sort((a, b) => distance(wanted, a) - distance(wanted, b))[0];
  return near ? ` Did you mean ${near}?` : ` Choose from: ${names.join(', ')}.`;
}
