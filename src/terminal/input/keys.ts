import { invalidArgument } from '../../core/errors.ts';

const PLAIN_KEYS = { enter: '\r', return: '\r', tab: '\t', escape: '\x1b', esc: '\x1b', space: ' ', backspace: '\x7f' };

/** Keys that xterm sends as a letter. */
const CURSOR_KEYS = { up: 'A', down: 'B', right: 'C', left: 'D', home: 'H', end: 'F' };
const LOW_FUNCTION_KEYS = { f1: 'P', f2: 'Q', f3: 'R', f4: 'S' };

/** Keys that xterm sends as a number and a tilde. */
const EDITING_KEYS = { insert: 2, delete: 3, pageup: 5, pagedown: 6 };
const HIGH_FUNCTION_KEYS = { f5: 15, f6: 17, f7: 18, f8: 19, f9: 20, f10: 21, f11: 23, f12: 24 };

const KEY_HELP =
  'Use one character, or Enter, Tab, Escape, Space, Backspace, Delete, Insert, Up, Down, Left, Right, Home, End, ' +
  'PageUp, PageDown or F1 to F12, after any of ctrl+, alt+ and shift+. Words go in text.';

/** What a terminal sends for a key such as `ctrl+c` or `Down`. */
export function encodeKey(key: string, applicationKeys: boolean): string {
  const [, prefixes = '', base = ''] = /^((?:(?:ctrl|control|alt|meta|shift)[+-])*)(.+)$/is.exec(key) ?? [];
  const held = {
    ctrl: /ctrl|control/i.test(prefixes),
    alt: /alt|meta/i.test(prefixes),
    shift: /shift/i.test(prefixes),
  };
  const name = base.toLowerCase().replace(/^arrow/, '');
  const own = <T>(table: Record<string, T>) => (Object.hasOwn(table, name) ? table[name] : undefined);
  const modifiers = 1 + Number(held.shift) + Number(held.alt) * 2 + Number(held.ctrl) * 4;

  const letter = own(CURSOR_KEYS) ?? own(LOW_FUNCTION_KEYS);
  if (letter && modifiers > 1) return `\x1b[1;${modifiers}${letter}`;
  if (letter) return `\x1b${applicationKeys || own(LOW_FUNCTION_KEYS) ? 'O' : '['}${letter}`;
  const number = own(EDITING_KEYS) ?? own(HIGH_FUNCTION_KEYS);
  if (number) return `\x1b[${number}${modifiers > 1 ? `;${modifiers}` : ''}~`;
  if (name === 'tab' && held.shift) return '\x1b[Z';

  let character = own(PLAIN_KEYS) ?? ([...base].length === 1 ? base : undefined);
  if (character && held.shift) character = character.toUpperCase();
  if (character && held.ctrl) character = controlCharacter(character);
  if (character === undefined) throw invalidArgument('keys', `${JSON.stringify(key)} is not a key. ${KEY_HELP}`);
  return held.alt ? `\x1b${character}` : character;
}

function controlCharacter(character: string): string | undefined {
  if (character === ' ') return '\0';
  if (character === '\x7f') return '\b';
  return /^[@-_a-z]$/.test(character) ? String.fromCharCode(character.charCodeAt(0) & 0x1f) : undefined;
}
