import { randomInt } from 'node:crypto';
import type { NativeScreen } from './screen.ts';
import { nameOfWidget, type Widget } from './widget.ts';

/**
 * A phone's tree gives its elements no identity. So a reference lasts only while every reading has the same thing in the
 * same position, under the same words, and is never given out again.
 */
export class Refs {
  /** Another host's references, from before a restart, are nobody's here. */
  readonly #prefix = Array.from({ length: 3 }, () => String.fromCharCode(97 + randomInt(26))).join('');
  #alive = new Map<string, string>();
  #count = 0;

  assign(screen: NativeScreen): void {
    const alive = new Map<string, string>();
    let [title, above] = ['', ''];
    for (const node of screen.nodes) {
      const row = screen.rowOf(node);
      const name = node.role === 'input' ? '' : nameOfWidget(node);
      const context = row ? screen.wordsIn(row) : [title, above];
      let meaning = JSON.stringify([screen.reading.front.window, positionOf(node), name, context]);
      while (alive.has(meaning)) meaning += '+';
      const ref = this.#alive.get(meaning) ?? `${this.#prefix}${++this.#count}`;
      alive.set(meaning, ref);
      screen.refs.set(node, ref);
      if (screen.fact(node, 'role') !== 'text') continue;
      // A clock or a counter above a button doesn't change what the button means.
      above = name.replace(/\d+/g, '');
      title ||= above;
    }
    this.#alive = alive;
  }

  /** For when the screen may have changed unseen. */
  forget(): void {
    this.#alive.clear();
  }
}

export const positionOf = ({ kind, id, bounds }: Widget) => `${kind}#${id}@${bounds.left},${bounds.top}`;
