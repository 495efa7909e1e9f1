// The one pass over a document that decides which elements are nodes, and with what role and text.

import {
  actsAsButton,
  hasIconSize,
  iconButtons,
  isGlyph,
  isNamedWidget,
  isOpener,
  isShellOf,
  startsPointer,
} from './clickable.ts';
import { isConcealed, isPutAway, mayConceal } from './concealed.ts';
import { childrenOf, closest, isLeaf, isOpaque, isRendered, OPAQUE_TAGS, parentOf, rootOf, seenRoots } from './dom.ts';
import { isEditorDrawing } from './editors.ts';
import { CONTROL_ROLES, faceOf, isPopup, labelOf, NAMED_BY_CONTENT, roleOf, takesInput, textInside } from './facts.ts';
import { FarRows } from './far-rows.ts';
import { hasArea } from './geometry.ts';
import { tooltipOf } from './icon-names.ts';
import { Labels } from './labels.ts';
import { lineOf, MAX_ABSORBED_LENGTH } from './lines.ts';
import { drawingOf, isToggle } from './stand-ins.ts';
import { needsSurvey } from './survey.ts';
import { drawnText } from './text.ts';

const MAX_KEPT_ELEMENTS = 500;

/** An icon button holds at most a picture and its name for screen readers. */
const MAX_ICON_NODES = 2;

/** A drawing with more shapes than this is a chart or a map, whose every point may answer to the pointer. */
const MAX_LISTED_SHAPES = 30;

const LISTED_ROLES = new Set(['dialog', 'alertdialog', 'progressbar']);

export interface ScreenEntry {
  role: string;
  text: string;
  /** What is seen in its place, where it is hidden itself. */
  drawing?: Element;
  /** Its text is a sign, or is there for screen readers only. */
  isWordless?: boolean;
  /** It has a list that drops down, which is no part of its text. */
  dropsDown?: boolean;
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
}

/** What an element's ancestors mean for it. */
interface Context {
  /** The node whose text already holds this element's. */
  owner?: ScreenEntry;
  /** Something around it may keep it out of sight. */
  mayBeConcealed?: boolean;
}

type Children = (Element | Text)[];

const keptEntries = new WeakMap<Element, ScreenEntry>();

const farRows = new FarRows<RowReading>();

export class Listing {
  /** In reading order. */
  readonly nodes: Element[] = [];
  readonly parts: Element[] = [];
  readonly elements: Element[] = [];
  readonly frames: Element[] = [];
  readonly unsurveyed: Element[] = [];
  /** Runs of `nodes` that are known to be off screen, from their first index to the one after their last. */
  readonly farRuns: { from: number; to: number }[] = [];
  /** Their nodes, but for their fields, are in `keptEntries` and not in `entries`. */
  readonly reused = new Set<RowReading>();
  readonly entries = new Map<Element, ScreenEntry>();
  protected readonly labels: Labels;
  readonly #drawings = new Set<Element>();

  constructor(protected readonly options: ScreenOptions = {}) {
    const { only, mayReuse, hiddenToo = false } = options;
    this.labels = new Labels(hiddenToo);
    if (mayReuse) farRows.refresh();
    if (!only) for (const gone of seenRoots) if (!gone.isConnected) seenRoots.delete(gone);
    const root = only ?? document.documentElement;
    if (root) this.#visit(root, { mayBeConcealed: only && !hiddenToo && closest(only, mayConceal) !== undefined });
  }

  protected entryOf(element: Element): ScreenEntry | undefined {
    return this.entries.get(element) ?? (this.reused.size > 0 ? keptEntries.get(element) : undefined);
  }

