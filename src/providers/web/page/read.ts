import { intersect, isEmpty } from '../../../apps/model/geometry.ts';
import type { ObservedNode, UiNode } from '../../../apps/model/node.ts';
import { isScreenQuery, type Query } from '../../../apps/model/provider.ts';
import { select } from '../../../apps/model/selector.ts';
import { shorten } from '../../../apps/model/text.ts';
import type { ChildFrame, DocumentSnapshot, FramePlacement } from '../page-api.ts';
import { attributesOf, describe } from './describe.ts';
import { isInside } from './dom.ts';
import { textInside } from './facts.ts';
import { boxOf, framePlacement, hasArea, isInFront, toTopBounds, viewport, visiblePart } from './geometry.ts';
import { changesSinceLast } from './history.ts';
import { coveredBy, scopesOf } from './query.ts';
import { listOutline, type ScreenNodes, screenOutline } from './query-outline.ts';
import type { DomScreen } from './screen.ts';
import { frameIdOf } from './survey.ts';

/** More than fit in a reply, so that whoever fits it can choose. */
const MAX_NODES = 260;
const MAX_OUTLINED = 800;

/** A screen gives the start of a long text, and a search or a list gives more of it. */
const TEXT_LENGTH = { screen: 300, list: 2000, body: 20_000 };

/** `held` is the element that the query's `within` matched. */
export function read(screen: DomScreen, query: Query, placement: FramePlacement, held?: Element): DocumentSnapshot {
  const { offset = 0, selector, controls, limit = MAX_NODES } = query;
  const selection = selector && select(screen, selector);
  const scopes = scopesOf(screen, query, held);
  const covered = selection?.matches ?? coveredBy(screen, query, scopes);
  const shown = isScreenQuery(query) ? onScreen(screen, placement) : undefined;
  const isScreen = shown !== undefined;
  const chosen = new Map(
    shown
      ? foremost(shown.seen, MAX_NODES)
      : covered.slice(offset, offset + limit).map((element, at) => [element, offset + at]),
  );

  const described = new Map<Element, UiNode>();
  const inFront = new Map<Element, boolean>();
  const nodes = [...chosen].map(([element, index]): ObservedNode => {
    const drawing = screen.drawingOf(element);
    const box = boxOf(drawing);
    const seen = isScreen || isSeen(drawing, box, placement);
    const node = describe(screen, element, isScreen || controls ? TEXT_LENGTH.screen : TEXT_LENGTH.list);
    described.set(element, node);
    return {
      ...node,
      ...(controls && attributesOf(element)),
      ...(seen ? { bounds: toTopBounds(placement, box) } : { offscreen: true }),
      ...(isScreen && isInFront(element, inFront) && { inFront: true }),
      index,
    };
  });
  const { left, top, right, bottom } = viewport();
  const history = shown && changesSinceLast(screen, query.changes === true);
  const outline = shown
    ? screenOutline(screen, { ...shown, seen: new Map(foremost(shown.seen, MAX_OUTLINED)) }, described, history)
    : undefined;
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
      bodyText: controls && shorten((scopes ?? [document.body]).map(bodyTextOf).join('\n'), TEXT_LENGTH.body),
    },
    nodes,
    outline: outline ?? (selector || controls ? undefined : listOutline(screen, query, covered, chosen, scopes?.[0])),
    total: covered.length,
    changes: history?.changes,
    frames: childFrames(screen, placement, selection?.scopes ?? scopes),
  };
}

export function childFrames(screen: DomScreen, placement: FramePlacement, scopes: Element[] = []): ChildFrame[] {
  return screen.frames.filter(hasArea).flatMap((frame) => {
    const frameId = frameIdOf(frame);
    const inScope = scopes.some((scope) => isInside(frame, scope));
    return frameId ? { frameId, placement: framePlacement(frame, placement), inScope } : [];
  });
}

const bodyTextOf = (root: Element | null) =>
  root ? (root instanceof HTMLElement && root.innerText) || textInside(root) : '';

function isSeen(element: Element, box: DOMRect, placement: FramePlacement): boolean {
  if (isEmpty(intersect(box, viewport()))) return false;
  return !isEmpty(intersect(toTopBounds(placement, visiblePart(element, box)), placement.clip));
}

function onScreen(screen: DomScreen, placement: FramePlacement): ScreenNodes {
  const nodes: ScreenNodes = { seen: new Map(), off: [], far: 0 };
  const { left, top, right, bottom } = viewport();
  const isOff = (box: DOMRect) => box.bottom < top || box.top > bottom || box.right < left || box.left > right;
  if (isEmpty(placement.clip)) return { ...nodes, far: screen.nodes.length };
  const farEnds = new Map(screen.farRuns.filter(({ from, to }) => to > from).map(({ from, to }) => [from, to]));
  for (let index = 0; index < screen.nodes.length; index++) {
    const end = farEnds.get(index) ?? index;
    nodes.far += end - index;
    index = end;
    const element = screen.nodes[index];
    if (!element) break;
    const drawing = screen.drawingOf(element);
    const box = boxOf(drawing);
    if (!isOff(box) && isSeen(drawing, box, placement)) nodes.seen.set(element, index);
    else if (!isEmpty(box)) nodes.off.push(element);
  }
  return nodes;
}

/** The first so many, and as many again of those in front, which pages often put last. */
const foremost = (seen: Map<Element, number>, most: number) =>
  [...seen].filter(([element], at) => at < most || isInFront(element)).slice(0, most * 2);
