// Readies a document for a picture, and puts it back as it was.
import { area, type Bounds, height, intersect, isEmpty, type Point, width } from '../../../apps/model/geometry.ts';
import { type Selector, select } from '../../../apps/model/selector.ts';
import type { FramePlacement } from '../page-api.ts';
import type { Pane, PictureApi } from '../picture-api.ts';
import { childrenOf, closest, cssName, focusedElement, isInside, parentOf, seenRoots } from './dom.ts';
import { boxOf, toTopBounds, viewport, visiblePart } from './geometry.ts';
import { held } from './hold.ts';
import { childFrames } from './read.ts';
import type { DomScreen } from './screen.ts';

/** Less hidden content than this is a rounding error, or a shadow. */
const SLACK = 4;
const LOADING_MS = 2000;
const FRAME_MS = 500;

const undo: (() => void)[] = [];
let pane: { element: Element; origin: Point; overlays: Overlay[] } | undefined;

/** Something that floats over the pane, and would otherwise be in every strip of it. */
type Overlay = { hiding: Animation; isAtEnd: boolean };

function elementsIn(root: Element, found: Element[] = []): Element[] {
  found.push(root);
  for (const child of childrenOf(root)) if (child instanceof Element) elementsIn(child, found);
  return found;
}

/** An animation changes a style with no change to the DOM, which the page might be watching. */
function override(element: Element, style: Keyframe): Animation {
  const animation = element.animate([style, style], { duration: 0, fill: 'both' });
  animation.persist();
  undo.push(() => animation.cancel());
  return animation;
}

const scrollTo = (element: Element, left: number, top: number) => element.scrollTo({ left, top, behavior: 'instant' });

function keepScroll(element: Element): void {
  const { scrollLeft, scrollTop } = element;
  undo.push(() => scrollTo(element, scrollLeft, scrollTop));
}

function hiddenPart(element: Element): Point {
  const isRoot = element === document.scrollingElement;
  const x = element.scrollWidth - element.clientWidth;
  const y = element.scrollHeight - element.clientHeight;
  if (x < SLACK && y < SLACK) return { x: 0, y: 0 };
  const { overflowX, overflowY } = getComputedStyle(element);
  // The body's overflow belongs to the window, unless the root has one of its own.
  const isLent = element === document.body && getComputedStyle(document.documentElement).overflow === 'visible';
  // A scrollbar library hides the browser's bars with `hidden`, and so does a pane that the page has scrolled itself.
  const scrolls = (overflow: string) =>
    isRoot || (!isLent && (/auto|scroll/.test(overflow) || (overflow === 'hidden' && element.scrollTop > 0)));
  return { x: scrolls(overflowX) ? x : 0, y: scrolls(overflowY) ? y : 0 };
}

const isPane = (element: Element) => {
  const { x, y } = hiddenPart(element);
  return Math.max(x, y) >= SLACK && element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
};

function clientBox(element: Element): Bounds {
  if (element === document.scrollingElement)
    return { ...viewport(), right: element.clientWidth, bottom: element.clientHeight };
  const box = element.getBoundingClientRect();
  const [left, top] = [box.left + element.clientLeft, box.top + element.clientTop];
  return visiblePart(element, { left, top, right: left + element.clientWidth, bottom: top + element.clientHeight });
}

let candidates: Element[] = [];

function describePanes(elements: Element[], placement: FramePlacement): Pane[] {
  // The top document is drawn whole by the browser.
  candidates = elements.filter((it) => (it !== document.scrollingElement || window !== top) && isPane(it));
  return candidates
    .map((element, index) => {
      const view = toTopBounds(placement, clientBox(element));
      const name = element === document.scrollingElement ? 'a frame' : cssName(element);
      return {
        index,
        name,
        view: window === top ? view : intersect(view, placement.clip),
        hidden: hiddenPart(element),
      };
    })
    .filter(({ view }) => !isEmpty(view));
}

function overlaysOf(element: Element, all: Element[]): Overlay[] {
  const view = clientBox(element);
  return all.flatMap((other) => {
    const { position } = getComputedStyle(other);
    if (position === 'static' || position === 'relative' || isInside(element, other)) return [];
    if (position !== 'fixed' && isInside(other, element)) {
      if (position === 'sticky') override(other, { top: 'auto', right: 'auto', bottom: 'auto', left: 'auto' });
      return [];
    }
    const over = intersect(other.getBoundingClientRect(), view);
    // One that is as large as the pane is its background.
    if (isEmpty(over) || area(over) > 0.9 * area(view)) return [];
    const isAtEnd = over.top - view.top > height(view) / 2;
    return { hiding: override(other, { opacity: 0 }), isAtEnd };
  });
}

/** A frame that is out of sight draws nothing, and is not waited for long. */
const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, FRAME_MS);
  });

/** Waits for the fonts and these images, though not for long. */
async function loaded(images: HTMLImageElement[]): Promise<void> {
  const all = Promise.allSettled([
    document.fonts.ready,
    ...images.filter((it) => !it.complete).map((it) => it.decode()),
  ]);
  await Promise.race([all, new Promise((resolve) => setTimeout(resolve, LOADING_MS))]);
}

