import type { TouchOf } from '../../apps/model/actions.ts';
import type { Bounds } from '../../apps/model/node.ts';
import { showSelector } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { TillerError } from '../../core/errors.ts';
import { aim, inView } from './aim.ts';
import type { GestureRun } from './gesture-run.ts';
import type { NativeScreen } from './screen.ts';
import { area, height, KEYBOARD, lineage, overlap, pointIn, type Widget, width } from './widget.ts';

/** The share of a pane that one stroke crosses. It stays clear of the edges, where the system has gestures of its own. */
const STRIDE = 0.54;

/** Slow enough that the list doesn't fly on. */
const STROKE_MS = 400;
const MAX_STROKES = 12;

const AT_ITS_END = {
  code: 'scroll_boundary',
  message: 'Nothing moved: it is at its end, or does not scroll that way.',
};

/** Where a finger scrolls this widget, or with none the screen's largest list. */
function paneOf(screen: NativeScreen, widget?: Widget): Bounds {
  const lists = screen.elements.filter((it) => it.scrollable && it.showing === 'shown');
  const [largest] = lists.sort((a, b) => area(b.bounds) - area(a.bounds));
  const list = widget ? (lineage(widget).find(({ scrollable }) => scrollable) ?? largest) : largest;
  const pane = list ? inView(screen, list) : screen.reading.bounds;
  const keyboard = screen.reading.covers.find(({ name }) => name === KEYBOARD);
  const open = overlap(pane, { ...pane, bottom: keyboard?.bounds.top ?? pane.bottom });
  if (area(open) > 0) return open;
  throw new TillerError('target_obscured', 'The list is off screen or under the keyboard. Use hideKeyboard first.');
}

/** Moves the content by these shares of the pane, and says whether anything moved. */
async function stroke(
  gesture: GestureRun,
  pane: Bounds,
  across: number,
  down: number,
  ms = STROKE_MS,
): Promise<boolean> {
  const [from, to] = [pointIn(pane, 0.5 + across / 2, 0.5 + down / 2), pointIn(pane, 0.5 - across / 2, 0.5 - down / 2)];
  await gesture.touch((driver, attempt) => driver.stroke(attempt, from, to, ms));
  return (await gesture.settle()).changed;
}

async function paneFor(gesture: GestureRun, selector: Selector | undefined): Promise<Bounds> {
  const { screen, widget } = selector
    ? await gesture.find(selector)
    : { screen: await gesture.look(), widget: undefined };
  return paneOf(screen, widget);
}

export async function scroll(gesture: GestureRun, { selector, direction, durationMs, maxSwipes }: TouchOf<'scroll'>) {
  if (selector && !direction) return scrollTo(gesture, selector, maxSwipes ?? MAX_STROKES);
  const pane = await paneFor(gesture, selector);
  if (!(await stroke(gesture, pane, 0, direction === 'up' ? -STRIDE : STRIDE, durationMs)))
    gesture.warnings.push(AT_ITS_END);
}

export async function scrollBy(
  gesture: GestureRun,
  { selector, deltaX = 0, delta = 0, deltaY = delta }: TouchOf<'scrollBy'>,
) {
  const pane = await paneFor(gesture, selector);
  const [across, down] = [deltaX / width(pane), deltaY / height(pane)];
  const needed = Math.ceil(Math.max(Math.abs(across), Math.abs(down)) / STRIDE);
  for (let done = 0; done < Math.min(needed, MAX_STROKES); done++) {
    if (await stroke(gesture, pane, across / needed, down / needed)) continue;
    if (done === 0) gesture.warnings.push(AT_ITS_END);
    return;
  }
  if (needed > MAX_STROKES)
    gesture.warnings.push({
      code: 'scroll_incomplete',
      message: `It stopped after ${MAX_STROKES} swipes. Scroll again.`,
    });
}

/** Scrolls until the selector's one match can be touched: towards it if its place is known, or down and then up. */
async function scrollTo(gesture: GestureRun, given: Selector, maxSwipes: number): Promise<void> {
  let [selector, way] = [given, 1];
  for (let swipes = 0; ; swipes++) {
    const screen = await gesture.look();
    let widget: Widget | undefined;
    try {
      ({ widget } = await gesture.find(selector));
      // A reference dies as soon as its element moves.
      selector = gesture.nameFor(screen, widget, selector) ?? selector;
      aim(screen, widget, { enabled: false });
      gesture.outcome.result = { swipes };
      return;
    } catch (error) {
      if (!(error instanceof TillerError) || !['target_not_found', 'target_obscured'].includes(error.code)) throw error;
      const pane = paneOf(screen, widget);
      // What is inside a row that is off screen has no true place of its own.
      const known = widget && (lineage(widget).findLast(({ showing }) => showing === 'offscreen') ?? widget);
      if (known) way = pointIn(known.bounds).y < pointIn(pane).y ? -1 : 1;
      const moved = swipes < maxSwipes && (await stroke(gesture, pane, 0, way * STRIDE));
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
