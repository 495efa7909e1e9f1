import type { TouchAction } from '../../apps/model/actions.ts';
import type { ActionClock } from '../../apps/model/capture-log.ts';
import { containsPoint, height, type Point, width } from '../../apps/model/geometry.ts';
import type { Observation, ScreenAddress, Warning } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { perform } from './act.ts';
import { changesBetween, describeForeground, listNodes, matchesOf, scopesOf } from './describe.ts';
import type { PhoneDriver } from './driver.ts';
import { dump } from './dump.ts';
import type { VerbRequest } from './provider.ts';
import type { NativeScreen } from './screen.ts';
import { ScreenAction } from './screen-action.ts';
import { ScreenObserver } from './screen-observer.ts';
import { KEYBOARD, lineage, type Widget } from './widget.ts';

const MAX_BODY_LENGTH = 20_000;

/** Observing and acting on a phone's screen, for any driver. */
export class TouchScreen {
  readonly #observer: ScreenObserver;
  /** What the changes of the next observation are counted from. */
  #observed: NativeScreen | undefined;
  /** The reading with which the latest action ended, or why it had none. */
  #afterAction: { actionId: string; screen: Promise<NativeScreen> } | undefined;

  constructor(
    driver: PhoneDriver,
    private readonly clock: ActionClock,
  ) {
    this.#observer = new ScreenObserver(driver);
  }

  /** For when something else has changed the screen. */
  forget(): void {
    this.#observer.forget();
  }

  async observe({ view, access, ...query }: VerbRequest<'observe'>, deadline: Deadline): Promise<Observation> {
    const left = this.#afterAction?.actionId === query.afterActionId ? this.#afterAction : undefined;
    if (left) this.#afterAction = undefined;
    const screen = await (left?.screen ?? this.#observer.read(deadline));
    const { front, bounds, keyboardUp, covers, windows } = screen.reading;
    const listed = query.dump
      ? { nodes: [], total: 0, onScreen: false, dump: dump(screen, query.dump) }
      : listNodes(screen, query, preference({ view, access }));
    const changes = query.changes && this.#observed ? changesBetween(this.#observed, screen) : undefined;
    if (listed.onScreen) this.#observed = screen;
    const bodyText =
      query.controls &&
      (scopesOf(screen, query, preference({ view, access })) ?? windows).map((part) => screen.wordsIn(part)).join('\n');
    return {
      page: {
        navigationId: front.window,
        viewport: { width: width(bounds), height: height(bounds) },
        bodyText: bodyText && shorten(bodyText, MAX_BODY_LENGTH),
      },
      ...describeForeground(front, view),
      keyboard: keyboardUp
        ? { visible: true, bounds: covers.find(({ name }) => name === KEYBOARD)?.bounds }
        : undefined,
      changes,
      texts: query.texts?.filter((text) =>
        matchesOf(screen, { text }, () => true).matches.some(({ showing }) => showing === 'shown'),
      ),
      ...listed,
    };
  }

  act({ view, access, action, ...request }: VerbRequest<'act'>, deadline: Deadline) {
    const isPreferred = preference({ view, access });
    const attempt = new ScreenAction(this.#observer, request, isPreferred, deadline, this.clock);
    return attempt.run(async () => {
      this.#observed ??= this.#observer.latest;
      // The runtime has checked the action against this provider's list.
      await perform(attempt, action as TouchAction).catch((error) => {
        if (attempt.stage === 'sent') this.#observer.forget();
        throw error;
      });
      const { current, touched, aimedAt, warnings } = attempt;
      const screen = current ? Promise.resolve(current) : attempt.settle().then((after) => after.screen);
      this.#afterAction = { actionId: request.actionId, screen };
      const after = await screen.catch(() => undefined);
      if (touched) warnings.push(...(describeForeground(touched, view).warnings ?? []));
      if (aimedAt && after) warnings.push(...ifOutside(aimedAt, after));
      return { settled: after !== undefined };
    });
  }
}

/** It is no refusal, since the stock tools read only the active window, and a tap beside a dialog closes it. */
function ifOutside(point: Point, { reading: { bounds } }: NativeScreen): Warning[] {
  const message = `${point.x},${point.y} is outside what the screen shows, which ends at ${bounds.right},${bounds.bottom}.`;
  return containsPoint(bounds, point) ? [] : [{ code: 'point_outside_screen', message }];
}

/** On Android the app that was asked for, and on iOS with the provider h5 its web content. */
function preference({ view, access }: ScreenAddress): (widget: Widget) => boolean {
  if (access?.provider === 'h5') return (widget) => lineage(widget).some(({ role }) => role === 'document');
  return ({ app }) => app === view;
}
