// The one pass over a document that decides which elements are nodes, and with what role and text.

import { isGlyph, isNamedWidget, isOpener, isShellOf, startsPointer } from './clickable.ts';
import { isPutAway, mayConceal } from './concealed.ts';
import { childrenOf, closest, isLeaf, isOpaque, isRendered, OPAQUE_TAGS, rootOf, seenRoots } from './dom.ts';
import { isEditorDrawing } from './editors.ts';
import { CONTROL_ROLES, faceOf, isPopup, NAMED_BY_CONTENT, roleOf, takesInput, textInside } from './facts.ts';
import { hasArea } from './geometry.ts';
import { noticeIcon } from './icons.ts';
import { Labels } from './labels.ts';
import { lineOf, MAX_ABSORBED_LENGTH } from './lines.ts';
import { type Context, farRows, NodeList, type ScreenEntry } from './node-list.ts';
import { drawingOf, isToggle } from './stand-ins.ts';
import { needsSurvey } from './survey.ts';
import { drawnText } from './text.ts';

const LISTED_ROLES = new Set(['dialog', 'alertdialog', 'progressbar']);

export interface ScreenOptions {
  hiddenToo?: boolean;
  /** Read just this element, which is all that acting on a reference needs. */
  only?: Element;
  /** Rows far off screen that the page hasn't touched may be taken from an earlier look. */
  mayReuse?: boolean;
}

type Children = (Element | Text)[];

export class Listing extends NodeList {
  protected readonly labels: Labels;

  constructor(protected readonly options: ScreenOptions = {}) {
    super();
    const { only, mayReuse, hiddenToo = false } = options;
    this.labels = new Labels(hiddenToo);
    if (mayReuse) farRows.refresh();
    if (!only) for (const gone of seenRoots) if (!gone.isConnected) seenRoots.delete(gone);
    const root = only ?? document.documentElement;
    if (root) this.#visit(root, { mayBeConcealed: only && !hiddenToo && closest(only, mayConceal) !== undefined });
  }

  #visit(element: Element | Text, context: Context): void {
    if (element instanceof Text) return;
    const tag = element.localName;
    const isRow = this.options.mayReuse && !context.owner && (tag === 'tr' || tag === 'li');
    if (isRow && !context.mayBeConcealed && farRows.isFar(element))
      this.addFarRow(element, () => this.#read(element, tag, {}));
    else {
      if (isRow) farRows.drop(element);
      this.#read(element, tag, context);
    }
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
    else if (isShown && this.add(element, { role, text: '' })) this.frames.push(element);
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
    if (mayBeIcon) noticeIcon(this, element, role, firstNode, context);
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
    if (drawing === element) return this.add(element, { role, text });
    this.drawings.add(drawing);
    return this.add(element, { role, text, drawing });
  }

  #readContent(element: Element, role: string, content: Children | string, context: Context): void {
    const children = typeof content === 'string' ? [] : content;
    const free = context.owner ? { ...context, owner: undefined } : context;
    const isWidget = element.hasAttributes() && takesInput(element);
    const face = isWidget && isOpener(element, role) ? faceOf(element) : undefined;
    if (face !== undefined && face.length <= MAX_ABSORBED_LENGTH) {
      const owner = this.add(element, { role: role || 'clickable', text: face, dropsDown: true });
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
      entry = this.add(element, { role: role || (isWidget ? 'clickable' : 'text'), text });
      if (isGlyph(element, text) || (context.mayBeConcealed && isPutAway(element))) entry.isWordless = true;
    } else if (LISTED_ROLES.has(role) || (isWidget && isNamedWidget(element, role))) {
      this.add(element, { role: role || 'clickable', text });
    }
    const held = entry ? { ...context, owner: entry } : free;
    for (const child of children.slice(before))
      if (child instanceof Element) this.#visit(child, (line?.held?.has(child) ?? true) ? held : free);
  }

  /** Selectors still find what an editor draws, though its input is the only node. */
  #readUnlisted(element: Element): void {
    // Monaco's spare textarea would be a second input.
    if (!isRendered(element) || element.localName === 'textarea') return;
    this.elements.push(element);
    if (isLeaf(element) && element.textContent?.trim()) this.parts.push(element);
    for (const child of element.children) this.#readUnlisted(child);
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
