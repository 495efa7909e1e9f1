import type { ActionOutcome, ActRequest, Warning } from '../../apps/model/provider.ts';
import { reobserve } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { stableSelector } from '../../apps/model/stable-selector.ts';
import { locate } from './aim.ts';
import type { Attempt } from './attempt.ts';
import { fingerprint, mentionOf } from './describe.ts';
import type { PhoneDriver } from './driver.ts';
import type { NativeScreen } from './screen.ts';
import type { ScreenObserver } from './screen-observer.ts';
import type { ForegroundApp, Point, Widget } from './widget.ts';

/** A screen that an action has left as it was is read once more after this long, in case the app is slow to begin. */
const SECOND_LOOK_MS = 150;

/** One action on a phone's screen: what it has seen, and what it has to tell. */
export class GestureRun {
  readonly warnings: Warning[] = [];
  readonly outcome: Omit<ActionOutcome, 'settled'> = {};
  /** The latest reading, while nothing has been sent since. */
  current: NativeScreen | undefined;
  /** What was in front when the action began. */
  touched: ForegroundApp | undefined;
  /** A point that the caller gave, which nothing was checked at. */
  aimedAt: Point | undefined;

  constructor(
    readonly attempt: Attempt,
    readonly driver: PhoneDriver,
    private readonly observer: ScreenObserver,
    private readonly request: Omit<ActRequest, 'action'>,
    readonly isPreferred: (widget: Widget) => boolean,
  ) {}

  /** The screen as it is now. The first look refuses one that isn't the screen that the caller decided on. */
  async look(): Promise<NativeScreen> {
    this.current ??= await this.observer.read(this.attempt.deadline, 'ifRebuilt');
    const { front } = this.current.reading;
    if (this.attempt.stage !== 'untouched') return this.current;
    if ((this.request.navigationId ?? front.window) !== front.window)
      throw reobserve('Another screen or dialog has come to the front since it was observed.');
    this.touched = front;
    return this.current;
  }

  /** Also asks the system about its windows, whatever the tree says. */
  async lookClosely(): Promise<NativeScreen> {
    this.current = await this.observer.read(this.attempt.deadline);
    return this.look();
  }

  /** For input that needs no element, and so works on a screen that can't be read. */
  async assertSameScreen(): Promise<void> {
    if (this.request.navigationId !== undefined) await this.look();
  }

  async find(selector: Selector): Promise<{ screen: NativeScreen; widget: Widget }> {
    const screen = await this.look();
    const widget = locate(screen, selector, this.isPreferred);
    this.outcome.element = mentionOf(screen, widget);
    const stable = this.request.forReplay && this.nameFor(screen, widget, selector);
    if (stable) this.outcome.stable = { selector: stable };
    return { screen, widget };
  }

  /** What takes the place of a selector that holds a reference. */
  nameFor(screen: NativeScreen, widget: Widget, { nodeRef, within }: Selector): Selector | undefined {
    const { kind: className, placeholder } = widget;
    const structural = [...(placeholder ? [{ placeholder }] : []), { className }];
    return (nodeRef ?? within?.nodeRef) ? stableSelector(screen, widget, structural) : undefined;
  }

  /** Sends input, after which the screen must be read again. */
  async touch(send: (driver: PhoneDriver, attempt: Attempt) => Promise<void>): Promise<void> {
    try {
      await send(this.driver, this.attempt);
    } finally {
      this.current = undefined;
    }
  }

  /** The screen once the latest input has had its effect, and whether it had any. */
  async settle(): Promise<{ screen: NativeScreen; changed: boolean }> {
    const { deadline } = this.attempt;
    const before = this.observer.latest && fingerprint(this.observer.latest);
    let screen = await this.observer.read(deadline, 'ifChanged');
    if (fingerprint(screen) === before && !this.driver.readsSlowly) {
      await deadline.sleep(SECOND_LOOK_MS);
      screen = await this.observer.read(deadline, 'ifChanged');
    }
    this.current = screen;
    return { screen, changed: fingerprint(screen) !== before };
  }
}
