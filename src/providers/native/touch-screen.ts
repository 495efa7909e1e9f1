import type { TouchAction } from '../../apps/contract/actions.ts';
import { ActionClock } from '../../apps/model/capture-log.ts';
import type { ActRequest, Observation, Outcome, Query, View, Warning } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { perform } from './act.ts';
import { Attempt } from './attempt.ts';
import { changesBetween, listNodes, matchesOf } from './describe.ts';
import type { Driver } from './driver.ts';
import { dump } from './dump.ts';
import { Eye } from './eye.ts';
import { foregroundOf, warningsOf } from './foreground.ts';
import { Hand } from './hand.ts';
import type { NativeScreen } from './screen.ts';
import { height, holds, KEYBOARD, lineage, type Point, type Widget, width } from './widget.ts';

const MAX_BODY_LENGTH = 20_000;

/** Observing and acting on a phone's screen, for any driver. */
export class TouchScreen {
  readonly #eye: Eye;
  /** What the changes of the next observation are counted from. */
  #observed: NativeScreen | undefined;
  /** The reading with which the latest action ended, or why it had none. */
  #left: { actionId: string; screen: Promise<NativeScreen> } | undefined;

  constructor(
    private readonly driver: Driver,
    readonly clock = new ActionClock(),
  ) {
    this.#eye = new Eye(driver);
  }

  /** For when something else has changed the screen. */
  forget(): void {
    this.#eye.forget();
  }

  async observe({ view, lens, ...query }: View & Query, deadline: Deadline): Promise<Observation> {
    const left = query.afterActionId !== undefined && this.#left?.actionId === query.afterActionId && this.#left;
    if (left) this.#left = undefined;
    const screen = await (left ? left.screen : this.#eye.read(deadline));
    const { front, bounds, keyboardUp, covers, windows } = screen.reading;
    const listed = query.dump
      ? { nodes: [], total: 0, onScreen: false, dump: dump(screen, query.dump) }
      : listNodes(screen, query, preference({ view, lens }));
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

  act({ view, lens, action, ...request }: View & ActRequest<TouchAction>, deadline: Deadline): Promise<Outcome> {
    const { actionId } = request;
    const work = async (attempt: Attempt): Promise<Outcome> => {
      const hand = new Hand(attempt, this.driver, this.#eye, request, preference({ view, lens }));
      this.#observed ??= this.#eye.latest;
      await perform(hand, action).catch((error) => {
        if (attempt.stage === 'sent') this.#eye.forget();
        throw error;
      });
      const screen = hand.current ? Promise.resolve(hand.current) : hand.settle().then((after) => after.screen);
      this.#left = { actionId, screen };
      const after = await screen.catch(() => undefined);
      const warnings = [
        ...hand.warnings,
        ...(hand.touched ? warningsOf(foregroundOf(hand.touched, view)) : []),
        ...(hand.aimedAt && after ? ifOutside(hand.aimedAt, after) : []),
      ];
      return {
        ...hand.outcome,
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
function preference({ view, lens }: View): (widget: Widget) => boolean {
  if (lens?.provider === 'h5') return (widget) => lineage(widget).some(({ role }) => role === 'document');
  return ({ app }) => app === view;
}
