import type { PixelSize } from './geometry.ts';
import type { UiNode } from './node.ts';

export type Direction = 'up' | 'down' | 'left' | 'right';

/** A node, or a container of nodes. A table's children are its rows as they are drawn, and a row's are all its cells. */
export interface OutlineNode extends Omit<UiNode, 'nodeRef' | 'bounds' | 'offscreen'> {
  /** The same in each observation of the same element, even when its reference has been reissued. */
  key: string;
  nodeRef?: string;
  /** A node's position among those that the query covers, which is what `offset` counts. */
  index?: number;
  inFront?: true;
  /** Of what takes a tap at a point. */
  size?: PixelSize;
  sort?: string;
  /** A row of a table's header below the first, such as one of filters. */
  isSubheader?: true;
  /** How many columns a cell spans, if more than one. */
  span?: number;
  /** It scrolls, and has more in these directions, as far as the platform says. */
  more?: Direction[];
  /** How many rows or items it has, when some aren't among its children. */
  count?: number;
  /** Its text is given from this line on, out of so many, and `offset` counts those lines. */
  lines?: { from: number; total: number };
  /** The keys that were masked in its words. They are compared, and never printed. */
  hiddenKeys?: string[];
  frameId?: string;
  children?: OutlineNode[];
}

/** The structure of an observation, from which its outline is written. */
export interface OutlineTree {
  roots: OutlineNode[];
  /** The keys of what the previous observation had and this one hasn't, though it is still on the page. */
  away?: string[];
  /** The nodes that a screen leaves out, and the first headings among them. */
  offScreen?: { count: number; headings: string[] };
  /** How many of those have changed since the previous observation. */
  unlistedChanges?: number;
  /** A list has rows that exist only once they are scrolled to, so a search has missed them. */
  hasUndrawnRows?: boolean;
}

/**
 * Puts nodes under their containers, each of which stands where its first node does. `describe` is asked once about each
 * ancestor, and gives nothing for one that only lays others out.
 */
export function nest<E>(
  nodes: ReadonlyMap<E, OutlineNode>,
  parentOf: (element: E) => E | undefined,
  describe: (element: E) => OutlineNode | undefined,
): OutlineNode[] {
  const roots: OutlineNode[] = [];
  const places = new Map<E, OutlineNode[]>();
  const placeIn = (element: E | undefined): OutlineNode[] => {
    if (element === undefined) return roots;
    let place = places.get(element);
    if (place) return place;
    place = placeIn(parentOf(element));
    const node = nodes.get(element) ?? describe(element);
    if (node) {
      place.push(node);
      node.children = [];
      place = node.children;
    }
    places.set(element, place);
    return place;
  };
  for (const element of nodes.keys()) placeIn(element);
  return roots;
}

export function* walkOutline(nodes: readonly OutlineNode[] = []): Generator<OutlineNode> {
  for (const node of nodes) {
    yield node;
    if (node.children?.length) yield* walkOutline(node.children);
  }
}
