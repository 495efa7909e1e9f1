import type { ActionOf } from '../../apps/model/actions.ts';
import { nameOf } from '../../apps/model/node.ts';
import { shorten } from '../../apps/model/text.ts';
import { invalidArgument } from '../../core/errors.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { judgeDifference, sameText } from '../read-back.ts';
import type { TypingMethod } from './input-api.ts';
import { guarded, ifGone, pressKeys, reach } from './keyboard.ts';
import type { Located } from './locate.ts';
import { setRange, slide } from './slider.ts';
import type { TabAction } from './tab-action.ts';

/** Enough for the digits of a year, where each press takes one. */
const CLEARING_KEYS = Array<string>(4).fill('Delete');

/** xterm.js cuts a key's character to 16 bits, so the longer ones, such as emoji, are pasted. */
const TERMINAL_RUNS = /([\u{10000}-\u{10ffff}]+)|[^\u{10000}-\u{10ffff}]+/gu;

/** Key by key, a password would be captured as a message for each character, which no mask could find. */
const PASSWORD_RUNS = /(\P{Cc}+)|\p{Cc}+/gu;

const ADVICE: Partial<Record<TypingMethod['by'], string>> = {
  typing: 'The page changed or refused it; keystrokes:true suits fields that listen to keys.',
  sliding: 'Its keys bring it no nearer; drag it if it has a place between.',
};

/** Replaces the text of the selector's field. With no selector, inserts at the caret. */
export async function inputText(call: TabAction, { selector, value, keystrokes }: ActionOf<'inputText'>) {
  if (!selector && value === '') throw invalidArgument('value', 'is empty. To clear a field, give its selector.');
  const located = selector ? await reach(call, selector) : await call.locateFocus();
  const { document, element } = located;
  const { secret, ...method } = await call.ask(document, 'prepareTyping', value, selector ? 'replace' : 'insert');
  if (secret) call.outcome.secret = true;
  if (secret) for (const line of value.split(/[\r\n]+/)) hostPasswords.add(line);
  await enter(call, located, method, value, { keystrokes, secret });
  if (method.by === 'terminal') {
    if (!method.hasText) call.warn('input_unverified', 'The terminal is drawn on a canvas. A screenshot shows it.');
    return;
  }

  call.readBack = async () => {
    const taken = { actual: value, expected: value, doubt: undefined };
    const { actual, expected, doubt } = await call.ask(document, 'readTyped').catch((error) => ifGone(error, taken));
    if (!secret) call.outcome.element = { ...element, value: shorten(actual, 200) || undefined };
    if (doubt) return call.warn('input_unverified', `The text was typed, and could not be read back: ${doubt}`);
    if (sameText(actual, expected)) return;
    const advice = ADVICE[method.by] ?? 'The page changed or refused it.';
    // Outside a plain field there is no mask, and a space or a bracket that is lost is a loss.
    const isExact = method.by !== 'typing';
    judgeDifference(call.attempt, { name: nameOf(element), typed: expected, actual, secret, isExact }, advice);
  };
}

async function enter(
  call: TabAction,
  located: Located,
  method: TypingMethod,
  value: string,
  { keystrokes = false, secret = false },
) {
  const { document } = located;
  const press = (keys: readonly string[]) => guarded(call, located, () => pressKeys(call, keys));
  const paste = async (text: string) => {
    if (await call.send('pasting', () => document.ask('paste', text))) return;
    call.attempt.retract();
    // Inserted text would reach an EditContext with no event that the guard can stop.
    await press([...text]);
  };
  const lines = value.replace(/\r\n?/g, '\n');
  switch (method.by) {
    case 'assigning':
      if (method.isRange) return setRange(call, located, value);
      return call.send('setting the field', () => document.ask('assign', value));
    case 'sliding':
      return slide(call, located, Number(value));
    case 'terminal':
      for (const [run, isPasted] of lines.matchAll(secret ? PASSWORD_RUNS : TERMINAL_RUNS)) {
        await (isPasted ? paste(run) : press([...run].map((key) => (key === '\t' ? 'Tab' : key))));
        call.attempt.confirm();
      }
      return;
    case 'segments':
      for (const [index, piece] of method.pieces.entries()) {
        await call.ask(document, 'focusSegment', index);
        // The first letter chooses AM or PM, and the caret may then move on.
        await press(piece === '' ? CLEARING_KEYS : [...piece.replace(/^([ap])m$/i, '$1')]);
        call.attempt.confirm();
      }
      return;
  }
  if (value === '') return method.isEmpty ? call.send('clearing the field', async () => {}) : press(['Delete']);
  if (keystrokes) return press([...lines]);
  if (method.by === 'pasting') return paste(lines);
  await guarded(call, located, () => call.input('typing', 'Input.insertText', { text: value }));
}
