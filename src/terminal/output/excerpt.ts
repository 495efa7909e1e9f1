import { LF } from './bytes.ts';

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

export function countLines(bytes: Buffer): number {
  let count = 0;
  for (let feed = bytes.indexOf(LF); feed !== -1; feed = bytes.indexOf(LF, feed + 1)) count++;
  return count;
}

/** Text with more on either side, which is only fetched if it is needed. */
interface Surrounded {
  text: string;
  before(): { text: string };
  after(): string;
}

/** Up to `count` lines before the one that starts at `index`. */
export function linesBefore(block: Surrounded, index: number, count: number): string[] {
  const lines: string[] = [];
  const take = (text: string, from: number) => {
    for (let start = from; start > 0 && lines.length < count; ) {
      const end = start - 1;
      start = lineStart(text, end);
      lines.unshift(text.slice(start, end));
    }
  };
  take(block.text, index);
  if (lines.length < count) take(block.before().text, block.before().text.length);
  return lines;
}

/** Up to `count` lines after the one that ends at `index`. */
export function linesAfter(block: Surrounded, index: number, count: number): string[] {
  const lines: string[] = [];
  const take = (text: string, from: number) => {
    for (let start = from; start < text.length && lines.length < count; ) {
      const end = lineEnd(text, start);
      lines.push(text.slice(start, end));
      start = end + 1;
    }
  };
  take(block.text, index + 1);
  if (lines.length < count) take(block.after(), 0);
  return lines;
}
