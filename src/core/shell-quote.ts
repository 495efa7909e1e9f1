/** Quotes one word for sh, bash, zsh and fish alike. Fish reads backslashes inside quotes, so they stay outside. */
export function shellQuote(word: string): string {
  if (/^[\w@+:,./-][\w@+=:,./-]*$/.test(word)) return word;
  return `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}
