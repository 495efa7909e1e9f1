import type { Point } from '../../../apps/model/geometry.ts';
import { closest, seenRoots } from './dom.ts';
import { textInside } from './facts.ts';

/** A page that isn't drawn, such as a frame out of sight, gets no animation frames. */
const FRAME_FALLBACK_MS = 50;

/** A fade of colour changes nothing that an observation shows. */
const PAINT_ONLY = /color|shadow|background|outline|^(offset|computedOffset|easing|composite|fill|stroke)$/i;

let begun = false;
let mutated = false;
let earlier = new WeakSet<Animation>();
const observer = new MutationObserver(() => {
  mutated = true;
});

const animations = () => [document, ...seenRoots].flatMap((root) => root.getAnimations());

/** A ripple has no content and is not waited for. A backdrop is, because its dialog comes or goes when it has faded. */
function isWorthWaitingFor(target: Element): boolean {
  if (getComputedStyle(target).position === 'fixed') return true;
  return target.querySelector('input, button, img') !== null || textInside(target) !== '';
}

export function begin(): void {
  if (!begun) earlier = new WeakSet(animations());
  begun = true;
}

/** Unlike `setTimeout`, this works in a frame that may run no scripts, and the page can't clear it. */
const delay = (ms: number) => scheduler.postTask(() => {}, { delay: Math.ceil(ms) });

/** Resolves once the next frame has been drawn, and the timers that were due by then have run. */
async function nextFrame(): Promise<void> {
  await Promise.race([new Promise(requestAnimationFrame), delay(FRAME_FALLBACK_MS)]);
  await delay(0);
}

/** Animations that will end, and move or reveal something that can be read or used. */
function moving(): Animation[] {
  return animations().filter(({ effect, playState }) => {
    if (playState !== 'running' || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
    const matters = effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => !PAINT_ONLY.test(name)));
    const ends = Number.isFinite(Number(effect.getComputedTiming().endTime));
    return matters && ends && effect.target !== null && isWorthWaitingFor(effect.target);
  });
}

const ended = (some: Animation[], maxMs: number) =>
  Promise.race([Promise.allSettled(some.map(({ finished }) => finished)), delay(maxMs)]);

export async function quiet(maxMs: number): Promise<boolean> {
  // What the input itself changed is in the page already. Only changes after it say that more may come.
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  observer.takeRecords();
  mutated = false;
  const scrolledTo = scrollY;
  await nextFrame();
  const started = moving().filter((animation) => !earlier.has(animation));
  for (const animation of started) earlier.add(animation);
  if (started.length > 0) await ended(started, maxMs);
  return !mutated && started.length === 0 && scrollY === scrolledTo;
}

export function end(): void {
  begun = false;
  observer.disconnect();
}

export async function stillness(maxMs: number): Promise<boolean> {
  const running = animations().filter(({ effect, playState }) => {
    return playState === 'running' && Number(effect?.getComputedTiming().endTime) < maxMs * 2;
  });
  if (running.length > 0) await ended(running, maxMs);
  await nextFrame();
  return running.length > 0;
}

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
