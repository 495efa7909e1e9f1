import type { Protocol } from 'devtools-protocol';
import type { ActionOf } from '../../apps/model/actions.ts';
import { Answered } from '../../apps/model/attempt.ts';
import type { Point } from '../../apps/model/geometry.ts';
import { nameOf } from '../../apps/model/node.ts';
import { SCROLL_BOUNDARY } from '../../apps/model/refusals.ts';
import { MODIFIER_BITS } from '../../browser/keys.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { aimAt, type Located } from './locate.ts';
import type { TabAction } from './tab-action.ts';

/** Input that a guard stopped reached nothing, so trying again is no replay. */
const MAX_TRIES = 4;
const DRAG_STEPS = 8;

/** A page that has begun to leave answers nothing more. */
const AFTER_PRESS_MS = 500;

const MOUSE = 'Input.dispatchMouseEvent';
const BUTTON_BITS = { left: 1, right: 2, middle: 4 };

type Click = Omit<ActionOf<'tap'>, 'action'>;

/** Moves the pointer onto the element, and waits until the page agrees that it is there. */
async function pointAt(call: TabAction, located: Located, enabled: boolean): Promise<Point> {
  for (let tries = 1; ; tries++) {
    const point = await call.aim(located, { enabled });
    call.deadline.step('moving the pointer');
    await call.command(MOUSE, { type: 'mouseMoved', ...point });
    if (await call.ask(located.document, 'isHovered')) return point;
    if (tries === MAX_TRIES * 2) throw keepsMoving(located);
    await call.ask(located.document, 'stillness', 500);
  }
}

function keepsMoving({ element }: Located): TillerError {
  const message = `The ${nameOf(element)} keeps moving or being covered when the pointer comes, and nothing was clicked. Wait for the page to rest.`;
  return new TillerError('target_obscured', message, { cover: null });
}

/** Presses a button on the one element that matches. Any press that would reach another element is stopped. */
async function press(call: TabAction, click: Click) {
  for (let tries = 1; ; tries++) {
    const located = await call.locate(click.selector);
    const { document } = located;
    const point = await pointAt(call, located, true).catch((error) => {
      if (tries === MAX_TRIES || !hasCode(error, 'reobserve_required')) throw error;
    });
    // A selector names whatever matches now, so an element that was just rebuilt is looked for again.
    if (!point) continue;
    await call.arm(located, 'pointer', click.clickCount);
    // These are answered before the page's own handlers run, so even a page that then leaves has told us.
    const landed = document.ask('landed').catch(() => false);
    const clicked = document.ask('clicked').catch(() => 'missed');
    await call.input('pressing the mouse button', MOUSE, buttonEvent('mousePressed', click, point));
    const flushed = Promise.allSettled([document.ask('isHovered')]).then(() => false);
    if (await call.wait(Promise.race([landed, flushed]))) return { located, point, clicked };

    await call.command(MOUSE, buttonEvent('mouseReleased', click, point));
    if (!(await call.wait(call.disarm())))
      throw new TillerError('input_unconfirmed', 'The press was sent, and the page did not show where it landed.');
    call.attempt.retract();
    if (tries === MAX_TRIES) throw keepsMoving(located);
  }
}

function buttonEvent(type: 'mousePressed' | 'mouseReleased', click: Click, at: Point, clickCount = 1) {
  const { button = 'left' } = click;
  const modifiers = (click.modifiers ?? []).reduce((bits, name) => bits | MODIFIER_BITS[name], 0);
  return { type, ...at, button, buttons: type === 'mousePressed' ? BUTTON_BITS[button] : 0, clickCount, modifiers };
}