const imagesInView = () =>
  [...document.images].filter((it) => !it.complete && !isEmpty(intersect(it.getBoundingClientRect(), viewport())));

function holdStill(): Promise<void> {
  const roots = [document, ...seenRoots];
  for (const animation of roots.flatMap((root) => root.getAnimations())) {
    const { playbackRate, currentTime } = animation;
    if (animation.playState !== 'running' || animation.timeline !== document.timeline) continue;
    const end = Number(animation.effect?.getComputedTiming().endTime);
    // Just short of its end, so that the page is told of none.
    const restsAt = Number.isFinite(end) && playbackRate > 0 ? Math.max(0, end - 0.01) : 0;
    Object.assign(animation, { playbackRate: 0, currentTime: restsAt });
    undo.push(() => animation.playState === 'idle' || Object.assign(animation, { currentTime, playbackRate }));
  }
  for (const svg of roots.flatMap((root) => [...root.querySelectorAll('svg')])) {
    if (svg.animationsPaused() || !svg.querySelector('[repeatCount=indefinite]')) continue;
    const time = svg.getCurrentTime();
    svg.pauseAnimations();
    svg.setCurrentTime(0);
    undo.push(
      () => svg.unpauseAnimations(),
      () => svg.setCurrentTime(time),
    );
  }
  const focused = focusedElement();
  if (focused) override(focused, { caretColor: 'transparent' });
  return loaded(imagesInView());
}

const matching = (screen: DomScreen, selectors: Selector[]) =>
  selectors.flatMap((selector) => select(screen, selector).matches);

export const pictureApi = (readScreen: () => DomScreen): PictureApi => ({
  pixelRatio: () => devicePixelRatio,
  holdStill,
  async showWhole() {
    const root = document.scrollingElement ?? document.documentElement;
    keepScroll(root);
    scrollTo(root, 0, 0);
    const lazy = [...document.images].filter((image) => image.loading === 'lazy' && !image.complete);
    for (const image of lazy) image.loading = 'eager';
    undo.push(() => lazy.map((image) => image.setAttribute('loading', 'lazy')));
    await Promise.all([loaded(lazy), nextFrame()]);
  },
  showHeld() {
    const { element } = held('to');
    for (let at = parentOf(element); at; at = parentOf(at)) keepScroll(at);
    element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  },
  keepScrolling() {
    for (const element of elementsIn(document.documentElement)) if (isPane(element)) keepScroll(element);
  },
  heldBox: (placement) => toTopBounds(placement, boxOf(held('to').element)),
  frames: (placement) => childFrames(readScreen(), placement),
  panes(placement, where) {
    if (where === 'document') return describePanes(elementsIn(document.documentElement), placement);
    const { element } = held('to');
    if (where === 'inside') return describePanes(elementsIn(element), placement);
    const box = boxOf(element);
    const cutsIt = (at: Element) =>
      isPane(at) && (box.height > height(clientBox(at)) + 1 || box.width > width(clientBox(at)) + 1);
    const around = closest(parentOf(element), cutsIt);
    return describePanes(around ? [around] : [], placement);
  },
  takePane(index) {
    const element = candidates[index];
    if (!element) return { x: 0, y: 0 };
    const { scrollLeft, scrollTop } = element;
    keepScroll(element);
    override(element, { scrollSnapType: 'none', overflowAnchor: 'none' });
    // A reversed or right-to-left pane counts up to 0.
    scrollTo(element, -element.scrollWidth, -element.scrollHeight);
    const origin = { x: element.scrollLeft, y: element.scrollTop };
    pane = { element, origin, overlays: overlaysOf(element, elementsIn(document.documentElement)) };
    return { x: scrollLeft - origin.x, y: scrollTop - origin.y };
  },
  async scrollPane({ x, y }) {
    if (!pane) return { at: { x, y }, hidden: { x: 0, y: 0 } };
    const { element, origin, overlays } = pane;
    scrollTo(element, origin.x + x, origin.y + y);
    // A list that draws only its visible rows learns of the scroll in one frame, and draws them in the next.
    await nextFrame();
    await nextFrame();
    await loaded(imagesInView());
    const at = { x: element.scrollLeft - origin.x, y: element.scrollTop - origin.y };
    const hidden = hiddenPart(element);
    for (const { hiding, isAtEnd } of overlays) {
      if (x === 0 && (isAtEnd ? at.y >= hidden.y - 1 : y === 0)) hiding.cancel();
      else hiding.finish();
    }
    return { at, hidden };
  },
  hide(selectors) {
    // Unlike opacity, this leaves the element in observations, where `boxesOf` looks for it.
    for (const element of matching(readScreen(), selectors))
      override(element, { maskImage: 'linear-gradient(transparent, transparent)' });
  },
  boxesOf(selectors, placement) {
    return matching(readScreen(), selectors)
      .map((element) => toTopBounds(placement, visiblePart(element, boxOf(element))))
      .map((box) => (window === top ? box : intersect(box, placement.clip)));
  },
  endPicture() {
    for (const step of undo.splice(0).reverse()) step();
    [pane, candidates] = [undefined, []];
  },
});
