// How an element that has no control's role shows that it takes a click.

import { parentOf } from './dom.ts';
import { isControl, roleOf, takesInput } from './facts.ts';

/** The event by which `listener-probe.ts` is asked. It is sent to `performance`, where no page's handler is in its way. */
export const LISTENER_QUESTION = 'tiller:listens';

/** What is larger and listens is a wrapper or an app's root, which listens on behalf of what is in it. */
const MAX_ICON_SIZE = 96;
const MIN_FILLED_SHARE = 0.8;
const MAX_ROW_HEIGHT = 64;
const MAX_ROW_LEVELS = 3;
const MAX_ROW_ELEMENTS = 24;

const LIGATURE_FONTS = /material-(icons|symbols)|google-symbols/;

/** With a name and a place in the tab order, these are things to use, and not just parts of the page. */
const WIDGET_ROLES = /^(|menu|menubar|listbox|tree|application|separator|scrollbar)$/;

/** The icons that have been listed as buttons. A click that is meant for what is around one must miss it. */
export const iconButtons = new WeakSet<Element>();

const answers = new WeakMap<Element, boolean>();

function listens(element: Element, to: 'click' | 'press'): boolean {
  const question = { cancelable: true, relatedTarget: element, detail: Number(to === 'press') };
  return !performance.dispatchEvent(new FocusEvent(LISTENER_QUESTION, question));
}

export function startsPointer(element: Element): boolean {
  if (getComputedStyle(element).cursor !== 'pointer') return false;
  const parent = parentOf(element);
  return parent !== undefined && getComputedStyle(parent).cursor !== 'pointer';
}

export const hasIconSize = ({ width, height }: DOMRect) => width <= MAX_ICON_SIZE && height <= MAX_ICON_SIZE;

/** For an element that shows no words. */
export function actsAsButton(element: Element): boolean {
  const box = element.getBoundingClientRect();
  if (box.width < 2 || box.height < 2) return false;
  // Its cursor tells of the shape under the pointer, and comes and goes.
  if (element instanceof HTMLCanvasElement && !hasIconSize(box)) return false;
  if (startsPointer(element)) return true;
  if (!hasIconSize(box)) return takesInput(element) && (element.childElementCount === 0 || roleOf(element) === 'image');
  if (takesInput(element)) return true;
  // A column's edge listens for the start of a drag.
  if (getComputedStyle(element).cursor.endsWith('-resize')) return false;
  // A listener can come at any time, unannounced. Only what is in view is worth asking about again.
  const isInView = box.bottom > 0 && box.top < innerHeight;
  const answer = (isInView ? undefined : answers.get(element)) ?? listens(element, 'press');
  answers.set(element, answer);
  return answer;
}

/** Whether a click on a text does something: by itself, or as a part of a small row or button. */
export function takesClick(element: Element): boolean {
  const role = roleOf(element);
  if (getComputedStyle(element).cursor === 'pointer' || isOpener(element, role)) return true;
  if (role === 'listitem' && takesInput(element)) return true;
  let at: Element | undefined = element;
  for (let level = 0; at && at !== document.body && level < MAX_ROW_LEVELS; level++, at = parentOf(at)) {
    if (at.clientHeight > MAX_ROW_HEIGHT || at.childElementCount > MAX_ROW_ELEMENTS) return false;
    // Such as a toolbar, which listens for its buttons.
    if (level > 0 && at.querySelector('button, a[href], input, select, [role=button]')) return false;
    if (listens(at, 'click') || (level > 0 && takesInput(at) && !roleOf(at))) return true;
  }
  return false;
}

/** Text that is drawn as a picture: a sign such as ×, an icon font's glyph, or its ligature. */
export function isGlyph(element: Element, text: string): boolean {
  if (text.length <= 2) return !/[\p{L}\p{N}]/u.test(text);
  return LIGATURE_FONTS.test(element.getAttribute('class') ?? '');
}

/** It drops a menu or a list down, and shows its own name or choice meanwhile. */
export function isOpener(element: Element, role: string): boolean {
  if (!WIDGET_ROLES.test(role) || !takesInput(element)) return false;
  return element.hasAttribute('aria-expanded') || element.hasAttribute('aria-haspopup');
}

export function isNamedWidget(element: Element, role: string): boolean {
  if (!WIDGET_ROLES.test(role) || !takesInput(element)) return false;
  return element.hasAttribute('aria-label') || element.hasAttribute('aria-labelledby');
}

/** A custom element often takes the focus and the name for the one control that fills it. */
export function isShellOf(shell: Element, control: Element): boolean {
  if (roleOf(shell) || !isControl(control)) return false;
  const [outer, inner] = [shell.getBoundingClientRect(), control.getBoundingClientRect()];
  return inner.width * inner.height >= outer.width * outer.height * MIN_FILLED_SHARE;
}
