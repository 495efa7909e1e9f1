import { type Changes, difference, isReordered, listChanges } from '../../../apps/model/changes.ts';
import type { Mention } from '../../../apps/model/node.ts';
import { shorten } from '../../../apps/model/text.ts';
import { MENTION_LENGTH, mention } from './describe.ts';
import { CONTROL_ROLES, stateOf } from './facts.ts';
import type { Screen } from './screen.ts';

/** Each node of the last observation, with its role, text and state in one string, which is cheap to compare. */
let last: Map<Element, string> | undefined;

/** Remembers this screen, and says how it differs from the one remembered before. */
export function changesSinceLast(screen: Screen, wanted: boolean): Changes | undefined {
  const now = new Map<Element, string>();
  for (const [element, entry] of screen.entries) {
    const { role, text, signature } = entry;
    if (signature) {
      now.set(element, signature);
      continue;
    }
    const label = text ? '' : screen.fact(element, 'label');
    const state = CONTROL_ROLES.has(role) || role === 'progressbar' ? JSON.stringify(stateOf(element)) : '';
    const whole = `${role}\0${label}\0${state}\0${text}`;
    if (text && !state) entry.signature = whole;
    now.set(element, whole);
  }
  const before = last;
  last = now;
  if (!wanted) return undefined;

  const asItWas = (element: Element): Mention => {
    const [role = '', label, state, text] = (before?.get(element) ?? '').split('\0');
    const { value, ...flags } = state ? JSON.parse(state) : { value: undefined };
    const words = Object.entries({ text, label, value }).filter(([, word]) => word);
    return { role, ...Object.fromEntries(words.map(([key, word]) => [key, shorten(word, MENTION_LENGTH)])), ...flags };
  };
  if (!before && window === window.top) return { navigated: true };
  const found = difference(before ?? new Map<Element, string>(), now, (element) => element.isConnected);
  const changes = listChanges(found, (element, kind) => {
    if (kind === 'gone') return asItWas(element);
    const current = mention(screen, element);
    return kind === 'changed' ? { ...current, was: differing(asItWas(element), current) } : current;
  });
  return before && isReordered(before, now, found) ? { ...changes, reordered: true } : changes;
}

/** The fields that are left out when they have these values. */
const DEFAULTS = { text: '', value: '', enabled: true, selected: false, invalid: false };

function differing(before: Mention, after: Mention): Mention['was'] {
  const [old, current]: Record<string, unknown>[] = [
    { ...DEFAULTS, ...before },
    { ...DEFAULTS, ...after },
  ];
  return Object.fromEntries(Object.entries(old ?? {}).filter(([key, value]) => current?.[key] !== value));
}
