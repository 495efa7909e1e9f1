import { bytesOf } from '../../core/json.ts';
import { mergeChanges, type ScreenChanges } from './changes.ts';
import type { ObservedNode, UiNode } from './node.ts';
import type { Observation } from './provider.ts';

/** The most that a reply with an observation weighs, envelope and all. */
export const MAX_REPLY_BYTES = 12_000;

export interface Summary extends Omit<Observation, 'nodes' | 'outline' | 'total' | 'onScreen'> {
  nodes: UiNode[];
  /** How many nodes of the page, or matches of `find`, are not in `nodes`. */
  omitted: number;
  /** Some of what is on screen was cut too. */
  truncated?: true;
  nextOffset?: number;
  hint?: string;
}

const HINT =
  'To reach the omitted nodes, observe with find (a piece of their text) or offset. Selectors search them all.';

/** When a screen doesn't fit, these lose their bounds before any node is cut. */
const PLAIN_ROLES = ['text', 'cell', 'listitem', 'columnheader'];

/** The fields that are added once the nodes have been chosen. */
const TRAILER_BYTES = HINT.length + 70;

/** As much of an observation as fits. */
export function summarise(observation: Observation, maxBytes: number): Summary {
  const { nodes, outline: _, total, onScreen, changes, ...rest } = observation;
  const head = { ...rest, changes: changes && fitChanges(changes, maxBytes / 4) };
  const room = maxBytes - bytesOf({ ...head, nodes: [] }) - TRAILER_BYTES;
  const whole = nodes.map((node) => shown(node, true));
  const sparing = bytesOf(whole) > room;

  // From a screen, the lowest nodes go first, and a dialog last. From a list, the end goes.
  const rank = ({ inFront, bounds }: ObservedNode) => (onScreen ? (inFront ? -1e6 : 0) + (bounds?.bottom ?? 0) : 0);
  const kept = new Map<ObservedNode, UiNode>();
  let used = 0;
  for (const node of [...nodes].sort((a, b) => rank(a) - rank(b))) {
    const entry = shown(node, !sparing || !PLAIN_ROLES.includes(node.role));
    used += bytesOf(entry) + 1;
    if (used > room && kept.size > 0) break;
    kept.set(node, entry);
  }

  const firstCut = nodes.find((node) => !kept.has(node));
  const next =
    firstCut?.index ?? (nodes.findLast((node) => !node.inFront) ?? nodes.at(-1) ?? { index: total }).index + 1;
  const omitted = Math.max(0, total - kept.size);
  return {
    ...head,
    nodes: nodes.flatMap((node) => kept.get(node) ?? []),
    omitted,
    ...(firstCut && onScreen && { truncated: true }),
    ...(omitted > 0 && next < total && { nextOffset: next }),
    ...(omitted > 0 && { hint: HINT }),
  };
}

function shown({ index: _index, inFront: _inFront, bounds, ...node }: ObservedNode, withBounds: boolean): UiNode {
  return withBounds && bounds ? { ...node, bounds } : node;
}

function fitChanges(changes: ScreenChanges, maxBytes: number): ScreenChanges {
  let fitted = changes;
  for (let most = 6; most >= 0 && bytesOf(fitted) > maxBytes; most--) fitted = mergeChanges([changes], most);
  return fitted;
}
