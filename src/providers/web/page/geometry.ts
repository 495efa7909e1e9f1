import { type Bounds, intersect, isEmpty, type Point } from '../../../apps/model/geometry.ts';
import type { FramePlacement } from '../page-api.ts';
import { closest, parentOf } from './dom.ts';

/** More than a scrollbar takes. */
const SCROLLBAR = 20;

/** What the screen shows. On a phone, that is only a part of the window of a page that is too wide for it. */
export function viewport(): Bounds {
  if (!visualViewport || (innerWidth - visualViewport.width <= SCROLLBAR && !visualViewport.offsetTop))
    return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const { offsetLeft: left, offsetTop: top, width, height } = visualViewport;
  return { left, top, right: left + width, bottom: top + height };
}

export function isOnScreen({ x, y }: Point): boolean {
  const { left, top, right, bottom } = viewport();
  return x >= left && x < right && y >= top && y < bottom;
}

export const topPlacement = (): FramePlacement => ({ origin: { x: 0, y: 0 }, scale: { x: 1, y: 1 }, clip: viewport() });

/** An element that draws no box of its own lies where its contents do. */
export function boxOf(element: Element): DOMRect {
  const box = element.getBoundingClientRect();
  if ((box.width > 0 && box.height > 0) || !element.hasChildNodes() || clips(getComputedStyle(element))) return box;
  const contents = document.createRange();
  contents.selectNodeContents(element);
  return contents.getBoundingClientRect();
}

const clips = (style: CSSStyleDeclaration) => style.overflow !== 'visible' && style.display !== 'contents';

/** It could be seen, after scrolling if need be. */
export function hasArea(element: Element): boolean {
  if (isEmpty(boxOf(element)) || getComputedStyle(element).visibility !== 'visible') return false;
  // A closed drawer waits beside the window, where no scrolling reaches it.
  const layer =
    isEmpty(intersect(boxOf(element), viewport())) &&
    closest(element, (at) => getComputedStyle(at).position === 'fixed');
  const isParked =
    layer && layer instanceof HTMLElement && !layer.offsetParent && isEmpty(intersect(boxOf(layer), viewport()));
  return !isParked && clippersOf(element).every((clipper) => !isEmpty(clipper.getBoundingClientRect()));
}

/** The ancestors that cut off what sticks out of them. A positioned element escapes those that don't position it. */
function clippersOf(element: Element): Element[] {
  const clippers: Element[] = [];
  let { position } = getComputedStyle(element);
  for (let at = parentOf(element); at && at !== document.body && position !== 'fixed'; at = parentOf(at)) {
    const style = getComputedStyle(at);
    if (position === 'absolute' && style.position === 'static') continue;
    if (clips(style) && at !== document.documentElement) clippers.push(at);
    position = style.position;
  }
  return clippers;
}

/** The part of a box that the element's ancestors let through. */
export function visiblePart(element: Element, box: Bounds): Bounds {
  return clippersOf(element).reduce((part, clipper) => intersect(part, clipper.getBoundingClientRect()), box);
}

const isLayer = (element: Element) =>
  element.matches('dialog, [popover], [role$=dialog], [role=menu], [role=listbox], [role=alert]') ||
  // An app's whole shell is often fixed, and is no layer above anything.
  (getComputedStyle(element).position === 'fixed' && element.getElementsByTagName('*').length < 300);

/** `known` has the answers of the same look, since a screen's nodes share most of their ancestors. */
export function isInFront(element: Element, known = new Map<Element, boolean>()): boolean {
  let answer = known.get(element);
  if (answer === undefined) {
    const parent = parentOf(element);
    answer = isLayer(element) || (parent !== undefined && isInFront(parent, known));
    known.set(element, answer);
  }
  return answer;
}

export const toTopPoint = ({ origin, scale }: FramePlacement, { x, y }: Point): Point => ({
  x: origin.x + x * scale.x,
  y: origin.y + y * scale.y,
});

export function toTopBounds(placement: FramePlacement, box: Bounds): Bounds {
  const from = toTopPoint(placement, { x: box.left, y: box.top });
  const to = toTopPoint(placement, { x: box.right, y: box.bottom });
  return { left: Math.round(from.x), top: Math.round(from.y), right: Math.round(to.x), bottom: Math.round(to.y) };
}

/** Where a frame's own viewport lies, given where this document's does. */
export function framePlacement(frame: Element, outer: FramePlacement): FramePlacement {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const { offsetWidth, offsetHeight } = frame instanceof HTMLElement ? frame : { offsetWidth: 0, offsetHeight: 0 };
  const scale = { x: box.width / (offsetWidth || 1), y: box.height / (offsetHeight || 1) };
  const x = box.left + (frame.clientLeft + Number.parseFloat(style.paddingLeft)) * scale.x;
  const y = box.top + (frame.clientTop + Number.parseFloat(style.paddingTop)) * scale.y;
  return {
    origin: toTopPoint(outer, { x, y }),
    scale: { x: scale.x * outer.scale.x, y: scale.y * outer.scale.y },
    clip: intersect(outer.clip, toTopBounds(outer, visiblePart(frame, box))),
  };
}
