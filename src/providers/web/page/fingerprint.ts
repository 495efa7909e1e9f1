import { closest, isInside, parentOf } from './dom.ts';
import { isControl, isTextField, roleOf } from './facts.ts';
import { cellsAround, rowOf, wordsIn } from './rows.ts';

const KEY_ATTRIBUTES = ['id', 'href', 'data-id', 'data-key', 'data-row-key', 'data-testid'];
const NEAR_LEVELS = 4;
const FIELDS = 'input, textarea';
const HEADING = ':is(h1, h2, h3, h4, h5, h6)';

/** Fields whose text we changed. Their change says nothing about what their row stands for. */
export const typedInto = new WeakSet<Element>();

/**
 * What an element stood for when it was seen. Frameworks reuse elements, so the Delete button of one row can become
 * that of another and look the same.
 */
export class ElementFingerprint {
  readonly #context: { node: WeakRef<Element | Text>; words: string[]; wasAround: boolean }[];
  readonly #values: [WeakRef<Element>, string][];
  readonly #keys: string;

  constructor(element: Element) {
    const context = isControl(element) ? contextOf(element) : [];
    this.#context = context.map((node) => ({
      node: new WeakRef(node),
      words: wordsIn(node, element),
      wasAround: surrounds(node, element),
    }));
    const fields = context.flatMap((node) =>
      node instanceof Text ? [] : [node, ...node.querySelectorAll(FIELDS)].slice(0, 10),
    );
    this.#values = fields
      .filter(isTextField)
      .filter((field) => field !== element && field.value)
      .map((it) => [new WeakRef(it), it.value]);
    this.#keys = keysOf(element);
  }

  /** Its context may have gained words since, and must have lost none. */
  holdsFor(element: Element): boolean {
    if (!element.isConnected || keysOf(element) !== this.#keys) return false;
    const keepsWords = this.#context.every(({ node: weak, words, wasAround }) => {
      const node = weak.deref();
      if (!node?.isConnected || (wasAround && !surrounds(node, element))) return false;
      const now = new Set(wordsIn(node, element));
      return words.every((word) => now.has(word));
    });
    const keepsValue = (field: Element | undefined, value: string) =>
      field !== undefined && (typedInto.has(field) || (isTextField(field) && field.value === value));
    return keepsWords && this.#values.every(([field, value]) => keepsValue(field.deref(), value));
  }
}

const surrounds = (node: Element | Text, element: Element) => node instanceof Element && isInside(element, node);

/** What says which thing a control is for: its row, its dialog's question, or the title of its pane. */
function contextOf(control: Element): (Element | Text)[] {
  const row = rowOf(control);
  if (row) return [row];
  const cells = cellsAround(control);
  if (cells.length > 0 || roleOf(control) !== 'button') return cells;
  // A dialog with fields changes its text as they are filled.
  const dialog = closest(control, (at) => roleOf(at).endsWith('dialog'));
  if (dialog && !dialog.querySelector(FIELDS)) return [dialog];
  for (const pane of nearest(control).filter((at) => at !== document.body && at !== document.documentElement)) {
    const titles = [...pane.querySelectorAll(`:scope > ${HEADING}, :scope > * > ${HEADING}`)];
    const title = titles.findLast((it) => it.compareDocumentPosition(control) === Node.DOCUMENT_POSITION_FOLLOWING);
    if (title) return [title];
  }
  return [];
}

/** The element and its closest ancestors. */
function nearest(element: Element): Element[] {
  const chain: Element[] = [];
  for (let at: Element | undefined = element; at && chain.length < NEAR_LEVELS; at = parentOf(at)) chain.push(at);
  return chain;
}

function keysOf(element: Element): string {
  const keys = nearest(element).flatMap((at) =>
    at.hasAttributes() ? KEY_ATTRIBUTES.map((name) => at.getAttribute(name)) : [],
  );
  return keys.filter(Boolean).join('\0');
}