  #visit(element: Element | Text, context: Context): void {
    if (element instanceof Text) return;
    const tag = element.localName;
    const isRow = this.options.mayReuse && !context.owner && (tag === 'tr' || tag === 'li');
    if (isRow && !context.mayBeConcealed && farRows.isFar(element)) this.#visitFarRow(element, tag);
    else {
      if (isRow) farRows.drop(element);
      this.#read(element, tag, context);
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
      for (const field of known.fields) {
        const entry = keptEntries.get(field);
        if (entry) this.entries.set(field, { ...entry, text: entry.text && textInside(field) });
      }
      const run = this.farRuns.at(-1);
      if (run?.to === from.nodes) run.to = this.nodes.length;
      else this.farRuns.push({ from: from.nodes, to: this.nodes.length });
      return;
    }
    const hiddenParts = this.unsurveyed.length + this.frames.length;
    this.#read(row, tag, {});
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
    farRows.keep(row, { elements, parts: this.parts.slice(from.parts), nodes, fields, still });
  }

  #read(element: Element, tag: string, outer: Context): void {
    const { hiddenToo } = this.options;
    const isShown = hiddenToo ? tag !== 'head' && tag !== 'script' : isOpaque(element);
    if (!isShown && (hiddenToo || !isRendered(element))) {
      const mayBeDrawn = tag === 'select' || isToggle(element);
      if (mayBeDrawn && this.#addControl(element, roleOf(element), '', true)) this.elements.push(element);
      return;
    }
    const hasAttributes = element.hasAttributes();
    if (hasAttributes && isEditorDrawing(element)) {
      this.#readUnlisted(element);
      return;
    }
    this.elements.push(element);
    const children = OPAQUE_TAGS.has(tag) || isLeaf(element) ? undefined : childrenOf(element);
    const ownText = children || OPAQUE_TAGS.has(tag) ? undefined : drawnText(element);
    if (needsSurvey(element, ownText === '')) this.unsurveyed.push(element);
    const root = children && rootOf(element);
    if (root) seenRoots.add(root);

    let context = outer;
    if (hasAttributes && !hiddenToo && !context.mayBeConcealed && mayConceal(element))
      context = { ...context, mayBeConcealed: true };
    if (context.owner?.dropsDown && isPopup(element)) context = { ...context, owner: undefined };

    const role = roleOf(element);
    if (CONTROL_ROLES.has(role)) this.#readControl(element, role, children, context);
    else if (role !== 'frame') this.#readBox(element, role, children ?? ownText ?? '', isShown, context);
    else if (isShown && this.#add(element, { role, text: '' })) this.frames.push(element);
  }

  /** `content` is its children, or the text of one that has none. */
  #readBox(element: Element, role: string, content: Children | string, isShown: boolean, context: Context): void {
    const firstNode = this.nodes.length;
    const hasAttributes = element.hasAttributes();
    const isText = typeof content === 'string';
    const isSeen = (isShown || showsAllTheSame(element)) && (!context.mayBeConcealed || hasArea(element));
    const { owner } = context;
    if (isSeen && (!owner || (hasAttributes && standsOut(element, owner))))
      this.#readContent(element, role, content, context);
    else if (!isText) for (const child of content) this.#visit(child, context);
    else if (isSeen && content && content !== owner?.text) this.parts.push(element);

    const [own, inner] = this.nodes.length - firstNode === 2 ? this.nodes.slice(firstNode) : [];
    if (own === element && inner && !this.entries.get(own)?.text && isShellOf(element, inner)) {
      this.nodes.splice(firstNode, 1);
      this.entries.delete(element);
    }

    // The picture in a control that has no words is that control.
    const mayBeIcon = isSeen && (hasAttributes || !isText) && owner?.text !== '';
    if (mayBeIcon && this.nodes.length - firstNode <= MAX_ICON_NODES)
      this.#noticeIcon(element, role, firstNode, context);
  }

  #readControl(element: Element, role: string, children: Children | undefined, context: Context): void {
    const dropsDown = role === 'combobox';
    const text = role === 'input' ? '' : dropsDown ? faceOf(element) : textInside(element);
    const entry = this.#addControl(element, role, text, context.mayBeConcealed === true);
    if (!children) return;
    if (entry && dropsDown) entry.dropsDown = true;
    const absorbs =
      role === 'input' || (text.length <= MAX_ABSORBED_LENGTH && (NAMED_BY_CONTENT.has(role) || dropsDown));
    const inner = { ...context, owner: absorbs ? (entry ?? context.owner) : undefined };
    for (const child of children) this.#visit(child, inner);
  }

  #addControl(element: Element, role: string, text: string, mayBeConcealed: boolean): ScreenEntry | undefined {
    const drawing = this.options.hiddenToo ? element : drawingOf(element, this.labels, mayBeConcealed);
    if (!drawing) return undefined;
    if (drawing === element) return this.#add(element, { role, text });
    this.#drawings.add(drawing);
    return this.#add(element, { role, text, drawing });
  }

  #readContent(element: Element, role: string, content: Children | string, context: Context): void {
    const children = typeof content === 'string' ? [] : content;
    const free = context.owner ? { ...context, owner: undefined } : context;
    const isWidget = element.hasAttributes() && takesInput(element);
    const face = isWidget && isOpener(element, role) ? faceOf(element) : undefined;
    if (face !== undefined && face.length <= MAX_ABSORBED_LENGTH) {
      const owner = this.#add(element, { role: role || 'clickable', text: face, dropsDown: true });
      for (const child of children) this.#visit(child, { ...context, owner });
      return;
    }
    const line = typeof content === 'string' ? { text: content } : lineOf(element, role, content);
    const text = line?.text ?? '';
    // What stands before its first word is read before it.
    const before = text && line?.start ? children.indexOf(line.start) : 0;
    for (const child of children.slice(0, before)) this.#visit(child, free);
    let entry: ScreenEntry | undefined;
    if (text) {
      entry = this.#add(element, { role: role || (isWidget ? 'clickable' : 'text'), text });
      if (isGlyph(element, text) || (context.mayBeConcealed && isPutAway(element))) entry.isWordless = true;
    } else if (LISTED_ROLES.has(role) || (isWidget && isNamedWidget(element, role))) {
      this.#add(element, { role: role || 'clickable', text });
    }
    const held = entry ? { ...context, owner: entry } : free;
    for (const child of children.slice(before))
      if (child instanceof Element) this.#visit(child, (line?.held?.has(child) ?? true) ? held : free);
  }

  /**
   * An element with no words is listed when it takes a click, in place of the picture in it, or else when it has a name.
   * The innermost one wins, so that the wrappers around it, which often listen too, stay out of the list.
   */
  #noticeIcon(element: Element, role: string, firstNode: number, context: Context): void {
    const inner = this.nodes.slice(firstNode);
    const [first] = inner;
    const isPicture = (node: Element) => this.entries.get(node)?.role === 'image';
    const isFace = (node: Element) => isPicture(node) || this.entries.get(node)?.isWordless;
    const takesOver = first && inner.length === 1 && first !== element && this.#namesIcon(element, first);
    if (!takesOver && (!inner.every(isFace) || inner.filter(isPicture).length > 1)) return;
    if (!first && context.owner && !isGlyph(element, textInside(element))) return;
    if (isShape(element) && !isListedShape(element)) return;

    const isButton = takesOver || (!isContainer(role) && actsAsButton(element) && !this.#drawsControl(element));
    if (isButton && !(context.mayBeConcealed && isConcealed(element))) {
      const text = textInside(element);
      if (text && text === context.owner?.text) return;
      for (const node of this.nodes.splice(firstNode)) {
        if (node !== element && this.entries.get(node)?.text) this.parts.push(node);
        this.entries.delete(node);
        iconButtons.delete(node);
      }
      this.#add(element, { role: 'clickable', text: text.replace(/\p{Co}/gu, '').trim() });
      iconButtons.add(element);
    } else if (!first && !context.owner && !isShape(element) && isNamedPicture(element, role)) {
      this.#add(element, { role: role || 'image', text: '' });
    }
  }

  /** A tooltip is often on a box around the icon that takes the click. */
  #namesIcon(wrapper: Element, inner: Element): boolean {
    if (!iconButtons.has(inner) || this.entries.get(inner)?.role !== 'clickable' || roleOf(wrapper)) return false;
    const isNamed = (it: Element) => Boolean(labelOf(it, [], false) || tooltipOf(it));
    return isNamed(wrapper) && !isNamed(inner) && hasIconSize(wrapper.getBoundingClientRect());
  }

  /** The box or the knob of a styled control, which is listed as that control. */
  #drawsControl(element: Element): boolean {
    const isDrawing = (at: Element) =>
      (this.#drawings.has(at) && hasIconSize(at.getBoundingClientRect())) ||
      (at instanceof HTMLLabelElement && at.control);
    return closest(element, isDrawing) !== undefined && (this.#drawings.has(element) || !labelOf(element, [], false));
  }

  /** Selectors still find what an editor draws, though its input is the only node. */
  #readUnlisted(element: Element): void {
    // Monaco's spare textarea would be a second input.
    if (!isRendered(element) || element.localName === 'textarea') return;
    this.elements.push(element);
    if (isLeaf(element) && element.textContent?.trim()) this.parts.push(element);
    for (const child of element.children) this.#readUnlisted(child);
  }

  #add(element: Element, entry: ScreenEntry): ScreenEntry {
    this.nodes.push(element);
    this.entries.set(element, entry);
    return entry;
  }
}

