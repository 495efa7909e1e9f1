import type { Control, ControlKey, UiApi } from '../protocol/messages.ts';
import { blockOf, viewOf } from './block-views.ts';
import { terminals } from './terminal/terminal-view.ts';

const INTERACTIVE =
  'button, input, select, textarea, a[href], summary, [contenteditable="true"], [tabindex]:not([tabindex="-1"])';
const MAX_VALUE_LENGTH = 20_000;

/** Found by what they are, and not by their marks, so one that lacks an id or an action shows up as such. */
function reachable(): HTMLElement[] {
  const elements = [...document.querySelectorAll<HTMLElement>(INTERACTIVE)].map(
    (element) => element.closest<HTMLElement>('[data-id]') ?? element,
  );
  return [...new Set(elements)].filter(
    (element) => element.checkVisibility({ visibilityProperty: true }) && !element.closest('[inert]'),
  );
}

export function controls(): Control[] {
  return reachable().map((element) => {
    const { id = '', kind = '', action = '', state = 'ready', why } = element.dataset;
    const focused = element.contains(document.activeElement) || undefined;
    const name = element.getAttribute('aria-label') ?? '';
    const value =
      element instanceof HTMLInputElement ? element.value : viewOf(element)?.value?.slice(0, MAX_VALUE_LENGTH);
    return { id, name, kind, state: why ? 'disabled' : state, why, action, block: blockOf(element), value, focused };
  });
}

export function elementOf({ id, block }: Partial<ControlKey>): HTMLElement | undefined {
  if (id === undefined) return document.querySelector<HTMLElement>(`[data-block="${block}"]`) ?? undefined;
  return reachable().find((element) => element.dataset.id === id && blockOf(element) === block);
}

/** A terminal, an editor or a page takes the focus through an element inside it. */
export function focusOn(element: HTMLElement | null | undefined, selectAll: boolean): void {
  const target = element?.matches('div[data-id]') ? element.querySelector<HTMLElement>(INTERACTIVE) : element;
  target?.focus({ preventScroll: target !== element });
  if (selectAll && target instanceof HTMLInputElement) target.select();
}

export const areaOf: UiApi['areaOf'] = ({ cell, ...key }) => {
  const element = elementOf(key);
  if (!element) return null;
  element.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  const { x, y, width, height } = element.getBoundingClientRect();
  if (!cell) return { x, y, width, height };
  const [col, row] = cell;
  const pixel = col < width && row < height ? { x: x + col, y: y + row, width: 1, height: 1 } : null;
  const area = key.id === 'terminal.input' ? terminals.find(key.block)?.cell(col, row) : pixel;
  // A click must not land on whatever lies over that place.
  return area && element.contains(document.elementFromPoint(area.x + area.width / 2, area.y + area.height / 2))
    ? area
    : null;
};
