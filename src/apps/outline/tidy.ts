// Takes out of a provider's tree what tells a reader nothing: wrappers, repeated words, references that have no use.
import { type OutlineNode, walkOutline } from '../model/outline-tree.ts';
import { comparable } from '../model/text.ts';
import { CONTAINERS, CONTROLS, knownRole, LAYERS, TABLES } from './roles.ts';

const MAX_ITEM_NAME = 120;

/** A text this long may be cut, and needs a reference for `within`. */
const LONG_TEXT = 500;

/** Their names say nothing that their contents don't. */
const PAGE_PARTS = ['main', 'banner', 'contentinfo'];

/** Between two controls, as in a row of links or a date's parts, it says nothing. */
const SEPARATOR = /^[/|·•]$/;

/** How far from its control a label's text may stand. */
const LABEL_REACH = 2;

export const tidy = (roots: readonly OutlineNode[]): OutlineNode[] =>
  withoutEchoes(roots.flatMap((node) => tidyOne(node, undefined, false)));

/** `isCovered` says that a tap on something around the node does what a tap on it would. */
function tidyOne(given: OutlineNode, parent: OutlineNode | undefined, isCovered: boolean): OutlineNode[] {
  const node = { ...given, role: roleOf(given, parent) };
  const { role } = node;
  const takesTap = CONTROLS.has(role) || (node.clickable === true && !isCovered);
  if (!takesTap && !isAddressable(node)) node.nodeRef = undefined;
  const covers = isCovered || (takesTap && node.nodeRef !== undefined);
  const inner = (given.children ?? []).flatMap((child) => tidyOne(child, node, covers));
  const hasTitle = inner.some((child, at) => isTitleOf(node, child, at));
  let children = withoutEchoes(inner, node);
  if (children.length === 1 && children[0] && isBareList(children[0]) && CONTAINERS.has(role) && role !== 'item')
    children = children[0].children ?? [];
  node.children = children;
  // A label around its control is no more than the control's name.
  if (role === 'text' && children.length === 1 && children[0] && isNamedBy(children[0], node.text)) return children;
  // A wrapper that takes the tap for the one control in it is that control.
  if (role === 'clickable' && children.length === 1 && children[0] && isTwin(node, children[0])) return children;
  if (role === 'text' && node.text && !node.nodeRef && parent?.role !== 'row') return inReadingOrder(node);
  // A link around a whole card has the card's words, which follow.
  if (takesTap && children.some(isPlain) && node.text?.startsWith(children.find(wordsOf)?.text ?? '\0'))
    node.text = undefined;

  if (role === 'row' || parent?.role === 'row' || node.more || node.count || (takesTap && node.nodeRef)) return [node];
  if (node.text || node.value || node.size || hasTitle) return [node];
  if (role === 'image' || role === 'progressbar') return role === 'image' && !node.label ? children : [node];
  const [only] = children;
  if (!only)
    return role === 'frame' || role.endsWith('dialog') || (node.label && node.index !== undefined) ? [node] : [];
  if (LAYERS.has(role) || TABLES.has(role)) return [node];
  if (children.length > 1) return role === 'item' ? [named(node)] : CONTAINERS.has(role) ? [node] : said(node);
  // An unnamed switch, say, is known by the name of its group.
  return node.label && CONTAINERS.has(role) && !wordsOf(only) ? [node] : said(node);
}

const isTwin = (outer: OutlineNode, inner: OutlineNode) =>
  CONTROLS.has(inner.role) && wordsOf(outer) !== undefined && wordsOf(outer) === wordsOf(inner);

/** Under a text stand only the links and buttons among its words. The others go before it or after it, as they are read. */
function inReadingOrder(node: OutlineNode): OutlineNode[] {
  const { text = '', index = 0, children = [] } = node;
  if (children.length === 1 && children[0]?.text === text) return children;
  const before = children.filter((child) => (firstIndexOf(child) ?? index) < index);
  const rest = children.filter((child) => !before.includes(child));
  const held = rest.filter((child) => child.text && text.includes(child.text));
  return [...before, { ...node, children: held }, ...rest.filter((child) => !held.includes(child))];
}

