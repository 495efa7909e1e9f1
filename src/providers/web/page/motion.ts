// What an action has set going in this document, and whether it is worth waiting for.

import type { Activity } from '../page-api.ts';
import { animations, finite, hasContent, isDecoration } from './animations.ts';
import { closest } from './dom.ts';
import { isEditorTimer } from './editors.ts';
import { textInside } from './facts.ts';
import { delay, nextFrame } from './ticks.ts';
import { type PendingTimer, TIMER_EVENTS } from './timer-events.ts';

/** A timer up to `awaited` is waited for, and one below `told` is told of. A longer one is a time limit or a toast's. */
const TIMEOUT_MS = { awaited: 1000, told: 3000 };

/** Every page sets timers as it loads, few of which draw anything. */
const LOAD_TIMEOUT_MS = 500;

/** A quicker timer that repeats in a load only keeps watch. */
const DEBOUNCE_MS = 250;

/** An interval this slow is a clock, a poll or a blinking caret. */
const CLOCK_MS = 500;

const ANIMATION_MS = 2000;

/** What repeats may never end, so it is waited for only this long. */
const LOOP_MS = 1500;
const LOOP_RUNS = 2;

/** A timer that repeats this fast, and does nothing for so long, only keeps watch, as a dialog's focus trap does. */
const WATCH = { periodMs: 100, idleMs: { interval: 400, timeout: 1000 } };

/** The timer that removes a ripple lasts as long as its animation, or this much longer. */
const CLEANUP_SLACK_MS = 20;

/** A timer may be cleared, and an animation cancelled, long before it is due. */
const RECHECK_MS = 50;

const SCROLL_EVENTS = ['scroll', 'scrollend', 'hashchange'];

/** No `scrollend` follows a scroll that a change of layout caused. */
const SCROLL_PAUSE_MS = 100;

interface Work {
  /** The start of a sentence. */
  what: string;
  dueInMs: number;
  isAwaited: boolean;
  isLoop?: true;
}

const newAction = (earlier: Animation[], isLoad: boolean) => ({
  isLoad,
  earlier: new WeakSet(earlier),
  added: new WeakSet<Node>(),
  /** The durations of the animations of ripples. */
  rippleMs: new Set<number>(),
  loopsSince: undefined as number | undefined,
  /** When a request last ended, or the page changed with only loops to change it. */
  stirredAt: performance.now(),
});

let action = newAction([], true);
/** An action may be announced twice, and the second time can come after its input. */
let isBegun = false;
let mutated = false;
/** When each thing that is scrolling last moved. */
const scrolling = new Map<EventTarget | null, number>();

const observer = new MutationObserver(note);
const requests = new PerformanceObserver(() => {
  action.stirredAt = performance.now();
});

function note(records: MutationRecord[]): void {
  mutated ||= records.length > 0;
  for (const { addedNodes } of records) if (addedNodes.length === 1 && addedNodes[0]) action.added.add(addedNodes[0]);
}

function onScroll({ type, target }: Event): void {
  if (type === 'scrollend') scrolling.delete(target);
  else if (type === 'scroll') scrolling.set(target, performance.now());
  // A smooth scroll to an anchor takes a few frames to start.
  else if (getComputedStyle(document.documentElement).scrollBehavior === 'smooth')
    scrolling.set(document, performance.now());
}

function watch(): void {
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  for (const type of SCROLL_EVENTS) addEventListener(type, onScroll, { capture: true, passive: true });
}

export function begin(): void {
  if (isBegun) return;
  isBegun = true;
  action = newAction(animations(), false);
  performance.dispatchEvent(new Event(TIMER_EVENTS.begin));
  watch();
}

export function end(): void {
  isBegun = false;
  performance.dispatchEvent(new Event(TIMER_EVENTS.end));
  observer.disconnect();
  requests.disconnect();
  for (const type of SCROLL_EVENTS) removeEventListener(type, onScroll, { capture: true });
}

export async function activity(maxMs: number): Promise<Activity> {
  isBegun = false;
  watch();
  // What the input itself changed is in the page already. Only changes after it say that more may come.
  note(observer.takeRecords());
  mutated = false;
  for (const [target, movedAt] of scrolling)
    if (performance.now() - movedAt > SCROLL_PAUSE_MS) scrolling.delete(target);
  await nextFrame();
  const work = [...animationWork(), ...pendingTimers().flatMap(timerWork)];
  if (scrolling.size > 0) work.push(...loop('Scrolling'));
  if (mutated && work.every(({ isLoop }) => isLoop)) action.stirredAt = performance.now();
  const awaited = work.filter(({ isAwaited, dueInMs }) => isAwaited && dueInMs < maxMs);
  if (awaited[0]) {
    const lastMs = awaited.reduce((most, { dueInMs }) => Math.max(most, dueInMs), 0);
    await delay(Math.min(lastMs, RECHECK_MS));
    return { state: 'busy', pending: describe(awaited[0]) };
  }
  return { state: mutated ? 'changing' : 'still', pending: work[0] && describe(work[0]) };
}

