import { Attempt } from '../../apps/model/attempt.ts';
import type { ActionClock } from '../../apps/model/capture-log.ts';
import type { Point } from '../../apps/model/geometry.ts';
import type { ActRequest } from '../../apps/model/provider.ts';
import { reobserve } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { stableSelector } from '../../apps/model/stable-selector.ts';
import type { Deadline } from '../../core/deadline.ts';
import { locate } from './aim.ts';
import { fingerprint, summaryOf } from './describe.ts';
import type { NativeScreen } from './screen.ts';
import type { ScreenObserver } from './screen-observer.ts';
import type { ForegroundApp, Widget } from './widget.ts';

/** A screen that an action has left as it was is read once more after this long, in case the app is slow to begin. */
const REREAD_MS = 150;

/** One action on a phone's screen, and what it has seen of that. */
export class ScreenAction extends Attempt {
  /** The latest reading, while nothing has been sent since. */
  current: NativeScreen | undefined;
  /** What was in front when the action began. */
  touched: ForegroundApp | undefined;
  /** A point that the caller gave, which nothing was checked at. */
  aimedAt: Point | undefined;

  constructor(
    private readonly observer: ScreenObserver,
    private readonly given: Omit<ActRequest, 'action'>,
    readonly isPreferred: (widget: Widget) => boolean,
    deadline: Deadline,
    clock: ActionClock,
  ) {
    super(deadline, () => clock.begin(given.actionId));
  }

  get driver() {
    return this.observer.driver;
  }

  /** The screen as it is now. The first reading refuses one that isn't the screen that the caller decided on. */
  async read(): Promise<NativeScreen> {
    this.current ??= await this.observer.read(this.deadline, 'ifRebuilt');
    const { front } = this.current.reading;
    if (this.stage !== 'untouched') return this.current;
    if ((this.given.navigationId ?? front.window) !== front.window)
      throw reobserve('Another screen or dialog has come to the front since it was observed.');
    this.touched = front;
    return this.current;
  }

  /** Also asks the system about its windows, whatever the tree says. */
  async readFully(): Promise<NativeScreen> {
    this.current = await this.observer.read(this.deadline);
    return this.read();
  }

  /** For input that needs no element, and so works on a screen that can't be read. */
  async assertSameScreen(): Promise<void> {
    if (this.given.navigationId !== undefined) await this.read();
  }

  async find(selector: Selector): Promise<{ screen: NativeScreen; widget: Widget }> {
    const screen = await this.read();
    const widget = locate(screen, selector, this.isPreferred);
    this.outcome.element = summaryOf(screen, widget);
    const stable = this.given.forReplay && this.nameFor(screen, widget, selector);
    if (stable) this.outcome.stable = { selector: stable };
    return { screen, widget };
  }

  /** What takes the place of a selector that holds a reference. */
  nameFor(screen: NativeScreen, widget: Widget, { nodeRef, within }: Selector): Selector | undefined {
    const { kind: className, placeholder } = widget;
    const structural = [...(placeholder ? [{ placeholder }] : []), { className }];
    return (nodeRef ?? within?.nodeRef) ? stableSelector(screen, widget, structural) : undefined;
  }

  /** After any input, the screen must be read again. */
  override send<T>(what: string, dispatch: () => Promise<T>): Promise<T> {
    this.current = undefined;
    return super.send(what, dispatch);
  }

  /** The screen once the latest input has had its effect, and whether it had any. */
  async settle(): Promise<{ screen: NativeScreen; changed: boolean }> {
    const { deadline } = this;
    const before = this.observer.latest && fingerprint(this.observer.latest);
    let screen = await this.observer.read(deadline, 'ifChanged');
    if (fingerprint(screen) === before && !this.driver.readsSlowly) {
      await deadline.sleep(REREAD_MS);
      screen = await this.observer.read(deadline, 'ifChanged');
    }
    this.current = screen;
    return { screen, changed: fingerprint(screen) !== before };
  }
}
