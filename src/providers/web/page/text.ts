// Text as it is drawn: white space collapsed or kept as the style says, and a gap wherever a box ends.

import { collapse } from '../../../apps/model/text.ts';
import { childrenOf, isLeaf, isRendered, OPAQUE_TAGS } from './dom.ts';

/** What a style keeps of the white space in the source. */
type Kept = 'nothing' | 'breaks' | 'all';

export function keptBy({ whiteSpace }: CSSStyleDeclaration): Kept {
  if (whiteSpace === 'normal' || whiteSpace === 'nowrap') return 'nothing';
  return /^pre-line|^preserve-breaks/.test(whiteSpace) ? 'breaks' : 'all';
}

/** Gathers pieces of a page into one text. */
export class Passage {
  #text = '';
  /** Owed before the next piece, and dropped at either end. */
  #gap: '' | ' ' | '\n' = '';
  #isAtLineStart = true;

  /** `isLeftOut` names the elements whose text is no part of it. */
  constructor(private readonly isLeftOut?: (element: Element) => boolean) {}

  get text(): string {
    return /^[\s\u200b]*$/.test(this.#text) ? '' : this.#text.replace(/^\s*\n/, '').trimEnd();
  }

  /** `kept` is what the node's parent keeps. */
  add(node: Element | Text, kept: Kept): void {
    if (node instanceof Text) this.write(node.data, kept);
    else if (node.localName === 'br') this.write('\n', kept);
    else if (isRendered(node)) this.#addElement(node, kept);
  }

  write(data: string, kept: Kept): void {
    if (kept === 'all') this.#append(data);
    else if (kept === 'breaks') this.#append(data.replace(/[^\S\n]+/g, ' ').replace(/ ?\n ?/g, '\n'));
    else {
      if (/^\s/.test(data)) this.separate();
      this.#append(collapse(data));
      if (/\s$/.test(data)) this.separate();
    }
  }

  separate(gap: ' ' | '\n' = ' '): void {
    if (this.#gap !== '\n') this.#gap = gap;
  }

  #addElement(element: Element, outer: Kept): void {
    const style = getComputedStyle(element);
    const { display } = style;
    const kept = keptBy(style);
    const edge = (margin: 'marginLeft' | 'marginRight') => {
      if (/^(inline|contents|ruby)/.test(display)) {
        if (outer === 'nothing' && element.hasAttributes() && Number.parseFloat(style[margin]) > 1) this.separate();
      } else this.separate(outer !== 'nothing' && startsLine(element, display) ? '\n' : ' ');
    };
    edge('marginLeft');
    if (OPAQUE_TAGS.has(element.localName) || this.isLeftOut?.(element)) this.separate();
    else if (isLeaf(element) && element.firstChild) this.write(element.textContent ?? '', kept);
    else if (isLeaf(element) && display !== 'inline') this.separate();
    else if (/^(img|input|svg)$/.test(element.localName) && !element.textContent) this.separate();
    else for (const child of childrenOf(element)) this.add(child, kept);
    edge('marginRight');
  }

  #append(piece: string): void {
    if (!piece) return;
    const hasGap = this.#isAtLineStart || (this.#gap === ' ' && /^\s/.test(piece));
    this.#text += hasGap ? piece : this.#gap + piece;
    this.#gap = '';
    this.#isAtLineStart = piece.endsWith('\n');
  }
}

/** A line's number and its code are often cells, or the items of a flex row. */
function startsLine(element: Element, display: string): boolean {
  return display !== 'table-cell' && !isInFlexRow(element);
}

export function isInFlexRow({ parentElement }: Element): boolean {
  const style = parentElement && getComputedStyle(parentElement);
  return style?.display.endsWith('flex') === true && style.flexDirection === 'row';
}

/** All the text inside an element, with the line breaks and indentation that its style keeps. */
export function drawnText(element: Element, isLeftOut?: (element: Element) => boolean): string {
  if (OPAQUE_TAGS.has(element.localName)) return '';
  const source = isLeaf(element) ? (element.textContent ?? '') : undefined;
  if (source !== undefined && source === collapse(source)) return source;
  const passage = new Passage(isLeftOut);
  const kept = keptBy(getComputedStyle(element));
  for (const child of childrenOf(element)) passage.add(child, kept);
  return passage.text;
}
