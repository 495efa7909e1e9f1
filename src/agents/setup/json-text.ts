import type { Node } from 'jsonc-parser';
import { nest, parseNodes } from '../../core/jsonc.ts';
import { appendMember, cutMember, documentOf, endOf, type Member, splice } from '../../core/jsonc-edit.ts';
import { type EditRecord, UneditableFile } from './entry.ts';

const insideOf = (text: string, container: Node) => text.slice(container.offset + 1, endOf(container) - 1);

function rootOf(text: string): Node | undefined {
  const { tree, mistake } = parseNodes(text);
  if (mistake) throw new UneditableFile(mistake);
  return tree;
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
export function addMember(text: string, path: readonly string[], member: Member, edits: EditRecord): string {
  const container = nodeAt(text, path);
  if (container) {
    const inside = insideOf(text, container);
    if (inside.trim() !== '') return appendMember(text, container, member);
    edits.blanks[path.join('.')] ??= inside;
    return appendMember(splice(text, container.offset + 1, endOf(container) - 1), { ...container, length: 2 }, member);
  }
  edits.made?.push(path.join('.'));
  const value = member.key === undefined ? [member.value] : nest([member.key], member.value);
  if (path.length > 0) return addMember(text, path.slice(0, -1), { key: path.at(-1), value }, edits);
  return documentOf(value, text) + text;
}

/** Takes out a value at or below `path`, and then each container on that path that was made only to hold it. */
export function removeMember(text: string, path: readonly string[], value: Node, edits: EditRecord): string {
  const rest = cutMember(text, value.parent?.type === 'property' ? value.parent : value);
  const container = nodeAt(rest, path);
  if (!container || insideOf(rest, container).trim() !== '') return rest;
  const name = path.join('.');
  const wasMade = edits.made?.includes(name) ?? path.length > 0;
  if (!wasMade) return splice(rest, container.offset + 1, endOf(container) - 1, edits.blanks[name]);
  if (path.length > 0) return removeMember(rest, path.slice(0, -1), container, edits);
  return rest.slice(0, container.offset) + rest.slice(endOf(container)).replace(/^(\r\n?|\n)/, '');
}
