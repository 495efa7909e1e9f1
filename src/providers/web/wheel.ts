import type { ActionOf } from '../../apps/model/actions.ts';
import type { Point } from '../../apps/model/geometry.ts';
import { SCROLL_BOUNDARY } from '../../apps/model/refusals.ts';
import { pointOf } from '../points.ts';
import { locateAt, pointOn, toTop } from './locate.ts';
import { bitsOf, MOUSE, movePointer } from './pointer.ts';
import type { TabAction } from './tab-action.ts';

export async function scrollTo(call: TabAction, { selector }: ActionOf<'scroll'>): Promise<void> {
  const { document } = await call.locate(selector);
  await call.send('scrolling', () => document.ask('reveal'));
}

/** Turns the wheel over an element or a point. With neither, moves the page as its scrollbar would. */
export async function scrollBy(call: TabAction, action: ActionOf<'scrollBy'>): Promise<void> {
  const by = { x: action.deltaX ?? 0, y: action.deltaY ?? 0 };
  const point = await wheelPoint(call, action, by);
  if (!point) {
    // A wheel would zoom the map or scroll the list that happens to lie under it.
    const document = await call.top();
    call.document = document;
    return report(call, await call.send('scrolling', () => document.ask('scrollBy', by)));
  }
  await movePointer(call, point);
  const { located, path } = await locateAt(call, point);
  call.document = located.document;
  call.outcome.element ??= located.element;
  for (const at of path) await call.ask(at.document, 'watchWheel', at.point);
  const turn = { deltaX: by.x, deltaY: by.y, modifiers: bitsOf(action.modifiers) };
  await call.input('turning the wheel', MOUSE, { type: 'mouseWheel', ...point, ...turn });
  const effects = await Promise.all(path.map(({ document }) => call.ask(document, 'wheeled')));
  const sum = (axis: keyof Point) => effects.reduce((total, { moved }) => total + moved[axis], 0);
  const moved = { x: sum('x'), y: sum('y') };
  // A map or an editor that takes the wheel for itself scrolls no element.
  if (moved.x !== 0 || moved.y !== 0 || !effects.some(({ isTaken }) => isTaken)) report(call, moved);
}

async function wheelPoint(call: TabAction, action: ActionOf<'scrollBy'>, by: Point): Promise<Point | undefined> {
  const offset = pointOf(action);
  if (!action.selector) return offset;
  const located = await call.locate(action.selector);
  if (offset) return pointOn(call, located, offset);
  return toTop(call, located, await call.ask(located.document, 'wheelPoint', by));
}

function report(call: TabAction, moved: Point): void {
  call.outcome.result = { scrolledX: moved.x, scrolledY: moved.y };
  if (moved.x === 0 && moved.y === 0) call.warnings.push(SCROLL_BOUNDARY);
}
