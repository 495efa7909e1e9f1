/** The most of one line that a reply quotes, in characters. */
const LINE_LENGTH = 400;
const MATCH_LENGTH = 1000;

const HALF_CHARACTER = /^[\udc00-\udfff]|[\ud800-\udbff]$/g;

/** A line, or of a long one the part around the match from `start` to `end`. An ellipsis stands for the rest. */
export function excerpt(line: string, start = 0, end = start, most = LINE_LENGTH): string {
  const length = Math.max(most, Math.min(end - start, MATCH_LENGTH));
  if (line.length <= length) return line;
  const before = Math.max(0, Math.floor((length - (end - start)) / 2));
  const from = Math.max(0, Math.min(start - before, line.length - length));
  const part = line.slice(from, from + length).replace(HALF_CHARACTER, '');
  return `${from > 0 ? '…' : ''}${part}${from + length < line.length ? '…' : ''}`;
}

export function lineStart(text: string, index: number): number {
  return index === 0 ? 0 : text.lastIndexOf('\n', index - 1) + 1;
}

/** Where the line feed is, or the end of the text. */
export function lineEnd(text: string, index: number): number {
  const feed = text.indexOf('\n', index);
  return feed === -1 ? text.length : feed;
}
