// Which of an element's children are read as a part of its own text, and so are no nodes of their own.

import { INLINE_TAGS, isOpaque } from './dom.ts';
import { isControl, roleOf, textInside } from './facts.ts';
import { drawnText, isInFlexRow, keptBy, Passage } from './text.ts';

/** A link around a whole card is listed with its contents, which would be lost in one line of text. */
export const MAX_ABSORBED_LENGTH = 120;

/** Their inline children make one line of text even where each word has a span of its own. */
const LINE_TAGS = /^(span|p|label|h[1-6]|a|small|strong|b|code)$/;
const EMPHASIS_TAGS = /^(b|strong|em|code|small|sub|sup|mark)$/;
const STRUCTURE = 'button, input, select, textarea, [role], h1, h2, h3, h4, h5, h6, li, tr, pre';

type Child = Element | Text;

export interface Line {
  text: string;
  /** The children that it holds. Without this, it holds them all. */
  held?: Set<Element>;
  /** The child with which it begins. Those before it are read first. */
  start?: Child;
}

const hasWords = (child: Child) => /\S/.test(child.textContent ?? '');
const isWords = (child: Child) => child instanceof Text && hasWords(child);

export function lineOf(element: Element, role: string, children: Child[]): Line | undefined {
  if (element.localName === 'pre')
    return { text: drawnText(element, (inner) => isControl(inner) && roleOf(inner) !== 'link') };
  if (role === 'columnheader' || role === 'rowheader') {
    const text = textInside(element);
    if (text.length <= MAX_ABSORBED_LENGTH) return { text };
  }
  const first = children.findIndex(isWords);
  if (first < 0 && !isOneLine(element, children)) return undefined;
  const flowing = new Set(children.filter((child) => child instanceof Element && flows(child)));
  const last = children.findLastIndex((child) => (child instanceof Text || flowing.has(child)) && hasWords(child));

  const kept = keptBy(getComputedStyle(element));
  const passage = new Passage();
  const held = new Set<Element>();
  let start: Child | undefined;
  for (const [index, child] of children.entries()) {
    if (child instanceof Text || child.localName === 'br') passage.add(child, kept);
    else if (flowing.has(child) || (index < last && fitsBetween(child, index > first))) {
      passage.add(child, kept);
      held.add(child);
    } else passage.separate();
    if ((child instanceof Text || held.has(child)) && hasWords(child)) start ??= child;
  }
  return { text: passage.text, held, start };
}

/** It has no words of its own, and its children are the pieces of one text. */
function isOneLine(element: Element, children: Child[]): boolean {
  const isPiece = (child: Child) => child instanceof Text || (INLINE_TAGS.has(child.localName) && !roleOf(child));
  if (!children.every(isPiece)) return false;
  if (LINE_TAGS.test(element.localName)) return true;
  const pieces = children.filter((child) => child instanceof Element);
  if (pieces.length < 2) return false;
  return (
    pieces.some(({ localName }) => EMPHASIS_TAGS.test(localName)) || keptBy(getComputedStyle(element)) !== 'nothing'
  );
}

/** It is drawn on the same line as the words around it. */
function flows(child: Element): boolean {
  const role = roleOf(child);
  if ((role && role !== 'link') || !isOpaque(child)) return false;
  const { display, position } = getComputedStyle(child);
  const isPhrase = INLINE_TAGS.has(child.localName);
  if (display === 'inline' && isPhrase) return true;
  if (role || position === 'absolute' || position === 'fixed') return false;
  return (display.startsWith('inline') || (isPhrase && isInFlexRow(child))) && isShortAndPlain(child);
}

/** Words follow it, which would otherwise be read before it. A control in mid-sentence is listed as well. */
function fitsBetween(child: Element, followsWords: boolean): boolean {
  if (!isOpaque(child) && getComputedStyle(child).display !== 'contents') return false;
  const role = roleOf(child);
  return (followsWords ? /^(|link|button|status)$/.test(role) : role === '') && isShortAndPlain(child);
}

function isShortAndPlain(element: Element): boolean {
  if (element.localName === 'pre' || element.querySelector(STRUCTURE)) return false;
  return textInside(element).length <= MAX_ABSORBED_LENGTH;
}
