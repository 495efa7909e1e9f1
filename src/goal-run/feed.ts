import { Emitter } from '../core/emitter.ts';

/** An agent may print faster than the person's terminal takes it. Its session keeps the whole. */
const MAX_UNREAD_LENGTH = 256 * 1024;

/** What a run has to show that its command line hasn't fetched yet. */
export class Feed {
  readonly changed = new Emitter();
  rounds = 0;
  #unread = '';

  get hasNews(): boolean {
    return this.#unread !== '';
  }

  say(message: string): void {
    this.#add(`tiller: ${message}\n`);
  }

  /** For the words of an agent or a check, which are set off so that they can't pass for Tiller's. */
  readonly quote = (text: string): void => this.#add(`${text.trimEnd().replace(/^/gm, '  │ ')}\n`);

  take(): string {
    const text = this.#unread;
    this.#unread = '';
    return text;
  }

  #add(text: string): void {
    this.#unread = (this.#unread + text.replace(/[^\P{Cc}\n\t]/gu, '')).slice(-MAX_UNREAD_LENGTH);
    this.changed.fire();
  }
}
