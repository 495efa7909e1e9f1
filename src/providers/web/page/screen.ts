import type { Fact, Tree } from '../../../apps/model/selector.ts';
import { invalidArgument } from '../../../core/errors.ts';
import { childrenOf, closest, isLeaf, isOpaque, isRendered, OPAQUE_TAGS, parentOf, rootOf, seenRoots } from './dom.ts';
import { CONTROL_ROLES, labelOf, NAMED_BY_CONTENT, roleOf, takesInput, testIdOf, textInside } from './facts.ts';
import { FarRows } from './far-rows.ts';
import { hasArea } from './geometry.ts';
import { type Line, lineOf, MAX_ABSORBED_LENGTH } from './lines.ts';
import { lasting, refOf, resolveRef } from './refs.ts';
import { rowOf } from './rows.ts';
import { needsSurvey } from './survey.ts';
import { drawnText } from './text.ts';

const MAX_KEPT_ELEMENTS = 500;
const MAX_SKIN_AREA = 80 * 80;

const LISTED_ROLES = new Set(['dialog', 'alertdialog', 'progressbar']);

const VISIBLE = { visibilityProperty: true, checkVisibilityCSS: true };

interface ScreenEntry {
  role: string;
  text: string;
  /** How it stood in the history when it was last read. */
  signature?: string;
}

export interface ScreenOptions {
  hiddenToo?: boolean;
  /** Read just this element, which is all that acting on a reference needs. */
  only?: Element;
  /** Rows far off screen that the page hasn't touched may be taken from an earlier look. */
  mayReuse?: boolean;
}

export interface RowReading {
  elements: Element[];
  parts: Element[];
  nodes: Element[];
  /** What these hold can change with no mutation, so every look asks them. */
  fields: Element[];
  /** The other nodes. */
  still: [Element, ScreenEntry][];
  labels: Element[];
}

const keptEntries = new WeakMap<Element, ScreenEntry>();

const farRows = new FarRows<RowReading>();

/** The document at one moment, read in one pass. */
export class DomScreen implements Tree<Element> {
  readonly nodes: Element[] = [];
  readonly parts: Element[] = [];
  readonly elements: Element[] = [];
  readonly frames: Element[] = [];
  readonly unsurveyed: Element[] = [];
  /** Runs of `nodes` that are known to be off screen, from their first index to the one after their last. */
  readonly farRuns = new Map<number, number>();
  /** Their nodes, but for their fields, are in `keptEntries` and not in `entries`. */
  readonly reused = new Set<RowReading>();
  readonly entries = new Map<Element, ScreenEntry>();
  readonly #labels = new Map<Element, Element[]>();
  readonly #resolved = new Map<string, Element | undefined>();

  constructor(private readonly options: ScreenOptions = {}) {
    const { only, mayReuse } = options;
    if (mayReuse) farRows.refresh();
    const labels: unknown = only && Reflect.get(only, 'labels');
    if (only && labels instanceof NodeList)
      this.#labels.set(only, [...labels].filter((label) => label instanceof Element).filter(isRendered));
    if (!only) for (const gone of seenRoots) if (!gone.isConnected) seenRoots.delete(gone);
    const root = only ?? document.documentElement;
    if (root) this.#visit(root, undefined);
  }

  parent = parentOf;
  rowOf = rowOf;

  isShown(element: Element): boolean {
    return this.options.hiddenToo || hasArea(element) || this.standInsOf(element).some(hasArea);
  }

  text(element: Element): string {
    return this.#entryOf(element)?.text ?? textInside(element);
  }

