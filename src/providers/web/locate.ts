import type { Point } from '../../apps/model/geometry.ts';
import type { NodeSummary } from '../../apps/model/node.ts';
import { ambiguousTarget, MAX_CANDIDATES, notFound, reobserve, showSelector } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { Document } from './document.ts';
import { type FrameWalk, inFrame, selectorFor } from './observe.ts';
import type { ElementSlot, FindResult, PageArguments } from './page-api.ts';
import type { BrowserTab } from './tab.ts';

/** The one element that a selector matched, held in its document. */
export interface Located {
  document: Document;
  slot: ElementSlot;
  element: NodeSummary;
  stable: Selector | undefined;
}

type Result = FindResult & { document: Document; selector: Selector };

/** Searches every frame, and refuses unless exactly one element matches. */
export async function locate(walk: FrameWalk, search: PageArguments<'find'>): Promise<Located> {
  const { tab, deadline } = walk;
  const { selector, slot } = search;
  deadline.step(`looking for ${showSelector(selector)}`);
  const top = await tab.top(deadline);
  const ref = selector.within?.nodeRef ?? selector.nodeRef;
  const start = ref === undefined ? top : tab.frames.ownerOf(ref);
  if (!start) throw reobserve(`${ref} is no reference of the page that this tab shows now.`);

  const searchFrom = async (at: FrameWalk, document: Document, wanted: Selector): Promise<Result[]> => {
    const found = await tab.ask(document, 'find', { ...search, selector: wanted }, at.deadline);
    const frames = found.frames.filter(({ inScope }) => !wanted.nodeRef && (inScope || !wanted.within?.nodeRef));
    const inner = frames.map((frame) =>
      inFrame(at, document, frame, (deeper, child) => searchFrom(deeper, child, selectorFor(frame, wanted))),
    );
    return [{ ...found, document, selector: wanted }, ...(await Promise.all(inner)).flat()];
  };
  const results = await searchFrom(walk, start, selector);

  const sum = (field: 'count' | 'scopeCount') => results.reduce((total, result) => total + result[field], 0);
  const all = (field: 'matches' | 'scopes') => results.flatMap((result) => result[field]);
  if (sum('scopeCount') > 1)
    throw ambiguousTarget(`within ${showSelector(selector.within ?? {})}`, sum('scopeCount'), all('scopes'));
  if (sum('count') > 1) throw ambiguousTarget(showSelector(selector), sum('count'), all('matches'));
  for (const { document, matches, stable } of results) {
    if (matches[0]) return { document, slot, element: matches[0], stable };
  }
  throw await explainMiss(tab, selector, results, deadline);
}

async function explainMiss(tab: BrowserTab, selector: Selector, results: Result[], deadline: Deadline): Promise<Error> {
  const misses = await Promise.all(
    results.map((it) => tab.ask(it.document, 'explainMiss', { selector: it.selector }, deadline)),
  );
  const why = misses.some(({ hidden }) => hidden > 0)
    ? 'What matches is hidden: it may show on hover, or once something is opened. '
    : selector.within && results.every(({ scopeCount }) => scopeCount === 0)
      ? 'Its within matches nothing. '
      : selector.within
        ? 'Its within was found, and holds no match; within.ancestor widens it. '
        : '';
  return notFound(selector, misses.flatMap(({ candidates }) => candidates).slice(0, MAX_CANDIDATES), why);
}

/** A point in the tab's viewport where input reaches the element, through every frame around it. */
export async function aimAt(
  tab: BrowserTab,
  { document, slot, element }: Located,
  options: Omit<PageArguments<'aim'>, 'slot'>,
  deadline: Deadline,
): Promise<Point> {
  const point = await tab.ask(document, 'aim', { slot, ...options }, deadline);
  return toTop(tab, document, { point, target: element, lenient: options.lenient }, deadline);
}

export async function toTop(
  tab: BrowserTab,
  document: Document,
  request: Omit<PageArguments<'through'>, 'frameId'>,
  deadline: Deadline,
): Promise<Point> {
  let { point } = request;
  for (let at = document; at.parent; at = at.parent) {
    point = await tab.ask(at.parent, 'through', { ...request, frameId: at.frameId, point }, deadline);
  }
  return point;
}
