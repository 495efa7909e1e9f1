import { isRendered } from './dom.ts';

/** The label elements of each control at one moment. An input's own `labels` would search the whole page for each. */
export class Labels {
  readonly #byRoot = new Map<Node, Map<Element, Element[]>>();

  constructor(private readonly hiddenToo: boolean) {}

  of(control: Element): Element[] {
    const root = control.getRootNode();
    const index = this.#byRoot.get(root) ?? indexOf(root);
    this.#byRoot.set(root, index);
    return index.get(control)?.filter((label) => this.hiddenToo || isRendered(label)) ?? [];
  }
}

function indexOf(root: Node): Map<Element, Element[]> {
  const index = new Map<Element, Element[]>();
  const labels = root instanceof Document || root instanceof ShadowRoot ? root.querySelectorAll('label') : [];
  for (const label of labels) {
    const control = label.control ?? looseControlOf(label);
    if (control) index.set(control, [...(index.get(control) ?? []), label]);
  }
  return index;
}

/** Some libraries tie a label to the checkbox before it only by script. */
function looseControlOf({ previousElementSibling: input }: Element): Element | undefined {
  return input?.matches('input[type=checkbox], input[type=radio]') ? input : undefined;
}
