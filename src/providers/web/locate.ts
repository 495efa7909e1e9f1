import type { Point } from '../../apps/model/geometry.ts';
import type { NodeSummary } from '../../apps/model/node.ts';
import { ambiguousTarget, MAX_CANDIDATES, notFound, reobserve, showSelector } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import type { Document } from './document.ts';
import { type AimOptions, type ElementSlot, type FindOptions, type FindResult, selectorFor } from './page-api.ts';
import type { TabCall } from './tab-call.ts';
import { screenOffset, toScreen } from './visual-viewport.ts';

/** The one element that a selector matched, held in its document. */
export interface Located {
  document: Document;
  slot: ElementSlot;
  element: NodeSummary;
  stable: Selector | undefined;
}

type Result = FindResult & { document: Document; selector: Selector };

/** Searches every frame, and refuses unless exactly one element matches. */
export async function locate(call: TabCall, selector: Selector, options: FindOptions): Promise<Located> {
  call.deadline.step(`looking for ${showSelector(selector)}`);
  const top = await call.top();
  const ref = selector.within?.nodeRef ?? selector.nodeRef;
  const start = ref === undefined ? top : call.tab.frames.ownerOf(ref);
  if (!start) throw reobserve(`${ref} is no reference of the page that this tab shows now.`);

  const searchFrom = async (outer: TabCall, document: Document, wanted: Selector): Promise<Result[]> => {
    const found = await outer.ask(document, 'find', wanted, options);
    const frames = found.frames.filter(({ inScope }) => !wanted.nodeRef && (inScope || !wanted.within?.nodeRef));
    const deeper = frames.map((frame) =>
      outer.inFrame(document, frame, (inner, child) => searchFrom(inner, child, selectorFor(frame, wanted))),
    );
    return [{ ...found, document, selector: wanted }, ...(await Promise.all(deeper)).flat()];
  };
  const results = await searchFrom(call, start, selector);

  const sum = (field: 'count' | 'scopeCount') => results.reduce((total, result) => total + result[field], 0);
  const all = (field: 'matches' | 'scopes') => results.flatMap((result) => result[field]);
  if (sum('scopeCount') > 1)
    throw ambiguousTarget(`within ${showSelector(selector.within ?? {})}`, sum('scopeCount'), all('scopes'));
  if (sum('count') > 1) throw ambiguousTarget(showSelector(selector), sum('count'), all('matches'));
  for (const { document, matches, stable } of results)
    if (matches[0]) return { document, slot: options.slot, element: matches[0], stable };

  const misses = await Promise.all(results.map((it) => call.ask(it.document, 'explainMiss', it.selector)));
  let why = '';
  if (misses.some(({ hidden }) => hidden > 0))
    why = 'What matches is hidden: it may show on hover, or once something is opened. ';
  else if (selector.within && sum('scopeCount') === 0) why = 'Its within matches nothing. ';
  else if (selector.within) why = 'Its within was found, and holds no match; within.ancestor widens it. ';
  throw notFound(selector, misses.flatMap(({ candidates }) => candidates).slice(0, MAX_CANDIDATES), why);
}

/** A point in the tab's viewport where input reaches the element, through every frame around it. */
export async function aimAt(call: TabCall, located: Located, options: AimOptions): Promise<Point> {
  return toTop(call, located, await call.ask(located.document, 'aim', located.slot, options), options.lenient);
}

/** The point that lies so far from the element's corner, once it is in view. */
export async function pointOn(call: TabCall, located: Located, offset: Point, lenient?: boolean): Promise<Point> {
  return toTop(call, located, await call.ask(located.document, 'pointOn', located.slot, offset, lenient), lenient);
}

export async function toTop(call: TabCall, { document, element }: Located, inner: Point, lenient?: boolean) {
  let point = inner;
  for (let at = document; at.parent; at = at.parent)
    point = await call.ask(at.parent, 'through', at.frameId, point, element, lenient);
  return toScreen(call, point);
}

/**
 * Holds what lies at a point of the screen, in whichever frame. `path` has the point in each document on the way.
 * With `inHeldBy`, it must be a part of the element that this document holds.
 */
export async function locateAt(call: TabCall, { x, y }: Point, inHeldBy?: Document) {
  const path: { document: Document; point: Point }[] = [];
  const offset = await screenOffset(call);
  for (let [document, point] = [await call.top(), { x: x + offset.x, y: y + offset.y }]; ; ) {
    path.push({ document, point });
    const found = await call.ask(document, 'holdAt', point, document === inHeldBy);
    if ('element' in found && inHeldBy && !path.some((at) => at.document === inHeldBy))
      throw reobserve('Its frame was covered just now.');
    if ('element' in found) return { located: heldIn(document, found.element), cssName: found.cssName, path };
    [document, point] = [await call.wait(call.tab.frames.document(found.frameId, document)), found.point];
  }
}

/** Holds what has the keyboard, in whichever frame. */
export async function locateFocus(call: TabCall): Promise<Located> {
  for (let document = await call.top(); ; ) {
    const found = await call.ask(document, 'holdFocus');
    if ('element' in found) return heldIn(document, found.element);
    document = await call.wait(call.tab.frames.document(found.frameId, document));
  }
}

const heldIn = (document: Document, element: NodeSummary): Located => ({
  document,
  slot: 'selector',
  element,
  stable: undefined,
});
