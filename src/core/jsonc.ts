import { createScanner, type Node, type ParseError, parse, parseTree, printParseErrorCode } from 'jsonc-parser';
import { decodeText } from './files.ts';
import { isRecord } from './json.ts';

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };
const UTF8_MARK = '\xef\xbb\xbf';

/** A file that a person saved: one JSON object, with any comments, trailing commas, byte-order mark and line ends. */
export function parseJsonc(bytes: Buffer): { root: Record<string, unknown>; mistake?: string } {
  const text = decodeText(bytes);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, LENIENT);
  const root = isRecord(value) ? value : {};
  const [first] = errors;
  if (!first)
    return value === undefined || isRecord(value) ? { root } : { root, mistake: 'the file must hold one JSON object' };
  const line = text.slice(0, first.offset).split(/\r\n?|\n/).length;
  const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  return { root, mistake: `line ${line}: ${cause.toLowerCase()}` };
}

/** Sets one nested key in a file that parses. Every other byte stays, in whatever encoding it is. */
export function setInJsonc(bytes: Buffer, path: readonly string[], value: unknown): Buffer {
  if (bytes[0] === 0xfe) return setInJsonc(Buffer.from(bytes).swap16(), path, value).swap16();
  // As Latin-1, any bytes come back unchanged, and JSON's own characters are where they belong.
  const encoding = bytes[0] === 0xff ? 'utf16le' : 'latin1';
  const encode = (text: string) => (encoding === 'latin1' ? Buffer.from(text).toString('latin1') : text);
  const whole = bytes.toString(encoding);
  const mark = whole.startsWith(UTF8_MARK) ? UTF8_MARK : whole.startsWith('\uFEFF') ? '\uFEFF' : '';
  const json: unknown = JSON.parse(encode(JSON.stringify(value)));
  return Buffer.from(mark + setInText(whole.slice(mark.length), path.map(encode), json), encoding);
}

function setInText(text: string, path: readonly string[], value: unknown): string {
  const newline = /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
  const root = parseTree(text, [], LENIENT);
  if (!root) {
    const gap = /(^|[\r\n])$/.test(text) ? '' : newline;
    return `${text}${gap}${JSON.stringify(nest(path, value), null, 2).replaceAll('\n', newline)}${newline}`;
  }
  let node = root;
  for (const [depth, key] of path.entries()) {
    if (node.type !== 'object') return replace(text, node, nest(path.slice(depth), value));
    // Of two equal keys, the last is the one that counts.
    const child = node.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
    if (!child) return append(text, node, key, nest(path.slice(depth + 1), value), newline);
    node = child;
  }
  return replace(text, node, value);
}

export function nest(path: readonly string[], value: unknown): unknown {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}

function oneLine(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/\n */g, ' ');
}

function replace(text: string, { offset, length }: Node, value: unknown): string {
  return text.slice(0, offset) + oneLine(value) + text.slice(offset + length);
}

/** Adds a last property, after any comment that ends the line of the one before. */
function append(text: string, object: Node, key: string, value: unknown, newline: string): string {
  const last = object.children?.at(-1);
  const from = last ? last.offset + last.length : object.offset + 1;
  const tail = text.slice(from, object.offset + object.length - 1);
  const scanner = createScanner(tail, true);
  scanner.scan();
  const hasComma = tail[scanner.getTokenOffset()] === ',';
  const at = from + tail.replace(/[ \t\r\n]+$/, '').length;
  const lineBefore =
    text
      .slice(0, last?.offset ?? object.offset)
      .split(/[\r\n]/)
      .at(-1) ?? '';
  const indent = (/^[ \t]*/.exec(lineBefore)?.[0] ?? '') + (last ? '' : '  ');
  const lead = /[\r\n]/.test(text.slice(from, object.offset + object.length)) ? newline + indent : last ? ' ' : '';
  const property = `${lead}${JSON.stringify(key)}: ${oneLine(value)}${hasComma ? ',' : ''}`;
  return text.slice(0, from) + (last && !hasComma ? ',' : '') + text.slice(from, at) + property + text.slice(at);
}