const firstIndexOf = (node: OutlineNode) => [...walkOutline([node])].find(({ index }) => index !== undefined)?.index;

function roleOf({ role: declared, text, children, label }: OutlineNode, parent: OutlineNode | undefined): string {
  const role =
    knownRole(declared) ?? (!text && label && children?.length && !PAGE_PARTS.includes(declared) ? 'group' : 'text');
  if (parent?.role === 'row') return role;
  const isStray = /^(cell|rowheader)$/.test(role) || (role === 'item' && text && !children?.length);
  if (isStray) return 'text';
  if (role === 'row' && !TABLES.has(parent?.role ?? '')) return 'item';
  return (role === 'group' || role === 'region') && !label ? 'text' : role;
}

const isAddressable = ({ role, size, more, sort, text = '' }: OutlineNode) =>
  Boolean(size ?? more ?? sort) || text.length > LONG_TEXT || (CONTAINERS.has(role) && role !== 'item');

const isBareList = ({ role, nodeRef, count, label }: OutlineNode) => role === 'list' && !(nodeRef || count || label);

const isPlain = ({ role, nodeRef }: OutlineNode) => role === 'text' && nodeRef === undefined;

const wordsOf = ({ text, label }: OutlineNode) => text || label;

/** The children of a wrapper that goes. Plain text takes on the role of a heading or an alert around it. */
function said({ role, children = [] }: OutlineNode): OutlineNode[] {
  const isTelling = ['heading', 'alert', 'status', 'tooltip'].includes(role);
  return children.map((child) => (isTelling && child.role === 'text' ? { ...child, role } : child));
}

/** An item is called by its first words, where they are plain text. */
function named(item: OutlineNode): OutlineNode {
  const { children = [] } = item;
  const first = children.find((child) => child.text || child.children?.length);
  const { text = '', nodeRef, index, hiddenKeys, selected, enabled } = first ?? {};
  const isName =
    first?.role === 'text' && !first.children?.length && text.length <= MAX_ITEM_NAME && !text.includes('\n');
  if (!isName || item.label) return item;
  const rest = children.filter((child) => child !== first);
  return { ...item, text, nodeRef, index, hiddenKeys, selected: item.selected ?? selected, enabled, children: rest };
}

/** Drops separators, and text that only repeats the name of the control beside it, or of the container that it opens. */
function withoutEchoes(nodes: OutlineNode[], parent?: OutlineNode): OutlineNode[] {
  if (parent?.role === 'row') return nodes;
  const claimed = new Set<OutlineNode>();
  return nodes.filter((node, at) => {
    const words = wordsOf(node);
    if (!isOnlyWords(node)) return true;
    if (parent && isTitleOf(parent, node, at)) return false;
    if (node.role === 'heading') return true;
    if (!node.nodeRef && SEPARATOR.test(words ?? '') && nodes[at - 1]?.nodeRef && nodes[at + 1]?.nodeRef) return false;
    const near = nodes.slice(Math.max(0, at - LABEL_REACH), at + LABEL_REACH + 1);
    const owner = near.find((it) => it !== node && it.nodeRef && !claimed.has(it) && isNamedBy(it, words));
    if (owner) claimed.add(owner);
    return !owner;
  });
}

const isOnlyWords = ({ role, children, size }: OutlineNode) =>
  /^(text|heading|image)$/.test(role) && !children?.length && !size;

/** Whether a node opens a container or a control with no more than its name. A cell's name isn't printed. */
const isTitleOf = (outer: OutlineNode, node: OutlineNode, at: number) =>
  (CONTAINERS.has(outer.role) || CONTROLS.has(outer.role)) &&
  at < LABEL_REACH &&
  isOnlyWords(node) &&
  !node.nodeRef &&
  isNamedBy(outer, wordsOf(node));

const isNamedBy = ({ role, label }: OutlineNode, words: string | undefined) =>
  role !== 'text' && label !== undefined && words !== undefined && bare(label) === bare(words);

/** A label often has a colon or a star that the control's name lacks. */
const bare = (text: string) => comparable(text).replace(/[\s:*]+$/, '');
