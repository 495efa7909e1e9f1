import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { decodeText } from './files.ts';
import { isRecord } from './json.ts';

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };
const UTF8_MARK = '\xef\xbb\xbf';

/** A key that an object has more than once, with each place and value. */
export interface Repeat {
  path: string[];
  lines: number[];
  values: unknown[];
}

export interface Jsonc {
  /** Repeated objects are merged. Of other repeated values, the last counts. */
  root: Record<string, unknown>;
  text: string;
  repeats: Repeat[];
  /** Why it doesn't parse. `root` is then what can be made out. */
  mistake?: string;
}

/** A file that a person saved: one JSON object, with any comments, trailing commas, byte-order mark and line ends. */
export function parseJsonc(bytes: Buffer): Jsonc {
  const text = decodeText(bytes);
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, LENIENT);
  const repeats: Repeat[] = [];
  const note = (path: string[], nodes: Node[]) => {
    const lines = nodes.map((node) => lineAt(text, (node.parent ?? node).offset));
    repeats.push({ path, lines, values: nodes.map((node) => merge([node], path)) });
  };
  const value = tree && merge([tree], [], note);
  const parsed = { root: isRecord(value) ? value : {}, text, repeats };
  const [first] = errors;
  if (!first) return !tree || isRecord(value) ? parsed : { ...parsed, mistake: 'the file must hold one JSON object' };
  const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  return { ...parsed, mistake: `line ${lineAt(text, first.offset)}: ${cause.toLowerCase()}` };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** The values of each key of these objects, in the file's order. */
function fieldsIn(nodes: readonly Node[]): Map<string, Node[]> {
  const fields = new Map<string, Node[]>();
  for (const property of nodes.flatMap(({ type, children = [] }) => (type === 'object' ? children : []))) {
    const [key, value] = property.children ?? [];
    if (!key || !value) continue;
    const values = fields.get(key.value) ?? [];
    values.push(value);
    fields.set(key.value, values);
  }
  return fields;
}

/** The one value that all that a file says at a path comes to. */
function merge(nodes: readonly Node[], path: string[], onRepeat?: (path: string[], nodes: Node[]) => void): unknown {
  const last = nodes.at(-1);
  if (last?.type === 'array') return last.children?.map((item, at) => merge([item], [...path, String(at)], onRepeat));
  if (last?.type !== 'object') return last?.value;
  const entries = [...fieldsIn(nodes)].map(([key, values]) => {
    if (values.length > 1) onRepeat?.([...path, key], values);
    return [key, merge(values, [...path, key], onRepeat)];
  });
  return Object.fromEntries(entries);
}

/** Sets one nested key, wherever it stands, in a file that parses. Every other byte stays, in whatever encoding it is. */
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
  let nodes = [root];
  for (const [depth, key] of path.entries()) {
    const last = nodes.at(-1) ?? root;
    if (last.type !== 'object') return replaceAll(text, nodes, nest(path.slice(depth), value));
    const values = fieldsIn(nodes).get(key);
    if (!values) return append(text, last, key, nest(path.slice(depth + 1), value), newline);
    nodes = values;
  }
  return replaceAll(text, nodes, value);
}

export function nest(path: readonly string[], value: unknown): unknown {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}

function oneLine(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/\n */g, ' ');
}

function replaceAll(text: string, nodes: readonly Node[], value: unknown): string {
  return nodes.reduceRight(
    (soFar, { offset, length }) => soFar.slice(0, offset) + oneLine(value) + soFar.slice(offset + length),
    text,
  );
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
