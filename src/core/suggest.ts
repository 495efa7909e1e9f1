import { distance } from 'fastest-levenshtein';

const MAX_TYPOS = 2;

/** A sentence, with a leading space, that offers the name probably meant, or else lists them all. */
export function suggest(given: string, names: readonly string[]): string {
  if (names.length === 0) return '';
  const near = nearest(given, names);
  return near ? ` Did you mean ${near}?` : ` Choose from: ${names.join(', ')}.`;
}

/** The name that was probably meant. */
export function nearest(given: string, names: readonly string[]): string | undefined {
  const wanted = given.slice(0, 100).toLowerCase();
  return (
    names.find((name) => wanted.length > 3 && name.startsWith(wanted)) ??
    names
      .filter((name) => distance(wanted, name) <= Math.min(MAX_TYPOS, wanted.length / 2))
      .sort((a, b) => distance(wanted, a) - distance(wanted, b))[0] ??
    ofSameKind(wanted, names)
  );
}

/** The one name with the same last word, as `since_seq` is for a reply's `next_seq`. Ids are of too many kinds. */
function ofSameKind(wanted: string, names: readonly string[]): string | undefined {
  const ending = /_(?!id$)[a-z]+$/.exec(wanted)?.[0];
  const alike = ending ? names.filter((name) => name.endsWith(ending)) : [];
  return alike.length === 1 ? alike[0] : undefined;
}
