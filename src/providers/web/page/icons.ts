// The part of a listing that finds the buttons and pictures which show no words.

import { actsAsButton, hasIconSize, iconButtons, isGlyph } from './clickable.ts';
import { isConcealed } from './concealed.ts';
import { closest, isLeaf, parentOf } from './dom.ts';
import { labelOf, roleOf, textInside } from './facts.ts';
import { tooltipOf } from './icon-names.ts';
import type { Context, NodeList } from './node-list.ts';

/** An icon button holds at most a picture and its name for screen readers. */
const MAX_ICON_NODES = 2;

/** A drawing with more shapes than this is a chart or a map, whose every point may answer to the pointer. */
const MAX_LISTED_SHAPES = 30;

/**
 * An element with no words is listed when it takes a click, in place of the picture in it, or else when it has a name.
 * The innermost one wins, so that the wrappers around it, which often listen too, stay out of the list.
 */
export function noticeIcon(
  listing: NodeList,
  element: Element,
  role: string,
  firstNode: number,
  context: Context,
): void {
  if (listing.nodes.length - firstNode > MAX_ICON_NODES) return;
  const inner = listing.nodes.slice(firstNode);
  const [first] = inner;
  const isPicture = (node: Element) => listing.entries.get(node)?.role === 'image';
  const isFace = (node: Element) => isPicture(node) || listing.entries.get(node)?.isWordless;
  const takesOver = first && inner.length === 1 && first !== element && namesIcon(listing, element, first);
  if (!takesOver && (!inner.every(isFace) || inner.filter(isPicture).length > 1)) return;
  if (!first && context.owner && !isGlyph(element, textInside(element))) return;
  if (isShape(element) && !isListedShape(element)) return;

  const isButton = takesOver || (!isContainer(role) && actsAsButton(element) && !drawsControl(listing, element));
  if (isButton && !(context.mayBeConcealed && isConcealed(element))) {
    const text = textInside(element);
    if (text && text === context.owner?.text) return;
    for (const node of listing.nodes.splice(firstNode)) {
      if (node !== element && listing.entries.get(node)?.text) listing.parts.push(node);
      listing.entries.delete(node);
      iconButtons.delete(node);
    }
    listing.add(element, { role: 'clickable', text: text.replace(/\p{Co}/gu, '').trim() });
    iconButtons.add(element);
  } else if (!first && !context.owner && !isShape(element) && isNamedPicture(element, role)) {
    listing.add(element, { role: role || 'image', text: '' });
  }
}

/** A tooltip is often on a box around the icon that takes the click. */
function namesIcon(listing: NodeList, wrapper: Element, inner: Element): boolean {
  if (!iconButtons.has(inner) || listing.entries.get(inner)?.role !== 'clickable' || roleOf(wrapper)) return false;
  const isNamed = (it: Element) => Boolean(labelOf(it, [], false) || tooltipOf(it));
  return isNamed(wrapper) && !isNamed(inner) && hasIconSize(wrapper.getBoundingClientRect());
}

/** The box or the knob of a styled control, which is listed as that control. */
function drawsControl({ drawings }: NodeList, element: Element): boolean {
  const isDrawing = (at: Element) =>
    (drawings.has(at) && hasIconSize(at.getBoundingClientRect())) || (at instanceof HTMLLabelElement && at.control);
  return closest(element, isDrawing) !== undefined && (drawings.has(element) || !labelOf(element, [], false));
}

/** These stay what they are, however little they hold. */
const isContainer = (role: string) => /^(row|cell|gridcell|\w+header|\w*dialog|progressbar|table|grid)$/.test(role);

const isShape = (element: Element) => element.parentElement instanceof SVGElement;

function isListedShape(shape: Element): boolean {
  const drawing = shape.closest('svg');
  const isOneOfFew = (parentOf(shape)?.childElementCount ?? 0) <= MAX_LISTED_SHAPES;
  return isOneOfFew && drawing !== null && !hasIconSize(drawing.getBoundingClientRect());
}

function isNamedPicture(element: Element, role: string): boolean {
  if (!element.hasAttributes()) return false;
  if (element.localName === 'canvas') return true;
  const isPicture = role === 'image' || isLeaf(element) || (!role && hasIconSize(element.getBoundingClientRect()));
  return isPicture && labelOf(element, [], false) !== '';
}
