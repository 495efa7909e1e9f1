import type { NodeSummary } from './node.ts';

const MAX_LISTED = 8;

/** What happened between two observations, on screen or off it. */
export interface ScreenChanges {
  /** A new page took the place of the old, so there is nothing to compare. */
  navigated?: true;
  appeared?: NodeSummary[];
  changed?: NodeSummary[];
  gone?: NodeSummary[];
  /** The same things now stand in another order. */
  reordered?: true;
  /** How many more changes there were than are listed. */
  unlisted?: number;
}

export interface Difference<Key> {
  appeared: Key[];
  changed: Key[];
  gone: Key[];
}

/** Compares two screens, each a map from a node to its state. A node that was rebuilt just as it was is no change. */
export function difference<Key>(
  before: ReadonlyMap<Key, string>,
  after: ReadonlyMap<Key, string>,
  isMerelyHidden: (key: Key) => boolean = () => false,
): Difference<Key> {
  const hidden: Key[] = [];
  const left = new Map<string, Key[]>();
  for (const [key, state] of before) {
    if (after.has(key)) continue;
    const alike = left.get(state);
    if (isMerelyHidden(key)) hidden.push(key);
    else if (alike) alike.push(key);
    else left.set(state, [key]);
  }
  const appeared: Key[] = [];
  const changed: Key[] = [];
  for (const [key, state] of after) {
    const earlier = before.get(key);
    if (earlier === undefined) {
      if (left.get(state)?.pop() === undefined) appeared.push(key);
    } else if (earlier !== state) {
      changed.push(key);
    }
  }
  return { appeared, changed, gone: [...left.values(), hidden].flat() };
}

const KINDS = ['appeared', 'changed', 'gone'] as const;

/** Lists the first few of each kind, and counts the rest. */
export function listChanges<Key>(
  found: Difference<Key>,
  summarize: (key: Key, kind: keyof Difference<Key>) => NodeSummary,
  most = MAX_LISTED,
): ScreenChanges {
  const changes: ScreenChanges = {};
  for (const kind of KINDS) {
    if (found[kind].length > 0) changes[kind] = found[kind].slice(0, most).map((key) => summarize(key, kind));
    if (found[kind].length > most) changes.unlisted = (changes.unlisted ?? 0) + found[kind].length - most;
  }
  return changes;
}

/** Whether two screens have the same nodes with the same states, in another order. */
export function isReordered<Key>(
  before: ReadonlyMap<Key, string>,
  after: ReadonlyMap<Key, string>,
  found: Difference<Key>,
): boolean {
  if (found.appeared.length + found.gone.length > 0) return false;
  const earlier = before.entries();
  for (const [key, state] of after) {
    const [oldKey, oldState] = earlier.next().value ?? [];
    if (key !== oldKey && state !== oldState) return true;
  }
  return false;
}

export function mergeChanges(parts: readonly ScreenChanges[], most = MAX_LISTED): ScreenChanges {
  const all = (kind: (typeof KINDS)[number]) => parts.flatMap((part) => part[kind] ?? []);
  const found = { appeared: all('appeared'), changed: all('changed'), gone: all('gone') };
  const merged = listChanges(found, (summary) => summary, most);
  const unlisted = [merged, ...parts].reduce((sum, part) => sum + (part.unlisted ?? 0), 0);
  return {
    ...(parts.some((part) => part.navigated) && { navigated: true }),
    ...(parts.some((part) => part.reordered) && { reordered: true }),
    ...merged,
    ...(unlisted > 0 && { unlisted }),
  };
}
