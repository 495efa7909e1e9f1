// The listed nodes under their containers.
import type { UiNode } from '../../../apps/model/node.ts';
import { type Direction, nest, type OutlineNode } from '../../../apps/model/outline-tree.ts';
import { shorten } from '../../../apps/model/text.ts';
import { childrenOf, OPAQUE_TAGS, parentOf } from './dom.ts';
import { CONTROL_ROLES, roleOf, textInside } from './facts.ts';
import { isInFront } from './geometry.ts';
import { isInert } from './modal.ts';
import { lasting } from './refs.ts';
import type { DomScreen } from './screen.ts';
import { frameIdOf } from './survey.ts';
import { arrange, CELL_ROLES, cellsOf, headerRowsOf, isTable, partsOf, rowsAround, spanOf } from './tables.ts';

/** A cell or an item with more nodes than this is a part of the page, and isn't listed for the sake of one of them. */
const MAX_ROW_NODES = 12;
const MAX_NAME_LENGTH = 100;

/** A smaller picture is an icon, in which no point differs from another. */
const MIN_PICTURE_SIDE = 64;

/** The containers that an agent may want to look or search within. */
const SCOPES = new Set(
  'table grid treegrid form search navigation menu menubar listbox tree tabpanel dialog alertdialog'.split(' '),
);
const NAMED_SCOPES = new Set('list group region radiogroup toolbar tablist complementary'.split(' '));

/** A card stays one when its control no longer looks like the others, or its words would seem to be new. */
const cards = new WeakSet<Element>();

const keys = new WeakMap<Element, string>();
/** Tells this document's keys from those of its frames, and of the page before it. */
const KEY_PREFIX = Math.random().toString(36).slice(2, 8);
let keyCount = 0;

export function keyOf(element: Element): string {
  const key = keys.get(element) ?? `${KEY_PREFIX}${keyCount++}`;
  keys.set(element, key);
  return key;
}

export interface OutlineRequest {
  /** In document order, each with its position among the nodes that the query covers. */
  chosen: ReadonlyMap<Element, number>;
  describe(element: Element): UiNode;
  /** Each node is listed with all of its list item or card, as it always is with its table row. */
  withRows: boolean;
  /** Nothing around this is listed. */
  scope?: Element;
}

/** Also gives all the elements that are in the tree. */
export function outlineOf(screen: DomScreen, request: OutlineRequest): { roots: OutlineNode[]; listed: Element[] } {
  const { chosen, describe, withRows, scope } = request;
  const items = new Set(withRows ? [...chosen.keys()].flatMap((node) => screen.rowOf(node) ?? []) : []);
  const elements = new Map<OutlineNode, Element>();
  const finish = (element: Element, node: OutlineNode) => {
    elements.set(Object.assign(node, layoutOf(screen, element, node)), element);
    return node;
  };
  const nodes = new Map<Element, OutlineNode>();
  for (const element of withWholeRows(screen, request, items)) {
    const index = chosen.get(element);
    const isNode = index !== undefined || screen.entries.has(element);
    const facts = isNode ? describe(element) : cellOf(screen, element);
    nodes.set(element, finish(element, { ...facts, key: keyOf(element), index }));
  }
  for (const row of rowsOfLookAlikes(screen, nodes)) cards.add(row);

  const parent = (element: Element) => (element === scope ? undefined : parentOf(element));
  const roots = nest(nodes, parent, (element) => {
    const container = containerOf(screen, element, items.has(element) || cards.has(element));
    return container && finish(element, container);
  });
  const hasInert = [...elements.keys()].some(({ inert }) => inert);
  for (const [node, element] of [...elements].reverse()) {
    if (hasInert && isInert(element)) node.inert = true;
    if (isTable(element)) arrange(node, (it) => elements.get(it) ?? element);
    else if (node.role === 'list') node.count = itemCountOf(element, node);
  }
  markFront(roots, elements);
  return { roots, listed: [...elements.values()] };
}

