/** Text in which control and formatting characters are escapes, so that it can't drive a terminal or read as other text. */
export function showHidden(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code === 10
      ? '\\n'
      : code < 256
        ? `\\x${code.toString(16).padStart(2, '0')}`
        : `\\u${code.toString(16).padStart(4, '0')}`;
  });
}
