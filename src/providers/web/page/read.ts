import { intersect, isEmpty } from '../../../apps/model/geometry.ts';
import type { ObservedNode } from '../../../apps/model/node.ts';
import { isScreenQuery, type Query } from '../../../apps/model/provider.ts';
import { select } from '../../../apps/model/selector.ts';
import { searchable, shorten } from '../../../apps/model/text.ts';
import type { ChildFrame, DocumentSnapshot, FramePlacement } from '../page-api.ts';
import { attributesOf, describe } from './describe.ts';
import { closest, isInside } from './dom.ts';
import { CONTROL_ROLES, stateOf } from './facts.ts';
import { boxOf, framePlacement, hasArea, isInFront, toTopBounds, viewport, visiblePart } from './geometry.ts';
import { changesSinceLast } from './history.ts';
import type { DomScreen } from './screen.ts';
import { frameIdOf } from './survey.ts';

/** More than fit in a reply, so that whoever fits it can choose. */
const MAX_NODES = 260;

/** A screen gives the start of a long text, and a search or a list gives more of it. */
const TEXT_LENGTH = { screen: 300, list: 2000, body: 20_000 };

export function read(screen: DomScreen, query: Query, placement: FramePlacement): DocumentSnapshot {
  const { offset = 0, selector, controls, limit = MAX_NODES } = query;
  const selection = selector && select(screen, selector);
  const isScreen = isScreenQuery(query);
  const covered = selection?.matches ?? narrowed(screen, query);
  const chosen = isScreen
    ? onScreen(screen, placement)
    : covered.slice(offset, offset + limit).map((element, at) => ({ element, index: offset + at }));

  const nodes = chosen.map(({ element, index }): ObservedNode => {
    const box = boxOf(element);
    const seen = isScreen || isSeen(element, box, placement);
    return {
      ...describe(screen, element, isScreen || controls ? TEXT_LENGTH.screen : TEXT_LENGTH.list),
      ...(controls && attributesOf(element)),
      ...(seen ? { bounds: toTopBounds(placement, box) } : { offscreen: true }),
      ...(isScreen && isInFront(element) && { inFront: true }),
      index,
    };
  });
  const { left, top, right, bottom } = viewport();
  const scrollHeight = document.scrollingElement?.scrollHeight ?? innerHeight;
  return {
    screen: {
      url: location.href,
      title: document.title,
      readyState: document.readyState,
      viewport: {
        width: Math.round(right - left),
        height: Math.round(bottom - top),
        scrollY: Math.round(scrollY),
        scrollHeight,
      },
      bodyText: controls && shorten(document.body?.innerText ?? '', TEXT_LENGTH.body),
    },
    nodes,
    total: covered.length,
    changes: isScreen ? changesSinceLast(screen, query.changes === true) : undefined,
    frames: childFrames(screen, placement, selection?.scopes),
  };
}

export function childFrames(screen: DomScreen, placement: FramePlacement, scopes: Element[] = []): ChildFrame[] {
  return screen.frames.filter(hasArea).flatMap((frame) => {
    const frameId = frameIdOf(frame);
    const inScope = scopes.some((scope) => isInside(frame, scope));
    return frameId ? { frameId, placement: framePlacement(frame, placement), inScope } : [];
  });
}

function narrowed(screen: DomScreen, { find, controls }: Query): Element[] {
  const wanted = searchable(find ?? '');
  const roleOf = (node: Element) => screen.fact(node, 'role');
  const wordsOf = (node: Element) => [
    screen.text(node),
    screen.fact(node, 'label'),
    screen.fact(node, 'testId'),
    CONTROL_ROLES.has(roleOf(node)) ? (stateOf(node).value ?? '') : '',
  ];
  const { root } = controls ?? {};
  const nodes = screen.nodes.filter(
    (node) =>
      (!controls || CONTROL_ROLES.has(roleOf(node)) || roleOf(node) === 'clickable') &&
      (root === undefined || closest(node, (at) => screen.is(at, 'css', root))),
  );
  if (!wanted) return nodes;
  const holds = (text: string) => searchable(text).includes(wanted);
  const found = screen.nodes.filter((node) => wordsOf(node).some(holds));
  // What one looks for is usually the name of a row, and what one wants is the row's controls.
  const rows = new Set(found.length > MAX_NODES ? [] : found.flatMap((node) => screen.rowOf(node) ?? []));
  const hits = new Set(found);
  const isBeside = (node: Element) =>
    rows.size > 0 && CONTROL_ROLES.has(roleOf(node)) && closest(node, (at) => rows.has(at));
  return nodes.filter((node) => hits.has(node) || isBeside(node));
}

function isSeen(element: Element, box: DOMRect, placement: FramePlacement): boolean {
  if (isEmpty(intersect(box, viewport()))) return false;
  return !isEmpty(intersect(toTopBounds(placement, visiblePart(element, box)), placement.clip));
}

function onScreen(screen: DomScreen, placement: FramePlacement): { element: Element; index: number }[] {
  if (isEmpty(placement.clip)) return [];
  const { right, bottom } = viewport();
  const seen: { element: Element; index: number }[] = [];
  const isOff = (box: DOMRect) => box.bottom < 0 || box.top > bottom || box.right < 0 || box.left > right;
  let farUntil = 0;
  for (const [index, element] of screen.nodes.entries()) {
    farUntil = screen.farRuns.get(index) ?? farUntil;
    if (index < farUntil) continue;
    const box = boxOf(element);
    if (isOff(box)) continue;
    const stand = isEmpty(box) ? screen.standInsOf(element)[0] : element;
    if (stand && isSeen(stand, stand === element ? box : boxOf(stand), placement)) seen.push({ element, index });
  }
  if (seen.length <= MAX_NODES) return seen;
  return seen.filter(({ element }, at) => at < MAX_NODES || isInFront(element)).slice(0, MAX_NODES * 2);
}
