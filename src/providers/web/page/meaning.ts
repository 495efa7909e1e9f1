import { closest, isInside, parentOf } from './dom.ts';
import { isControl, isTextField, roleOf } from './facts.ts';
import { rowOf, wordsIn } from './rows.ts';

const KEY_ATTRIBUTES = ['id', 'href', 'data-id', 'data-key', 'data-row-key', 'data-testid'];
const KEYED_LEVELS = 4;
const FIELDS = 'input, textarea';

/** Fields whose text we changed. Their change says nothing about what their row stands for. */
export const typedInto = new WeakSet<Element>();

/**
 * What an element stood for when it was seen. Frameworks reuse elements, so the Delete button of one row can become
 * that of another and look the same.
 */
export class Meaning {
  readonly #context: WeakRef<Element> | undefined;
  readonly #words: string[];
  readonly #values: [WeakRef<Element>, string][];
  readonly #keys: string;

  constructor(element: Element) {
    const context = isControl(element) ? (rowOf(element) ?? questionAround(element)) : undefined;
    const fields = [...(context?.querySelectorAll(FIELDS) ?? [])].slice(0, 10).filter(isTextField);
    this.#context = context && new WeakRef(context);
    this.#words = context ? wordsIn(context, element) : [];
    this.#values = fields.filter((field) => field !== element && field.value).map((it) => [new WeakRef(it), it.value]);
    this.#keys = keysOf(element);
  }

  /** Its row may have gained words since, and must have lost none. */
  holdsFor(element: Element): boolean {
    if (!element.isConnected || keysOf(element) !== this.#keys) return false;
    if (!this.#context) return true;
    const context = this.#context.deref();
    if (!context || !isInside(element, context)) return false;
    const words = new Set(wordsIn(context, element));
    const keeps = (field: Element | undefined, value: string) =>
      field !== undefined && (typedInto.has(field) || (isTextField(field) && field.value === value));
    return (
      this.#words.every((word) => words.has(word)) && this.#values.every(([it, value]) => keeps(it.deref(), value))
    );
  }
}

/** The OK of a dialog means whatever the dialog asks. One with fields changes its text as they are filled. */
function questionAround(element: Element): Element | undefined {
  const dialog = closest(element, (at) => roleOf(at).endsWith('dialog'));
  return dialog?.querySelector(FIELDS) ? undefined : dialog;
}

function keysOf(element: Element): string {
  const keys: (string | null)[] = [];
  let at: Element | undefined = element;
  for (let level = 0; at && level < KEYED_LEVELS; level++, at = parentOf(at)) {
    for (const name of at.hasAttributes() ? KEY_ATTRIBUTES : []) keys.push(at.getAttribute(name));
  }
  return keys.filter(Boolean).join('\0');
}
