import type { TouchOf } from '../../apps/model/actions.ts';
import { area, type Bounds, height, intersect, pointIn, width } from '../../apps/model/geometry.ts';
import { SCROLL_BOUNDARY, showSelector } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import { aim, inView } from './aim.ts';
import type { NativeScreen } from './screen.ts';
import type { ScreenAction } from './screen-action.ts';
import { KEYBOARD, lineage, type Widget } from './widget.ts';

/** The share of a pane that one stroke crosses. It stays clear of the edges, where the system has gestures of its own. */
const STRIDE = 0.54;

/** Slow enough that the list doesn't fly on. */
const STROKE_MS = 400;
const MAX_STROKES = 12;

/** Where a finger scrolls this widget, or with none the screen's largest list. */
function paneOf(screen: NativeScreen, widget?: Widget): Bounds {
  const lists = screen.elements.filter((it) => it.scrollable && it.showing === 'shown');
  const [largest] = lists.sort((a, b) => area(b.bounds) - area(a.bounds));
  const list = widget ? (lineage(widget).find(({ scrollable }) => scrollable) ?? largest) : largest;
  const pane = list ? inView(screen, list) : screen.reading.bounds;
  const keyboard = screen.reading.covers.find(({ name }) => name === KEYBOARD);
  const open = intersect(pane, { ...pane, bottom: keyboard?.bounds.top ?? pane.bottom });
  if (area(open) > 0) return open;
  throw new TillerError('target_obscured', 'The list is off screen or under the keyboard. Use hideKeyboard first.');
}

/** Moves the content by these shares of the pane, and says whether anything moved. */
async function stroke(attempt: ScreenAction, pane: Bounds, across: number, down: number, ms = STROKE_MS) {
  const [from, to] = [pointIn(pane, 0.5 + across / 2, 0.5 + down / 2), pointIn(pane, 0.5 - across / 2, 0.5 - down / 2)];
  await attempt.driver.stroke(attempt, from, to, ms);
  return (await attempt.settle()).changed;
}

async function paneFor(attempt: ScreenAction, selector: Selector | undefined): Promise<Bounds> {
  if (!selector) return paneOf(await attempt.read());
  const { screen, widget } = await attempt.find(selector);
  return paneOf(screen, widget);
}

export async function scroll(attempt: ScreenAction, { selector, direction, durationMs, maxSwipes }: TouchOf<'scroll'>) {
  if (selector && !direction) return scrollTo(attempt, selector, maxSwipes ?? MAX_STROKES);
  const pane = await paneFor(attempt, selector);
  if (!(await stroke(attempt, pane, 0, direction === 'up' ? -STRIDE : STRIDE, durationMs)))
    attempt.warnings.push(SCROLL_BOUNDARY);
}

export async function scrollBy(
  attempt: ScreenAction,
  { selector, deltaX = 0, delta = 0, deltaY = delta }: TouchOf<'scrollBy'>,
) {
  const pane = await paneFor(attempt, selector);
  const [across, down] = [deltaX / width(pane), deltaY / height(pane)];
  const needed = Math.ceil(Math.max(Math.abs(across), Math.abs(down)) / STRIDE);
  for (let done = 0; done < Math.min(needed, MAX_STROKES); done++) {
    if (await stroke(attempt, pane, across / needed, down / needed)) continue;
    if (done === 0) attempt.warnings.push(SCROLL_BOUNDARY);
    return;
  }
  if (needed > MAX_STROKES) attempt.warn('scroll_incomplete', `It stopped after ${MAX_STROKES} swipes. Scroll again.`);
}

/** Scrolls until the selector's one match can be touched: towards it if its position is known, or down and then up. */
async function scrollTo(attempt: ScreenAction, given: Selector, maxSwipes: number): Promise<void> {
  let [selector, way] = [given, 1];
  for (let swipes = 0; ; swipes++) {
    const screen = await attempt.read();
    let widget: Widget | undefined;
    try {
      ({ widget } = await attempt.find(selector));
      // A reference dies as soon as its element moves.
      selector = attempt.nameFor(screen, widget, selector) ?? selector;
      aim(screen, widget, { enabled: false });
      attempt.outcome.result = { swipes };
      return;
    } catch (error) {
      if (!hasCode(error, 'target_not_found', 'target_obscured')) throw error;
      const pane = paneOf(screen, widget);
      // What is inside a row that is off screen has no true position of its own.
      const known = widget && (lineage(widget).findLast(({ showing }) => showing === 'offscreen') ?? widget);
      if (known) way = pointIn(known.bounds).y < pointIn(pane).y ? -1 : 1;
      const moved = swipes < maxSwipes && (await stroke(attempt, pane, 0, way * STRIDE));
      if (moved) continue;
      if (way > 0 && !known && swipes < maxSwipes) {
        way = -1;
        continue;
      }
      const end = swipes < maxSwipes ? 'to its ends' : `${swipes} times (maxSwipes)`;
      const message = `The list was scrolled ${end}, and ${showSelector(given)} did not come into reach.`;
      throw new TillerError(error.code, message, error.details);
    }
  }
}
