/** A key that types itself, and so may be a part of a password. */
export const isCharacter = (key: string) => /^(?:Shift\+)?.$/u.test(key);
