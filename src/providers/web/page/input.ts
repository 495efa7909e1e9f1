import type { InputApi } from '../input-api.ts';
import { focus, toggleState } from './fields.ts';
import { holdFocus } from './hold.ts';
import { holdAt, pointOn } from './points.ts';
import type { DomScreen } from './screen.ts';
import { watchWheel, wheeled, wheelPoint } from './scroll.ts';
import { assign, focusSegment, paste, prepareTyping, readTyped, sliderValue } from './typing.ts';

export const inputApi = (readScreen: () => DomScreen): InputApi => ({
  ...{ pointOn, wheelPoint, watchWheel, wheeled },
  ...{ focus, prepareTyping, focusSegment, assign, paste, readTyped, sliderValue, toggleState },
  holdAt: (point, inHeld) => holdAt(readScreen(), point, inHeld),
  holdFocus: () => holdFocus(readScreen()),
});
