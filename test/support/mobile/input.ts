import { type Point, SCALE } from './app.ts';
import { type Command, exception, subcommands } from './command.ts';
import type { Device } from './device.ts';

const KEYS = { HOME: 3, BACK: 4, A: 29, TAB: 61, SPACE: 62, ENTER: 66, DEL: 67, ESCAPE: 111, FORWARD_DEL: 112 };
const MORE_KEYS = { CTRL_LEFT: 113, MOVE_HOME: 122, MOVE_END: 123 };
const CODES: Record<string, number> = { ...KEYS, ...MORE_KEYS };
const META_CTRL = 0x1000;

export const fromPixels = ({ x, y }: Point): Point => ({ x: x / SCALE, y: y / SCALE });

export function pressKey(device: Device, code: number, meta = 0): void {
  const app = device.listening;
  if (code === KEYS.HOME) {
    device.dialog?.dismiss();
    device.goHome();
  } else if (code === KEYS.BACK && device.dialog) device.dialog.dismiss();
  else if (!app) return;
  else if (code === KEYS.BACK && !app.back()) device.goHome();
  else if (code === KEYS.ESCAPE) app.keyboardUp = false;
  else if (code === KEYS.DEL) app.erase('backward');
  else if (code === KEYS.FORWARD_DEL) app.erase('forward');
  else if (code === KEYS.SPACE) app.type(' ');
  else if (code === KEYS.ENTER) app.enters++;
  else if (code === MORE_KEYS.MOVE_HOME) app.moveCursor(0);
  else if (code === MORE_KEYS.MOVE_END) app.moveCursor(Infinity);
  else if (code === KEYS.A && meta & META_CTRL) app.selectAll();
}

/** An unknown name is KEYCODE_UNKNOWN, and no error. */
const keyCode = (word: string) => CODES[word.replace(/^KEYCODE_/, '')] ?? (Number(word) || 0);

function point(command: string, words: string[]): Point {
  const [x, y] = words.map((word) => (word.trim() ? Number(word) : Number.NaN));
  if (x === undefined || y === undefined)
    throw exception(command, `IllegalArgumentException: Argument expected after "${words.at(-1) ?? command}"`);
  if (Number.isNaN(x + y)) throw exception(command, `NumberFormatException: For input string: "${words[0]}"`);
  return fromPixels({ x, y });
}

const actions = subcommands({
  tap: ({ device }, args) => void device.touch(point('tap', args)),
  swipe: ({ device }, args) =>
    void device.touch(point('swipe', args), point('swipe', args.slice(2)), Number(args[4] ?? 300)),
  // Any further arguments are dropped without a word.
  text({ device }, [text]) {
    if (text === undefined) throw exception('text', 'IllegalArgumentException: Argument expected after "text"');
    if (/[^\t\n -~]/.test(text)) throw exception('text', 'NullPointerException: Attempt to get length of null array');
    for (const part of text.replaceAll('%s', ' ').split(/([\t\n])/)) {
      if (part === '\n') pressKey(device, KEYS.ENTER);
      else if (part && part !== '\t') device.listening?.type(part);
    }
    return '';
  },
  keyevent({ device }, args) {
    for (const word of args) pressKey(device, keyCode(word));
    return '';
  },
  keycombination({ device }, args) {
    const codes = args.map(keyCode);
    for (const code of codes) pressKey(device, code, codes.includes(MORE_KEYS.CTRL_LEFT) ? META_CTRL : 0);
    return '';
  },
});

export const input: Command = (phone, args, call) =>
  actions(phone, ['touchscreen', 'keyboard'].includes(args[0] ?? '') ? args.slice(1) : args, call);
