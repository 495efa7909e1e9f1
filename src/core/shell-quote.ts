/** Quotes one word for sh, bash, zsh and fish alike. Fish reads backslashes inside quotes, so they stay outside. */
export function shellQuote(word: string): string {
  if (/^[\w@+:,./-][\w@+=:,./-]*$/.test(word)) return word;
  return `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}

/** The words of a line that was made with `shellQuote`. */
export function unquoteWords(line: string): string[] {
  return (line.match(/(?:'[^']*'|\\.|[^\s'\\])+/gs) ?? []).map((word) => word.replace(/'([^']*)'|\\(.)/gs, '$1$2'));
}
