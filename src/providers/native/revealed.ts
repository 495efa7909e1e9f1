import { hostPasswords } from '../../core/redaction/index.ts';
import type { NativeScreen } from './screen.ts';

/** A Show button makes a password field a plain one. This knows it still, whoever typed in it. */
export class RevealedPasswords {
  /** The password fields of the window in front, and what each was last seen to show. */
  readonly #fields = new Map<string, string | undefined>();
  #window: string | undefined;

  notice({ elements, reading: { front } }: NativeScreen): void {
    if (front.window !== this.#window) this.#fields.clear();
    this.#window = front.window;
    const fields = elements.filter(({ role }) => role === 'input');
    const keys = fields.map(({ id, label, placeholder }) => [id, label, placeholder].join('\n'));
    for (const [index, { value, password }] of fields.entries()) {
      const key = keys[index] ?? '';
      // A field with no name of its own can't be known again.
      if (key.trim() === '' || keys.indexOf(key) !== keys.lastIndexOf(key)) continue;
      const shown = this.#fields.get(key);
      if (!password && !this.#fields.has(key)) continue;
      const isNew = !password && value !== '' && value !== shown;
      if (isNew) hostPasswords.add(value, shown && value.startsWith(shown) ? shown : undefined);
      this.#fields.set(key, password ? undefined : value);
    }
  }
}
