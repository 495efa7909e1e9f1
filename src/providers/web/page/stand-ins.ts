// Pages hide a native control and draw their own. These find the drawing, which is what a person sees and clicks.

import { intersect, isEmpty } from '../../../apps/model/geometry.ts';
import { takesClick } from './clickable.ts';
import { isConcealed } from './concealed.ts';
import { isInside, isOpaque, parentOf } from './dom.ts';
import { surfaceOf } from './editors.ts';
import { contentOf, roleOf, textInside } from './facts.ts';
import type { Labels } from './labels.ts';
import { MAX_ABSORBED_LENGTH } from './lines.ts';

const MAX_SKIN_AREA = 80 * 80;
const MAX_FIELD_HEIGHT = 100;
const MAX_WRAPPERS = 3;

/** A link that covers more of the window than this is a backdrop, and no card. */
const MAX_CARD_SHARE = 0.75;

const CONTROLS = 'a[href], button, input:not([type=hidden]), select, textarea';
const TOGGLE_ROLES = '[role=checkbox], [role=radio], [role=switch], [role=menuitemcheckbox], [role=menuitemradio]';

const isField = ({ localName }: Element) => localName === 'input' || localName === 'select' || localName === 'textarea';

export const isToggle = (element: Element) =>
  element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio');

const isSeen = (element: Element) => isOpaque(element) && !isConcealed(element);

/** What a person clicks instead of the element. */
export function standInsOf(element: Element, labels: Labels): Element[] {
  const surface = surfaceOf(element);
  if (surface) return [surface];
  if (!isField(element)) return labels.of(element);
  if (!isConcealed(element))
    return [...labels.of(element), ...coversOf(element), ...(isOpaque(element) ? [] : skinsOf(element))];
  return [...labels.of(element), ...skinsOf(element)];
}

/** Where a control shows: in its own place, in that of a stand-in, or nowhere, and then it can't be used. */
export function drawingOf(control: Element, labels: Labels, mayBeConcealed: boolean): Element | undefined {
  const isNative = isField(control);
  const surface = isNative || control.hasAttribute('role') ? surfaceOf(control) : undefined;
  if (surface) return isSeen(surface) ? surface : undefined;
  const isHidden = isConcealed(control, mayBeConcealed);
  if (!isHidden && isOpaque(control)) return control;
  if (control.getAttribute('aria-hidden') === 'true') return undefined;
  // A control is often transparent over a drawing of it, or until the pointer comes.
  if (!isHidden && getComputedStyle(control).pointerEvents !== 'none') return control;
  if (!isNative) return cardOf(control);
  if (hasAriaTwin(control)) return undefined;
  // Files are handed to their input with no click.
  const takesFiles = control.matches('[type=file]') && isOpaque(control);
  return standInsOf(control, labels).find(isSeen) ?? (takesFiles ? control : undefined);
}

/** The drawing has a role of its own, under which it is listed. */
function hasAriaTwin(field: Element): boolean {
  if (isToggle(field)) return Boolean(field.parentElement?.closest(TOGGLE_ROLES));
  const isCombobox = (skin: Element) => skin.matches('[role=combobox]') || skin.querySelector('[role=combobox]');
  return field.localName === 'select' && skinsOf(field).some(isCombobox);
}

/** The siblings that are drawn in a field's very place, where it is transparent or they repeat what it holds. */
function coversOf(field: Element): Element[] {
  const isTransparent = getComputedStyle(field).opacity === '0';
  if (!isTransparent && field.localName !== 'select') return [];
  const box = field.getBoundingClientRect();
  return [...(field.parentElement?.children ?? [])].filter((sibling) => {
    const other = sibling.getBoundingClientRect();
    if (sibling === field || other.height > MAX_FIELD_HEIGHT || isEmpty(intersect(box, other))) return false;
    return isTransparent ? !isField(sibling) : showsChoiceOf(field, sibling);
  });
}

function showsChoiceOf(select: Element, drawing: Element): boolean {
  const choice = contentOf(select);
  return choice !== '' && textInside(drawing).includes(choice);
}

function skinsOf(field: Element): Element[] {
  let wrapper = parentOf(field);
  for (let level = 1; wrapper && level < MAX_WRAPPERS && isConcealed(wrapper); level++) wrapper = parentOf(wrapper);
  if (!wrapper || wrapper === document.body) wrapper = undefined;
  if (field.matches('[type=range]') || isToggle(field)) return toggleSkinsOf(field, wrapper);
  const isSnug = (it: Element | null | undefined): it is Element =>
    Boolean(it && it.getBoundingClientRect().height <= MAX_FIELD_HEIGHT);
  if (field.localName !== 'select') return roleOf(field) === 'combobox' && isSnug(wrapper) ? [wrapper] : [];
  const near = [field.nextElementSibling, field.previousElementSibling, wrapper];
  return near
    .filter(isSnug)
    .filter((it) => isSeen(it) && showsChoiceOf(field, it))
    .slice(0, 1);
}

function toggleSkinsOf(input: Element, wrapper: Element | undefined): Element[] {
  if (!wrapper || [...wrapper.querySelectorAll(CONTROLS)].some((other) => other !== input)) return [];
  const { width, height } = wrapper.getBoundingClientRect();
  const text = textInside(wrapper);
  if (!text && width * height <= MAX_SKIN_AREA) return [wrapper];
  const next = input.nextElementSibling;
  if (next && !textInside(next) && isSeen(next) && takesClick(next)) return [next];
  return height <= MAX_FIELD_HEIGHT && text.length <= MAX_ABSORBED_LENGTH && takesClick(wrapper) ? [wrapper] : [];
}

/** The card over which a link is stretched, by a pseudo-element or as an empty layer of its own. */
export function cardOf(link: Element): Element | undefined {
  if (!(link instanceof HTMLElement) || !/^(link|button)$/.test(roleOf(link))) return undefined;
  const card = link.offsetParent;
  if (!card || card === document.body) return undefined;
  const { clientWidth, clientHeight } = card;
  if (clientWidth * Math.min(clientHeight, innerHeight) > innerWidth * innerHeight * MAX_CARD_SHARE) return undefined;
  const fills = (pseudo?: string) => {
    const { position, width, height, content, visibility } = getComputedStyle(link, pseudo);
    if (position !== 'absolute' || visibility !== 'visible' || (pseudo && content === 'none')) return false;
    return Number.parseFloat(width) >= clientWidth * 0.9 && Number.parseFloat(height) >= clientHeight * 0.9;
  };
  return fills('::after') || fills('::before') || (roleOf(link) === 'link' && fills()) ? card : undefined;
}

/** A click on any part of a card is meant for the link that is stretched over it. */
export function isStretchedOver(link: Element, element: Element): boolean {
  const card = cardOf(link);
  return card !== undefined && isInside(element, card);
}
