// The ways in which a page keeps an element in its layout and out of sight.

import { closest, isRendered } from './dom.ts';
import { boxOf, hasArea } from './geometry.ts';

/** No popup is set this far to the left of or above what it belongs to. */
const FAR_OFF = 500;

const CLIPPED_AWAY = /^rect\(([01]px,? ?){4}\)$|^inset\((50|100)%\)$/;

const isSpeck = ({ width, height }: DOMRect) => width <= 1 || height <= 1;

/** It is left for screen readers and the keyboard: clipped to nothing, or set far outside the page. */
export function isPutAway(element: Element, style = getComputedStyle(element)): boolean {
  const { position } = style;
  if ((position !== 'absolute' && position !== 'fixed') || !(element instanceof HTMLElement)) return false;
  if (CLIPPED_AWAY.test(style.clip) || CLIPPED_AWAY.test(style.clipPath)) return true;
  const { offsetLeft, offsetTop, offsetWidth, offsetHeight, offsetParent } = element;
  if (offsetWidth === 1 && offsetHeight === 1) return style.overflow !== 'visible';
  // What an element with no size holds may reach back into view.
  if (offsetWidth === 0 && element.firstElementChild) return false;
  const { right, bottom } = element.getBoundingClientRect();
  const edge = offsetParent === document.body ? 0 : -FAR_OFF;
  const isLeft = right <= 0 && offsetLeft + offsetWidth <= edge && style.direction === 'ltr';
  return isLeft || (bottom <= 0 && offsetTop + offsetHeight <= edge);
}

/** A quick test of one element, which spares most of a page the look at all its ancestors. */
export function mayConceal(element: Element): boolean {
  const style = getComputedStyle(element);
  return isPutAway(element, style) || (style.overflow !== 'visible' && isSpeck(element.getBoundingClientRect()));
}

/** No pointer can reach it. Without `byAncestors`, those are known not to hide it. */
export function isConcealed(element: Element, byAncestors = true): boolean {
  if (!isRendered(element) || isSpeck(boxOf(element))) return true;
  if (byAncestors) return !hasArea(element) || closest(element, (at) => isPutAway(at)) !== undefined;
  const style = getComputedStyle(element);
  return style.visibility !== 'visible' || CLIPPED_AWAY.test(style.clipPath);
}
