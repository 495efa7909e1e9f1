import type { ActionOf } from '../../apps/model/actions.ts';
import { nameOf } from '../../apps/model/node.ts';
import { reobserve } from '../../apps/model/refusals.ts';
import { shorten } from '../../apps/model/text.ts';
import { isCharacter, isReformatted, sameText } from '../../apps/model/typed.ts';
import { keyEvents } from '../../browser/keys.ts';
import { TillerError } from '../../core/errors.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import type { Attempt } from './attempt.ts';
import { DocumentGone } from './document.ts';
import type { Located } from './locate.ts';

const MIN_WINDOW_LINES = 20;

async function pressKeys(attempt: Attempt, chords: readonly string[]): Promise<void> {
  for (const event of chords.flatMap(keyEvents)) {
    await attempt.send('typing', () => attempt.tab.session.send('Input.dispatchKeyEvent', event));
  }
}

/** Types into the held element, and into nothing else if the focus is taken from it meanwhile. */
async function guarded(attempt: Attempt, located: Located, type: () => Promise<unknown>): Promise<void> {
  await attempt.arm(located, 'keys');
  const landed = located.document.ask('landed', {}).catch(() => false);
  await type();
  const stopped = attempt.disarm();
  if (await attempt.wait(landed)) return;
  if (!(await attempt.wait(stopped))) {
    throw new TillerError('input_unconfirmed', 'The keys were sent, and the page did not show where they landed.');
  }
  attempt.stage = 'untouched';
  throw reobserve(`The page took the keyboard from the ${nameOf(located.element)}.`);
}

export async function pressKey(attempt: Attempt, { selector, key }: ActionOf<'pressKey'>): Promise<void> {
  keyEvents(key);
  if (!selector) {
    attempt.document = await attempt.tab.top(attempt.deadline);
    const answers = isCharacter(key) ? await attempt.tab.askEach('isInPassword', attempt.deadline) : [];
    if (answers.includes(true)) attempt.outcome.secret = true;
    return pressKeys(attempt, [key]);
  }
  const located = await attempt.locate(selector);
  await attempt.aim(located, { enabled: true });
  const { secret } = await attempt.ask(located.document, 'focus', {});
  if (secret && isCharacter(key)) attempt.outcome.secret = true;
  await guarded(attempt, located, () => pressKeys(attempt, [key]));
}

export async function inputText(
  attempt: Attempt,
  { selector, value, keystrokes }: ActionOf<'inputText'>,
): Promise<void> {
  const located = await attempt.locate(selector);
  const { document, element } = located;
  await attempt.aim(located, { enabled: true });
  const { secret, picked, isEmpty } = await attempt.ask(document, 'focus', { value });
  if (secret) attempt.outcome.secret = true;
  if (secret) hostPasswords.add(value);
  if (picked) await attempt.send('setting the field', () => document.ask('assign', { value }));
  else if (value === '' && isEmpty) await attempt.send('clearing the field', async () => {});
  else if (value === '') await guarded(attempt, located, () => pressKeys(attempt, ['Delete']));
  else if (keystrokes) await guarded(attempt, located, () => pressKeys(attempt, [...value.replaceAll('\r', '')]));
  else
    await guarded(attempt, located, () =>
      attempt.send('typing', () => attempt.tab.session.send('Input.insertText', { text: value })),
    );

  attempt.readBack = async () => {
    const actual = await attempt.ask(document, 'value', {}).catch(ifGone(value));
    if (!secret) attempt.outcome.element = { ...element, value: shorten(actual, 200) || undefined };
    if (sameText(actual, value)) return;
    if (isWindowOnto(actual, value)) {
      attempt.warnings.push({
        code: 'input_partly_read',
        message: 'The editor draws only some of its lines, and those are as typed.',
      });
      return;
    }
    const holds = secret ? 'something else' : JSON.stringify(shorten(actual, 200));
    if (isReformatted(actual, value) && !secret) {
      attempt.warnings.push({ code: 'input_reformatted', message: `The page reformatted the text as ${holds}.` });
      return;
    }
    const message = `The text was typed, and the ${nameOf(element)} now holds ${holds}. The page changed or refused it; keystrokes:true suits fields that listen to keys.`;
    throw attempt.failed('input_mismatch', message, secret ? {} : { actual: shorten(actual, 200) });
  };
}

export async function select(attempt: Attempt, { selector, value }: ActionOf<'select'>): Promise<void> {
  const located = await attempt.locate(selector);
  const { document } = located;
  await attempt.aim(located, { enabled: true });
  const options = [value].flat();
  await attempt.ask(document, 'choose', { options, trial: true });
  const wanted = await attempt.send('choosing', () => document.ask('choose', { options }));
  attempt.readBack = async () => {
    const actual = await attempt.ask(document, 'chosen', {}).catch(ifGone(wanted));
    attempt.outcome.result = { selected: actual };
    if (actual.join('\0') === wanted.join('\0')) return;
    throw attempt.failed('input_mismatch', 'The option was chosen, and the page put another in its place.', { actual });
  };
}

/** A page that left because of the input has taken it. */
const ifGone =
  <T>(wanted: T) =>
  (error: unknown) => {
    if (error instanceof DocumentGone) return wanted;
    throw error;
  };

/** A code editor keeps only the lines around its view in the page, and these end where the caret is. */
function isWindowOnto(shown: string, whole: string): boolean {
  const [some = [], all = []] = [shown, whole].map((text) => text.split(/\r?\n/).filter((line) => line.trim()));
  const known = new Set(all);
  return some.length >= MIN_WINDOW_LINES && some.at(-1) === all.at(-1) && some.every((line) => known.has(line));
}
