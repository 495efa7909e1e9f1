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
    const { backendNodeId } = await session.send('DOM.getNodeForLocation', {
      x: Math.round(x + pageX),
      y: Math.round(y + pageY),
    });
    session.tell('Runtime.releaseObjectGroup', { objectGroup: 'dropdown' });
    const { object } = await session.send('DOM.resolveNode', { backendNodeId, objectGroup: 'dropdown' });
    this.#objectId = (
      await session.send('Runtime.callFunctionOn', { objectId: object.objectId, functionDeclaration: OPEN })
    ).result.objectId;
    if (!this.#objectId) return undefined;
    const { result } = await session.send('Runtime.callFunctionOn', {
      objectId: this.#objectId,
      functionDeclaration: LIST,
      returnByValue: true,
    });
    const listed: unknown[] = Array.isArray(result.value) ? result.value : [];
    return listed.map((choice) => ({ index: Number(Object(choice).index), label: String(Object(choice).label) }));
  }

  choose(index: number): void {
    const objectId = this.#objectId;
    if (objectId)
      this.session.tell('Runtime.callFunctionOn', {
        objectId,
        functionDeclaration: CHOOSE,
        arguments: [{ value: index }],
        userGesture: true,
      });
  }
}
