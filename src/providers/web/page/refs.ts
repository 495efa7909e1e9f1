import { ElementFingerprint } from './fingerprint.ts';

const SWEEP_FROM = 2000;

interface Entry {
  element: WeakRef<Element>;
  name: string;
  fingerprint: ElementFingerprint;
}

/** The references of one document. A number is given once, so a reference never comes to mean another element. */
class Refs {
  readonly #entries = new Map<string, Entry>();
  #byElement = new WeakMap<Element, string>();
  #prefix = '';
  #given = 0;
  #sweepAt = SWEEP_FROM;

  /** The letters that tell this document's references from every other's. */
  usePrefix(prefix: string): void {
    if (prefix === this.#prefix) return;
    this.#prefix = prefix;
    this.#entries.clear();
    this.#byElement = new WeakMap();
  }

  /** The element's reference, which is a new one if it has come to mean something else. */
  of(element: Element, name: string): string {
    const earlier = this.#byElement.get(element) ?? '';
    if (this.resolve(earlier, () => name)) return earlier;
    this.#entries.delete(earlier);
    if (this.#entries.size >= this.#sweepAt) this.#sweep();
    const ref = `${this.#prefix}${++this.#given}`;
    this.#entries.set(ref, { element: new WeakRef(element), name, fingerprint: new ElementFingerprint(element) });
    this.#byElement.set(element, ref);
    return ref;
  }

  /** Its element, whatever that has come to mean. */
  peek(ref: string): Element | undefined {
    return this.#entries.get(ref)?.element.deref();
  }

  /** Undefined when the reference has died. */
  resolve(ref: string, nameOf: (element: Element) => string): Element | undefined {
    const entry = this.#entries.get(ref);
    const element = entry?.element.deref();
    return entry && element && entry.fingerprint.holdsFor(element) && nameOf(element) === entry.name
      ? element
      : undefined;
  }

  #sweep(): void {
    for (const [ref, { element }] of this.#entries) if (!element.deref()?.isConnected) this.#entries.delete(ref);
    this.#sweepAt = Math.max(SWEEP_FROM, this.#entries.size * 2);
  }
}

export const refs = new Refs();
