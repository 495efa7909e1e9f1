import type { TouchOf } from '../../apps/model/actions.ts';
import { containsPoint, pointIn } from '../../apps/model/geometry.ts';
import { nameOf } from '../../apps/model/node.ts';
import { TillerError } from '../../core/errors.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { judgeDifference, quoteField, sameText } from '../read-back.ts';
import { aim } from './aim.ts';
import { summaryOf } from './describe.ts';
import type { NativeScreen } from './screen.ts';
import type { ScreenAction } from './screen-action.ts';
import { DriverError } from './webdriver.ts';
import { type Widget, walk } from './widget.ts';

const BULLETS = /^[•●∙*]+$/;

const isField = ({ role }: Widget) => role === 'input';

/** Replaces a field's text, and reads it back. */
export async function inputText(attempt: ScreenAction, action: TouchOf<'inputText' | 'typeAt'>): Promise<void> {
  const { value } = action;
  const { screen: first, widget: chosen, hasFocus = chosen.focused } = await fieldFor(attempt, action);
  attempt.outcome.element = summaryOf(first, chosen);
  if (chosen.password) {
    attempt.outcome.secret = true;
    hostPasswords.add(value);
  }
  attempt.driver.assertTypable(value, chosen);
  const name = nameOf(attempt.outcome.element);
  // On the web this action inserts, so its caller doesn't mean to lose what the field holds.
  if (action.action === 'inputText' && !action.selector && chosen.value !== '') {
    const message = `The ${name} has text already, and a phone doesn't say where its caret is. Nothing was typed. Give the field's selector and its whole text.`;
    throw new TillerError('input_refused', message);
  }

  let [screen, field]: [NativeScreen, Widget | undefined] = [first, chosen];
  if (!hasFocus || !chosen.enabled) {
    await attempt.driver.tap(attempt, aim(first, chosen));
    ({ screen } = await attempt.settle());
    field = sameField(first, chosen, screen);
  }
  if (!field || field.focused === false) {
    const message = `The ${name} was tapped and did not take the focus, so nothing was typed. Look at what the tap opened.`;
    throw new TillerError('target_not_focusable', message);
  }
  const { password } = field;
  await attempt.driver.setText(attempt, field, value).catch((error) => {
    // The server's own message quotes the text.
    const mayTell = error instanceof DriverError && password;
    throw mayTell ? error.with({}, `The ${name} refused the text (${error.reason}).`) : error;
  });
  const { screen: after } = await attempt.settle();
  if (hostPasswords.has(value)) attempt.outcome.secret = true;
  const filled = sameField(screen, field, after);
  if (filled) attempt.outcome.element = summaryOf(after, filled);
  const doubt = checkArrival(attempt, name, value, field, filled);
  if (doubt) attempt.warn('input_unverified', `The text was typed, and could not be read back: ${doubt}`);
}

async function fieldFor(attempt: ScreenAction, action: TouchOf<'inputText' | 'typeAt'>) {
  if (action.action === 'typeAt' || !action.selector) {
    const given = action.action === 'typeAt' ? action.at : undefined;
    const screen = await attempt.read();
    const focus = given ? undefined : await attempt.driver.focus?.(attempt.deadline);
    const at = focus ? pointIn(focus) : given;
    const widget = screen.nodes.findLast((it) => isField(it) && (at ? containsPoint(it.bounds, at) : it.focused));
    if (widget) return { screen, widget, hasFocus: given ? widget.focused : true };
    const why = given ? 'No field lies at that point' : 'No field has the focus';
    const candidates = screen.nodes.filter(isField).map((it) => summaryOf(screen, it));
    throw new TillerError('target_not_found', `${why}, and nothing was typed. Give a selector.`, { candidates });
  }
  const { screen, widget } = await attempt.find(action.selector);
  // Frameworks often put the id or the label on a wrapper.
  const [only, another] = [...walk(widget)].filter((it) => isField(it) && screen.isShown(it));
  if (only && (only === widget || !another)) return { screen, widget: only };
  throw new TillerError('target_not_editable', `The ${nameOf(summaryOf(screen, widget))} is no text field.`);
}

/** The keyboard moves a field, and typing changes its words. Its kind, id and rank among its like stay. */
function sameField(before: NativeScreen, field: Widget, after: NativeScreen): Widget | undefined {
  if (before.reading.front.app !== after.reading.front.app) return undefined;
  const like = ({ elements }: NativeScreen) =>
    elements.filter((it) => isField(it) && it.kind === field.kind && it.id === field.id);
  const [were, are] = [like(before), like(after)];
  if (were.length === are.length) return are[were.indexOf(field)];
  // Others have been scrolled in or out.
  const named = are.filter(({ label, placeholder }) => label === field.label && placeholder === field.placeholder);
  return named.length === 1 ? named[0] : named.find(({ focused }) => focused);
}

/** Throws if the field holds something else. Where it can't be told to hold just that, says why. */
function checkArrival(attempt: ScreenAction, name: string, typed: string, before: Widget, field: Widget | undefined) {
  if (!field) return 'the field has left the screen.';
  const { value: actual, password } = field;
  if (sameText(actual, typed)) return undefined;
  if (password && actual === '') return 'the password field shows nothing.';
  // A phone shows the last character for a moment.
  const isDotted = password && BULLETS.test(actual.slice(0, -1) || '•');
  if (isDotted && [typed.length, [...typed].length].includes([...actual].length)) return undefined;
  // Older Androids give an empty field's hint as its text.
  if (typed === '' && field.placeholder === '' && !before.value.startsWith(actual))
    return `it shows ${password ? 'something' : quoteField(actual)}, which may be its hint.`;
  judgeDifference(attempt, { name, typed, actual, secret: password }, 'The app or its keyboard changed it.');
  return undefined;
}
