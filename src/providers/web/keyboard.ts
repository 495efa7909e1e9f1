import type { ActionOf } from '../../apps/model/actions.ts';
import { nameOf } from '../../apps/model/node.ts';
import { reobserve } from '../../apps/model/refusals.ts';
import type { Selector } from '../../apps/model/selector.ts';
import { isCharacter } from '../../apps/model/text.ts';
import { keyEvents } from '../../browser/keys.ts';
import { TillerError } from '../../core/errors.ts';
import { DocumentGone } from './document.ts';
import type { Located } from './locate.ts';
import type { TabAction } from './tab-action.ts';

export async function pressKeys(call: TabAction, chords: readonly string[]): Promise<void> {
  for (const event of chords.flatMap(keyEvents)) await call.input('typing', 'Input.dispatchKeyEvent', event);
}

/** The one element that matches, once it is in view, uncovered and enabled. */
export async function reach(call: TabAction, selector: Selector): Promise<Located> {
  const located = await call.locate(selector);
  await call.aim(located, { enabled: true });
  return located;
}

/** Types into the held element, and into nothing else if the focus is taken from it meanwhile. */
export async function guarded(call: TabAction, located: Located, type: () => Promise<unknown>): Promise<void> {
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

/** A page that left because of the input has taken it. */
export const ifGone = <T>(error: unknown, wanted: T) =>
  error instanceof DocumentGone ? wanted : Promise.reject(error);