  fact(element: Element, name: Fact): string {
    if (name === 'role') return this.#entryOf(element)?.role ?? roleOf(element);
    if (name === 'testId') return testIdOf(element);
    if (name === 'placeholder') return element.getAttribute('placeholder') ?? '';
    const labels = this.#labelsOf(element);
    const hasText = Boolean(this.#entryOf(element)?.text);
    const isPlain = !element.hasAttributes() && labels.length === 0 && (hasText || !this.#entryOf(element));
    return isPlain ? '' : labelOf(element, labels, hasText);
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

  #labelsOf(element: Element): Element[] {
    return this.#labels.get(element) ?? [];
  }

  /** What a person clicks instead of the element: its labels, and for an input that is drawn by its wrapper, that. */
  standInsOf(element: Element): Element[] {
    const skin = element instanceof HTMLInputElement && isSkinned(element) ? parentOf(element) : undefined;
    return [...this.#labelsOf(element), ...(skin ? [skin] : [])];
  }

  refOf(element: Element): string {
    return refOf(element, this.#nameOf(element));
  }

  resolve(ref: string): Element | undefined {
    const nameOf = (element: Element) => this.#nameOf(element);
    if (!this.#resolved.has(ref)) this.#resolved.set(ref, resolveRef(ref, nameOf));
    return this.#resolved.get(ref);
  }

  #entryOf(element: Element): ScreenEntry | undefined {
    return this.entries.get(element) ?? (this.reused.size > 0 ? keptEntries.get(element) : undefined);
  }

  #nameOf(element: Element): string {
    const role = this.fact(element, 'role') || 'text';
    // The text of a list that drops down is its value.
    return `${role}\0${this.fact(element, 'label')}\0${role === 'combobox' || lasting.has(element) ? '' : this.text(element)}`;
  }

  /** `owner` is the node whose text already holds this element's. */
  #visit(element: Element, owner: ScreenEntry | undefined): void {
    const tag = element.localName;
    const isRow = this.options.mayReuse && !owner && (tag === 'tr' || tag === 'li');
    if (isRow && farRows.isFar(element)) this.#visitFarRow(element, tag);
    else {
      if (isRow) farRows.drop(element);
      this.#read(element, tag, owner);
    }
  }

  #visitFarRow(row: Element, tag: string): void {
    const from = { elements: this.elements.length, parts: this.parts.length, nodes: this.nodes.length };
    const known = farRows.get(row);
    // A look that was broken off for a survey has left readings that the history never saw.
    if (known && known.still[0]?.[1].signature !== undefined) {
      this.elements.push(...known.elements);
      this.parts.push(...known.parts);
      this.nodes.push(...known.nodes);
      this.reused.add(known);
      for (const field of known.fields)
        this.entries.set(field, { role: this.fact(field, 'role'), text: this.text(field) });
      for (const label of known.labels) this.#noteLabel(label);
      if (known.nodes.length > 0) this.farRuns.set(from.nodes, this.nodes.length);
      return;
    }
    const hiddenParts = this.unsurveyed.length + this.frames.length;
    this.#read(row, tag, undefined);
    const elements = this.elements.slice(from.elements);
    // A popup of the row may be on screen, and a frame or a shadow root changes without our hearing of it.
    const isApart = (it: Element) => rootOf(it) || (it.hasAttributes() && getComputedStyle(it).position === 'fixed');
    const hasHiddenPart = hiddenParts !== this.unsurveyed.length + this.frames.length;
    if (elements.length > MAX_KEPT_ELEMENTS || hasHiddenPart || elements.some(isApart)) return;
    const nodes = this.nodes.slice(from.nodes);
    const fields = nodes.filter((node) => /^(input|select|textarea)$/.test(node.localName));
    const still: RowReading['still'] = [];
    for (const node of nodes) {
      const entry = this.entries.get(node);
      if (entry) keptEntries.set(node, entry);
      if (entry && !fields.includes(node)) still.push([node, entry]);
    }
    const labels = elements.filter(({ localName }) => localName === 'label');
    farRows.keep(row, { elements, parts: this.parts.slice(from.parts), nodes, fields, still, labels });
  }

  #read(element: Element, tag: string, owner: ScreenEntry | undefined): void {
    const isShown = this.options.hiddenToo ? tag !== 'head' && tag !== 'script' : isOpaque(element);
    if (!isShown && (this.options.hiddenToo || !isRendered(element))) return;
    this.elements.push(element);
    const children = OPAQUE_TAGS.has(tag) || isLeaf(element) ? undefined : childrenOf(element);
    const ownText = children || OPAQUE_TAGS.has(tag) ? undefined : drawnText(element);
    if (needsSurvey(element, ownText === '')) this.unsurveyed.push(element);
    if (tag === 'label') this.#noteLabel(element);
    const root = children && rootOf(element);
    if (root) seenRoots.add(root);

    const role = roleOf(element);
    let entry: ScreenEntry | undefined;
    let line: Line | undefined;
    let absorbs = (_: Element) => owner !== undefined;
    if (CONTROL_ROLES.has(role)) {
      const text = role === 'input' ? '' : textInside(element);
      entry = this.#add(element, role, text, isShown);
      absorbs = () =>
        role === 'input' || (text.length <= MAX_ABSORBED_LENGTH && (NAMED_BY_CONTENT.has(role) || role === 'combobox'));
    } else if (role === 'frame') {
      if (this.#add(element, role, '', isShown)) this.frames.push(element);
    } else if (owner && !(takesInput(element) || (startsPointer(element) && textInside(element) !== owner.text))) {
      if (ownText && ownText !== owner.text) this.parts.push(element);
    } else {
      line = children && lineOf(element, role, children);
      const text = line?.text ?? ownText ?? '';
      if (text) {
        // What stands before its first word is read before it.
        for (const child of children?.splice(0, line?.start ? children.indexOf(line.start) : 0) ?? [])
          if (child instanceof Element) this.#visit(child, undefined);
        entry = this.#add(element, role || (takesInput(element) ? 'clickable' : 'text'), text, isShown);
      } else if (LISTED_ROLES.has(role)) this.#add(element, role, '', isShown);
      else if (!children || role === 'image') this.#addIfNoticeable(element, role, isShown);
      absorbs = (child) => line !== undefined && (line.held?.has(child) ?? true);
    }
    for (const child of children ?? []) {
      if (child instanceof Element) this.#visit(child, absorbs(child) ? (entry ?? owner) : undefined);
    }
  }

  #add(element: Element, role: string, text: string, isShown: boolean): ScreenEntry | undefined {
    if (!isShown && !showsAllTheSame(element, role)) return undefined;
    const entry = { role, text };
    this.nodes.push(element);
    this.entries.set(element, entry);
    return entry;
  }

