import { closest } from './dom.ts';

/** A list this long is mostly off screen. */
const LONG_LIST = 100;

/**
 * What was read of the rows of long lists, kept until the page touches them. It spares a look at the screen from reading
 * thousands of rows that aren't on it. Selectors and searches never use it.
 */
export class FarRows<Reading> {
  #readings = new WeakMap<Element, { reading: Reading; height: number | undefined }>();
  readonly #lists = new Set<Element>();
  readonly #observer = new MutationObserver((records) => this.#forget(records));
  #isLong = new Map<Element, boolean>();
  #width = 0;
  /** The window's, which is slow to ask for thousands of times. */
  #bottom = 0;
  /** Where the row before this one ended, as measured or reckoned. */
  #previous: { row: Element; bottom: number } | undefined;
  /** The height of the row that was measured last, if it simply follows its predecessor. */
  #height: number | undefined;

  /** Called at the start of each look. */
  refresh(): void {
    this.#forget(this.#observer.takeRecords());
    this.#isLong = new Map();
    this.#previous = undefined;
    if (innerWidth !== this.#width || [...this.#lists].some((list) => !list.isConnected)) this.#clear();
    this.#width = innerWidth;
    this.#bottom = innerHeight;
  }

  /** Whether this is a row of a long list that lies wholly above or below the window. */
  isFar(row: Element): boolean {
    const list = row.parentElement;
    if (!list) return false;
    if (!this.#isLong.has(list))
      this.#isLong.set(list, list.childElementCount > LONG_LIST && list.getRootNode() === document);
    if (!this.#isLong.get(list)) return false;
    const after = this.#previous?.row === row.previousElementSibling ? this.#previous.bottom : undefined;
    const height = this.#readings.get(row)?.height;
    // A row that follows one below the window is below it too. Above, twice its old height leaves room for a reflow.
    if (after !== undefined && height !== undefined && (after > this.#bottom || after + height * 2 < 0)) {
      this.#previous = { row, bottom: after + height * 2 };
      return true;
    }
    const { top, bottom } = row.getBoundingClientRect();
    this.#height = after !== undefined && top >= after - 1 ? bottom - top : undefined;
    this.#previous = { row, bottom };
    return bottom < 0 || top > this.#bottom;
  }

  get(row: Element): Reading | undefined {
    return this.#readings.get(row)?.reading;
  }

  /** For the row that `isFar` was last asked about. */
  keep(row: Element, reading: Reading): void {
    if (this.#lists.size === 0)
      this.#observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
    if (row.parentElement) this.#lists.add(row.parentElement);
    const { position, transform } = getComputedStyle(row);
    const flows =
      (position === 'static' || position === 'relative') && transform === 'none' && this.#previous?.row === row;
    this.#readings.set(row, { reading, height: flows ? this.#height : undefined });
  }

  drop(row: Element): void {
    this.#readings.delete(row);
  }

  #forget(records: MutationRecord[]): void {
    const isStyle = (node: Node | null) => node instanceof HTMLStyleElement || node instanceof HTMLLinkElement;
    for (const { type, target, addedNodes, removedNodes } of records) {
      // A class on a container, or a new style sheet, can show or hide something in every row.
      const isAbove = type === 'attributes' && [...this.#lists].some((list) => target.contains(list));
      if (isAbove || [target, target.parentNode, ...addedNodes, ...removedNodes].some(isStyle)) {
        this.#clear();
        return;
      }
      closest(target instanceof Element ? target : (target.parentElement ?? undefined), (at) => void this.drop(at));
      for (const node of addedNodes) if (node instanceof Element) this.drop(node);
    }
  }

  #clear(): void {
    this.#readings = new WeakMap();
    this.#lists.clear();
    this.#observer.disconnect();
  }
}
