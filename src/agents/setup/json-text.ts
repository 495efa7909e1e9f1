import { createScanner, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { nest, parseJsonc } from '../../core/jsonc.ts';
import { type EditRecord, newlineOf, splice, UneditableFile } from './entry.ts';

const endOf = (node: Node) => node.offset + node.length;
const insideOf = (text: string, container: Node) => text.slice(container.offset + 1, endOf(container) - 1);

function rootOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length > 0) throw new UneditableFile(parseJsonc(Buffer.from(text)).mistake);
  return root;
}

/** Of two equal keys, the last is the one that counts. */
export function fieldOf(node: Node | undefined, key: string): Node | undefined {
  if (node?.type !== 'object') return undefined;
  return node.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
}

/** The object or list at a path, if there is one. Anything else on the way there is a mistake. */
export function containerAt(text: string, path: readonly string[], type: 'object' | 'array'): Node | undefined {
  const key = path.at(-1);
  const node = key === undefined ? rootOf(text) : fieldOf(containerAt(text, path.slice(0, -1), 'object'), key);
  if (node && node.type !== type)
    throw UneditableFile.at(text, node.offset, `${path.join('.') || 'the file'} must hold a JSON ${type}`);
  return node;
}

function nodeAt(text: string, path: readonly string[]): Node | undefined {
  return path.reduce(fieldOf, rootOf(text));
}

/** Adds a last property, or with no key a last item, to what is at `path`. Missing containers are made. */
export function addMember(
  text: string,
  path: readonly string[],
  member: { key?: string; value: unknown },
  traces: EditRecord,
): string {
  const container = nodeAt(text, path);
  if (container) {
    const inside = insideOf(text, container);
    if (inside.trim() === '') traces.blanks[path.join('.')] ??= inside;
    return append(text, container, member);
  }
  traces.made?.push(path.join('.'));
  const value = member.key === undefined ? [member.value] : nest([member.key], member.value);
  if (path.length > 0) return addMember(text, path.slice(0, -1), { key: path.at(-1), value }, traces);
  return `${JSON.stringify(value, null, 2)}\n`.replaceAll('\n', newlineOf(text)) + text;
}

export function replaceValue(text: string, node: Node, value: string): string {
  return splice(text, node.offset, endOf(node), JSON.stringify(value));
}

/** Takes out a value at or below `path`, and then each container on that path that was made only to hold it. */
export function removeMember(text: string, path: readonly string[], value: Node, traces: EditRecord): string {
  const rest = cut(text, value.parent?.type === 'property' ? value.parent : value);
  const container = nodeAt(rest, path);
  if (!container || insideOf(rest, container).trim() !== '') return rest;
  const name = path.join('.');
  const wasMade = traces.made?.includes(name) ?? path.length > 0;
  if (!wasMade) return splice(rest, container.offset + 1, endOf(container) - 1, traces.blanks[name]);
  if (path.length > 0) return removeMember(rest, path.slice(0, -1), container, traces);
  return rest.slice(0, container.offset) + rest.slice(endOf(container)).replace(/^(\r\n?|\n)/, '');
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

/** Follows the container's own layout, and comes after any comment that ends the line before. */
function append(text: string, container: Node, { key, value }: { key?: string; value: unknown }): string {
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
  const lines =
    (key === undefined ? '' : `${JSON.stringify(key)}: `) + JSON.stringify(value, null, hasLines ? step : 0);
  const member = hasLines ? `\n${lines}`.replaceAll('\n', newline + indent) : ` ${lines}`;
  if (isBlank) return splice(text, from, close, member + newline + outer);
  const hasComma = tokensBetween(text, from, close).some(isComma);
  const at = from + tail.replace(/[ \t\r\n]+$/, '').length;
  const added = splice(text, at, at, hasComma ? `${member},` : member);
  return last && !hasComma ? splice(added, from, from, ',') : added;
}

/** The reverse of `append`: the member goes with the space before it and one comma, and every comment stays. */
function cut(text: string, member: Node): string {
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
