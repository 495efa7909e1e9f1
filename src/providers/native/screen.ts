import { area } from '../../apps/model/geometry.ts';
import type { Fact, Tree } from '../../apps/model/selector.ts';
import { collapse, comparable } from '../../apps/model/text.ts';
import { lineage, nameOfWidget, type ScreenDump, TOAST, type Widget, walk } from './widget.ts';

const CONTROLS = ['button', 'input', 'checkbox', 'switch', 'radio', 'slider', 'link', 'tab', 'combobox'];

export const isControl = ({ role }: Widget) => CONTROLS.includes(role);

/** `com.example:id/title` is `title` to whoever wrote the layout. */
const shortId = (id: string) => id.replace(/^[\w.]+:id\//, '');

/** A reading, as the selector engine sees it. */
export class NativeScreen implements Tree<Widget> {
  readonly nodes: Widget[] = [];
  readonly parts: Widget[] = [];
  readonly elements: Widget[] = [];
  /** Each node's reference. `Refs` fills it. */
  readonly refs = new Map<Widget, string>();
  readonly #listed = new Set<Widget>();
  readonly #texts = new Map<Widget, string>();
  readonly #lines = new Set<Widget>();

  constructor(readonly reading: ScreenDump) {
    for (const widget of reading.windows.flatMap((window) => [...walk(window)])) {
      this.elements.push(widget);
      if (!this.#isWorthListing(widget)) continue;
      this.#listed.add(widget);
      this.nodes.push(widget);
      for (const line of linesOf(widget)) {
        this.#lines.add(line);
        this.parts.push(line);
        this.elements.push(line);
      }
    }
  }

  parent(widget: Widget): Widget | undefined {
    return widget.parent;
  }

  isShown({ showing, bounds, role }: Widget): boolean {
    return showing === 'offscreen' || (showing === 'shown' && (area(bounds) > 0 || role === TOAST));
  }

  text(widget: Widget): string {
    return this.#listed.has(widget) || this.#lines.has(widget) ? collapse(widget.text) : this.wordsIn(widget);
  }

  /** The names of a widget and of all that is listed inside it. */
  wordsIn(widget: Widget): string {
    let words = this.#texts.get(widget);
    if (words === undefined) {
      const own = this.#listed.has(widget) ? nameOfWidget(widget) : '';
      words = collapse([own, ...widget.children.map((child) => this.wordsIn(child))].join(' '));
      this.#texts.set(widget, words);
    }
    return words;
  }

  fact(widget: Widget, name: Fact): string {
    if (name === 'testId') return shortId(widget.id);
    if (name === 'role') return widget.role || (this.#listed.has(widget) ? plainRole(widget) : '');
    return collapse(widget[name]);
  }

  hasTestId(widget: Widget, id: string): boolean {
    return widget.id === id;
  }

  is(widget: Widget, key: 'tag' | 'className' | 'css' | 'nodeRef', value: string): boolean {
    if (key === 'nodeRef') return this.refs.get(widget) === value;
    const { kind } = widget;
    return key !== 'css' && (kind === value || kind.endsWith(`.${value}`) || `XCUIElementType${kind}` === value);
  }

  rowOf(widget: Widget): Widget | undefined {
    const chain = lineage(widget);
    return (
      chain.find(({ role }) => role === 'listitem') ??
      chain.slice(1).find(({ tappable, children, scrollable }) => tappable && !scrollable && children.length > 1)
    );
  }

  /** What a match stands for: a line of a label is the widget that has the label. */
  whole(widget: Widget): Widget {
    return (this.#lines.has(widget) && widget.parent) || widget;
  }

  #isWorthListing(widget: Widget): boolean {
    if (!this.isShown(widget)) return false;
    const name = comparable(nameOfWidget(widget));
    if (name !== '') {
      const holder = lineage(widget).find((at) => this.#listed.has(at));
      const isEcho = holder && isControl(holder) && comparable(nameOfWidget(holder)) === name;
      return !isEcho || widget.role === 'input';
    }
    if (['input', 'slider'].includes(widget.role) || widget.checked !== undefined || widget.scrollable) return true;
    // A row's words stand for it. An icon with no name has nothing else to.
    const speaksForIt = (inner: Widget) => inner !== widget && (nameOfWidget(inner) !== '' || inner.tappable);
    return widget.tappable && ![...walk(widget)].some(speaksForIt);
  }
}

function plainRole({ scrollable, tappable }: Widget): string {
  return scrollable ? 'list' : tappable ? 'clickable' : 'text';
}

/** Flutter joins all the texts of a widget into one label, a line each. */
function linesOf(widget: Widget): Widget[] {
  const lines = widget.label.split('\n').filter((line) => line.trim() !== '');
  const bare = { kind: '', role: '', id: '', label: '', placeholder: '', tappable: false, scrollable: false };
  return lines.length > 1 ? lines.map((text) => ({ ...widget, ...bare, text, children: [], parent: widget })) : [];
}