function describe({ what, dueInMs }: Work): string {
  return dueInMs < 100 ? `${what} is still going on.` : `${what} has ${(dueInMs / 1000).toFixed(1)} s to go.`;
}

function isLoopAwaited(): boolean {
  action.loopsSince ??= performance.now();
  return performance.now() - action.loopsSince < LOOP_MS;
}

function loop(what: string): Work[] {
  requests.observe({ type: 'resource' });
  return [{ what, isLoop: true, dueInMs: 0, isAwaited: isLoopAwaited() }];
}

function animationWork(): Work[] {
  const started = animations().flatMap((animation) => (!action.earlier.has(animation) && finite(animation)) || []);
  return started.flatMap((animation) => {
    const { target, durationMs, remainingMs } = animation;
    if (isDecoration(animation)) {
      if (closest(target, (at) => action.added.has(at)) && !hasContent(target)) action.rippleMs.add(durationMs);
      return [];
    }
    const isAwaited = durationMs <= ANIMATION_MS;
    // A long one is a page's scenery, or the bar that counts a toast down.
    if (!isAwaited && (action.isLoad || !hasContent(target))) return [];
    return { what: 'An animation', dueInMs: remainingMs, isAwaited };
  });
}

function timerWork({ kind, delayMs, dueInMs, runs }: PendingTimer): Work[] {
  const timer = { what: 'A timer that the action set', dueInMs, isAwaited: delayMs <= TIMEOUT_MS.awaited };
  if (action.isLoad) return kind !== 'interval' && isStepOfLoad(delayMs, runs) ? [timer] : [];
  if (kind === 'frame') return loop('Drawing');
  if (kind === 'interval' && delayMs >= CLOCK_MS) return [];
  if (kind === 'interval' || (runs >= LOOP_RUNS && timer.isAwaited)) {
    const isIdle = runs >= LOOP_RUNS && performance.now() - action.stirredAt > WATCH.idleMs[kind];
    return isIdle && delayMs <= WATCH.periodMs ? [] : loop('A repeating timer');
  }
  const isCleanup = [...action.rippleMs].some((ms) => delayMs >= ms && delayMs <= ms + CLEANUP_SLACK_MS);
  return isCleanup || delayMs >= TIMEOUT_MS.told || (!timer.isAwaited && isEditorTimer(delayMs)) ? [] : [timer];
}

/** An app that restores its state may pass through one debounce several times, as JupyterLab does. So may a poll. */
function isStepOfLoad(delayMs: number, runs: number): boolean {
  if (delayMs > LOAD_TIMEOUT_MS) return false;
  if (runs === 0) return true;
  return delayMs >= DEBOUNCE_MS && hasFetchedData() && isLoopAwaited();
}

const hasFetchedData = () =>
  performance
    .getEntriesByType('resource')
    .some((it) => it instanceof PerformanceResourceTiming && /^(fetch|xmlhttprequest)$/.test(it.initiatorType));

/** None in a frame that may run no scripts. */
function pendingTimers(): PendingTimer[] {
  let answer: unknown;
  const hear = (event: Event) => {
    if (event instanceof CustomEvent) answer = event.detail;
  };
  performance.addEventListener(TIMER_EVENTS.answer, hear);
  performance.dispatchEvent(new Event(TIMER_EVENTS.ask));
  performance.removeEventListener(TIMER_EVENTS.answer, hear);
  return Array.isArray(answer) ? answer : [];
}

export async function stillness(maxMs: number): Promise<boolean> {
  const running = animations().filter(({ effect, playState }) => {
    return playState === 'running' && Number(effect?.getComputedTiming().endTime) < maxMs * 2;
  });
  if (running.length > 0)
    await Promise.race([Promise.allSettled(running.map(({ finished }) => finished)), delay(maxMs)]);
  await nextFrame();
  return running.length > 0;
}

export const isBlank = () =>
  !document.body || (textInside(document.body) === '' && !document.querySelector('input, button, canvas, iframe'));
