import type { Bounds, Mention } from '../../../apps/model/node.ts';
import { nameOf } from '../../../apps/model/node.ts';
import { disabled, obscured, reobserve, untouched } from '../../../apps/model/refusals.ts';
import { shorten } from '../../../apps/model/text.ts';
import type { PageApi, Point } from '../page-api.ts';
import { MENTION_LENGTH } from './describe.ts';
import { closest, cssName, elementAt, isInside, parentOf } from './dom.ts';
import { isControl, isDisabled, labelOf, roleOf, takesInput, textInside } from './facts.ts';
import { boxOf, framePlacement, intersect, isEmpty, place, topPlacement, viewport, visiblePart } from './geometry.ts';
import { type Held, held } from './hold.ts';

/** Where to try in a box, as shares of its width and height. The middle comes first. */
const SPOTS = [0.5, 0.2, 0.8, 0.04, 0.96].flatMap((x) => [0.5, 0.2, 0.8].map((y) => ({ x, y })));

/** Whether input that hits `hit` is input to the held element, and not to a control inside it or a cover above. */
export function reaches({ element, labels }: Held, hit: Element | undefined): boolean {
  if (!hit) return false;
  const isOurs = (at: Element) => at === element || labels.includes(at);
  const stop = closest(hit, (at) => isOurs(at) || isControl(at) || takesInput(at));
  if (stop && isOurs(stop)) return true;
  // A label's own control, and a wrapper's only control, are what a click on it means.
  if (stop && isInside(stop, element) && !isControl(element) && !takesInput(element)) {
    if (element instanceof HTMLLabelElement) return element.control === stop;
    return textInside(stop) === textInside(element) && element.querySelectorAll('a, button, input').length <= 1;
  }
  // Text that lets the pointer through is clicked through its container.
  return !isControl(element) && isInside(element, hit) && getComputedStyle(element).pointerEvents === 'none';
}

function pointsOn(element: Element): Point[] {
  const lines: Bounds[] = [...element.getClientRects()].filter((line) => !isEmpty(line)).slice(0, 4);
  return (lines.length > 0 ? lines : [boxOf(element)])
    .map((line) => intersect(visiblePart(element, line), viewport()))
    .filter((part) => !isEmpty(part))
    .flatMap(({ left, top, right, bottom }) =>
      SPOTS.map(({ x, y }) => ({ x: left + (right - left) * x, y: top + (bottom - top) * y })),
    );
}

export function reveal(element: Element): void {
  const boxed = closest(element, (at) => at.checkVisibility()) ?? element;
  boxed.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
}

export function aim({ hand, enabled, lenient, stay, pressed }: Parameters<PageApi['aim']>[0]): Point {
  const target = held(hand);
  const { element, labels, mention } = target;
  if (!pressed && !lenient && !target.unchanged) throw reobserve(`The ${nameOf(mention)} changed just now.`);
  const control = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  if (enabled && isDisabled(control)) throw disabled(mention);
  const points = () => [element, ...labels].flatMap(pointsOn);
  const clear = () => points().find(({ x, y }) => lenient || reaches(target, elementAt(x, y)));
  const found = clear();
  if (found) return found;
  if (!stay) reveal(isEmpty(boxOf(element)) ? (labels[0] ?? element) : element);
  const [middle] = points();
  const point = clear();
  if (point) return point;
  throw middle ? covered(mention, element, elementAt(middle.x, middle.y)) : outOfReach(mention);
}

export function isHovered(): boolean {
  const { element, labels } = held();
  const boxed = (at: Element) => (getComputedStyle(at).pointerEvents === 'none' ? parentOf(at) : at);
  // On a page with no doctype, `:hover` by itself matches only links.
  return [element, ...labels].some((at) => boxed(at)?.matches(':hover:not(head)'));
}

export function through(frame: Element | undefined, request: Parameters<PageApi['through']>[0]): Point {
  if (!frame?.isConnected) throw reobserve('Its frame has gone.');
  const locate = () => place(framePlacement(frame, topPlacement()), request.point);
  const isClear = ({ x, y }: Point) => elementAt(x, y) === frame;
  if (!isClear(locate()) && !request.lenient) {
    reveal(frame);
    // A frame that is taller than the window may have its middle in view and not the point.
    if (!isClear(locate())) scrollBy({ top: locate().y - innerHeight / 2, behavior: 'instant' });
  }
  const point = locate();
  if (request.lenient || isClear(point)) return point;
  const hit = elementAt(point.x, point.y);
  throw hit ? covered(request.target, frame, hit) : outOfReach(request.target);
}

function covered(target: Mention, element: Element, hit: Element | undefined): Error {
  if (!hit) return outOfReach(target);
  const isLayer = (at: Element) => ['fixed', 'absolute', 'sticky'].includes(getComputedStyle(at).position);
  const cover = closest(hit, (at) => isLayer(at) && !isInside(element, at)) ?? hit;
  const [text, label] = [textInside(cover), labelOf(cover, [], true)].map((words) => shorten(words, MENTION_LENGTH));
  const role = roleOf(cover) || 'generic';
  return obscured(target, {
    role,
    element: shorten(cssName(cover), 100),
    ...(text && { text }),
    ...(label && { label }),
  });
}

function outOfReach(target: Mention): Error {
  const message = `The ${nameOf(target)} lies outside the window, where no scrolling brings it. Nothing was touched. Open whatever holds it first.`;
  return untouched('target_obscured', message, { cover: null });
}
