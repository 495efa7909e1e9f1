// What a listing has found so far, and the rows of it that are kept from one look to the next.

import { rootOf } from './dom.ts';
import { textInside } from './facts.ts';
import { FarRows } from './far-rows.ts';

const MAX_KEPT_ELEMENTS = 500;

export interface ScreenEntry {
  role: string;
  text: string;
  /** What is seen in its place, where it is hidden itself. */
  drawing?: Element;
  /** Its text is a sign, or is there for screen readers only. */
  isWordless?: boolean;
  /** It has a list that drops down, which is no part of its text. */
  dropsDown?: boolean;
  /** How it stood in the history when it was last read. */
  signature?: string;
}

export interface RowReading {
  elements: Element[];
  parts: Element[];
  nodes: Element[];
  /** What these hold can change with no mutation, so every look asks them. */
  fields: Element[];
  /** The other nodes. */
  still: [Element, ScreenEntry][];
}

/** What an element's ancestors mean for it. */
export interface Context {
  /** The node whose text already holds this element's. */
  owner?: ScreenEntry;
  /** Something around it may keep it out of sight. */
  mayBeConcealed?: boolean;
}

const keptEntries = new WeakMap<Element, ScreenEntry>();

export const farRows = new FarRows<RowReading>();

export class NodeList {
  /** In reading order. */
  readonly nodes: Element[] = [];
  readonly parts: Element[] = [];
  readonly elements: Element[] = [];
  readonly frames: Element[] = [];
  readonly unsurveyed: Element[] = [];
  /** Runs of `nodes` that are known to be off screen, from their first index to the one after their last. */
  readonly farRuns: { from: number; to: number }[] = [];
  /** Their nodes, but for their fields, are in `keptEntries` and not in `entries`. */
  readonly reused = new Set<RowReading>();
  readonly entries = new Map<Element, ScreenEntry>();
  /** What is seen in the place of the hidden controls. */
  readonly drawings = new Set<Element>();

  add(element: Element, entry: ScreenEntry): ScreenEntry {
    this.nodes.push(element);
    this.entries.set(element, entry);
    return entry;
  }

  protected entryOf(element: Element): ScreenEntry | undefined {
    return this.entries.get(element) ?? (this.reused.size > 0 ? keptEntries.get(element) : undefined);
  }

  /** Takes a row that is far off screen from an earlier look, or else reads it and keeps that. */
  protected addFarRow(row: Element, read: () => void): void {
    const from = { elements: this.elements.length, parts: this.parts.length, nodes: this.nodes.length };
    const known = farRows.get(row);
    // A look that was broken off for a survey has left readings that the history never saw.
    if (known && known.still[0]?.[1].signature !== undefined) {
      this.elements.push(...known.elements);
      this.parts.push(...known.parts);
      this.nodes.push(...known.nodes);
      this.reused.add(known);
      for (const field of known.fields) {
        const entry = keptEntries.get(field);
        if (entry) this.entries.set(field, { ...entry, text: entry.text && textInside(field) });
      }
      const run = this.farRuns.at(-1);
      if (run?.to === from.nodes) run.to = this.nodes.length;
      else this.farRuns.push({ from: from.nodes, to: this.nodes.length });
      return;
    }
    const hiddenParts = this.unsurveyed.length + this.frames.length;
    read();
    const elements = this.elements.slice(from.elements);
    // A popup of the row may be on screen, and a frame or a shadow root changes without our hearing of it.
    const isApart = (it: Element) => rootOf(it) || (it.hasAttributes() && getComputedStyle(it).position === 'fixed');
    const hasHiddenPart = hiddenParts !== this.unsurveyed.length + this.frames.length;
    if (elements.length > MAX_KEPT_ELEMENTS || hasHiddenPart || elements.some(isApart)) return;
    const nodes = this.nodes.slice(from.nodes);
    const fields = nodes.filter((node) => /^(input|select|textarea)$/.test(node.localName));
    const still: RowReading['still'] = [];
    for (const node of nodes) {
      const entry = this.entries.get(node);
      if (entry) keptEntries.set(node, entry);
      if (entry && !fields.includes(node)) still.push([node, entry]);
    }
    farRows.keep(row, { elements, parts: this.parts.slice(from.parts), nodes, fields, still });
  }
}
