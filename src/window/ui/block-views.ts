import { t } from './text.ts';

/** What a block has in the page besides its scene, such as a terminal's history. It stays while the block is hidden. */
export interface BlockView {
  readonly element: HTMLElement;
  /** The text that `tiller ui` gives. */
  readonly value?: string;
  insertText(text: string): void;
  attach?(): void;
  detach?(): void;
  /** Called while it is shown, when its element's size has changed. */
  measure?(): void;
  dispose?(): void;
}

const views = new Map<number | undefined, BlockView>();

/** The views of one class, by block. */
export function viewsOf<View extends BlockView>(Class: new (block: number) => View) {
  const find = (block: number | undefined) => {
    const view = views.get(block);
    return view instanceof Class ? view : undefined;
  };
  const of = (block: number) => {
    const view = find(block) ?? new Class(block);
    views.set(block, view);
    return view;
  };
  return { find, of };
}

export function disposeViewsExcept(blocks: readonly (number | undefined)[]): void {
  for (const [block, view] of views) {
    if (blocks.includes(block)) continue;
    view.dispose?.();
    views.delete(block);
  }
}

export function blockOf(element: Element | null): number | undefined {
  return Number(element?.closest<HTMLElement>('[data-block]')?.dataset.block) || undefined;
}

/** The terminal, editor or page that a field stands for. */
export function viewOf(field: HTMLElement): BlockView | undefined {
  const view = views.get(blockOf(field));
  return view?.element === field ? view : undefined;
}

/** Marks an element that a library fills, so that `tiller ui` lists it as one field. */
export function fieldElement(className: string, id: string, action: string): HTMLDivElement {
  const element = Object.assign(document.createElement('div'), { className });
  Object.assign(element.dataset, { id, action, kind: 'field', primary: 'true' });
  return element;
}

/** The find bar's count comes from the library that searches, and not with a scene. `index` is below 0 when it isn't known. */
export function showMatches(block: number, index: number, count: number | undefined): void {
  const output = document.querySelector(`[data-block="${block}"] .find output`);
  output?.replaceChildren(
    count === undefined ? '' : count === 0 ? t('find.none') : index < 0 ? String(count) : `${index + 1}/${count}`,
  );
}
