import {
  area,
  type Bounds,
  containsPoint,
  height,
  intersect,
  type Point,
  pointIn,
  width,
} from '../../apps/model/geometry.ts';
import { nameOf } from '../../apps/model/node.ts';
import {
  ambiguousTarget,
  disabled,
  MAX_CANDIDATES,
  nearMisses,
  notFound,
  obscured,
  reobserve,
  showSelector,
} from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { TillerError } from '../../core/errors.ts';
import { pointOutside } from '../points.ts';
import { candidateOf, isEnabled, matchesOf, summaryOf } from './describe.ts';
import { isControl, type NativeScreen } from './screen.ts';
import { KEYBOARD, lineage, type Overlay, type Widget } from './widget.ts';

/** Where a finger is tried, as shares of the width and of the height. */
const SHARES = [0.5, 0.3, 0.7, 0.12, 0.88];

/** The one widget that a selector names. */
export function locate(screen: NativeScreen, selector: Selector, isPreferred: (widget: Widget) => boolean): Widget {
  const alive = new Set(screen.refs.values());
  const dead = [selector.nodeRef, selector.within?.nodeRef].find((ref) => ref !== undefined && !alive.has(ref));
  if (dead) throw reobserve(`What ${dead} stood for has gone, moved or changed since it was observed.`);
  const { matches, scopes } = matchesOf(screen, selector, isPreferred);
  const candidates = (widgets: Widget[]) =>
    widgets.slice(0, MAX_CANDIDATES).map((widget) => candidateOf(screen, widget));
  if (scopes && scopes.length > 1)
    throw ambiguousTarget(`within of ${showSelector(selector)}`, scopes.length, candidates(scopes));
  if (matches.length > 1) throw ambiguousTarget(showSelector(selector), matches.length, candidates(matches));
  if (matches[0]) return matches[0];
  const missed = scopes?.length === 0 && selector.within ? selector.within : selector;
  const mayBeBelow = screen.elements.some(({ scrollable }) => scrollable);
  const why = mayBeBelow ? 'If it is further down a list, the action scroll with this selector finds it. ' : '';
  throw notFound(selector, candidates(nearMisses(screen, missed, isControl)), why);
}

/** The part of a widget that the screen, and the lists around it, leave in view. */
export function inView(screen: NativeScreen, widget: Widget): Bounds {
  const frames = lineage(widget).filter(({ scrollable }) => scrollable);
  return frames.reduce((rest, { bounds }) => intersect(rest, bounds), intersect(widget.bounds, screen.reading.bounds));
}

/** The point that lies so far from the corner of these bounds. */
export function pointFrom(bounds: Bounds, offset: Point, what: string): Point {
  const point = { x: bounds.left + offset.x, y: bounds.top + offset.y };
  if (containsPoint(bounds, point)) return point;
  throw pointOutside(offset, what, width(bounds), height(bounds));
}

/** A point where a touch reaches this widget and no other control. With `offset`, that point of it or none. */
export function aim(
  screen: NativeScreen,
  widget: Widget,
  { enabled = true, offset }: { enabled?: boolean; offset?: Point } = {},
): Point {
  const target = summaryOf(screen, widget);
  if (enabled && !isEnabled(widget)) throw disabled(target);
  const visible = inView(screen, widget);
  const given = offset && pointFrom(widget.bounds, offset, nameOf(target));
  if (widget.showing !== 'shown' || area(visible) === 0 || (given && !containsPoint(visible, given))) {
    const message = `The ${nameOf(target)} is off screen, and nothing was touched. The action scroll with this selector brings it into view.`;
    throw new TillerError('target_obscured', message, { cover: null, offscreen: true });
  }
  const chain = lineage(widget);
  const others = screen.elements.filter(
    (other) =>
      other.tappable &&
      other.showing === 'shown' &&
      !chain.includes(other) &&
      area(intersect(other.bounds, visible)) > 0,
  );
  const { windows, covers } = screen.reading;
  const above: Overlay[] = [
    ...covers.filter((cover) => !cover.widget || !chain.includes(cover.widget)),
    ...windows
      .slice(0, windows.indexOf(chain.at(-1) ?? widget))
      // The windows of iOS all fill the screen, and let touches through.
      .filter(({ app }) => app !== '')
      .map(({ bounds, app }) => ({ name: `a window of ${app}`, bounds })),
    ...others
      .filter((other) => isDrawnOver(other, chain))
      .map((other) => ({ name: other.kind, bounds: inView(screen, other), widget: other })),
  ];
  const points = given ? [given] : SHARES.flatMap((down) => SHARES.map((across) => pointIn(visible, across, down)));
  const open = points.filter((point) => !above.some(({ bounds }) => containsPoint(bounds, point)));
  // A row's middle may be its own Delete button.
  const point = open.find((it) => !others.some(({ bounds }) => containsPoint(bounds, it))) ?? open[0];
  if (point) return point;

  const cover = above.find(({ bounds }) => containsPoint(bounds, given ?? pointIn(visible)));
  if (cover?.name === KEYBOARD) {
    const message = `The ${nameOf(target)} is covered by the keyboard, and nothing was touched. The action hideKeyboard puts it away.`;
    throw new TillerError('target_obscured', message, { cover: { role: 'keyboard', bounds: cover.bounds } });
  }
  const summary = cover?.widget ? summaryOf(screen, cover.widget) : { role: 'window' };
  throw obscured(target, { ...summary, element: cover?.name ?? 'something' });
}

/** Judged where the two branches part. Without a drawing order, what comes later is drawn later. */
function isDrawnOver(other: Widget, chain: Widget[]): boolean {
  const branch = lineage(other).find(({ parent }) => parent && chain.includes(parent));
  const own = branch && chain.find(({ parent }) => parent === branch.parent);
  if (!branch?.parent || !own) return false;
  if (branch.layer !== undefined && own.layer !== undefined && branch.layer !== own.layer)
    return branch.layer > own.layer;
  return branch.parent.children.indexOf(branch) > branch.parent.children.indexOf(own);
}