export async function tap(call: TabAction, click: Click): Promise<void> {
  const { located, point: pressedAt, clicked } = await press(call, click);
  // A press takes the focus from a field, whose message may then push the element elsewhere.
  const point = await aimAt(call.within(AFTER_PRESS_MS), located, { pressed: true }).catch(() => pressedAt);
  await call.input('releasing the mouse button', MOUSE, buttonEvent('mouseReleased', click, point));
  for (let count = 2; count <= (click.clickCount ?? 1); count++) {
    for (const type of ['mousePressed', 'mouseReleased'] as const)
      await call.input('clicking again', MOUSE, buttonEvent(type, click, point, count));
  }
  void call.disarm();
  const isLeaving = () => call.tab.navigating || !call.tab.frames.all.includes(located.document);
  const outcome = await call.wait(clicked);
  if (outcome === 'pressed')
    call.warn('press_only', 'It took the press and was covered or gone by the release, as a menu that opens is.');
  if (outcome !== 'missed' || isLeaving()) return;
  const message = `The press reached the ${nameOf(located.element)}, which was then replaced or covered, so the click was not finished. The page may have acted on the press: look before you try again.`;
  throw new Answered('click_incomplete', message);
}

export async function hover(call: TabAction, { selector }: ActionOf<'hover'>): Promise<void> {
  const located = await call.locate(selector);
  await call.aim(located);
  await call.attempt.request('moving the pointer', async () => {});
  await pointAt(call, located, false);
}

export async function drag(call: TabAction, { selector, to, deltaX = 0, deltaY = 0 }: ActionOf<'drag'>) {
  const { session } = call.tab;
  const goal = to && (await call.locate(to, 'to'));
  if (goal) await call.aim(goal);
  const { point: from } = await press(call, { selector });
  void call.disarm();

  // The browser would hand a draggable element to the desktop, so it is asked to hand it to us.
  let carried: Protocol.Input.DragData | undefined;
  const stopListening = session.on('Input.dragIntercepted', ({ data }) => {
    carried = data;
  });
  const move = (point: Point) =>
    call.send('dragging', async () => {
      if (!carried) return session.send(MOUSE, { type: 'mouseMoved', ...point, button: 'left', buttons: 1 });
      for (const type of ['dragEnter', 'dragOver'] as const)
        await session.send('Input.dispatchDragEvent', { type, ...point, data: carried });
    });
  let isDropped = false;
  try {
    await call.command('Input.setInterceptDrags', { enabled: true });
    // The drag must have begun before anything scrolls.
    if (goal) for (const step of [4, 8]) await move({ x: from.x + step, y: from.y + step });
    const end = goal ? await call.aim(goal, { lenient: true }) : { x: from.x + deltaX, y: from.y + deltaY };
    for (let step = 1; step <= DRAG_STEPS; step++) {
      const share = step / DRAG_STEPS;
      await move({ x: from.x + (end.x - from.x) * share, y: from.y + (end.y - from.y) * share });
    }
    if (carried) await call.input('dropping', 'Input.dispatchDragEvent', { type: 'drop', ...end, data: carried });
    isDropped = true;
    await call.input('dropping', MOUSE, buttonEvent('mouseReleased', { selector }, end));
  } finally {
    stopListening();
    if (!isDropped) session.tell('Input.cancelDragging');
    if (!isDropped) session.tell(MOUSE, buttonEvent('mouseReleased', { selector }, from));
    session.tell('Input.setInterceptDrags', { enabled: false });
  }
}

export async function scrollTo(call: TabAction, { selector }: ActionOf<'scroll'>): Promise<void> {
  const { document } = await call.locate(selector);
  await call.send('scrolling', () => document.ask('reveal'));
}

export async function scrollBy(call: TabAction, { selector, deltaX = 0, deltaY = 0 }: ActionOf<'scrollBy'>) {
  const document = selector ? (await call.locate(selector)).document : await call.top();
  call.document = document;
  const by = { x: deltaX, y: deltaY };
  const moved = await call.send('scrolling', () => document.ask('scrollBy', by, selector !== undefined));
  call.outcome.result = { scrolledX: moved.x, scrolledY: moved.y };
  if (moved.x === 0 && moved.y === 0) call.warnings.push(SCROLL_BOUNDARY);
}
