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

async function pressKeys(call: TabAction, chords: readonly string[]): Promise<void> {
  for (const event of chords.flatMap(keyEvents)) await call.input('typing', 'Input.dispatchKeyEvent', event);
}

/** The one element that matches, once it is in view, uncovered and enabled. */
async function reach(call: TabAction, selector: Selector): Promise<Located> {
  const located = await call.locate(selector);
  await call.aim(located, { enabled: true });
  return located;
}

/** Types into the held element, and into nothing else if the focus is taken from it meanwhile. */
async function guarded(call: TabAction, located: Located, type: () => Promise<unknown>): Promise<void> {
  await call.arm(located, 'keys');
  const landed = located.document.ask('landed').catch(() => false);
  await type();
  const stopped = call.disarm();
  if (await call.wait(landed)) return;
  if (!(await call.wait(stopped)))
    throw new TillerError('input_unconfirmed', 'The keys were sent, and the page did not show where they landed.');
  call.attempt.retract();
  throw reobserve(`The page took the keyboard from the ${nameOf(located.element)}.`);
}

export async function pressKey(call: TabAction, { selector, key }: ActionOf<'pressKey'>): Promise<void> {
  // A key that doesn't exist is refused before anything scrolls or takes the focus.
  keyEvents(key);
  if (!selector) {
    call.document = await call.top();
    const answers = isCharacter(key) ? await call.askEach('isInPassword') : [];
    if (answers.includes(true)) call.outcome.secret = true;
    return pressKeys(call, [key]);
  }
  const located = await reach(call, selector);
  const { secret } = await call.ask(located.document, 'focus');
  if (secret && isCharacter(key)) call.outcome.secret = true;
  await guarded(call, located, () => pressKeys(call, [key]));
}

export async function inputText(call: TabAction, { selector, value, keystrokes }: ActionOf<'inputText'>) {
  const located = await reach(call, selector);
  const { document, element } = located;
  const { secret, picked, isEmpty } = await call.ask(document, 'focus', value);
  if (secret) call.outcome.secret = true;
  if (secret) hostPasswords.add(value);
  const insert = () => call.input('typing', 'Input.insertText', { text: value });
  const keys = value === '' ? ['Delete'] : keystrokes && [...value.replaceAll('\r', '')];
  if (picked) await call.send('setting the field', () => document.ask('assign', value));
  else if (value === '' && isEmpty) await call.send('clearing the field', async () => {});
  else await guarded(call, located, keys ? () => pressKeys(call, keys) : insert);

  call.readBack = async () => {
    const actual = await call.ask(document, 'value').catch((error) => ifGone(error, value));
    if (!secret) call.outcome.element = { ...element, value: shorten(actual, 200) || undefined };
    if (sameText(actual, value)) return;
    if (isWindowOnto(actual, value))
      return call.warn('input_partly_read', 'The editor draws only some of its lines, and those are as typed.');
    const advice = 'The page changed or refused it; keystrokes:true suits fields that listen to keys.';
    judgeDifference(call.attempt, { name: nameOf(element), typed: value, actual, secret }, advice);
  };
}

export async function select(call: TabAction, { selector, value }: ActionOf<'select'>): Promise<void> {
  const { document } = await reach(call, selector);
  const options = [value].flat();
  await call.ask(document, 'choose', options, 'check');
  const wanted = await call.send('choosing', () => document.ask('choose', options, 'apply'));
  call.readBack = async () => {
    const actual = await call.ask(document, 'chosen').catch((error) => ifGone(error, wanted));
    call.outcome.result = { selected: actual };
    if (actual.join('\0') === wanted.join('\0')) return;
    throw new Answered('input_mismatch', 'The option was chosen, and the page put another in its place.', { actual });
  };
}

/** A page that left because of the input has taken it. */
const ifGone = <T>(error: unknown, wanted: T) => (error instanceof DocumentGone ? wanted : Promise.reject(error));

/** A code editor keeps only the lines around its view in the page, and these end where the caret is. */
function isWindowOnto(shown: string, whole: string): boolean {
  const [some = [], all = []] = [shown, whole].map((text) => text.split(/\r?\n/).filter((line) => line.trim()));
  const known = new Set(all);
  return some.length >= MIN_WINDOW_LINES && some.at(-1) === all.at(-1) && some.every((line) => known.has(line));
}
