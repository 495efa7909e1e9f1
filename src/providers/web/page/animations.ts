import { closest, seenRoots } from './dom.ts';
import { isControl, textInside } from './facts.ts';

/** A fade of colour changes nothing that an observation shows. */
const PAINT_ONLY = /color|shadow|background|outline|^(fill|stroke)/i;
const NOT_PROPERTIES = ['offset', 'computedOffset', 'easing', 'composite'];

const PICTURES = 'img, canvas, video';
const FIELDS = 'input:not([type=checkbox], [type=radio]), textarea, select, button';
const TOGGLES = ':scope > input:is([type=checkbox], [type=radio])';

export interface FiniteAnimation {
  target: Element;
  properties: string[];
  durationMs: number;
  remainingMs: number;
}

export const animations = () => [document, ...seenRoots].flatMap((root) => root.getAnimations());

/** The facts of an element's animation that is running and will end. */
export function finite({ effect, playState, playbackRate }: Animation): FiniteAnimation | undefined {
  if (playState !== 'running' || !(effect instanceof KeyframeEffect) || effect.pseudoElement || !effect.target) return;
  const { endTime, localTime } = effect.getComputedTiming();
  const [durationMs, atMs] = [Number(endTime), Number(localTime)];
  const remainingMs = (playbackRate < 0 ? atMs : durationMs - atMs) / Math.abs(playbackRate);
  if (!Number.isFinite(remainingMs)) return;
  const names = effect.getKeyframes().flatMap((frame) => Object.keys(frame));
  return {
    target: effect.target,
    properties: names.filter((name) => !NOT_PROPERTIES.includes(name)),
    durationMs,
    remainingMs,
  };
}

export const hasContent = (target: Element) =>
  target.matches(`${PICTURES}, ${FIELDS}`) ||
  target.querySelector(`${PICTURES}, ${FIELDS}`) !== null ||
  textInside(target) !== '';

/** Whether it only dresses a control up, as a ripple, a switch's thumb, a turning arrow and a floating label do. */
export function isDecoration({ target, properties }: FiniteAnimation): boolean {
  if (properties.every((name) => PAINT_ONLY.test(name))) return !target.matches(PICTURES);
  if (target.matches('label, legend')) return !properties.some((name) => /opacity|visibility|height/i.test(name));
  const { position, pointerEvents } = getComputedStyle(target);
  // A backdrop is empty too, but its dialog comes or goes when it has faded.
  if (position === 'fixed' || hasContent(target)) return false;
  const isInControl =
    closest(target, (at) => at !== target && (isControl(at) || at.localName === 'label')) !== undefined;
  return pointerEvents === 'none' || isInControl || target.querySelector(TOGGLES) !== null;
}
