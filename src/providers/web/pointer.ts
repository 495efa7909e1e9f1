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

const BUTTON_BITS = { left: 1, right: 2, middle: 4 };

type Click = Omit<ActionOf<'tap'>, 'action'>;

/** Moves the pointer onto the element, and waits until the page agrees that it is there. */
async function pointAt(attempt: TabAction, located: Located, enabled: boolean): Promise<Point> {
  for (let tries = 1; ; tries++) {
    const point = await attempt.aim(located, { enabled });
    attempt.deadline.step('moving the pointer');
    await attempt.wait(attempt.mouse({ type: 'mouseMoved' }, point));
    if (await attempt.ask(located.document, 'isHovered', {})) return point;
    if (tries === MAX_TRIES * 2) throw keepsMoving(located);
    await attempt.ask(located.document, 'stillness', { maxMs: 500 });
  }
}

function keepsMoving({ element }: Located): TillerError {
  const message = `The ${nameOf(element)} keeps moving or being covered when the pointer comes, and nothing was clicked. Wait for the page to rest.`;
  return new TillerError('target_obscured', message, { cover: null });
}

/** Presses a button on the one element that matches. Any press that would reach another element is stopped. */
async function press(attempt: TabAction, click: Click) {
  for (let tries = 1; ; tries++) {
    const located = await attempt.locate(click.selector);
    const { document } = located;
    let point: Point;
    try {
      point = await pointAt(attempt, located, true);
    } catch (error) {
      // A selector names whatever matches now, so an element that was just rebuilt is looked for again.
      if (tries < MAX_TRIES && hasCode(error, 'reobserve_required')) continue;
      throw error;
    }
    await attempt.arm(located, 'pointer', click.clickCount);
    // These are answered before the page's own handlers run, so even a page that then leaves has told us.
    const landed = document.ask('landed', {}).catch(() => false);
    const clicked = document.ask('clicked', {}).catch(() => 'missed');
    await attempt.send('pressing the mouse button', () => attempt.mouse(buttonEvent('mousePressed', click, 1), point));
    const flushed = Promise.allSettled([document.ask('isHovered', {})]).then(() => false);
    if (await attempt.wait(Promise.race([landed, flushed]))) return { located, point, clicked };

    await attempt.wait(attempt.mouse(buttonEvent('mouseReleased', click, 1), point));
    if (!(await attempt.wait(attempt.disarm()))) {
      throw new TillerError('input_unconfirmed', 'The press was sent, and the page did not show where it landed.');
    }
    attempt.retract();
    if (tries === MAX_TRIES) throw keepsMoving(located);
  }
}

function buttonEvent(
  type: 'mousePressed' | 'mouseReleased',
  { button = 'left', modifiers = [] }: Click,
  clickCount: number,
) {
  const held = modifiers.reduce((bits, name) => bits | MODIFIER_BITS[name], 0);
  return { type, button, buttons: type === 'mousePressed' ? BUTTON_BITS[button] : 0, clickCount, modifiers: held };
}

export async function tap(attempt: TabAction, click: Click): Promise<void> {
  const { located, point: pressedAt, clicked } = await press(attempt, click);
  // A press takes the focus from a field, whose message may then push the element elsewhere.
  const limit = attempt.deadline.within(AFTER_PRESS_MS);
  const point = await aimAt(attempt.tab, located, { stay: true, pressed: true }, limit).catch(() => pressedAt);
  await attempt.send('releasing the mouse button', () => attempt.mouse(buttonEvent('mouseReleased', click, 1), point));
  for (let count = 2; count <= (click.clickCount ?? 1); count++) {
    for (const type of ['mousePressed', 'mouseReleased'] as const) {
      await attempt.send('clicking again', () => attempt.mouse(buttonEvent(type, click, count), point));
    }
  }
  void attempt.disarm();
  const isLeaving = () => attempt.tab.navigating || !attempt.tab.frames.all.includes(located.document);
  const outcome = await attempt.wait(clicked);
  if (outcome === 'pressed')
    attempt.warn('press_only', 'It took the press and was covered or gone by the release, as a menu that opens is.');
  if (outcome !== 'missed' || isLeaving()) return;
  throw new Answered(
    'click_incomplete',
    `The press reached the ${nameOf(located.element)}, which was then replaced or covered, so the click was not finished. The page may have acted on the press: look before you try again.`,
  );
}

export async function hover(attempt: TabAction, { selector }: ActionOf<'hover'>): Promise<void> {
  const located = await attempt.locate(selector);
  await attempt.aim(located, {});
  await attempt.request('moving the pointer', async () => {});
  await pointAt(attempt, located, false);
}

export async function drag(attempt: TabAction, { selector, to, deltaX = 0, deltaY = 0 }: ActionOf<'drag'>) {
  const { session } = attempt.tab;
  const goal = to && (await attempt.locate(to, 'to'));
  if (goal) await attempt.aim(goal, {});
  const { point: from } = await press(attempt, { selector });
  void attempt.disarm();

  // The browser would hand a draggable element to the desktop, so it is asked to hand it to us.
  let carried: Protocol.Input.DragData | undefined;
  const stopListening = session.on('Input.dragIntercepted', ({ data }) => {
    carried = data;
  });
  const move = (point: Point) =>
    attempt.send('dragging', async () => {
      if (!carried) return attempt.mouse({ type: 'mouseMoved', button: 'left', buttons: 1 }, point);
      for (const type of ['dragEnter', 'dragOver'] as const)
        await session.send('Input.dispatchDragEvent', { type, ...point, data: carried });
    });
  let end = from;
  let isDropped = false;
  try {
    await attempt.wait(session.send('Input.setInterceptDrags', { enabled: true }));
    // The drag must have begun before anything scrolls.
    if (goal) for (const step of [4, 8]) await move({ x: from.x + step, y: from.y + step });
    end = goal ? await attempt.aim(goal, { lenient: true }) : { x: from.x + deltaX, y: from.y + deltaY };
    for (let step = 1; step <= DRAG_STEPS; step++) {
      const share = step / DRAG_STEPS;
      await move({ x: from.x + (end.x - from.x) * share, y: from.y + (end.y - from.y) * share });
    }
    const data = carried;
    if (data)
      await attempt.send('dropping', () => session.send('Input.dispatchDragEvent', { type: 'drop', ...end, data }));
    isDropped = true;
    await attempt.send('dropping', () => attempt.mouse(buttonEvent('mouseReleased', { selector }, 1), end));
  } finally {
    stopListening();
    if (!isDropped) session.tell('Input.cancelDragging');
    if (!isDropped) attempt.mouse(buttonEvent('mouseReleased', { selector }, 1), from).catch(() => {});
    session.tell('Input.setInterceptDrags', { enabled: false });
  }
}

export async function scrollTo(attempt: TabAction, { selector }: ActionOf<'scroll'>): Promise<void> {
  const { document } = await attempt.locate(selector);
  await attempt.send('scrolling', () => document.ask('reveal', {}));
}

export async function scrollBy(attempt: TabAction, { selector, deltaX = 0, deltaY = 0 }: ActionOf<'scrollBy'>) {
  const document = selector ? (await attempt.locate(selector)).document : await attempt.tab.top(attempt.deadline);
  attempt.document = document;
  const by = { x: deltaX, y: deltaY };
  const moved = await attempt.send('scrolling', () => document.ask('scrollBy', { held: selector !== undefined, by }));
  attempt.outcome.result = { scrolledX: moved.x, scrolledY: moved.y };
  if (moved.x === 0 && moved.y === 0) attempt.warnings.push(SCROLL_BOUNDARY);
}
