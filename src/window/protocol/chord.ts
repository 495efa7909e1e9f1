const MODIFIERS = ['ctrl', 'alt', 'shift', 'cmd'] as const;

const MODIFIER_ALIASES = { control: 'ctrl', option: 'alt', meta: 'cmd', super: 'cmd' };
const KEY_ALIASES = { esc: 'escape', return: 'enter', ' ': 'space', plus: '=' };
const ALIASES = new Map(Object.entries({ ...MODIFIER_ALIASES, ...KEY_ALIASES }));

const KEY =
  /^(?:[a-z0-9`=[\]\\;',./-]|f(?:[1-9]|1\d)|enter|tab|escape|space|backspace|delete|insert|home|end|pageup|pagedown|up|down|left|right)$/;

/** A chord in the one spelling that is compared: `ctrl+shift+k`. Undefined when it names no key. */
export function normalChord(given: string): string | undefined {
  const names = given
    .toLowerCase()
    .split('+')
    .map((name) => ALIASES.get(name) ?? name.trim().replace(/^arrow/, ''));
  const key = names.pop() ?? '';
  const held = MODIFIERS.filter((modifier) => names.includes(modifier));
  return KEY.test(key) && held.length === new Set(names).size ? [...held, key].join('+') : undefined;
}

/** An action's name, and what follows its first colon. */
export function splitAction(action: string): [name: string, argument: string | undefined] {
  const colon = action.indexOf(':');
  return colon < 0 ? [action, undefined] : [action.slice(0, colon), action.slice(colon + 1)];
}
