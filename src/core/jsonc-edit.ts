// Edits JSON text in place, and leaves every other byte. jsonc-parser's own `modify` can't: it moves a comment that ends
// a line to the new member, and formats the lines around an edit anew.
import { createScanner, type Node } from 'jsonc-parser';
import { fieldsIn, nest, parseNodes } from './jsonc.ts';
import { splitMark } from './saved-text.ts';

/** A property, or with no key an item of a list. */
export interface Member {
  key?: string | undefined;
  value: unknown;
}

export const endOf = (node: Node) => node.offset + node.length;

export function newlineOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? '\n';
}

export function splice(text: string, from: number, to: number, insert = ''): string {
  return text.slice(0, from) + insert + text.slice(to);
}

/** Sets one nested key, wherever it stands, in a file that parses. The file's encoding and byte-order mark stay. */
export function setInJsonc(bytes: Buffer, path: readonly string[], value: unknown): Buffer {
  const { mark, encoding, rest } = splitMark(bytes);
  if (encoding === 'utf-16be') return setInJsonc(Buffer.from(bytes).swap16(), path, value).swap16();
  // As Latin-1, any bytes come back unchanged, and JSON's own characters are where they belong.
  const units = encoding === 'utf-8' ? 'latin1' : 'utf16le';
  const encode = (text: string) => (encoding === 'utf-8' ? Buffer.from(text).toString(units) : text);
  const edited = setInText(rest.toString(units), path.map(encode), JSON.parse(encode(JSON.stringify(value))));
  return Buffer.concat([mark, Buffer.from(edited, units)]);
}

function setInText(text: string, path: readonly string[], value: unknown): string {
  const { tree } = parseNodes(text);
  if (!tree) return text + (/(^|[\r\n])$/.test(text) ? '' : newlineOf(text)) + documentOf(nest(path, value), text);
  let nodes = [tree];
  const replaceAll = (by: unknown) => nodes.reduceRight((soFar, node) => replaceValue(soFar, node, by), text);
  for (const [depth, key] of path.entries()) {
    const last = nodes.at(-1) ?? tree;
    if (last.type !== 'object') return replaceAll(nest(path.slice(depth), value));
    const values = fieldsIn(nodes).get(key);
    if (!values) return appendMember(text, last, { key, value: nest(path.slice(depth + 1), value) }, { inline: true });
    nodes = values;
  }
  return replaceAll(value);
}

/** A whole file's JSON, with the line ends of the comments that are there. */
export function documentOf(value: unknown, comments: string): string {
  return `${JSON.stringify(value, null, 2)}\n`.replaceAll('\n', newlineOf(comments));
}

const oneLine = (value: unknown) => JSON.stringify(value, null, 1).replace(/\n */g, ' ');

export function replaceValue(text: string, node: Node, value: unknown): string {
  return splice(text, node.offset, endOf(node), oneLine(value));
}

/** The commas and comments between two members. */
function tokensBetween(text: string, from: number, to: number): { at: number; token: string }[] {
  const scanner = createScanner(text);
  const tokens = [];
  for (scanner.setPosition(from); scanner.getPosition() < to; ) {
    scanner.scan();
    const at = scanner.getTokenOffset();
    tokens.push({ at, token: text.slice(at, scanner.getPosition()) });
  }
  return tokens.filter(({ token }) => token.trim() !== '');
}

const isComma = ({ token }: { token: string }) => token === ',';

function lineBefore(text: string, offset: number): string {
  return text.slice(Math.max(text.lastIndexOf('\n', offset), text.lastIndexOf('\r', offset)) + 1, offset);
}

/**
 * Adds a last member in the container's own layout, after any comment that ends the line before. `inline` keeps its
 * value on one line.
 */
export function appendMember(text: string, container: Node, { key, value }: Member, { inline = false } = {}): string {
  const newline = newlineOf(text);
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const last = container.children?.at(-1);
  const from = last ? endOf(last) : container.offset + 1;
  const close = endOf(container) - 1;
  const tail = text.slice(from, close);
  const isBlank = !last && tail.trim() === '';
  const beforeLast = last && lineBefore(text, last.offset);
  const outer = /^[ \t]*/.exec(lineBefore(text, container.offset))?.[0] ?? '';
  const indent = beforeLast?.trim() === '' ? beforeLast : outer + step;
  const hasLines = isBlank || beforeLast === indent || /[\r\n]/.test(tail);
  const json = hasLines && !inline ? JSON.stringify(value, null, step) : oneLine(value);
  const lines = key === undefined ? json : `${JSON.stringify(key)}: ${json}`;
  const member = hasLines ? `\n${lines}`.replaceAll('\n', newline + indent) : ` ${lines}`;
  if (isBlank) return splice(text, from, from, /[\r\n]/.test(tail) ? member : member + newline + outer);
  const hasComma = tokensBetween(text, from, close).some(isComma);
  const at = from + tail.replace(/[ \t\r\n]+$/, '').length;
  const added = splice(text, at, at, hasComma ? `${member},` : member);
  return last && !hasComma ? splice(added, from, from, ',') : added;
}

/** The reverse of `appendMember`: the member goes with the space before it and one comma, and every comment stays. */
export function cutMember(text: string, member: Node): string {
  const container = member.parent ?? member;
  const siblings = container.children ?? [];
  const [previous, next] = [-1, 1].map((side) => siblings[siblings.indexOf(member) + side]);
  const gapStart = previous ? endOf(previous) : container.offset + 1;
  const before = tokensBetween(text, gapStart, member.offset);
  const commaAfter = tokensBetween(text, endOf(member), next?.offset ?? endOf(container) - 1).find(isComma);
  const commaBefore = commaAfter ? undefined : before.find(isComma);
  const rest = (commaAfter ? splice(text, commaAfter.at, commaAfter.at + 1) : text).slice(endOf(member));
  const gap = text.slice(gapStart, member.offset);
  const wouldJoinComment = before.at(-1)?.token.startsWith('//') && !/^[ \t]*[\r\n]/.test(rest);
  const joined = text.slice(0, gapStart) + (wouldJoinComment ? gap : gap.replace(/[ \t\r\n]+$/, '')) + rest;
  return commaBefore ? splice(joined, commaBefore.at, commaBefore.at + 1) : joined;
}
