import type { TouchOf } from '../../apps/model/actions.ts';
import { nameOf } from '../../apps/model/node.ts';
import { cannotUncheck, notCheckable, staysAsItWas } from '../read-back.ts';
import { aim } from './aim.ts';
import { summaryOf } from './describe.ts';
import type { ScreenAction } from './screen-action.ts';
import { lineage, positionOf, walk } from './widget.ts';

/** Taps a checkbox, a switch or a radio button, unless it already stands as wanted. */
export async function setChecked(attempt: ScreenAction, { action, selector }: TouchOf<'check' | 'uncheck'>) {
  const wanted = action === 'check';
  const { screen, widget } = await attempt.find(selector);
  // A row of settings is named by its title, and has the switch beside that.
  const row = lineage(widget).find(({ checked, tappable }) => checked !== undefined || tappable) ?? widget;
  const [toggle, another] = [...walk(row)].filter(({ checked }) => checked !== undefined);
  const name = nameOf(summaryOf(screen, widget));
  if (!toggle || (another && toggle !== row)) throw notCheckable(name);
  attempt.outcome.element = summaryOf(screen, toggle);
  if (toggle.checked === wanted) return;
  if (toggle.role === 'radio' && !wanted) throw cannotUncheck(name);
  await attempt.driver.tap(attempt, aim(screen, toggle.tappable ? toggle : row));

  const { screen: after } = await attempt.settle();
  const isSameScreen = after.reading.front.window === screen.reading.front.window;
  const now = isSameScreen
    ? after.elements.find((it) => positionOf(it) === positionOf(toggle) && it.checked !== undefined)
    : undefined;
  if (now?.checked === undefined)
    return attempt.warn('input_unverified', 'It was tapped, and then moved or left the screen.');
  attempt.outcome.element = summaryOf(after, now);
  if (now.checked !== wanted) throw staysAsItWas(name, now.checked);
}
