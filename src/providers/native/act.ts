import type { TouchAction } from '../../apps/model/actions.ts';
import { untouched } from '../../apps/model/refusals.ts';
import { TillerError } from '../../core/errors.ts';
import { aim } from './aim.ts';
import type { GestureRun } from './gesture-run.ts';
import { scroll, scrollBy } from './scrolling.ts';
import { inputText } from './typing.ts';

/** Does one action on a phone's screen. */
export async function perform(gesture: GestureRun, action: TouchAction): Promise<void> {
  switch (action.action) {
    case 'tap': {
      const { screen, widget } = await gesture.find(action.selector);
      const point = aim(screen, widget);
      return gesture.touch((driver, attempt) => driver.tap(attempt, point));
    }
    case 'longPress':
    case 'swipe': {
      const { screen, widget } = await gesture.find(action.selector);
      const from = aim(screen, widget);
      const { deltaX = 0, deltaY = 0 } = action.action === 'swipe' ? action : {};
      const { right, bottom } = screen.reading.bounds;
      const onScreen = (value: number, size: number) => Math.round(Math.max(0, Math.min(size - 1, value)));
      const to = { x: onScreen(from.x + deltaX, right), y: onScreen(from.y + deltaY, bottom) };
      return gesture.touch((driver, attempt) => driver.stroke(attempt, from, to, action.durationMs));
    }
    case 'tapAt':
      gesture.aimedAt = action.at;
      return gesture.touch((driver, attempt) => driver.tap(attempt, action.at));
    case 'swipeAt':
      gesture.aimedAt = action.from;
      return gesture.touch((driver, attempt) => driver.stroke(attempt, action.from, action.to, action.durationMs));
    case 'inputText':
    case 'typeAt':
      await inputText(gesture, action);
      return action.hideKeyboard ? hideKeyboard(gesture) : undefined;
    case 'scroll':
      return scroll(gesture, action);
    case 'scrollBy':
      return scrollBy(gesture, action);
    case 'hideKeyboard':
      return hideKeyboard(gesture);
    case 'back':
      await gesture.assertSameScreen();
      return gesture.touch((driver, attempt) => driver.back(attempt, () => gesture.look()));
    case 'keyevent':
      await gesture.assertSameScreen();
      return gesture.touch((driver, attempt) => driver.pressKey?.(attempt, action.keyCode) ?? unsupported(action));
    case 'setOrientation':
      return gesture.touch((driver, attempt) => driver.rotate?.(attempt, action.orientation) ?? unsupported(action));
    default:
      return unsupported(action);
  }
}

function unsupported({ action }: { action: string }): never {
  throw untouched('unsupported_action', `This screen takes no ${action}.`);
}

/** On Android that is the Back key, which with no keyboard up would leave the screen. */
async function hideKeyboard(gesture: GestureRun): Promise<void> {
  const wasVisible = (await gesture.lookClosely()).reading.keyboardUp;
  gesture.outcome.result = { wasVisible, visible: false };
  if (!wasVisible) return;
  await gesture.touch((driver, attempt) => driver.hideKeyboard(attempt));
  if ((await gesture.lookClosely()).reading.keyboardUp && (await gesture.settle()).screen.reading.keyboardUp)
    throw new TillerError(
      'keyboard_still_visible',
      'The keyboard was told to go, and is still up. Tap outside the field.',
    );
}
