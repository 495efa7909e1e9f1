import type { Control, ControlKey, UiApi } from '../protocol/messages.ts';
import { editors } from './editor/editor-view.ts';
import { terminals } from './terminal/terminal-view.ts';
import { pageScreens } from './views/page-screen.ts';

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

function blockOf(element: HTMLElement): number | undefined {
  return Number(element.closest<HTMLElement>('[data-block]')?.dataset.block) || undefined;
}

/** The terminal, editor or page that a field stands for. */
export function viewOf(element: HTMLElement) {
  const views = { 'terminal.input': terminals, 'editor.text': editors, 'page.screen': pageScreens };
  return views[element.dataset.id as keyof typeof views]?.find(blockOf(element));
}

function contentOf(element: HTMLElement): string | undefined {
  if (element instanceof HTMLInputElement) return element.value;
  const view = viewOf(element);
  return view && 'value' in view ? view.value.slice(0, MAX_VALUE_LENGTH) : undefined;
}

export function controls(): Control[] {
  return reachable().map((element) => {
    const { id = '', kind = '', action = '', state = 'ready', why } = element.dataset;
    const focused = element.contains(document.activeElement) || undefined;
    return {
      id,
      name: element.getAttribute('aria-label') ?? '',
      kind,
      state: why ? 'disabled' : state,
      why,
      action,
      block: blockOf(element),
      value: contentOf(element),
      focused,
    };
  });
}

export function elementOf({ id, block }: Partial<ControlKey>): HTMLElement | undefined {
  if (id === undefined) return document.querySelector<HTMLElement>(`[data-block="${block}"]`) ?? undefined;
  return reachable().find((element) => element.dataset.id === id && blockOf(element) === block);
}

/** A terminal, an editor or a page takes the keyboard by an element inside it. */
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
