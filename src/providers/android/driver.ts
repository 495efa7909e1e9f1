import type { Attempt } from '../../apps/model/attempt.ts';
import type { Point } from '../../apps/model/geometry.ts';
import type { Deadline } from '../../core/deadline.ts';
import { hasCode, TillerError } from '../../core/errors.ts';
import type { FindSame, PhoneDriver } from '../native/driver.ts';
import { elementId, fingerActions } from '../native/webdriver.ts';
import { KEYBOARD, type ScreenDump, type Widget } from '../native/widget.ts';
import { unreadable } from '../native/xml.ts';
import type { Helper } from './helper.ts';
import { type Hierarchy, parseHierarchy } from './hierarchy.ts';
import type { Phone } from './phone.ts';
import { sh } from './shell.ts';
import { assertAscii, dumpScreen, retype } from './stock.ts';
import { ASK_ACTIVITIES, ASK_WINDOWS, parseWindows, type WindowState } from './windows.ts';

const BACK = 4;

const hasKeyboard = ({ covers }: Pick<ScreenDump, 'covers'>) => covers.some(({ name }) => name === KEYBOARD);

/** An Android screen: through the helper where it is installed, and otherwise through the stock tools. */
export class AndroidDriver implements PhoneDriver {
  constructor(
    private readonly phone: Phone,
    private readonly helper: Helper,
  ) {}

  get readsSlowly(): boolean {
    return !this.helper.isInUse;
  }

  async read(deadline: Deadline, findSame?: FindSame): Promise<ScreenDump> {
    if (await this.helper.ready(deadline)) return this.#readByHelper(deadline, findSame);
    const dump = await dumpScreen(this.phone, deadline);
    if (dump) return combine(parseHierarchy(dump.xml), await this.windows(deadline, dump.windows));
    this.helper.reconsider();
    if (await this.helper.ready(deadline)) return this.#readByHelper(deadline);
    throw unreadable(
      'uiautomator was killed. Another tool, such as Appium or Maestro, is probably reading it: stop that.',
    );
  }

  /** The activity manager is asked only where the window manager names no app. */
  async windows(deadline: Deadline, answered?: string): Promise<WindowState> {
    const text = answered ?? (await this.phone.read(ASK_WINDOWS, deadline));
    const state = parseWindows(text);
    return state.front ? state : parseWindows(`${text}\n${await this.phone.read(ASK_ACTIVITIES, deadline)}`);
  }

  tap(attempt: Attempt, at: Point) {
    if (!this.helper.isInUse) return this.phone.change(attempt, 'tapping', sh`input tap ${at.x} ${at.y}`);
    return this.#post(attempt, 'tapping', '/appium/gestures/click', { offset: at });
  }

  stroke(attempt: Attempt, from: Point, to: Point, durationMs: number) {
    if (this.helper.isInUse) return this.#post(attempt, 'swiping', '/actions', fingerActions(from, to, durationMs));
    return this.phone.change(attempt, 'swiping', sh`input swipe ${[from.x, from.y, to.x, to.y, durationMs]}`);
  }

  pressKey(attempt: Attempt, keycode: number) {
    if (!this.helper.isInUse) return this.phone.change(attempt, 'pressing a key', sh`input keyevent ${keycode}`);
    return this.#post(attempt, 'pressing a key', '/appium/device/press_keycode', { keycode });
  }

  readonly back = (attempt: Attempt) => this.pressKey(attempt, BACK);
  readonly hideKeyboard = this.back;

  assertTypable(text: string): void {
    if (!this.helper.isInUse) assertAscii(text);
    else if (text.endsWith('\\n')) {
      const message =
        'The helper reads a last backslash and n as the Enter key, so nothing was typed. Add a space after them.';
      throw new TillerError('input_unsupported', message);
    }
  }

  async setText(attempt: Attempt, field: Widget, text: string) {
    if (!this.helper.isInUse) return retype(this.phone, attempt, field, text);
    // The helper's own active element is the first with the focus, and each window and many layouts have one.
    const search = { strategy: 'xpath', selector: focusedXpath(field) };
    const found = await this.helper.command('POST', '/elements', search, attempt.deadline);
    const id = elementId(Array.isArray(found) && found.length === 1 ? found[0] : undefined);
    if (text === '') return this.#post(attempt, 'clearing the field', `/element/${id}/clear`, {});
    return this.#post(attempt, 'typing', `/element/${id}/value`, { text, replace: true });
  }

  #post(attempt: Attempt, what: string, path: string, body: object) {
    return attempt.request(what, () => this.helper.command('POST', path, body, attempt.deadline));
  }

  async #readByHelper(deadline: Deadline, findSame?: FindSame): Promise<ScreenDump> {
    deadline.step('reading the screen');
    const source = async () => {
      const xml = await this.helper.command('GET', '/source', undefined, deadline).catch((error) => {
        throw hasCode(error, 'device_refused') ? unreadable(error.message) : error;
      });
      return parseHierarchy(String(xml), this.helper.keyboardApp);
    };
    const allWindows = (enableMultiWindows: boolean) =>
      this.helper.command('POST', '/appium/settings', { settings: { enableMultiWindows } }, deadline);
    let tree = await source();
    // Some devices list only the system's bars among their windows, and give the app when asked for the active one.
    if (tree.windows.length === 0) {
      await allWindows(false);
      tree = await source().finally(() => allWindows(true));
    }
    const known = findSame?.(tree.windows);
    if (known && hasKeyboard(known) === hasKeyboard(tree))
      return { ...tree, front: known.front, keyboardUp: known.keyboardUp };
    return combine(tree, await this.windows(deadline));
  }
}

function focusedXpath({ kind, id, password }: Widget): string {
  const facts = Object.entries({ focused: 'true', password: String(password), class: kind, 'resource-id': id });
  // XPath has no escape for a quote.
  const tests = facts.flatMap(([name, value]) => (value === '' || value.includes("'") ? [] : `@${name}='${value}'`));
  return `//*[${tests.join(' and ')}]`;
}

function combine(tree: Hierarchy, { front, keyboard, keyboardUp }: WindowState): ScreenDump {
  const [top] = tree.windows;
  if (!top) throw unreadable("it holds only the system's bars. Unlock the screen if it is off, and observe again.");
  const covers = keyboard && !hasKeyboard(tree) ? [...tree.covers, { name: KEYBOARD, bounds: keyboard }] : tree.covers;
  return {
    ...tree,
    covers,
    keyboardUp: keyboardUp || hasKeyboard(tree),
    front: front ?? { app: top.app || undefined, window: top.app, source: 'accessibility-tree' },
  };
}