  /** An element with no text is listed when it has a name, or looks as if it takes a click. */
  #addIfNoticeable(element: Element, role: string, isShown: boolean): void {
    if (!element.hasAttributes() || element.parentElement instanceof SVGElement) return;
    if (takesInput(element) || startsPointer(element)) this.#add(element, 'clickable', '', isShown);
    else if (element.localName === 'canvas' || labelOf(element, [], false))
      this.#add(element, role || 'image', '', isShown);
  }

  #noteLabel(label: Element): void {
    const control = label instanceof HTMLLabelElement ? label.control : null;
    if (control && !this.#labelsOf(control).includes(label))
      this.#labels.set(control, [...this.#labelsOf(control), label]);
  }
}

/** An element with no box shows through its children, and a control is often transparent over a drawing of it. */
function showsAllTheSame(element: Element, role: string): boolean {
  if (!element.checkVisibility()) {
    const boxed = closest(element, (at) => at.checkVisibility());
    return boxed !== undefined && isOpaque(boxed);
  }
  const isControl = CONTROL_ROLES.has(role) || role === 'clickable';
  if (!isControl || !element.checkVisibility(VISIBLE) || element.getAttribute('aria-hidden') === 'true') return false;
  const label = element instanceof HTMLInputElement ? element.labels?.[0] : undefined;
  return getComputedStyle(element).pointerEvents !== 'none' || (label !== undefined && isOpaque(label));
}

/** A slider or a switch often hides its input inside a small drawing of itself. */
function isSkinned(input: HTMLInputElement): boolean {
  const { opacity, clip, clipPath } = getComputedStyle(input);
  const isHidden = opacity === '0' || clip !== 'auto' || clipPath !== 'none' || input.offsetWidth <= 1;
  const wrapper = input.parentElement;
  const isSmall = wrapper !== null && wrapper.offsetWidth * wrapper.offsetHeight <= MAX_SKIN_AREA;
  return isHidden && isSmall && /^(range|checkbox|radio)$/.test(input.type) && !wrapper.textContent?.trim();
}

function startsPointer(element: Element): boolean {
  const parent = element.hasAttributes() && parentOf(element);
  if (!parent) return false;
  return getComputedStyle(element).cursor === 'pointer' && getComputedStyle(parent).cursor !== 'pointer';
}
