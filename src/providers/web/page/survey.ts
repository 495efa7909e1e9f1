import { closedRoots } from './dom.ts';

/** Besides custom elements, these may have a shadow root. */
const HOST_TAGS = new Set('div span section article aside header footer main nav p'.split(' '));

const surveyed = new WeakSet<Element>();
const frameIds = new WeakMap<Window, string>();

const windowOf = (element: Element) =>
  element instanceof HTMLIFrameElement || element instanceof HTMLFrameElement ? element.contentWindow : null;

export function frameIdOf(element: Element): string | undefined {
  const view = windowOf(element);
  return view ? frameIds.get(view) : undefined;
}

/** A frame that we can't name yet, or what may hide a closed shadow root: a custom element, or an empty box with a size. */
export function needsSurvey(element: Element, isEmpty: boolean): boolean {
  const tag = element.localName;
  if (tag === 'iframe' || tag === 'frame') return windowOf(element) !== null && !frameIdOf(element);
  const isCustom = tag.includes('-');
  if (!(isCustom || (isEmpty && HOST_TAGS.has(tag))) || surveyed.has(element) || element.shadowRoot) return false;
  return isCustom ? element.matches(':defined') : element.getBoundingClientRect().height > 0;
}

export function learn(elements: readonly Element[], frames: readonly (string | null)[], roots: ShadowRoot[]): void {
  for (const [index, element] of elements.entries()) {
    const [view, frameId] = [windowOf(element), frames[index]];
    if (view && frameId) frameIds.set(view, frameId);
    surveyed.add(element);
  }
  for (const root of roots) closedRoots.set(root.host, root);
}
