import { difference, isReordered, listChanges, type ScreenChanges } from '../../../apps/model/changes.ts';
import type { NodeSummary } from '../../../apps/model/node.ts';
import { shorten } from '../../../apps/model/text.ts';
import type { JsonObject } from '../../../core/json.ts';
import { SUMMARY_LENGTH, summaryOf } from './describe.ts';
import { CONTROL_ROLES, stateOf } from './facts.ts';
import type { RowReading } from './node-list.ts';
import type { DomScreen } from './screen.ts';

/** Each node with its role, text and state in one string, which is cheap to compare. */
type States = Map<Element, string>;

let last: { states: States; reused: ReadonlySet<RowReading> } | undefined;

function statesOf(screen: DomScreen): States {
  const states: States = new Map();
  for (const [element, entry] of screen.entries) {
    const { role, text } = entry;
    const label = text ? '' : screen.fact(element, 'label');
    const state = CONTROL_ROLES.has(role) || role === 'progressbar' ? JSON.stringify(stateOf(element)) : '';
    entry.signature = `${role}\0${label}\0${state}\0${text}`;
    states.set(element, entry.signature);
  }
  return states;
}

export interface History {
  changes: ScreenChanges;
  /** All the nodes that appeared or changed, and all that went. */
  news: Element[];
  gone: Element[];
}

/** Remembers this screen, and says how it differs from the one remembered before. */
export function changesSinceLast(screen: DomScreen, wanted: boolean): History | undefined {
  const now = statesOf(screen);
  const earlier = last;
  last = { states: now, reused: screen.reused };
  if (!wanted) return undefined;
  if (!earlier && window === window.top) return { changes: { navigated: true }, news: [], gone: [] };

  // A row that both looks reused is the same, and is in neither map. One that only one of them reused is made up for.
  const before: States = new Map(earlier?.states);
  for (const row of screen.reused) for (const [node] of earlier?.reused.has(row) ? [] : row.still) before.delete(node);
  const readBefore = new Map(before);
  const readAgain = new Map(now);
  for (const row of earlier?.reused ?? []) {
    for (const [node, { signature = '' }] of screen.reused.has(row) ? [] : row.still) {
      before.set(node, signature);
      readAgain.delete(node);
    }
  }

  const asItWas = (element: Element): NodeSummary => {
    const [role = '', label, state, text] = (before.get(element) ?? '').split('\0');
    const { value, ...flags } = state ? JSON.parse(state) : { value: undefined };
    const words = Object.entries({ text, label, value }).filter(([, word]) => word);
    return { role, ...Object.fromEntries(words.map(([key, word]) => [key, shorten(word, SUMMARY_LENGTH)])), ...flags };
  };
  const found = difference(before, now, (element) => element.isConnected);
  const changes = listChanges(found, (element, kind) => {
    if (kind === 'gone') return asItWas(element);
    const current = summaryOf(screen, element);
    return kind === 'changed' ? { ...current, was: differing(asItWas(element), current) } : current;
  });
  if (isReordered(readBefore, readAgain, found)) changes.reordered = true;
  return { changes, news: [...found.appeared, ...found.changed], gone: found.gone };
}

/** The fields that are left out when they have these values. */
const DEFAULTS = { text: '', value: '', enabled: true, selected: false, invalid: false };

function differing(before: NodeSummary, after: NodeSummary): NodeSummary['was'] {
  const current: JsonObject = { ...DEFAULTS, ...after };
  const old = Object.entries({ ...DEFAULTS, ...before });
  return Object.fromEntries(old.filter(([key, value]) => current[key] !== value));
}
