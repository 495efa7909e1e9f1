/** What a block has in the page besides its scene, such as a terminal's history. It stays while the block is hidden. */
export class Kept<View extends { dispose(): void }> {
  static readonly #all = new Set<Kept<{ dispose(): void }>>();
  readonly #views = new Map<number, View>();

  constructor(private readonly make: (block: number) => View) {
    Kept.#all.add(this);
  }

  static keepOnly(blocks: readonly number[]): void {
    for (const kept of Kept.#all) {
      for (const [block, view] of kept.#views) {
        if (blocks.includes(block)) continue;
        view.dispose();
        kept.#views.delete(block);
      }
    }
  }

  of(block: number): View {
    const view = this.#views.get(block) ?? this.make(block);
    this.#views.set(block, view);
    return view;
  }

  find(block: number | undefined): View | undefined {
    return this.#views.get(block ?? 0);
  }
}

/** Marks an element that a library fills, so that `ui` lists it as one field. */
export function fieldElement(className: string, id: string, action: string): HTMLDivElement {
  const element = Object.assign(document.createElement('div'), { className });
  Object.assign(element.dataset, { id, action, kind: 'field', primary: 'true' });
  return element;
}
