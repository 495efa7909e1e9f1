import type { Fact, Tree } from '../../../apps/model/selector.ts';
import { collapse } from '../../../apps/model/text.ts';
import { invalidArgument } from '../../../core/errors.ts';
import { closest, parentOf } from './dom.ts';
import { hasCaretInLabel } from './editors.ts';
import { labelOf, pictureLabelOf, roleOf, testIdOf, textInside } from './facts.ts';
import { hasArea } from './geometry.ts';
import { iconNameOf } from './icon-names.ts';
import { Listing } from './listing.ts';
import { lasting, refOf, resolveRef } from './refs.ts';
import { rowOf } from './rows.ts';
import { isToggle, standInsOf } from './stand-ins.ts';

/** A picture in one of these says what it does. In a checkbox, say, it would only show the state. */
const NAMED_BY_ICON = /^(button|link|clickable|tab|menu|menuitem)$/;

/** The document at one moment, as selectors and observations ask about it. */
export class DomScreen extends Listing implements Tree<Element> {
  readonly #resolved = new Map<string, Element | undefined>();

  parent = parentOf;
  rowOf = rowOf;

  isShown(element: Element): boolean {
    return this.options.hiddenToo || hasArea(this.drawingOf(element)) || this.standInsOf(element).some(hasArea);
  }

  text(element: Element): string {
    return this.entryOf(element)?.text ?? textInside(element);
  }

  fact(element: Element, name: Fact): string {
    if (name === 'role') return this.entryOf(element)?.role ?? roleOf(element);
    if (name === 'testId') return testIdOf(element);
    if (name === 'placeholder') return element.getAttribute('placeholder') ?? '';
    return this.#labelOf(element);
  }

  is(element: Element, key: 'tag' | 'className' | 'css' | 'nodeRef', value: string): boolean {
    if (key === 'tag') return element.localName === value.toLowerCase();
    if (key === 'className') return element.classList.contains(value);
    if (key === 'nodeRef') return this.resolve(value) === element;
    try {
      return element.matches(value);
    } catch {
      throw invalidArgument('selector.css', `${value} is not a CSS selector.`);
    }
  }

  /** What is seen of a node: itself, or what is drawn for it where it is hidden. */
  drawingOf(element: Element): Element {
    return this.entryOf(element)?.drawing ?? element;
  }

  standInsOf(element: Element): Element[] {
    return standInsOf(element, this.labels);
  }

  refOf(element: Element): string {
    return refOf(element, this.#nameOf(element));
  }

  resolve(ref: string): Element | undefined {
    const nameOf = (element: Element) => this.#nameOf(element);
    if (!this.#resolved.has(ref)) this.#resolved.set(ref, resolveRef(ref, nameOf));
    return this.#resolved.get(ref);
  }

  #labelOf(element: Element): string {
    const entry = this.entryOf(element);
    const labels = this.labels.naming(element);
    if (!element.hasAttributes() && labels.length === 0 && (!entry || entry.text.length > 2)) return '';
    if (!entry) {
      const label = labelOf(element, labels, false);
      // A picture that names its button is no second match for that name.
      const node = label ? closest(element, (at) => this.entryOf(at)) : undefined;
      return node && this.#labelOf(node) === label ? '' : label;
    }
    const hasWords = /[\p{L}\p{N}]/u.test(entry.text) || (entry.text !== '' && !NAMED_BY_ICON.test(entry.role));
    const label = labelOf(element, labels, hasWords);
    if (label || hasWords) return label;
    if (isToggle(element)) return entry.drawing ? textInside(entry.drawing) : '';
    if (!NAMED_BY_ICON.test(entry.role)) return '';
    return collapse(pictureLabelOf(element) || (/[^\p{Co}]/u.test(entry.text) ? '' : iconNameOf(element)));
  }

  #nameOf(element: Element): string {
    const role = this.fact(element, 'role') || 'text';
    if (role === 'input' && hasCaretInLabel(element)) return role;
    // The text of a list that drops down is its value.
    return `${role}\0${this.fact(element, 'label')}\0${role === 'combobox' || lasting.has(element) ? '' : this.text(element)}`;
  }
}
