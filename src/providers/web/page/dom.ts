// The page as it is drawn: shadow roots in their hosts' place, and slotted nodes in their slots'.

/** Closed roots, which the host has looked up through the browser. */
export const closedRoots = new WeakMap<Element, ShadowRoot>();

/** The shadow roots of the latest look. Their animations can be had only by asking each. */
export const seenRoots = new Set<ShadowRoot>();

export const INLINE_TAGS = new Set(
  'a abbr b bdi bdo br cite code data del dfn em font i ins kbd mark q s samp small span strong sub sup time u var wbr tspan'.split(
    ' ',
  ),
);

/** Their children are a value or a fallback, and not part of the page's text. */
export const OPAQUE_TAGS = new Set(
  'script style noscript template head textarea select iframe frame video audio canvas title desc defs'.split(' '),
);

export function rootOf(element: Element): ShadowRoot | undefined {
  return element.shadowRoot ?? closedRoots.get(element);
}

/** It has no children but text. This is most elements, and needs no walk. */
export function isLeaf(element: Element): boolean {
  return element.firstElementChild === null && !rootOf(element);
}

export function childrenOf(element: Element): (Element | Text)[] {
  if (element instanceof HTMLDetailsElement && !element.open) return [...element.children];
  const children: (Element | Text)[] = [];
  const add = (node: Node) => {
    if (node instanceof HTMLSlotElement) {
      const assigned = node.assignedNodes();
      for (const slotted of assigned.length > 0 ? assigned : node.childNodes) add(slotted);
    } else if (node instanceof Element || node instanceof Text) {
      children.push(node);
    }
  };
  for (let node = (rootOf(element) ?? element).firstChild; node; node = node.nextSibling) add(node);
  return children;
}

export function parentOf(element: Element): Element | undefined {
  const parent = element.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return undefined;
  const slots = closedRoots.get(parent)?.querySelectorAll('slot') ?? [];
  return element.assignedSlot ?? [...slots].find((slot) => slot.assignedElements().includes(element)) ?? parent;
}

/** The element itself or its nearest ancestor that passes. */
export function closest(element: Element | undefined, test: (at: Element) => unknown): Element | undefined {
  let at = element;
  while (at && !test(at)) at = parentOf(at);
  return at;
}

export const isInside = (element: Element, outer: Element) => closest(element, (at) => at === outer) !== undefined;

const OPAQUE = { visibilityProperty: true, checkVisibilityCSS: true, opacityProperty: true, checkOpacity: true };

/** It has a box, and is neither invisible nor wholly transparent. */
export const isOpaque = (element: Element) => element.checkVisibility(OPAQUE);

export function isRendered(element: Element): boolean {
  return element.checkVisibility() || getComputedStyle(element).display === 'contents';
}

function deepest(pick: (root: Document | ShadowRoot) => Element | null): Element | undefined {
  let found = pick(document) ?? undefined;
  for (let root = found && rootOf(found); root; root = found && rootOf(found)) {
    const inner = pick(root);
    if (!inner || inner === found) break;
    found = inner;
  }
  return found;
}

export function elementAt(x: number, y: number): Element | undefined {
  const hit = deepest((root) => root.elementFromPoint(x, y));
  // The browser answers with the host for text that is drawn in one of its slots.
  const covers = ({ left, top, right, bottom }: DOMRect) => x >= left && x <= right && y >= top && y <= bottom;
  const isHit = (node: Node) => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return node instanceof Text && [...range.getClientRects()].some(covers);
  };
  const slots = [...((hit && rootOf(hit)?.querySelectorAll('slot')) ?? [])];
  return slots.find((slot) => slot.assignedNodes().some(isHit)) ?? hit;
}

export const focusedElement = () => deepest((root) => root.activeElement);

/** Such as `div#overlay.modal`. */
export function cssName(element: Element): string {
  const classes = [...element.classList].slice(0, 2).map((name) => `.${CSS.escape(name)}`);
  return `${element.localName}${element.id ? `#${CSS.escape(element.id)}` : ''}${classes.join('')}`;
}
