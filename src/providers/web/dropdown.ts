import type { Choice } from '../../apps/model/mirror.ts';
import type { CdpSession } from '../../browser/cdp.ts';

const MAX_CHOICES = 500;

const OPEN = `function () {
  const select = this.closest?.('select') ?? this.getRootNode().host?.closest('select');
  if (!select || select.multiple || select.size > 1 || select.disabled) return null;
  select.focus();
  return select;
}`;

const LIST = `function () {
  return [...this.options].filter((option) => !option.hidden && !option.matches(':disabled')).slice(0, ${MAX_CHOICES})
    .map(({ index, label }) => ({ index, label: label.slice(0, 200) }));
}`;

const CHOOSE = `function (index) {
  if (this.selectedIndex === index || !this.options[index]) return;
  this.selectedIndex = index;
  for (const type of ['input', 'change']) this.dispatchEvent(new Event(type, { bubbles: true }));
}`;

/** The browser draws a `<select>`'s list outside the page, where no picture shows it. So the window lists it instead. */
export class Dropdown {
  #objectId: string | undefined;

  constructor(private readonly session: CdpSession) {}

  /** Undefined when there is none at this point of the viewport. */
  async openAt(x: number, y: number): Promise<Choice[] | undefined> {
    const { session } = this;
    const { pageX, pageY } = (await session.send('Page.getLayoutMetrics')).cssVisualViewport;
    const point = { x: Math.round(x + pageX), y: Math.round(y + pageY) };
    const { backendNodeId } = await session.send('DOM.getNodeForLocation', point);
    session.tell('Runtime.releaseObjectGroup', { objectGroup: 'dropdown' });
    const { object } = await session.send('DOM.resolveNode', { backendNodeId, objectGroup: 'dropdown' });
    this.#objectId = (await this.#call(object.objectId, OPEN)).result.objectId;
    if (!this.#objectId) return undefined;
    const { result } = await this.#call(this.#objectId, LIST, { returnByValue: true });
    const listed: unknown[] = Array.isArray(result.value) ? result.value : [];
    return listed.map((choice) => ({ index: Number(Object(choice).index), label: String(Object(choice).label) }));
  }

  choose(index: number): void {
    const options = { arguments: [{ value: index }], userGesture: true };
    if (this.#objectId) this.#call(this.#objectId, CHOOSE, options).catch(() => {});
  }

  #call(objectId: string | undefined, functionDeclaration: string, options = {}) {
    return this.session.send('Runtime.callFunctionOn', { objectId, functionDeclaration, ...options });
  }
}
