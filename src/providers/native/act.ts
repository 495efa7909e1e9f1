import type { TouchAction } from '../../apps/contract/actions.ts';
import { untouched } from '../../apps/model/refusals.ts';
import { TillerError } from '../../core/errors.ts';
import { aim } from './aim.ts';
import type { Hand } from './hand.ts';
import { scroll, scrollBy } from './scrolling.ts';
import { inputText } from './typing.ts';

/** Does one action on a phone's screen. */
export async function perform(hand: Hand, action: TouchAction): Promise<void> {
  switch (action.action) {
    case 'tap': {
      const { screen, widget } = await hand.find(action.selector);
      const point = aim(screen, widget);
      return hand.touch((driver, attempt) => driver.tap(attempt, point));
    }
    case 'longPress':
    case 'swipe': {
      const { screen, widget } = await hand.find(action.selector);
      const from = aim(screen, widget);
      const { deltaX = 0, deltaY = 0 } = action.action === 'swipe' ? action : {};
      const { right, bottom } = screen.reading.bounds;
      const onScreen = (value: number, size: number) => Math.round(Math.max(0, Math.min(size - 1, value)));
      const to = { x: onScreen(from.x + deltaX, right), y: onScreen(from.y + deltaY, bottom) };
      return hand.touch((driver, attempt) => driver.stroke(attempt, from, to, action.durationMs));
    }
    case 'tapAt':
      hand.aimedAt = action.at;
      return hand.touch((driver, attempt) => driver.tap(attempt, action.at));
    case 'swipeAt':
      hand.aimedAt = action.from;
      return hand.touch((driver, attempt) => driver.stroke(attempt, action.from, action.to, action.durationMs));
    case 'inputText':
    case 'typeAt':
      await inputText(hand, action);
      return action.hideKeyboard ? hideKeyboard(hand) : undefined;
    case 'scroll':
      return scroll(hand, action);
    case 'scrollBy':
      return scrollBy(hand, action);
    case 'hideKeyboard':
      return hideKeyboard(hand);
    case 'back':
      await hand.assertSameScreen();
      return hand.touch((driver, attempt) => driver.back(attempt, () => hand.look()));
    case 'keyevent':
      await hand.assertSameScreen();
      return hand.touch((driver, attempt) => driver.pressKey?.(attempt, action.keyCode) ?? unsupported(action));
    case 'setOrientation':
      return hand.touch((driver, attempt) => driver.rotate?.(attempt, action.orientation) ?? unsupported(action));
    default:
      return unsupported(action);
  }
}

function unsupported({ action }: { action: string }): never {
  throw untouched('unsupported_action', `This screen takes no ${action}.`);
}

/** On Android that is the Back key, which with no keyboard up would leave the screen. */
async function hideKeyboard(hand: Hand): Promise<void> {
  const wasVisible = (await hand.lookClosely()).reading.keyboardUp;
  hand.outcome.result = { wasVisible, visible: false };
  if (!wasVisible) return;
  await hand.touch((driver, attempt) => driver.hideKeyboard(attempt));
  if ((await hand.lookClosely()).reading.keyboardUp && (await hand.settle()).screen.reading.keyboardUp)
    throw new TillerError(
      'keyboard_still_visible',
      'The keyboard was told to go, and is still up. Tap outside the field.',
    );
}
