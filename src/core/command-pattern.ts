const wordsOf = (text: string) => text.trim().split(/\s+/).join(' ');

/** Whether a simple command begins with a pattern's words, in which `*` stands for any text. */
export function matchesCommand(pattern: string, command: string): boolean {
  const [first = '', ...rest] = `${wordsOf(pattern)} `.split('*');
  const text = `${wordsOf(command)} `;
  if (!text.startsWith(first)) return false;
  let from = first.length;
  return rest.every((part) => {
    const at = text.indexOf(part, from);
    from = at + part.length;
    return at >= 0;
  });
}
