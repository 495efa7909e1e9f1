import { type Bounds, intersect, isEmpty, type Point } from '../../../apps/model/geometry.ts';
import { type NodeSummary, nameOf } from '../../../apps/model/node.ts';
import { disabled, obscured, reobserve } from '../../../apps/model/refusals.ts';
import { shorten } from '../../../apps/model/text.ts';
import { TillerError } from '../../../core/errors.ts';
import type { AimOptions, ElementSlot } from '../page-api.ts';
import { iconButtons, isShellOf } from './clickable.ts';
import { isConcealed } from './concealed.ts';
import { SUMMARY_LENGTH } from './describe.ts';
import { closest, cssName, elementAt, isInside } from './dom.ts';
import { isControl, isDisabled, isTextField, labelOf, roleOf, takesInput, textInside } from './facts.ts';
import { boxOf, framePlacement, isOnScreen, topPlacement, toTopPoint, viewport, visiblePart } from './geometry.ts';
import { type HeldElement, held } from './hold.ts';
import { cardOf, isStretchedOver } from './stand-ins.ts';

/** Where to try in a box, as shares of its width and height. The middle comes first. */
const SPOTS = [0.5, 0.2, 0.8, 0.04, 0.96].flatMap((x) => [0.5, 0.2, 0.8].map((y) => ({ x, y })));

/** Whether input that hits `hit` is input to the held element, and not to a control inside it or a cover above. */
export function reaches({ element, standIns }: HeldElement, hit: Element | undefined): boolean {
  if (!hit) return false;
  const isOurs = (at: Element) => at === element || standIns.includes(at);
  const stop = closest(hit, (at) => isOurs(at) || isControl(at) || takesInput(at) || iconButtons.has(at));
  if (stop && (isOurs(stop) || standIns.some((standIn) => isFaceOf(standIn, stop)))) return true;
  if (
    stop &&
    !isControl(element) &&
    !takesInput(element) &&
    !iconButtons.has(element) &&
    isStretchedOver(stop, element)
  )
    return true;
  if (stop && takesInput(element) && isInside(stop, element) && isShellOf(element, stop)) return true;
  // A label's own control, and a wrapper's only control, are what a click on it means.
  if (stop && isInside(stop, element) && !isControl(element) && !takesInput(element)) {
    if (element instanceof HTMLLabelElement) return element.control === stop;
    return textInside(stop) === textInside(element) && element.querySelectorAll('a, button, input').length <= 1;
  }
  if (isControl(element)) return false;
  // Text that lets the pointer through is clicked through its container.
  if (isInside(element, hit)) return getComputedStyle(element).pointerEvents === 'none';
  return isUnderOwnField(element, hit);
}

/** The box or the face of a drawn control may take input in its own right, and is still that control. */
function isFaceOf(standIn: Element, part: Element): boolean {
  if (!isInside(part, standIn) || iconButtons.has(part)) return false;
  const text = textInside(part);
  return text ? text === textInside(standIn) && roleOf(part) !== 'link' : !isControl(part);
}

/** A floating label or a placeholder shares its place with the field that it names. */
function isUnderOwnField(text: Element, hit: Element): boolean {
  if (text instanceof HTMLLabelElement) return text.control === hit;
  const [field, ...others] = isTextField(hit) ? [hit] : hit.querySelectorAll('input');
  const isNext = hit.parentElement === text.parentElement && text.parentElement?.childElementCount === 2;
  return isNext && field !== undefined && others.length === 0 && !hit.textContent?.trim();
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

let aimedAt: Point = { x: 0, y: 0 };

export function aim(slot: ElementSlot, { enabled, lenient, pressed }: AimOptions): Point {
  const target = held(slot);
  const { element, standIns, summary } = target;
  // An editor's caret now covers the point, and a release beside it would drag a selection or spoil a double click.
  if (pressed && target.field) return aimedAt;
  if (!pressed && !lenient && !target.unchanged) throw reobserve(`The ${nameOf(summary)} changed just now.`);
  const control = element instanceof HTMLLabelElement ? (element.control ?? element) : element;
  if (enabled && isDisabled(control)) throw disabled(summary);
  const places = isConcealed(element) ? [...standIns, cardOf(element) ?? element] : [element, ...standIns];
  const points = () => places.flatMap(pointsOn);
  const clear = () => points().find(({ x, y }) => lenient || reaches(target, elementAt(x, y)));
  let point = clear();
  if (!point && !pressed) reveal(places.find((place) => !isConcealed(place)) ?? element);
  point ??= clear();
  if (!point) throw covered(summary, element, points()[0]);
  aimedAt = point;
  return point;
}

export function isHovered(): boolean {
  const hit = elementAt(aimedAt.x, aimedAt.y);
  // On a page with no doctype, `:hover` by itself matches only links.
  return reaches(held(), hit) && closest(hit, (at) => at.localName !== 'slot')?.matches(':hover:not(head)') === true;
}

export function through(frame: Element | undefined, inner: Point, target: NodeSummary, lenient?: boolean): Point {
  if (!frame?.isConnected) throw reobserve('Its frame has gone.');
  const locate = () => toTopPoint(framePlacement(frame, topPlacement()), inner);
  const isClear = ({ x, y }: Point) => lenient || (isOnScreen({ x, y }) && elementAt(x, y) === frame);
  if (!isClear(locate())) {
    reveal(frame);
    // A frame that is taller than the window may have its middle in view and not the point.
    if (!isClear(locate())) scrollBy({ top: locate().y - innerHeight / 2, behavior: 'instant' });
  }
  const point = locate();
  if (!isClear(point)) throw covered(target, frame, point);
  return point;
}

/** Says what keeps input at this point from the element. */
export function covered(target: NodeSummary, element: Element, point: Point | undefined): Error {
  const hit = point && elementAt(point.x, point.y);
  if (!hit) {
    const message = `The ${nameOf(target)} lies outside the window, where no scrolling brings it. Nothing was touched. Open whatever holds it first.`;
    return new TillerError('target_obscured', message, { cover: null });
  }
  if (isInside(element, hit)) {
    const message = `The ${nameOf(target)} is clipped away or takes no pointer, and nothing was touched. Use what the page shows in its place.`;
    const cover = { role: 'generic', element: shorten(cssName(hit), 100) };
    return new TillerError('target_obscured', message, { cover });
  }
  const isLayer = (at: Element) => ['fixed', 'absolute', 'sticky'].includes(getComputedStyle(at).position);
  const cover = closest(hit, (at) => isLayer(at) && !isInside(element, at)) ?? hit;
  const [text, label] = [textInside(cover), labelOf(cover, [], true)].map((words) => shorten(words, SUMMARY_LENGTH));
  const facts = { role: roleOf(cover) || 'generic', element: shorten(cssName(cover), 100) };
  return obscured(target, { ...facts, text: text || undefined, label: label || undefined });
}
