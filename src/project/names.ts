/** A file's name as bytes, one to a character, so that a name which isn't UTF-8 survives. */
export type RawName = string;

export const rawNames = (listing: Buffer): RawName[] => listing.toString('latin1').split('\0').slice(0, -1);
export const listingOf = (names: readonly RawName[]) =>
  Buffer.from(names.map((name) => `${name}\0`).join(''), 'latin1');
export const readableName = (name: RawName) => Buffer.from(name, 'latin1').toString();
export const pathOfRaw = (root: string, name: RawName) =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, 'latin1')]);
export const rawName = (text: string): RawName => Buffer.from(text).toString('latin1');

/** Git writes a folder with a slash at its end. */
export const isFolderName = (name: RawName) => name.endsWith('/');
export const withoutSlash = (name: RawName) => name.replace(/\/$/, '');

/** Nearest first. */
export function foldersAbove(name: RawName): RawName[] {
  return [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index)).reverse();
}

/** Every folder that one of these names lies in. */
export function foldersHolding(names: Iterable<RawName>): Set<RawName> {
  const parents = new Set([...names].map((name) => name.slice(0, name.lastIndexOf('/') + 1)));
  return new Set([...parents].flatMap(foldersAbove));
}

/** A test of whether a name is one of these, or lies in one of them. */
export function covering(tops: Iterable<RawName>): (name: RawName) => boolean {
  const all = new Set([...tops].map(withoutSlash));
  return (name) => all.size > 0 && (all.has(withoutSlash(name)) || foldersAbove(name).some((top) => all.has(top)));
}

/** The first few names, for a sentence. Control characters are spelled out, as it may reach a terminal. */
export function someNames(names: readonly RawName[], most = 10): string {
  const spell = (character: string) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  const shown = names.slice(0, most).map((name) => readableName(name).replace(/\p{Cc}/gu, spell));
  return shown.join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;
