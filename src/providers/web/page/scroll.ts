import type { Point } from '../../../apps/model/geometry.ts';
import { closest } from './dom.ts';

/** Scrolls the nearest thing around `from` that scrolls this way, and says how far it went. */
export function scroll(from: Element | undefined, by: Point): Point {
  const scrolls = (at: Element) => {
    const { overflowX, overflowY } = getComputedStyle(at);
    const overflows = by.y ? at.scrollHeight > at.clientHeight : at.scrollWidth > at.clientWidth;
    return overflows && ['auto', 'scroll'].includes(by.y ? overflowY : overflowX);
  };
  const page = document.scrollingElement ?? document.documentElement;
  const pageScrolls = by.y ? page.scrollHeight > innerHeight : page.scrollWidth > innerWidth;
  // Many apps keep the window still and scroll a pane in its middle.
  const start =
    from ?? (pageScrolls ? undefined : (document.elementFromPoint(innerWidth / 2, innerHeight / 2) ?? undefined));
  const scroller = closest(start, scrolls) ?? page;
  const before = { x: scroller.scrollLeft, y: scroller.scrollTop };
  scroller.scrollBy({ left: by.x, top: by.y, behavior: 'instant' });
  return { x: Math.round(scroller.scrollLeft - before.x), y: Math.round(scroller.scrollTop - before.y) };
}
