import type { Protocol } from 'devtools-protocol';
import { invalidArgument } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';

type KeyEvent = Protocol.Input.DispatchKeyEventRequest;

export const MODIFIER_BITS = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };

type Modifier = keyof typeof MODIFIER_BITS;

const NAMED: Record<string, number> = {
  ...{ Backspace: 8, Tab: 9, Enter: 13, Shift: 16, Control: 17, Alt: 18, Escape: 27, Space: 32, Meta: 91 },
  ...{ PageUp: 33, PageDown: 34, End: 35, Home: 36, Insert: 45, Delete: 46 },
  ...{ ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 },
  ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 112 + index])),
};

const ARROWS = { left: 'ArrowLeft', right: 'ArrowRight', up: 'ArrowUp', down: 'ArrowDown' };
const SHORT_NAMES = new Map(
  Object.entries({ ctrl: 'Control', cmd: 'Meta', esc: 'Escape', return: 'Enter', option: 'Alt', ...ARROWS }),
);

/** A US keyboard: each key's two characters, its code and its number. */
const PUNCTUATION: (readonly [string, string, number])[] = [
  [';:', 'Semicolon', 186],
  ['=+', 'Equal', 187],
  [',<', 'Comma', 188],
  ['-_', 'Minus', 189],
  ['.>', 'Period', 190],
  ['/?', 'Slash', 191],
  ['`~', 'Backquote', 192],
  ['[{', 'BracketLeft', 219],
  ['\\|', 'Backslash', 220],
  [']}', 'BracketRight', 221],
  ['\'"', 'Quote', 222],
  ...[...')!@#$%^&*('].map((shifted, digit) => [`${digit}${shifted}`, `Digit${digit}`, 48 + digit] as const),
];

/** On a Mac these come from the menu bar, which synthetic keys pass by. */
const EDITING = new Map(Object.entries({ a: 'selectAll', c: 'copy', v: 'paste', x: 'cut', z: 'undo' }));

const isModifier = (name: string): name is Modifier => Object.hasOwn(MODIFIER_BITS, name);

function describeKey(name: string): Omit<KeyEvent, 'type'> {
  const number = NAMED[name];
  if (number !== undefined) {
    const text = name === 'Enter' ? '\r' : name === 'Space' ? ' ' : undefined;
    const code = isModifier(name) ? `${name}Left` : name;
    return { key: name === 'Space' ? ' ' : name, code, windowsVirtualKeyCode: number, text };
  }
  const upper = name.toUpperCase();
  const [, code, keyCode] = /^[a-z]$/i.test(name)
    ? [name, `Key${upper}`, upper.charCodeAt(0)]
    : (PUNCTUATION.find(([characters]) => characters.includes(name)) ?? []);
  return { key: name, code, windowsVirtualKeyCode: keyCode, text: name };
}

function keyNamed(given: string): string {
  if ([...given].length === 1) return { ' ': 'Space', '\n': 'Enter' }[given] ?? given;
  const names = Object.keys(NAMED);
  const name =
    SHORT_NAMES.get(given.toLowerCase()) ?? names.find((known) => known.toLowerCase() === given.toLowerCase());
  if (!name) throw invalidArgument('key', `there is no key ${given}.${suggest(given, names)}`);
  return name;
}

/** The events of pressing and releasing a key such as `Enter`, `é` or `Control+Shift+k`. */
export function keyEvents(chord: string): KeyEvent[] {
  const names = chord.split(/\+(?!$)/).map(keyNamed);
  const stray = names.slice(0, -1).find((name) => !isModifier(name));
  if (stray) throw invalidArgument('key', `${stray} is no modifier. Those are Alt, Control, Meta and Shift.`);
  let modifiers = 0;
  const downs = names.map((given): KeyEvent => {
    const name = modifiers & MODIFIER_BITS.Shift && /^[a-z]$/.test(given) ? given.toUpperCase() : given;
    const command = modifiers === MODIFIER_BITS.Meta ? EDITING.get(name) : undefined;
    if (isModifier(name)) modifiers |= MODIFIER_BITS[name];
    const { text, ...key } = describeKey(name);
    if (text !== undefined && (modifiers & ~MODIFIER_BITS.Shift) === 0)
      return { type: 'keyDown', ...key, text, modifiers };
    return { type: 'rawKeyDown', ...key, modifiers, commands: command ? [command] : undefined };
  });
  const ups = downs.toReversed().map(({ key = '', code, windowsVirtualKeyCode }): KeyEvent => {
    if (isModifier(key)) modifiers &= ~MODIFIER_BITS[key];
    return { type: 'keyUp', key, code, windowsVirtualKeyCode, modifiers };
  });
  return [...downs, ...ups];
}
