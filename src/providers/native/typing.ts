import type { TouchOf } from '../../apps/model/actions.ts';
import { nameOf } from '../../apps/model/node.ts';
import type { Warning } from '../../apps/model/provider.ts';
import { untouched } from '../../apps/model/refusals.ts';
import { shorten } from '../../apps/model/text.ts';
import { isReformatted, sameText } from '../../apps/model/typed.ts';
import { TillerError } from '../../core/errors.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { aim } from './aim.ts';
import { mentionOf } from './describe.ts';
import type { GestureRun } from './gesture-run.ts';
import type { NativeScreen } from './screen.ts';
import { DriverError } from './webdriver.ts';
import { holds, pointIn, type Widget, walk } from './widget.ts';

const BULLETS = /^[•●∙*]+$/;

const isField = ({ role }: Widget) => role === 'input';

/** Replaces a field's text, and reads it back. */
export async function inputText(gesture: GestureRun, action: TouchOf<'inputText' | 'typeAt'>): Promise<void> {
  const { value } = action;
  const { screen: first, widget: chosen } = await fieldFor(gesture, action);
  gesture.outcome.element = mentionOf(first, chosen);
  if (chosen.password) gesture.attempt.secret = true;
  if (chosen.password) hostPasswords.add(value);
  gesture.driver.assertTypable(value, chosen);
  const name = nameOf(gesture.outcome.element);

  let [screen, field]: [NativeScreen, Widget | undefined] = [first, chosen];
  if (!chosen.focused || !chosen.enabled) {
    const point = aim(first, chosen);
    await gesture.touch((driver, attempt) => driver.tap(attempt, point));
    ({ screen } = await gesture.settle());
    field = sameField(first, chosen, screen);
  }
  if (!field || field.focused === false) {
    const message = `The ${name} was tapped and did not take the focus, so nothing was typed. Look at what the tap opened.`;
    throw new TillerError('target_not_focusable', message);
  }
  const focused = field;
  await gesture
    .touch((driver, attempt) => driver.setText(attempt, focused, value))
    .catch((error) => {
      // The server's own message quotes the text.
      if (!(error instanceof DriverError && focused.password)) throw error;
      throw new TillerError(error.code, `The ${name} refused the text (${error.reason}).`, error.details);
    });
  const { screen: after } = await gesture.settle();
  if (hostPasswords.has(value)) gesture.attempt.secret = true;
  const filled = sameField(screen, field, after);
  if (filled) gesture.outcome.element = mentionOf(after, filled);
  const warning = checkArrival(name, value, field, filled);
  if (warning) gesture.warnings.push(warning);
}

async function fieldFor(gesture: GestureRun, action: TouchOf<'inputText' | 'typeAt'>) {
  if (action.action === 'typeAt') {
    const screen = await gesture.look();
    const focus = action.at ? undefined : await gesture.driver.focus?.(gesture.attempt.deadline);
    const at = focus ? pointIn(focus) : action.at;
    const widget = screen.nodes.findLast((it) => isField(it) && (at ? holds(it.bounds, at) : it.focused));
    if (widget) return { screen, widget };
    const why = action.at ? 'No field lies at that point' : 'No field has the focus';
    const candidates = screen.nodes.filter(isField).map((it) => mentionOf(screen, it));
    throw untouched('target_not_found', `${why}, and nothing was typed. Give a selector.`, { candidates });
  }
  const { screen, widget } = await gesture.find(action.selector);
  // Frameworks often put the id or the label on a wrapper.
  const [only, another] = [...walk(widget)].filter((it) => isField(it) && screen.isShown(it));
  if (only && (only === widget || !another)) return { screen, widget: only };
  throw untouched('target_not_editable', `The ${nameOf(mentionOf(screen, widget))} is no text field.`);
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

/** Throws if the field holds something else, and gives a warning if it can't be told to hold just that. */
function checkArrival(name: string, typed: string, before: Widget, field: Widget | undefined): Warning | undefined {
  const unverified = (why: string) => ({
    code: 'input_unverified',
    message: `The text was typed, and could not be read back: ${why}`,
  });
  if (!field) return unverified('the field has left the screen.');
  const { value: actual, password } = field;
  if (sameText(actual, typed)) return undefined;
  if (password) {
    // A phone shows the last character for a moment.
    if (actual === '') return unverified('the password field shows nothing.');
    const lengths = [typed.length, [...typed].length];
    if (BULLETS.test(actual.slice(0, -1) || '•') && lengths.includes([...actual].length)) return undefined;
  } else if (isReformatted(actual, typed)) {
    const message = `The app reformatted the text as ${JSON.stringify(shorten(actual, 200))}.`;
    return { code: 'input_reformatted', message };
  }
  // Older Androids give an empty field's hint as its text.
  if (typed === '' && field.placeholder === '' && !before.value.startsWith(actual))
    return unverified(
      `it shows ${password ? 'something' : JSON.stringify(shorten(actual, 200))}, which may be its hint.`,
    );
  const holding = password ? 'something else' : JSON.stringify(shorten(actual, 200));
  const message = `The text was typed, and the ${name} now holds ${holding}. The app or its keyboard changed it.`;
  throw new TillerError('input_mismatch', message, password ? {} : { actual: shorten(actual, 200) });
}
