import { quietly } from '../../../core/files.ts';

/** A pattern is a path on any origin or a whole URL, in which `*` is any text. Its query counts only if it has one. */
export function matchesUrl(pattern: string, url: string): boolean {
  const { origin, pathname, search } = new URL(url);
  const address = (pattern.startsWith('/') ? '' : origin) + pathname + (pattern.includes('?') ? search : '');
  const wanted = /^https?:\/\/[^/]*[^/*]$/.test(pattern) ? `${pattern}/` : pattern;
  return matchesGlob(wanted, address) || matchesGlob(wanted, quietly(() => decodeURI(address)) ?? address);
}

/** Takes each piece at its first place, so no pattern can make it slow. */
function matchesGlob(glob: string, text: string): boolean {
  const [first = '', ...pieces] = glob.split('*');
  const last = pieces.pop();
  if (last === undefined) return text === first;
  let end = first.length;
  for (const piece of pieces) {
    const at = text.indexOf(piece, end);
    if (at < 0) return false;
    end = at + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && end <= text.length - last.length;
}
