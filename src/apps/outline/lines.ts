import { type OutlineNode, walkOutline } from '../model/outline-tree.ts';
import type { Observation } from '../model/provider.ts';
import { shorten } from '../model/text.ts';
import { blockOf, phrase } from './phrase.ts';
import { oneLine, QUOTED, quote } from './quote.ts';
import { ANNOUNCEMENTS, CONTAINERS, CONTROLS, LAYERS } from './roles.ts';
import { tidy } from './tidy.ts';

/** A row with a fuller cell than this lays the page out, and is given a line a node. */
const MAX_NODES_IN_CELL = 6;
const MAX_DEPTH = 12;
const MIN_TEXT_LENGTH = 12;

export interface Line {
  node: OutlineNode;
  parent: Line | undefined;
  /** What follows the indentation. */
  text: string;
  /** The lines of a text that has several. */
  block: string[];
  /** The lowest `index` of the nodes on this line. A container has none. */
  index: number | undefined;
  inFront: boolean;
  hiddenKeys: string;
  /** It is behind a modal dialog. */
  isHidden: boolean;
}

export const bytesIn = (text: string) => Buffer.byteLength(text);

/** All the lines of an observation, in order. */
export function linesOf({ outline, nodes, onScreen }: Observation): Line[] {
  const lines: Line[] = [];
  const isDetailed = !onScreen;
  const add = (node: OutlineNode, parent: Line | undefined) => {
    const isRow = node.role === 'row' && (node.children ?? []).every(fitsInRow);
    const block = isRow ? undefined : blockOf(node);
    const onLine = [node, ...(isRow ? walkOutline(node.children) : [])];
    const indexes = onLine.flatMap(({ index }) => index ?? []);
    const line: Line = {
      node,
      parent,
      text: isRow ? rowText(node, isDetailed) : phrase(node, { isDetailed, block }),
      block: block?.split(/\r?\n/).map((text) => oneLine(text).trimEnd()) ?? [],
      index: indexes.length > 0 ? Math.min(...indexes) : undefined,
      inFront: node.inFront === true || parent?.inFront === true,
      hiddenKeys: onLine.flatMap(({ hiddenKeys }) => hiddenKeys ?? []).join(),
      isHidden: onScreen && node.inert === true && !ANNOUNCEMENTS.has(node.role),
    };
    lines.push(line);
    if (!isRow) for (const child of node.children ?? []) add(node.role === 'row' ? asCell(child) : child, line);
  };
  const roots = outline?.roots ?? nodes.map((node) => ({ ...node, key: node.nodeRef }));
  for (const root of tidy(roots)) add(root, undefined);

  // Only a layer that can be used puts the rest of the page out of mind.
  const hasModal = lines.some(({ node }) => LAYERS.has(node.role) && node.role !== 'frame' && !node.inert);
  for (const line of lines.toReversed()) {
    line.isHidden &&= hasModal;
    if (!line.isHidden && line.parent) line.parent.isHidden = false;
    if (!line.isHidden && line.node.inert && CONTROLS.has(line.node.role)) line.text += ' inert';
  }
  return lines;
}

function fitsInRow(cell: OutlineNode): boolean {
  const nodes = [...walkOutline([cell])];
  return nodes.length <= MAX_NODES_IN_CELL + 1 && nodes.every((it) => !blockOf(it) && !it.more && it.role !== 'row');
}

/** A cell has its first text as its own, and needs no reference when something in it has one. */
function asCell(cell: OutlineNode): OutlineNode {
  const [first, ...others] = cell.children ?? [];
  if (first?.role === 'text' && first.text && !cell.text) {
    const { text, nodeRef = cell.nodeRef, index, hiddenKeys, children = [] } = first;
    return { ...cell, text, nodeRef, index, hiddenKeys, children: [...children, ...others] };
  }
  return first?.nodeRef && !cell.text && cell.role !== 'columnheader' ? { ...cell, nodeRef: undefined } : cell;
}

function rowText(row: OutlineNode, isDetailed: boolean): string {
  const cells = (row.children ?? []).map(asCell).flatMap((cell) => {
    const label = cell.text || cell.children?.length ? undefined : cell.label;
    const own = phrase(CONTROLS.has(cell.role) ? cell : { ...cell, label }, { isBare: !CONTROLS.has(cell.role) });
    const inner = [...walkOutline(cell.children)].filter((node) => node.text || !CONTAINERS.has(node.role));
    const words = [own, ...inner.map((node) => phrase(node, { isDetailed }))].filter(Boolean).join(' ');
    return [words, ...Array<string>((cell.span ?? 1) - 1).fill('')];
  });
  const isHeader =
    row.children?.every(({ role, text, children }) => role === 'columnheader' || !(text || children?.length)) &&
    row.children.some(({ role }) => role === 'columnheader');
  const own = phrase({ ...row, label: undefined }, { isBare: true });
  const body = cells.map((cell) => (cell ? ` ${cell}` : '')).join(' |');
  return `${isHeader ? 'columns' : 'row'}${own && ` ${own}:`}${body}`;
}

export function* ancestorsOf({ parent }: Line): Generator<Line> {
  for (let at = parent; at; at = at.parent) yield at;
}

export const indentOf = (depth: number) => '  '.repeat(Math.min(depth, MAX_DEPTH));

/** A line and its block, in no more than `maxBytes`. Each line of the block starts with `>`. */
export function print(
  text: string,
  block: readonly string[],
  indent: string,
  maxBytes: number,
  lines?: OutlineNode['lines'],
): string {
  const printed = [cutLine(text, maxBytes)];
  let room = maxBytes - bytesIn(text);
  for (const words of block) {
    const next = `${indent}  >${words && ` ${cutText(words, maxBytes / 2)}`}`;
    room -= bytesIn(next) + 1;
    if (room < 0) break;
    printed.push(next);
  }
  const { from, total } = lines ?? { from: 0, total: block.length };
  const end = from + printed.length - 1;
  const how = lines ? `look again with offset ${end}` : 'look within it';
  return [...printed, ...(end < total ? [`${indent}  (${total - end} more lines: ${how})`] : [])].join('\n');
}

const cutText = (text: string, maxBytes: number) =>
  bytesIn(text) <= maxBytes ? text : shorten(text, Math.floor(maxBytes / 3));

/** Shortens the quoted texts, so that the references and states stay. Only a row of very many cells loses its end. */
function cutLine(text: string, maxBytes: number): string {
  let cut = text;
  for (
    let length = Math.floor(maxBytes);
    bytesIn(cut) > maxBytes && length >= MIN_TEXT_LENGTH;
    length = Math.floor(length * 0.8)
  )
    cut = text.replace(QUOTED, (quoted) => (quoted.length > length ? quote(JSON.parse(quoted), length) : quoted));
  if (bytesIn(cut) <= maxBytes) return cut;
  let [kept, room] = ['', maxBytes - ' (cut)'.length];
  for (const [word] of cut.matchAll(new RegExp(` *(?:${QUOTED.source}|[^ "]+)`, 'g'))) {
    room -= bytesIn(word);
    if (room < 0) break;
    kept += word;
  }
  return `${kept} (cut)`;
}
