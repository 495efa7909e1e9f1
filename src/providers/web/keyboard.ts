import type { ActionOf } from '../../apps/model/actions.ts';
import { Answered } from '../../apps/model/attempt.ts';
import { nameOf } from '../../apps/model/node.ts';
import { reobserve } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { isCharacter, shorten } from '../../apps/model/text.ts';
import { keyEvents } from '../../browser/keys.ts';
import { TillerError } from '../../core/errors.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { judgeDifference, sameText } from '../read-back.ts';
import { DocumentGone } from './document.ts';
import type { Located } from './locate.ts';
import type { TabAction } from './tab-action.ts';

const MIN_WINDOW_LINES = 20;

async function pressKeys(attempt: TabAction, chords: readonly string[]): Promise<void> {
  for (const event of chords.flatMap(keyEvents)) {
    await attempt.send('typing', () => attempt.tab.session.send('Input.dispatchKeyEvent', event));
  }
}

/** The one element that matches, once it is in view, uncovered and enabled. */
async function reach(attempt: TabAction, selector: Selector): Promise<Located> {
  const located = await attempt.locate(selector);
  await attempt.aim(located, { enabled: true });
  return located;
}

/** Types into the held element, and into nothing else if the focus is taken from it meanwhile. */
async function guarded(attempt: TabAction, located: Located, type: () => Promise<unknown>): Promise<void> {
  await attempt.arm(located, 'keys');
  const landed = located.document.ask('landed', {}).catch(() => false);
  await type();
  const stopped = attempt.disarm();
  if (await attempt.wait(landed)) return;
  if (!(await attempt.wait(stopped))) {
    throw new TillerError('input_unconfirmed', 'The keys were sent, and the page did not show where they landed.');
  }
  attempt.retract();
  throw reobserve(`The page took the keyboard from the ${nameOf(located.element)}.`);
}

export async function pressKey(attempt: TabAction, { selector, key }: ActionOf<'pressKey'>): Promise<void> {
  keyEvents(key);
  if (!selector) {
    attempt.document = await attempt.tab.top(attempt.deadline);
    const answers = isCharacter(key) ? await attempt.tab.askEach('isInPassword', attempt.deadline) : [];
    if (answers.includes(true)) attempt.outcome.secret = true;
    return pressKeys(attempt, [key]);
  }
  const located = await reach(attempt, selector);
  const { secret } = await attempt.ask(located.document, 'focus', {});
  if (secret && isCharacter(key)) attempt.outcome.secret = true;
  await guarded(attempt, located, () => pressKeys(attempt, [key]));
}

export async function inputText(attempt: TabAction, { selector, value, keystrokes }: ActionOf<'inputText'>) {
  const located = await reach(attempt, selector);
  const { document, element } = located;
  const { secret, picked, isEmpty } = await attempt.ask(document, 'focus', { value });
  if (secret) attempt.outcome.secret = true;
  if (secret) hostPasswords.add(value);
  const insert = () => attempt.send('typing', () => attempt.tab.session.send('Input.insertText', { text: value }));
  const keys = value === '' ? ['Delete'] : keystrokes && [...value.replaceAll('\r', '')];
  if (picked) await attempt.send('setting the field', () => document.ask('assign', { value }));
  else if (value === '' && isEmpty) await attempt.send('clearing the field', async () => {});
  else await guarded(attempt, located, keys ? () => pressKeys(attempt, keys) : insert);

  attempt.readBack = async () => {
    const actual = await attempt.ask(document, 'value', {}).catch(ifGone(value));
    if (!secret) attempt.outcome.element = { ...element, value: shorten(actual, 200) || undefined };
    if (sameText(actual, value)) return;
    if (isWindowOnto(actual, value))
      return attempt.warn('input_partly_read', 'The editor draws only some of its lines, and those are as typed.');
    const advice = 'The page changed or refused it; keystrokes:true suits fields that listen to keys.';
    judgeDifference(attempt, { name: nameOf(element), typed: value, actual, secret }, advice);
  };
}

export async function select(attempt: TabAction, { selector, value }: ActionOf<'select'>): Promise<void> {
  const { document } = await reach(attempt, selector);
  const options = [value].flat();
  await attempt.ask(document, 'choose', { options, trial: true });
  const wanted = await attempt.send('choosing', () => document.ask('choose', { options }));
  attempt.readBack = async () => {
    const actual = await attempt.ask(document, 'chosen', {}).catch(ifGone(wanted));
    attempt.outcome.result = { selected: actual };
    if (actual.join('\0') === wanted.join('\0')) return;
    throw new Answered('input_mismatch', 'The option was chosen, and the page put another in its place.', { actual });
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
