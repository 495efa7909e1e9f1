import { isEmpty, type Point, pointIn } from '../../../apps/model/geometry.ts';
import type { PageResult } from '../page-api.ts';
import { covered, reveal } from './aim.ts';
import { closest, elementAt, focusedElement, isInside } from './dom.ts';
import { boxOf, viewport } from './geometry.ts';
import { held } from './hold.ts';
import { stillness } from './motion.ts';
import { ancestorsOf, isPartOf, shownPart } from './points.ts';

/** Where a wheel is tried in a box, as shares of its width and height. */
const SPOTS = [0.5, 0.25, 0.75, 0.02, 0.95].flatMap((x) => [0.5, 0.25, 0.75].map((y) => ({ x, y })));

/** An element no taller than this only names the pane that it lies in. */
const ROW_HEIGHT = 100;

/** A page may scroll on for good, as a ticker does. */
const MAX_SCROLL_FRAMES = 60;

const scrollsBy = (by: Point) => (at: Element) => {
  const { overflowX, overflowY } = getComputedStyle(at);
  const overflows = by.y ? at.scrollHeight > at.clientHeight : at.scrollWidth > at.clientWidth;
  return overflows && at !== document.documentElement && ['auto', 'scroll'].includes(by.y ? overflowY : overflowX);
};

/** Scrolls the page, and says how far it went. */
export function scroll(by: Point): Point {
  const page = document.scrollingElement ?? document.documentElement;
  const pageScrolls = by.y ? page.scrollHeight > innerHeight : page.scrollWidth > innerWidth;
  // Many apps keep the window still and scroll a pane in its middle.
  const pane = pageScrolls ? undefined : closest(elementAt(innerWidth / 2, innerHeight / 2), scrollsBy(by));
  const scroller = pane ?? page;
  const before = offsetOf([scroller]);
  scroller.scrollBy({ left: by.x, top: by.y, behavior: 'instant' });
  return { x: Math.round(scroller.scrollLeft - before.x), y: Math.round(scroller.scrollTop - before.y) };
}

export function wheelPoint(by: Point): Point {
  const target = held();
  const element = target.drawn;
  const scrolls = scrollsBy(by);
  const pane = closest(element, scrolls);
  // A row that has been scrolled away still names its pane, and bringing it back would undo the scrolling.
  const isRow = pane !== element && boxOf(element).height <= ROW_HEIGHT;
  const area = isRow && isEmpty(shownPart(element)) ? (pane ?? document.documentElement) : element;
  const shown = () => (area === document.documentElement ? viewport() : shownPart(area));
  if (isEmpty(shown())) reveal(area);
  const points = SPOTS.map(({ x, y }) => pointIn(shown(), x, y));
  const clear = points.filter(({ x, y }) => {
    const hit = elementAt(x, y);
    return hit && (isInside(hit, area) || isPartOf(target, hit) || (isRow && pane && isInside(hit, pane)));
  });
  // A pane inside the one that is meant would take the wheel for itself. A wrapper means the pane inside it.
  const point =
    (pane === area || isRow ? clear.find(({ x, y }) => closest(elementAt(x, y), scrolls) === pane) : undefined) ??
    clear[0];
  if (!point) throw covered(target.summary, element, points[0]);
  return point;
}

let wheel: { panes: Element[]; from: Point; event?: Event } | undefined;

const offsetOf = (panes: Element[]) =>
  panes.reduce((sum, pane) => ({ x: sum.x + pane.scrollLeft, y: sum.y + pane.scrollTop }), { x: 0, y: 0 });

function onWheel(event: Event): void {
  if (wheel && event.isTrusted) wheel.event = event;
}

export function watchWheel({ x, y }: Point): void {
  const hit = elementAt(x, y) ?? document.documentElement;
  // The wheel would change its number.
  if (hit instanceof HTMLInputElement && hit.type === 'number' && hit === focusedElement()) hit.blur();
  const panes = [hit, ...ancestorsOf(hit)];
  wheel = { panes, from: offsetOf(panes) };
  addEventListener('wheel', onWheel, { capture: true, passive: true });
}

export async function wheeled(): Promise<PageResult<'wheeled'>> {
  const { panes = [], from = { x: 0, y: 0 } } = wheel ?? {};
  let at = offsetOf(panes);
  // The browser scrolls on another thread, and the page hears of it a frame or two later.
  for (
    let frames = 0, still = 0;
    still < (at.x === from.x && at.y === from.y ? 6 : 2) && frames < MAX_SCROLL_FRAMES;
    frames++
  ) {
    await stillness(0);
    const now = offsetOf(panes);
    still = now.x === at.x && now.y === at.y ? still + 1 : 0;
    at = now;
  }
  removeEventListener('wheel', onWheel, { capture: true });
  const isTaken = wheel?.event?.defaultPrevented === true;
  wheel = undefined;
  return { moved: { x: Math.round(at.x - from.x), y: Math.round(at.y - from.y) }, isTaken };
}
