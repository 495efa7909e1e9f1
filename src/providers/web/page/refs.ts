// The references of this document. A number is given once, so a reference never comes to mean another element.

import { ElementFingerprint } from './fingerprint.ts';

const SWEEP_FROM = 2000;

const entries = new Map<string, { element: WeakRef<Element>; name: string; fingerprint: ElementFingerprint }>();
let byElement = new WeakMap<Element, string>();
let prefix = '';
let given = 0;
let sweepAt = SWEEP_FROM;

/** Containers such as tables and forms, whose references outlive their contents. */
export const lasting = new WeakSet<Element>();

/** The letters that tell this document's references from every other's. */
export function usePrefix(letters: string): void {
  if (letters === prefix) return;
  prefix = letters;
  entries.clear();
  byElement = new WeakMap();
}

/** The element's reference, which is a new one if it has come to mean something else. */
export function refOf(element: Element, name: string): string {
  const earlier = byElement.get(element) ?? '';
  if (resolveRef(earlier, () => name)) return earlier;
  entries.delete(earlier);
  if (entries.size >= sweepAt) {
    for (const ref of entries.keys()) if (!peekRef(ref)?.isConnected) entries.delete(ref);
    sweepAt = Math.max(SWEEP_FROM, entries.size * 2);
  }
  const ref = `${prefix}${++given}`;
  entries.set(ref, { element: new WeakRef(element), name, fingerprint: new ElementFingerprint(element) });
  byElement.set(element, ref);
  return ref;
}

/** Its element, whatever that has come to mean. */
export const peekRef = (ref: string) => entries.get(ref)?.element.deref();

/** Undefined when the reference has died. */
export function resolveRef(ref: string, nameOf: (element: Element) => string): Element | undefined {
  const [entry, element] = [entries.get(ref), peekRef(ref)];
  return element && entry?.fingerprint.holdsFor(element) && nameOf(element) === entry.name ? element : undefined;
}
