import type { GuardedInput, PageApi } from '../page-api.ts';
import { reaches } from './aim.ts';
import { closedRoots, closest, elementAt, focusedElement, isInside } from './dom.ts';
import { surfaceOf } from './editors.ts';
import { isControl, roleOf } from './facts.ts';
import { field } from './fields.ts';
import { type HeldElement, held } from './hold.ts';
import { begin } from './motion.ts';
import { watchPasswords } from './passwords.ts';

const PRESSES = ['pointerdown', 'mousedown'];
const CLICKS = ['click', 'auxclick', 'contextmenu'];
const TOUCHES = ['touchstart', 'touchend'];
const POINTER_EVENTS = [...PRESSES, 'pointerup', 'mouseup', ...CLICKS, 'dblclick'];
const KEY_EVENTS = ['keydown', 'keypress', 'beforeinput', 'keyup'];

/** These open or choose on the press, and may be covered or gone by the release. */
const ACTS_ON_PRESS = ['combobox', 'option', 'tab', 'menuitem', 'slider'];

interface GuardState {
  watch: GuardedInput;
  target: HeldElement | undefined;
  /** Should the host die before it disarms, the person gets their page back. */
  until: number;
  /** Decided by the first event. */
  landed?: boolean;
  clicks: { wanted: number; made: number };
  stopped: boolean;
  presses: Event[];
  touches: Event[];
  /** The element to which the page has handed the pressed pointer. */
  captor?: Element;
  listeners: Set<() => void>;
}

let watching: GuardState | undefined;

/**
 * The page can change between our look at it and the input's arrival. These listeners come before the page's own, so
 * input that is about to reach the wrong element reaches none.
 */
export function installGuard(): void {
  for (const type of [...POINTER_EVENTS, ...KEY_EVENTS]) addEventListener(type, onInput, { capture: true });
  // A listener that could cancel a touch would make all scrolling wait for it. The click that follows can be stopped.
  for (const type of TOUCHES) addEventListener(type, onInput, { capture: true, passive: true });
  watchPasswords();
}

export function arm(watch: GuardedInput, forMs: number, wanted = 1): void {
  // `document.open` removes a window's listeners, and adding the same one twice does nothing.
  installGuard();
  begin();
  const target = watch === 'nothing' ? undefined : held();
  const until = performance.now() + forMs;
  watching = {
    watch,
    target,
    until,
    clicks: { wanted, made: 0 },
    stopped: false,
    presses: [],
    touches: [],
    listeners: new Set(),
  };
}

/** Resolves as soon as the watch has come this far, which is before the page's own handlers run, or else at its end. */
function when(hasCome: (state: GuardState) => boolean): Promise<GuardState | undefined> {
  const state = watching;
  return new Promise((resolve) => {
    const check = () => (!state || watching !== state || hasCome(state)) && resolve(state);
    state?.listeners.add(check);
    check();
  });
}

export async function landed(): Promise<boolean> {
  return (await when((state) => state.landed === true))?.landed === true;
}

export async function clicked(): ReturnType<PageApi['clicked']> {
  const hasAll = ({ clicks }: GuardState) => clicks.made >= clicks.wanted;
  const state = await when(hasAll);
  if (!state?.target || !state.landed) return 'missed';
  // A page that cancels a touch acts on it by itself, and the browser then makes no click of it.
  if (hasAll(state) || isTouchTaken(state)) return 'clicked';
  return state.clicks.wanted === 1 && actsOnPress(state.target, state.presses) ? 'pressed' : 'missed';
}

const isTouchTaken = ({ touches }: GuardState) => touches.some((touch) => touch.defaultPrevented);

export function disarm(): boolean {
  const state = watching;
  watching = undefined;
  for (const listener of state?.listeners ?? []) listener();
  return state?.stopped ?? false;
}

function actsOnPress({ element, isAtPoint }: HeldElement, presses: Event[]): boolean {
  // A chart or a drawing often puts a layer of its own under the pointer, to follow it.
  if (isAtPoint && !isControl(element)) return true;
  const opens = (at: Element) => ACTS_ON_PRESS.includes(roleOf(at)) || at.hasAttribute('aria-haspopup');
  return presses.some((press) => press.defaultPrevented) || closest(element, opens) !== undefined;
}

function onInput(event: Event): void {
  if (!watching || !event.isTrusted || performance.now() > watching.until) return;
  const isAllowed = allows(watching, event);
  for (const listener of watching.listeners) listener();
  if (isAllowed) return;
  watching.stopped = true;
  if (!TOUCHES.includes(event.type)) event.preventDefault();
  event.stopImmediatePropagation();
}

function allows(state: GuardState, event: Event): boolean {
  const { target, watch } = state;
  if (!target) return false;
  if (KEY_EVENTS.includes(event.type) !== (watch === 'keys')) return true;
  if (watch === 'keys') {
    // A key may move the focus itself, as Tab does, so only its first event is judged.
    const focused = focusedElement();
    state.landed ??= focused !== undefined && isInside(focused, field());
    return state.landed;
  }
  const hit = hitOf(event);
  if (event instanceof PointerEvent && hit?.hasPointerCapture(event.pointerId)) state.captor = hit;
  const isOnTarget = reaches(target, hit) || (state.landed === true && followsPress(target, hit, state.captor));
  state.landed ??= isOnTarget && target.unchanged;
  if (!state.landed) return false;
  if (PRESSES.includes(event.type) && isOnTarget) state.presses.push(event);
  if (TOUCHES.includes(event.type) && isOnTarget) state.touches.push(event);
  const count = Math.max(1, event instanceof MouseEvent ? event.detail : 1);
  // After a click, a label passes it on to its control and a form to its button.
  const isPassedOn = state.clicks.made > 0 && event.type === 'click' && count === 1;
  if (isOnTarget && CLICKS.includes(event.type)) state.clicks.made = Math.max(state.clicks.made, count);
  return isOnTarget || isPassedOn || (/(up|end)$/.test(event.type) && actsOnPress(target, state.presses));
}

/** An editor draws a pressed line anew, and a drawing hands the pointer to a box around it. */
function followsPress({ element, field, isAtPoint }: HeldElement, hit: Element | undefined, captor?: Element): boolean {
  if (!hit || isControl(element)) return false;
  const text = field && (surfaceOf(field) ?? field);
  if (text && (!element.isConnected || isInside(element, text))) return isInside(hit, text);
  return isAtPoint && hit === captor;
}

function hitOf(event: Event): Element | undefined {
  const [first] = event.composedPath();
  if (!(first instanceof Element)) return undefined;
  return closedRoots.has(first) && event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : first;
}
