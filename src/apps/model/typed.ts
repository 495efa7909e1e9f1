/** Editors keep spaces as no-break spaces. */
export function sameText(a: string, b: string): boolean {
  const plain = (text: string) => text.replaceAll('\u00a0', ' ').replace(/\r\n?/g, '\n');
  return plain(a) === plain(b);
}

/** What is left of a text when a mask's spaces, brackets and dashes are taken out. A decimal point stays. */
const essence = (text: string) => text.toLowerCase().replace(/[^\S\n]|[()/,]|(?<!^)-/g, '');

/** A field holds what was typed, in the form that its mask gives it. */
export const isReformatted = (actual: string, typed: string) =>
  essence(actual) === essence(typed) && essence(typed) !== '';

/** A key that types itself, and so may be a part of a password. */
export const isCharacter = (key: string) => /^(?:Shift\+)?.$/u.test(key);
