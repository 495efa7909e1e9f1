import type { Protocol } from 'devtools-protocol';
import type { ActionOf } from '../../apps/model/actions.ts';
import type { Point } from '../../apps/model/geometry.ts';
import { pointOf } from '../points.ts';
import { type Located, locateAt, pointOn } from './locate.ts';
import { bitsOf, pointerOf, press } from './pointer.ts';
import type { TabAction } from './tab-action.ts';

/** A drawing gets a point about this often. Each takes a frame, so a long drag has longer steps. */
const STEP_PX = 12;
const MIN_STEPS = 8;
const MAX_STEPS = 30;

/** Let go while it moves, a map or a list would glide on. */
const REST_MS = 120;

/** Libraries begin a drag once it has passed a threshold, and measure their targets then. */
const FIRST_STEPS_PX = [4, 8, 12];

export async function drag(call: TabAction, action: ActionOf<'drag'>): Promise<void> {
  const { selector, x, y, modifiers: keys, deltaX = 0, deltaY = 0 } = action;
  const { session } = call.tab;
  const goal = action.to && (await call.locate(action.to, 'to'));
  const goalPoint = pointOf({ x: action.toX, y: action.toY });
  const aimAtGoal = async (located: Located, lenient: boolean) =>
    goalPoint ? pointOn(call, located, goalPoint, lenient) : call.aim(located, { lenient });
  // A drag that has nowhere to end is refused before it begins.
  if (goal) await aimAtGoal(goal, false);
  else if (goalPoint) await locateAt(call, goalPoint);

  const grip = { selector, x, y, modifiers: keys };
  const pointer = pointerOf(call, grip);
  const { point: from } = await press(call, grip);
  void call.disarm();

  // The browser would hand a draggable element to the desktop, so it is asked to hand it to us.
  let carried: Protocol.Input.DragData | undefined;
  const stopListening = session.on('Input.dragIntercepted', ({ data }) => {
    carried = data;
  });
  const modifiers = bitsOf(keys);
  let hasEntered = false;
  const move = (point: Point) =>
    call.send('dragging', async () => {
      if (!carried) return pointer.move(point);
      if (!hasEntered)
        await session.send('Input.dispatchDragEvent', { type: 'dragEnter', ...point, data: carried, modifiers });
      hasEntered = true;
      await session.send('Input.dispatchDragEvent', { type: 'dragOver', ...point, data: carried, modifiers });
    });
  let isDropped = false;
  try {
    await call.command('Input.setInterceptDrags', { enabled: true });
    // The drag must have begun before anything scrolls.
    if (goal && !goalPoint) for (const step of FIRST_STEPS_PX) await move({ x: from.x + step, y: from.y + step });
    const end = goal ? await aimAtGoal(goal, true) : (goalPoint ?? { x: from.x + deltaX, y: from.y + deltaY });
    for (const point of pathBetween(from, end)) await move(point);
    await call.deadline.sleep(REST_MS);
    await move(end);
    if (carried)
      await call.input('dropping', 'Input.dispatchDragEvent', { type: 'drop', ...end, data: carried, modifiers });
    isDropped = true;
    await call.send('dropping', () => pointer.up(end));
  } finally {
    stopListening();
    if (!isDropped) session.tell('Input.cancelDragging');
    if (!isDropped) pointer.up(from).catch(() => {});
    session.tell('Input.setInterceptDrags', { enabled: false });
  }
}

function pathBetween(from: Point, to: Point): Point[] {
  const [across, down] = [to.x - from.x, to.y - from.y];
  const steps = Math.min(MAX_STEPS, Math.max(MIN_STEPS, Math.round(Math.hypot(across, down) / STEP_PX)));
  return Array.from({ length: steps }, (_, index) => (index + 1) / steps).map((share) => ({
    x: from.x + across * share,
    y: from.y + down * share,
  }));
}
