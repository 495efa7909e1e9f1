import type { Orientation } from '../../apps/model/actions.ts';
import type { Attempt } from '../../apps/model/attempt.ts';
import type { Bounds, Point } from '../../apps/model/geometry.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { NativeScreen } from './screen.ts';
import type { ScreenDump, Widget } from './widget.ts';

/** The last reading, if it had windows like these. */
export type FindSame = (windows: Widget[]) => ScreenDump | undefined;

/** The little that differs between phones. Whatever changes the screen is sent through the attempt. */
export interface PhoneDriver {
  /** Waits, within the platform's own bound, for the screen to rest. What is in front may be taken from `findSame`. */
  read(deadline: Deadline, findSame?: FindSame): Promise<ScreenDump>;
  /** A reading takes so long that an action's effects have begun by then. */
  readonly readsSlowly: boolean;
  tap(attempt: Attempt, at: Point): Promise<unknown>;
  /** A finger from one point to another, or resting on one. */
  stroke(attempt: Attempt, from: Point, to: Point, durationMs: number): Promise<unknown>;
  /** Where the focus is, on a platform whose tree doesn't say. */
  focus?(deadline: Deadline): Promise<Bounds | undefined>;
  /** Throws for text that wouldn't arrive as it is. */
  assertTypable(text: string, field: Widget): void;
  /** Replaces the text of this field, which has been given the focus. */
  setText(attempt: Attempt, field: Widget, text: string): Promise<unknown>;
  back(attempt: Attempt, read: () => Promise<NativeScreen>): Promise<unknown>;
  /** Only called while it is up. */
  hideKeyboard(attempt: Attempt): Promise<unknown>;
  pressKey?(attempt: Attempt, keyCode: number): Promise<unknown>;
  rotate?(attempt: Attempt, orientation: Orientation): Promise<unknown>;
}
