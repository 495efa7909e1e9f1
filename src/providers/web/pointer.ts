import type { ActionOf } from '../../apps/model/actions.ts';
import { Answered } from '../../apps/model/attempt.ts';
import type { Point } from '../../apps/model/geometry.ts';
import { nameOf } from '../../apps/model/node.ts';
import { disabled } from '../../apps/model/refusals.ts';
import { MODIFIER_BITS } from '../../browser/keys.ts';
import { hasCode, missingArgument, TillerError } from '../../core/errors.ts';
import { pointOf } from '../points.ts';
import { aimAt, type Located, pointOn } from './locate.ts';
import type { TabAction } from './tab-action.ts';

/** Input that a guard stopped reached nothing, so trying again is no replay. */
const MAX_TRIES = 4;

/** A page that has begun to leave answers nothing more. */
const AFTER_PRESS_MS = 500;

/** How long the browser is given to hand a touch to the page, and to make a click of it. */
const TOUCH_MS = 500;

export const MOUSE = 'Input.dispatchMouseEvent';
const TOUCH = 'Input.dispatchTouchEvent';
const BUTTON_BITS = { left: 1, right: 2, middle: 4 };

type Click = Omit<ActionOf<'tap'>, 'action'>;
type Place = Pick<Click, 'selector' | 'x' | 'y'>;

export const bitsOf = (modifiers: Click['modifiers'] = []) =>
  modifiers.reduce((bits, name) => bits | MODIFIER_BITS[name], 0);

/** The mouse, or a finger where a touch screen is emulated. A finger has no other buttons. */
export function pointerOf({ tab }: TabAction, { button = 'left', modifiers: keys }: Click) {
  const modifiers = bitsOf(keys);
  const isFinger = Boolean(tab.conditions.emulated.device) && button === 'left';
  const send =
    (mouse: 'mousePressed' | 'mouseMoved' | 'mouseReleased', touch: 'touchStart' | 'touchMove' | 'touchEnd') =>
    (at: Point, clickCount = mouse === 'mouseMoved' ? 0 : 1) => {
      const isUp = mouse === 'mouseReleased';
      return isFinger
        ? tab.session.send(TOUCH, { type: touch, touchPoints: isUp ? [] : [at], modifiers })
        : tab.session.send(MOUSE, {
            type: mouse,
            ...at,
            button,
            buttons: isUp ? 0 : BUTTON_BITS[button],
            clickCount,
            modifiers,
          });
    };
  return {
    isFinger,
    down: send('mousePressed', 'touchStart'),
    move: send('mouseMoved', 'touchMove'),
    up: send('mouseReleased', 'touchEnd'),
  };
}

export function movePointer(call: TabAction, point: Point) {
  call.deadline.step('moving the pointer');
  return call.command(MOUSE, { type: 'mouseMoved', ...point });
}

/** Moves the pointer onto the element, and waits until the page agrees that it is there. A finger comes from above. */
async function reachElement(call: TabAction, { selector }: Place, enabled: boolean, isFinger = false) {
  if (!selector) throw missingArgument('selector');
  const located = await call.locate(selector);
  for (let tries = 1; ; tries++) {
    const point = await call.aim(located, { enabled });
    if (isFinger) return { located, point };
    await movePointer(call, point);
    if (await call.ask(located.document, 'isHovered')) return { located, point };
    if (tries === MAX_TRIES * 2) throw keepsMoving(located);
    await call.ask(located.document, 'stillness', 500);
  }
}

/** Holds what lies at a point once the pointer is there, since its coming may change that. */
async function reachPoint(call: TabAction, { selector, x = 0, y = 0 }: Place, approach?: typeof movePointer) {
  const outer = selector && (await call.locate(selector));
  const point = outer ? await pointOn(call, outer, { x, y }) : { x, y };
  await approach?.(call, point);
  return { located: await call.locateAt(point, outer?.document), point };
}

function keepsMoving({ element }: Located): TillerError {
  const message = `The ${nameOf(element)} keeps moving or being covered when the pointer comes, and nothing was clicked. Wait for the page to rest.`;
  return new TillerError('target_obscured', message, { cover: null });
}

/** Presses on the one element that matches, or at a point. Any press that would reach another element is stopped. */
export async function press(call: TabAction, click: Click) {
  const pointer = pointerOf(call, click);
  for (let tries = 1; ; tries++) {
    const reaching = pointOf(click)
      ? reachPoint(call, click, pointer.isFinger ? undefined : movePointer)
      : reachElement(call, click, true, pointer.isFinger);
    const reached = await reaching.catch((error) => {
      if (tries === MAX_TRIES || !hasCode(error, 'reobserve_required')) throw error;
    });
    // A selector names whatever matches now, so an element that was just rebuilt is looked for again.
    if (!reached) continue;
    const { located, point } = reached;
    const { document } = located;
    if (located.element.enabled === false && pointOf(click)) throw disabled(located.element);
    await call.arm(located, 'pointer', click.clickCount);
    // These are answered before the page's own handlers run, so even a page that then leaves has told us.
    const landed = document.ask('landed').catch(() => false);
    const clicked = document.ask('clicked').catch(() => 'missed');
    await call.send('pressing', () => pointer.down(point));
    // A touch that no listener may cancel is answered before the page has had it.
    const flush = pointer.isFinger ? call.deadline.tryWithin(TOUCH_MS, landed) : document.ask('isHovered');
    const flushed = Promise.allSettled([flush]).then(() => false);
    if (await call.wait(Promise.race([landed, flushed]))) return { located, point, clicked };

    await call.wait(
      pointer.isFinger ? call.tab.session.send(TOUCH, { type: 'touchCancel', touchPoints: [] }) : pointer.up(point),
    );
    if (!(await call.wait(call.disarm())))
      throw new TillerError('input_unconfirmed', 'The press was sent, and the page did not show where it landed.');
    call.attempt.retract();
    if (tries === MAX_TRIES) throw keepsMoving(located);
  }
}

export async function tap(call: TabAction, click: Click): Promise<void> {
  const pointer = pointerOf(call, click);
  const { located, point: pressedAt, clicked } = await press(call, click);
  // A press takes the focus from a field, whose message may then push the element elsewhere.
  const point =
    pointOf(click) || pointer.isFinger
      ? pressedAt
      : await aimAt(call.within(AFTER_PRESS_MS), located, { pressed: true }).catch(() => pressedAt);
  await call.send('releasing', () => pointer.up(point));
  for (let count = 2; count <= (click.clickCount ?? 1); count++) {
    for (const step of [pointer.down, pointer.up]) await call.send('clicking again', () => step(point, count));
  }
  if (pointer.isFinger) await call.deadline.tryWithin(TOUCH_MS, clicked);
  void call.disarm();
  const isLeaving = () => call.tab.navigating || !call.tab.frames.all.includes(located.document);
  const outcome = await call.wait(clicked);
  if (outcome === 'pressed')
    call.warn('press_only', 'It took the press and was covered or gone by the release, as a menu that opens is.');
  if (outcome !== 'missed' || isLeaving()) return;
  const message = `The press reached the ${nameOf(located.element)}, which was then replaced or covered, so the click was not finished. The page may have acted on the press: look before you try again.`;
  throw new Answered('click_incomplete', message);
}

export async function hover(call: TabAction, place: ActionOf<'hover'>): Promise<void> {
  if (pointOf(place)) await reachPoint(call, place, movePointer);
  else await reachElement(call, place, false);
  await call.attempt.request('moving the pointer', async () => {});
}
