// Input at a point, for what has no elements of its own to select: a canvas, a map, a chart.

import { containsPoint, intersect, type Point, pointIn } from '../../../apps/model/geometry.ts';
import { nameOf } from '../../../apps/model/node.ts';
import { reobserve } from '../../../apps/model/refusals.ts';
import { pointOutside } from '../../points.ts';
import type { ElementSlot, PageResult } from '../page-api.ts';
import { covered, reveal } from './aim.ts';
import { closest, elementAt, parentOf } from './dom.ts';
import { isControl } from './facts.ts';
import { boxOf, framePlacement, topPlacement, viewport, visiblePart } from './geometry.ts';
import { type HeldElement, held, hold } from './hold.ts';
import type { DomScreen } from './screen.ts';
import { frameIdOf } from './survey.ts';

export const isPartOf = ({ element, standIns }: HeldElement, hit: Element | undefined) =>
  closest(hit, (at) => at === element || standIns.includes(at)) !== undefined;

export function holdAt(screen: DomScreen, point: Point, inHeld: boolean): PageResult<'holdAt'> {
  const hit = elementAt(point.x, point.y);
  if (!containsPoint(viewport(), point)) throw pointOutside(point, 'viewport', innerWidth, innerHeight);
  // The page's own scrollbar is no element.
  const element = closest(hit, isControl) ?? hit ?? document.documentElement;
  if (inHeld && !isPartOf(held(), hit)) throw covered(held().summary, held().element, point);
  const frameId = frameIdOf(element);
  if (!frameId) return hold(screen, element, 'point');
  const { origin, scale } = framePlacement(element, topPlacement());
  const inner = { x: (point.x - origin.x) / scale.x, y: (point.y - origin.y) / scale.y };
  const isOnBorder = inner.x < 0 || inner.y < 0 || inner.x >= element.clientWidth || inner.y >= element.clientHeight;
  return isOnBorder ? hold(screen, element, 'point') : { frameId, point: inner };
}

export function pointOn(slot: ElementSlot, offset: Point, lenient?: boolean): Point {
  const target = held(slot);
  const { summary } = target;
  if (!lenient && !target.unchanged) throw reobserve(`The ${nameOf(summary)} changed just now.`);
  const element = target.drawn;
  const { width, height } = boxOf(element);
  if (!containsPoint({ left: 0, top: 0, right: width, bottom: height }, offset))
    throw pointOutside(offset, nameOf(summary), width, height);
  const point = () => ({ x: boxOf(element).left + offset.x, y: boxOf(element).top + offset.y });
  const isInView = () => containsPoint(shownPart(element), point());
  const isClear = () => isInView() && (lenient || isPartOf(target, elementAt(point().x, point().y)));
  if (!isClear()) reveal(element);
  // An element that is larger than its pane may have its middle in view and not the point.
  for (const pane of ancestorsOf(element)) {
    if (isInView()) break;
    const middle = pointIn(pane === document.scrollingElement ? viewport() : pane.getBoundingClientRect());
    pane.scrollBy({ left: point().x - middle.x, top: point().y - middle.y, behavior: 'instant' });
  }
  if (!isClear()) throw covered(summary, element, point());
  return point();
}

export const shownPart = (element: Element) => intersect(visiblePart(element, boxOf(element)), viewport());

export function ancestorsOf(element: Element): Element[] {
  const parent = parentOf(element);
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}
