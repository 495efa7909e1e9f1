import type { TouchAction } from '../../apps/model/actions.ts';
import { ActionClock } from '../../apps/model/capture-log.ts';
import type {
  ActionOutcome,
  ActRequest,
  Observation,
  Query,
  ScreenAddress,
  Warning,
} from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { perform } from './act.ts';
import { Attempt } from './attempt.ts';
import { changesBetween, listNodes, matchesOf } from './describe.ts';
import type { PhoneDriver } from './driver.ts';
import { dump } from './dump.ts';
import { foregroundOf, warningsOf } from './foreground.ts';
import { GestureRun } from './gesture-run.ts';
import type { NativeScreen } from './screen.ts';
import { ScreenObserver } from './screen-observer.ts';
import { height, holds, KEYBOARD, lineage, type Point, type Widget, width } from './widget.ts';

const MAX_BODY_LENGTH = 20_000;

/** Observing and acting on a phone's screen, for any driver. */
export class TouchScreen {
  readonly #observer: ScreenObserver;
  /** What the changes of the next observation are counted from. */
  #observed: NativeScreen | undefined;
  /** The reading with which the latest action ended, or why it had none. */
  #left: { actionId: string; screen: Promise<NativeScreen> } | undefined;

  constructor(
    private readonly driver: PhoneDriver,
    readonly clock = new ActionClock(),
  ) {
    this.#observer = new ScreenObserver(driver);
  }

  /** For when something else has changed the screen. */
  forget(): void {
    this.#observer.forget();
  }

  async observe({ view, access, ...query }: ScreenAddress & Query, deadline: Deadline): Promise<Observation> {
    const left = query.afterActionId !== undefined && this.#left?.actionId === query.afterActionId && this.#left;
    if (left) this.#left = undefined;
    const screen = await (left ? left.screen : this.#observer.read(deadline));
    const { front, bounds, keyboardUp, covers, windows } = screen.reading;
    const listed = query.dump
      ? { nodes: [], total: 0, onScreen: false, dump: dump(screen, query.dump) }
      : listNodes(screen, query, preference({ view, access }));
    const changes = query.changes && this.#observed ? changesBetween(this.#observed, screen) : undefined;
    if (listed.onScreen) this.#observed = screen;
    const foreground = foregroundOf(front, view);
    const warnings = warningsOf(foreground);
    const bodyText = query.controls && windows.map((window) => screen.wordsIn(window)).join('\n');
    return {
      page: {
        navigationId: front.window,
        viewport: { width: width(bounds), height: height(bounds) },
        bodyText: bodyText && shorten(bodyText, MAX_BODY_LENGTH),
      },
      activity: front.activity,
      foreground,
      keyboard: keyboardUp
        ? { visible: true, bounds: covers.find(({ name }) => name === KEYBOARD)?.bounds }
        : undefined,
      changes,
      texts: query.texts?.filter((text) =>
        matchesOf(screen, { text }, () => true).matches.some(({ showing }) => showing === 'shown'),
      ),
      warnings: warnings.length > 0 ? warnings : undefined,
      ...listed,
    };
  }

  act(
    { view, access, action, ...request }: ScreenAddress & ActRequest<TouchAction>,
    deadline: Deadline,
  ): Promise<ActionOutcome> {
    const { actionId } = request;
    const work = async (attempt: Attempt): Promise<ActionOutcome> => {
      const gesture = new GestureRun(attempt, this.driver, this.#observer, request, preference({ view, access }));
      this.#observed ??= this.#observer.latest;
      await perform(gesture, action).catch((error) => {
        if (attempt.stage === 'sent') this.#observer.forget();
        throw error;
      });
      const screen = gesture.current
        ? Promise.resolve(gesture.current)
        : gesture.settle().then((after) => after.screen);
      this.#left = { actionId, screen };
      const after = await screen.catch(() => undefined);
      const warnings = [
        ...gesture.warnings,
        ...(gesture.touched ? warningsOf(foregroundOf(gesture.touched, view)) : []),
        ...(gesture.aimedAt && after ? ifOutside(gesture.aimedAt, after) : []),
      ];
      return {
        ...gesture.outcome,
        dispatched: attempt.stage !== 'untouched',
        secret: attempt.secret,
        settled: after !== undefined,
        warnings: warnings.length > 0 ? warnings : undefined,
      };
    };
    return Attempt.run(deadline, work, () => this.clock.begin(actionId));
  }
}

/** It is no refusal, since the stock tools read only the active window, and a tap beside a dialog closes it. */
function ifOutside(point: Point, { reading: { bounds } }: NativeScreen): Warning[] {
  const message = `${point.x},${point.y} is outside what the screen shows, which ends at ${bounds.right},${bounds.bottom}.`;
  return holds(bounds, point) ? [] : [{ code: 'point_outside_screen', message }];
}

/** On Android the app that was asked for, and on iOS with the provider h5 its web content. */
function preference({ view, access }: ScreenAddress): (widget: Widget) => boolean {
  if (access?.provider === 'h5') return (widget) => lineage(widget).some(({ role }) => role === 'document');
  return ({ app }) => app === view;
}
