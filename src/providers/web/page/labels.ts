import { isRendered } from './dom.ts';

const FIELDS =
  'input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button], [aria-hidden=true]), select, textarea, [role=combobox]';

/** The label elements of each control at one moment. An input's own `labels` would search the whole page for each. */
export class Labels {
  readonly #byRoot = new Map<Node, Map<Element, HTMLLabelElement[]>>();

  constructor(private readonly hiddenToo: boolean) {}

  /** Those that pass a click on to it. */
  of(control: Element): Element[] {
    return this.naming(control).filter((label) => controlOf(label) === control);
  }

  naming(control: Element): HTMLLabelElement[] {
    const root = control.getRootNode();
    const index = this.#byRoot.get(root) ?? indexOf(root);
    this.#byRoot.set(root, index);
    return index.get(control)?.filter((label) => this.hiddenToo || isRendered(label)) ?? [];
  }
}

function indexOf(root: Node): Map<Element, HTMLLabelElement[]> {
  const index = new Map<Element, HTMLLabelElement[]>();
  const labels = root instanceof Document || root instanceof ShadowRoot ? root.querySelectorAll('label') : [];
  for (const label of labels) {
    const control = controlOf(label) ?? fieldAfter(label);
    if (control) index.set(control, [...(index.get(control) ?? []), label]);
  }
  // A label that only stands near a control yields to one that is tied to it.
  for (const [control, all] of index) {
    const tied = all.length > 1 ? all.filter(controlOf) : [];
    if (tied.length > 0) index.set(control, tied);
  }
  return index;
}

const controlOf = (label: HTMLLabelElement) => label.control ?? looseControlOf(label);

/** A label that is tied to nothing names the one field that follows it, as it does to the eye. */
function fieldAfter({ nextElementSibling: next }: Element): Element | undefined {
  if (!next || next.matches(FIELDS)) return next ?? undefined;
  const fields = next.querySelectorAll(FIELDS);
  return fields.length === 1 && !next.querySelector('label') ? fields[0] : undefined;
}

/** Some libraries tie a label to the checkbox before it only by script. */
function looseControlOf({ previousElementSibling: input }: Element): Element | undefined {
  return input?.matches('input[type=checkbox], input[type=radio]') ? input : undefined;
}
