import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { isRecord, type JsonObject } from './json.ts';
import { decodeSavedText } from './saved-text.ts';

/** A key that an object has more than once, with each line and value. */
export interface Repeat {
  path: string[];
  lines: number[];
  values: unknown[];
}

export interface Jsonc {
  /** Repeated objects are merged. Of other repeated values, the last counts. */
  root: JsonObject;
  text: string;
  repeats: Repeat[];
  /** Why it doesn't parse. `root` is then what can be made out. */
  mistake: string | undefined;
}

/** A file that a person saved: one JSON object, with any comments, trailing commas, byte-order mark and line ends. */
export function parseJsonc(bytes: Buffer): Jsonc {
  const text = decodeSavedText(bytes);
  const { tree, mistake } = parseNodes(text);
  const repeats: Repeat[] = [];
  const note = (path: string[], nodes: Node[]) => {
    const lines = nodes.map((node) => lineAt(text, (node.parent ?? node).offset));
    repeats.push({ path, lines, values: nodes.map((node) => merge([node], path)) });
  };
  const value = tree && merge([tree], [], note);
  const shapeMistake = tree && !isRecord(value) ? 'the file must hold one JSON object' : undefined;
  return { root: isRecord(value) ? value : {}, text, repeats, mistake: mistake ?? shapeMistake };
}

/** The syntax tree, as far as it can be made out, and the first syntax error. An empty text has neither. */
export function parseNodes(text: string): { tree: Node | undefined; mistake: string | undefined } {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  const cause =
    first &&
    printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
  return { tree, mistake: first && `line ${lineAt(text, first.offset)}: ${cause}` };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** The values of each key of these objects, in the file's order. */
export function fieldsIn(nodes: readonly Node[]): Map<string, Node[]> {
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

export function nest(path: readonly string[], value: unknown): unknown {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}
