import { type OutlineNode, walkOutline } from '../model/outline-tree.ts';
import type { Observation } from './observation.ts';
import { blockOf, phrase } from './phrase.ts';
import { oneLine } from './quote.ts';
import { ANNOUNCEMENTS, CONTROLS } from './roles.ts';
import { tidy } from './tidy.ts';

/** A row with a fuller cell than this lays the page out, and is given a line a node. */
const MAX_NODES_IN_CELL = 6;
const MAX_DEPTH = 12;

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
    const indexes = [node, ...(isRow ? walkOutline(node.children) : [])].flatMap(({ index }) => index ?? []);
    const line: Line = {
      node,
      parent,
      text: isRow ? rowText(node, isDetailed) : phrase(node, { isDetailed, block }),
      block: block?.split(/\r?\n/).map((text) => oneLine(text).trimEnd()) ?? [],
      index: indexes.length > 0 ? Math.min(...indexes) : undefined,
      inFront: node.inFront === true || parent?.inFront === true,
      isHidden: onScreen && node.inert === true && !ANNOUNCEMENTS.has(node.role),
    };
    lines.push(line);
    if (!isRow) for (const child of node.children ?? []) add(node.role === 'row' ? asCell(child) : child, line);
  };
  const roots = outline?.roots ?? nodes.map((node) => ({ ...node, key: node.nodeRef }));
  for (const root of tidy(roots)) add(root, undefined);

  // Only a dialog that can be used puts the rest of the page out of mind.
  const hasModal = lines.some(({ node, inFront }) => inFront && !node.inert && node.nodeRef);
  for (const line of lines.toReversed()) {
    line.isHidden &&= hasModal;
    if (!line.isHidden && line.parent) line.parent.isHidden = false;
  }
  return lines;
}

function fitsInRow(cell: OutlineNode): boolean {
  const nodes = [...walkOutline([cell])];
  return nodes.length <= MAX_NODES_IN_CELL + 1 && nodes.every((it) => !blockOf(it) && !it.more && it.role !== 'row');
}

/** A cell with one piece of text has it as its own. */
function asCell(cell: OutlineNode): OutlineNode {
  const [only, ...others] = cell.children ?? [];
  const isOwn = only?.role === 'text' && others.length === 0 && !cell.text && !(only.nodeRef && cell.nodeRef);
  if (!isOwn) return cell;
  return {
    ...cell,
    text: only.text,
    nodeRef: cell.nodeRef ?? only.nodeRef,
    index: only.index,
    children: only.children,
  };
}

function rowText(row: OutlineNode, isDetailed: boolean): string {
  const cells = (row.children ?? []).map(asCell).flatMap((cell) => {
    const own = phrase({ ...cell, label: cell.text ? undefined : cell.label }, { isBare: !CONTROLS.has(cell.role) });
    const inner = [...walkOutline(cell.children)].filter((node) => node.index !== undefined || !node.children?.length);
    const words = [own, ...inner.map((node) => phrase(node, { isDetailed }))].filter(Boolean).join(' ');
    return [words, ...Array<string>((cell.span ?? 1) - 1).fill('')];
  });
  const isHeader = row.children?.some(({ role }) => role === 'columnheader');
  const head = [isHeader ? 'columns' : 'row', phrase({ ...row, label: undefined, text: undefined }, { isBare: true })];
  const body = cells.map((cell) => (cell ? ` ${cell}` : '')).join(' |');
  return `${head.filter(Boolean).join(' ')}${head[1] ? ':' : ''}${body}`;
}

export function* ancestorsOf({ parent }: Line): Generator<Line> {
  for (let at = parent; at; at = at.parent) yield at;
}

export const indentOf = (depth: number) => '  '.repeat(Math.min(depth, MAX_DEPTH));

/** A line and its block, in no more than `maxBytes`. Each line of the block starts with `>`. */
export function print(text: string, block: readonly string[], indent: string, maxBytes: number): string {
  const printed = [cutLine(text, maxBytes)];
  let room = maxBytes - bytesIn(text);
  for (const [at, words] of block.entries()) {
    const next = `${indent}  >${words && ` ${cutText(words, maxBytes / 2)}`}`;
    room -= bytesIn(next) + 1;
    if (room < 0)
      return [...printed, `${indent}  (${block.length - at} more lines: look with find or within)`].join('\n');
    printed.push(next);
  }
  return printed.join('\n');
}

const cutText = (text: string, maxBytes: number) =>
  bytesIn(text) <= maxBytes ? text : `${[...text].slice(0, maxBytes / 4).join('')}…`;

/** Cuts between words or inside a quoted text, whose quote is then closed. */
function cutLine(text: string, maxBytes: number): string {
  if (bytesIn(text) <= maxBytes) return text;
  let [kept, room, isQuoted] = ['', maxBytes - 12, false];
  for (const [piece] of text.matchAll(/\\u\w{4}|\\.|\[\w+\]|\w{1,64}|./gsu)) {
    room -= bytesIn(piece);
    if (room < 0) break;
    kept += piece;
    if (piece === '"') isQuoted = !isQuoted;
  }
  return `${kept.trimEnd()}${isQuoted ? '…"' : ''} (cut)`;
}
