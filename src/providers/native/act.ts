import type { TouchAction, TouchOf } from '../../apps/model/actions.ts';
import type { Point } from '../../apps/model/geometry.ts';
import { missingArgument, TillerError } from '../../core/errors.ts';
import { pointOf } from '../points.ts';
import { aim, pointFrom } from './aim.ts';
import { setChecked } from './check.ts';
import type { ScreenAction } from './screen-action.ts';
import { scroll, scrollBy } from './scrolling.ts';
import { inputText } from './typing.ts';

/** Does one action on a phone's screen. */
export async function perform(attempt: ScreenAction, action: TouchAction): Promise<unknown> {
  const { driver } = attempt;
  switch (action.action) {
    case 'tap':
      return driver.tap(attempt, await placeOf(attempt, action));
    case 'check':
    case 'uncheck':
      return setChecked(attempt, action);
    case 'longPress':
    case 'swipe': {
      const { screen, widget } = await attempt.find(action.selector);
      const from = aim(screen, widget);
      const { deltaX = 0, deltaY = 0 } = action.action === 'swipe' ? action : {};
      const { right, bottom } = screen.reading.bounds;
      const onScreen = (value: number, size: number) => Math.round(Math.max(0, Math.min(size - 1, value)));
      const to = { x: onScreen(from.x + deltaX, right), y: onScreen(from.y + deltaY, bottom) };
      return driver.stroke(attempt, from, to, action.durationMs);
    }
    case 'tapAt':
      attempt.aimedAt = action.at;
      return driver.tap(attempt, action.at);
    case 'swipeAt':
      attempt.aimedAt = action.from;
      return driver.stroke(attempt, action.from, action.to, action.durationMs);
    case 'inputText':
    case 'typeAt':
      await inputText(attempt, action);
      return action.hideKeyboard ? hideKeyboard(attempt) : undefined;
    case 'scroll':
      return scroll(attempt, action);
    case 'scrollBy':
      return scrollBy(attempt, action);
    case 'hideKeyboard':
      return hideKeyboard(attempt);
    case 'back':
      await attempt.assertSameScreen();
      return driver.back(attempt, () => attempt.read());
    case 'keyevent':
      await attempt.assertSameScreen();
      return driver.pressKey?.(attempt, action.keyCode) ?? unsupported(action);
    case 'setOrientation':
      return driver.rotate?.(attempt, action.orientation) ?? unsupported(action);
    default:
      return unsupported(action);
  }
}

async function placeOf(attempt: ScreenAction, action: TouchOf<'tap'>): Promise<Point> {
  const offset = pointOf(action);
  if (action.selector) {
    const { screen, widget } = await attempt.find(action.selector);
    return aim(screen, widget, { offset });
  }
  if (!offset) throw missingArgument('selector');
  const screen = await attempt.read();
  const point = pointFrom(screen.reading.bounds, offset, 'screen');
  attempt.aimedAt = point;
  return point;
}

function unsupported({ action }: { action: string }): never {
  throw new TillerError('unsupported_action', `This screen takes no ${action}.`);
}

/** On Android that is the Back key, which with no keyboard up would leave the screen. */
async function hideKeyboard(attempt: ScreenAction): Promise<void> {
  const wasVisible = (await attempt.readFully()).reading.keyboardUp;
  attempt.outcome.result = { wasVisible, visible: false };
  if (!wasVisible) return;
  await attempt.driver.hideKeyboard(attempt);
  if ((await attempt.readFully()).reading.keyboardUp && (await attempt.settle()).screen.reading.keyboardUp) {
    const message = 'The keyboard was told to go, and is still up. Tap outside the field.';
    throw new TillerError('keyboard_still_visible', message);
  }
}