/** The chosen nodes, with every cell of their rows and of their tables' headers. */
function withWholeRows(screen: DomScreen, { chosen, scope }: OutlineRequest, items: Set<Element>): Set<Element> {
  const all = new Set<Element>();
  const seen = new Set<Element>();
  const addRow = (row: Element) => {
    if (seen.has(row)) return;
    seen.add(row);
    for (const cell of cellsOf(row)) for (const element of [cell, ...(nodesIn(screen, cell) ?? [])]) all.add(element);
  };
  const rows = new Map<Element, [Element, Element][]>();
  // Rows around the scope are not a part of it.
  const outer = scope ? rowsAround(parentOf(scope), rows).length : 0;
  for (const element of chosen.keys()) {
    for (const [row, table] of rowsAround(element, rows).slice(outer)) {
      if (!seen.has(table) && !(scope && scope !== table && table.contains(scope) && roleOf(scope) === 'row'))
        headerRowsOf(table).forEach(addRow);
      seen.add(table);
      if (!seen.has(row)) partsOf(row, table).forEach(addRow);
    }
    const item = items.size > 0 ? screen.rowOf(element) : undefined;
    for (const node of (item && !(scope && item.contains(scope)) && nodesIn(screen, item)) || []) all.add(node);
    all.add(element);
  }
  return all;
}

/** Undefined when there are too many. */
function nodesIn(screen: DomScreen, outer: Element): Element[] | undefined {
  const nodes: Element[] = [];
  const visit = (element: Element): boolean => {
    if (screen.entries.has(element) && nodes.push(element) > MAX_ROW_NODES) return false;
    return (
      OPAQUE_TAGS.has(element.localName) || childrenOf(element).every((child) => child instanceof Text || visit(child))
    );
  };
  return visit(outer) ? nodes : undefined;
}

/** A cell that is no node. One of a row that wasn't read again, as a header far above, has its text all the same. */
function cellOf(screen: DomScreen, cell: Element): Omit<OutlineNode, 'key'> {
  const role = roleOf(cell);
  const isUnread = screen.reused.size > 0 && nodesIn(screen, cell)?.length === 0;
  return { role, text: (isUnread && shorten(textInside(cell), MAX_NAME_LENGTH)) || undefined };
}

/** The cards and rows that no tag marks as such, where only they tell one control from another. */
function rowsOfLookAlikes(screen: DomScreen, nodes: Map<Element, OutlineNode>): Element[] {
  const alike = new Map<string, Element[]>();
  for (const [element, { role, text, label }] of nodes) {
    if (!CONTROL_ROLES.has(role) || element.closest('li, tr, [role=row]')) continue;
    const name = `${role} ${text} ${label}`;
    alike.set(name, [...(alike.get(name) ?? []), element]);
  }
  return [...alike.values()].flatMap((controls) =>
    controls.length > 1 ? controls.flatMap((it) => screen.rowOf(it) ?? []) : [],
  );
}

function containerOf(screen: DomScreen, element: Element, isItem: boolean): OutlineNode | undefined {
  const own = roleOf(element);
  const declared = own === 'region' && isTable(element) ? 'table' : own;
  const scrolls = sidesWithMore(element).length > 0;
  const isNamed = SCOPES.has(declared) || NAMED_SCOPES.has(declared) || declared === 'row' || CELL_ROLES.has(declared);
  const role = isNamed ? declared : isItem ? 'listitem' : scrolls ? 'pane' : declared;
  if (!role || role === 'rowgroup') return undefined;
  const legend = element instanceof HTMLFieldSetElement ? element.querySelector(':scope > legend') : null;
  const label = shorten(screen.fact(element, 'label') || (legend ? textInside(legend) : ''), MAX_NAME_LENGTH);
  const node: OutlineNode = { key: keyOf(element), role, label: label || undefined };
  if (scrolls || SCOPES.has(role) || (label && NAMED_SCOPES.has(role))) {
    // A list may hand a row's form on to another row, and then only its words tell.
    if (!element.closest('li, tr, [role=row], [role=listitem]') || scrolls) lasting.add(element);
    node.nodeRef = screen.refOf(element);
  }
  return node;
}