/** An element with no box shows through its children, and one that takes input may be transparent until the pointer comes. */
function showsAllTheSame(element: Element): boolean {
  if (!element.checkVisibility()) {
    const boxed = closest(element, (at) => at.checkVisibility());
    return boxed !== undefined && isOpaque(boxed);
  }
  const { visibility, pointerEvents } = getComputedStyle(element);
  const isUsable = visibility === 'visible' && pointerEvents !== 'none' && element.ariaHidden !== 'true';
  return (
    isUsable && element.hasAttributes() && (takesInput(element) || (startsPointer(element) && !textInside(element)))
  );
}

/** A part of a node's text is a node too if it takes a click of its own. */
function standsOut(element: Element, owner: ScreenEntry): boolean {
  return takesInput(element) || (startsPointer(element) && textInside(element) !== owner.text);
}

/** These stay what they are, however little they hold. */
const isContainer = (role: string) => /^(row|cell|gridcell|\w+header|\w*dialog|progressbar|table|grid)$/.test(role);

const isShape = (element: Element) => element.parentElement instanceof SVGElement;

function isListedShape(shape: Element): boolean {
  const drawing = shape.closest('svg');
  const isOneOfFew = (parentOf(shape)?.childElementCount ?? 0) <= MAX_LISTED_SHAPES;
  return isOneOfFew && drawing !== null && !hasIconSize(drawing.getBoundingClientRect());
}

function isNamedPicture(element: Element, role: string): boolean {
  if (!element.hasAttributes()) return false;
  if (element.localName === 'canvas') return true;
  const isPicture = role === 'image' || isLeaf(element) || (!role && hasIconSize(element.getBoundingClientRect()));
  return isPicture && labelOf(element, [], false) !== '';
}
