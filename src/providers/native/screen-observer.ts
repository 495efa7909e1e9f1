import { randomInt } from 'node:crypto';
import type { Deadline } from '../../core/deadline.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import type { PhoneDriver } from './driver.ts';
import { NativeScreen } from './screen.ts';
import { nameOfWidget, positionOf, type Widget, walk } from './widget.ts';

/** When to ask the system again which app is in front. It costs a round trip to the device. */
type Recheck = 'always' | 'ifChanged' | 'ifRebuilt';

const OUTLINES: Record<Exclude<Recheck, 'always'>, (widget: Widget) => unknown> = {
  ifRebuilt: ({ app, kind, id, children }) => [app, kind, id, children.length],
  ifChanged: ({ parent: _, children, ...facts }) => [facts, children.length],
};

/** Reads one phone's screen, a reading at a time, and keeps its references. */
export class ScreenObserver {
  latest: NativeScreen | undefined;
  readonly #queue = new SerialQueue();
  /** Another host's references, from before a restart, are nobody's here. */
  readonly #prefix = Array.from({ length: 3 }, () => String.fromCharCode(97 + randomInt(26))).join('');
  #refs = new Map<string, string>();
  #refCount = 0;
  /** The password fields of one window, and what each was last seen to show. */
  #passwords = { window: '', fields: new Map<string, string | undefined>() };

  constructor(readonly driver: PhoneDriver) {}

  read(deadline: Deadline, recheck: Recheck = 'always'): Promise<NativeScreen> {
    return this.#queue.run(deadline, async () => {
      deadline.step('reading the screen');
      const known = this.latest?.reading;
      const findSame = (windows: Widget[]) => {
        if (!known || recheck === 'always') return undefined;
        const outline = (all: Widget[]) => JSON.stringify(all.map((it) => [...walk(it)].map(OUTLINES[recheck])));
        return outline(windows) === outline(known.windows) ? known : undefined;
      };
      try {
        this.latest = new NativeScreen(await this.driver.read(deadline, findSame));
      } catch (error) {
        this.forget();
        throw error;
      }
      this.#assignRefs(this.latest);
      this.#noticePasswords(this.latest);
      return this.latest;
    });
  }

  /** For when the screen may have changed unseen. */
  forget(): void {
    this.latest = undefined;
    this.#refs.clear();
  }

  /**
   * A phone's tree gives its elements no identity. So a reference lasts only while every reading has the same thing in
   * the same position, under the same words, and is never given out again.
   */
  #assignRefs(screen: NativeScreen): void {
    const earlier = this.#refs;
    this.#refs = new Map();
    let [title, above] = ['', ''];
    for (const node of screen.nodes) {
      const row = screen.rowOf(node);
      const name = node.role === 'input' ? '' : nameOfWidget(node);
      const context = row ? screen.wordsIn(row) : [title, above];
      let meaning = JSON.stringify([screen.reading.front.window, positionOf(node), name, context]);
      while (this.#refs.has(meaning)) meaning += '+';
      const ref = earlier.get(meaning) ?? `${this.#prefix}${++this.#refCount}`;
      this.#refs.set(meaning, ref);
      screen.refs.set(node, ref);
      if (screen.fact(node, 'role') !== 'text') continue;
      // A clock or a counter above a button doesn't change what the button means.
      above = name.replace(/\d+/g, '');
      title ||= above;
    }
  }

  /** A Show button makes a password field a plain one. Its text stays a secret, whoever typed it. */
  #noticePasswords({ elements, reading: { front } }: NativeScreen): void {
    if (front.window !== this.#passwords.window) this.#passwords = { window: front.window, fields: new Map() };
    const known = this.#passwords.fields;
    const fields = elements.filter(({ role }) => role === 'input');
    const keys = fields.map(({ id, label, placeholder }) => [id, label, placeholder].join('\n'));
    for (const [index, { value, password }] of fields.entries()) {
      const key = keys[index] ?? '';
      // A field with no name of its own can't be known again.
      if (key.trim() === '' || keys.indexOf(key) !== keys.lastIndexOf(key)) continue;
      if (!password && !known.has(key)) continue;
      const shown = known.get(key);
      const isNew = !password && value !== '' && value !== shown;
      if (isNew) hostPasswords.add(value, shown && value.startsWith(shown) ? shown : undefined);
      known.set(key, password ? undefined : value);
    }
  }
}