/** What the outline says of an element besides what every observation does. */
function layoutOf(screen: DomScreen, element: Element, { role, text, nodeRef }: OutlineNode): Partial<OutlineNode> {
  const facts: Partial<OutlineNode> = {};
  const more = role === 'input' ? [] : sidesWithMore(element);
  if (more.length > 0) facts.more = more;
  if (role === 'frame') facts.frameId = frameIdOf(element);
  if (role === 'image' || role === 'application' || (role === 'clickable' && !text)) {
    const { width, height } = element.getBoundingClientRect();
    if (element instanceof HTMLCanvasElement) facts.role = 'canvas';
    if (facts.role || Math.min(width, height) >= MIN_PICTURE_SIDE) {
      facts.size = { width: Math.round(width), height: Math.round(height) };
      if (!nodeRef) lasting.add(element);
      facts.nodeRef = nodeRef ?? screen.refOf(element);
    }
  }
  const declared = element.hasAttributes() ? roleOf(element) : '';
  if (declared === 'row' || declared === 'listitem') {
    if (element.getAttribute('aria-selected') === 'true') facts.selected = true;
    if (element.hasAttribute('aria-expanded')) facts.expanded = element.getAttribute('aria-expanded') === 'true';
  }
  if (CELL_ROLES.has(declared)) {
    if (spanOf(element) > 1) facts.span = spanOf(element);
    facts.sort = element.getAttribute('aria-sort') ?? undefined;
    // The cells of a grid take input, and an empty one has no text to be found by.
    const takesInput = facts.sort !== undefined || element.closest('[role$=grid]') !== null;
    if (takesInput) Object.assign(facts, { clickable: true, nodeRef: nodeRef ?? screen.refOf(element) });
  }
  return facts;
}

function sidesWithMore(element: Element): Direction[] {
  const { scrollHeight, clientHeight, scrollWidth, clientWidth } = element;
  const [down, across] = [scrollHeight - clientHeight, scrollWidth - clientWidth];
  if ((down < 4 && across < 4) || clientHeight === 0 || element === document.documentElement) return [];
  // The body's overflow is the window's, unless the root has one of its own.
  if (element === document.body && getComputedStyle(document.documentElement).overflow === 'visible') return [];
  const { overflowX, overflowY, direction } = getComputedStyle(element);
  const sides = (overflow: string, range: number, at: number, start: Direction, end: Direction) =>
    /auto|scroll/.test(overflow) && range >= 4 ? [...(at > 1 ? [start] : []), ...(at < range - 1 ? [end] : [])] : [];
  const { scrollTop, scrollLeft } = element;
  return [
    ...sides(overflowY, down, scrollTop < 0 ? down + scrollTop : scrollTop, 'up', 'down'),
    ...sides(overflowX, across, direction === 'rtl' ? across + scrollLeft : scrollLeft, 'left', 'right'),
  ];
}

function itemCountOf({ children, childElementCount }: Element, list: OutlineNode): number | undefined {
  const listed = list.children?.length ?? 0;
  if (childElementCount <= listed) return undefined;
  const isLong = childElementCount > 200;
  const count = isLong
    ? childElementCount
    : [...children].filter((it) => roleOf(it) === 'listitem' && it.checkVisibility() && it.textContent?.trim()).length;
  return count > listed ? count : undefined;
}

/** What lies inside a layer is known to be in front by that, so only the outermost node of each is marked. */
function markFront(nodes: OutlineNode[], elements: Map<OutlineNode, Element>): void {
  for (const node of nodes) {
    const element = elements.get(node);
    if (element && isInFront(element)) node.inFront = true;
    else if (node.role !== 'row') markFront(node.children ?? [], elements);
  }
}
