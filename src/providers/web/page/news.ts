// What an outline has besides what is on screen, so that an action's effects need no second look.
import { closest } from './dom.ts';
import { isInFront } from './geometry.ts';
import type { DomScreen } from './screen.ts';

/** More than this is no panel or menu but a new list, and is only counted. */
const MAX_NEWS = 150;

/** The nodes that recent actions added or changed, oldest first. They stay listed so that several actions add up. */
let recent = new Set<Element>();

/** A list that draws only the rows near the window makes and drops them as it scrolls, which is no news. */
function isVirtual(element: Element): boolean {
  const isPlaced = (at: Element) =>
    at instanceof HTMLElement && (at.style.top || at.style.transform) && getComputedStyle(at).position === 'absolute';
  return (
    closest(element, (at) => at.matches('[aria-rowcount], [aria-setsize]') || isPlaced(at)) !== undefined &&
    !isInFront(element)
  );
}

/** Takes the nodes that have just appeared or changed, or nothing for a fresh look. */
export function newsOffScreen(screen: DomScreen, news: Element[] | undefined, isOnScreen: (node: Element) => boolean) {
  if (!news) recent = new Set();
  const off = news?.filter((node) => !isOnScreen(node)) ?? [];
  const isFlood = off.length > MAX_NEWS * 4;
  const telling = isFlood ? off : off.filter((node) => screen.isShown(node) && !isVirtual(node));
  const fits = telling.length <= MAX_NEWS;
  const seen = news?.filter((node) => isOnScreen(node) && !isVirtual(node)) ?? [];
  const all = [...recent, ...seen, ...(fits ? telling : [])];
  recent = new Set(all.filter((node) => node.isConnected).slice(-MAX_NEWS));
  return {
    listed: [...recent].filter((node) => !isOnScreen(node) && screen.isShown(node)),
    unlisted: fits ? 0 : telling.length,
  };
}
