import type { Origin } from '../../core/caller.ts';

const MAX_KEPT_LENGTH = 64 * 1024;

/** One escape sequence, one control character, or a run of text. */
const TOKEN = /\x1b(?:\[[0-?]*[ -/]*[@-~]|O.|.)?|[\0-\x1f\x7f]|[^\0-\x1f\x7f]+/gs;

/** Keys that bring back an earlier line, or text that was cut. */
const RECALL = /^(?:\x1b[[O]A|[\x10\x12\x19])$/;

/** The line that has been typed and not yet entered, as far as keystrokes can tell. */
export class Draft {
  #text = '';
  #recalled = false;
  #pasting = false;
  #author: Origin | undefined;
  #certain = false;

  get text(): string {
    return this.#text;
  }

  /** Undefined when the line is empty. A line that the person has touched stays theirs. */
  get author(): Origin | undefined {
    return this.#text || this.#recalled ? this.#author : undefined;
  }

  /** False when the keys went to a program, which may have acted on them without waiting for Enter. */
  get certain(): boolean {
    return this.#certain;
  }

  doubt(): void {
    this.#certain = false;
  }

  clear(): void {
    this.#text = '';
    this.#recalled = false;
  }

  /** Returns true when the input enters a line. */
  type(input: string, origin: Origin, atPrompt: boolean): boolean {
    if (atPrompt && !this.#certain && !this.#text) this.#recalled = false;
    this.#certain = atPrompt;
    let entered = false;
    for (const [token] of input.matchAll(TOKEN)) {
      if (this.author !== 'person') this.#author = origin;
      if (token === '\x1b[200~' || token === '\x1b[201~') {
        this.#pasting = token === '\x1b[200~';
      } else if (token === '\x03') {
        this.#pasting = false;
        this.clear();
      } else if (this.#pasting || (token >= ' ' && token !== '\x7f')) {
        this.#text = (this.#text + token).slice(-MAX_KEPT_LENGTH);
      } else if (token === '\r' || token === '\n') {
        entered = true;
        this.clear();
      } else {
        this.#edit(token);
      }
    }
    return entered;
  }

  #edit(key: string): void {
    if (key === '\x15') this.clear();
    else if (key === '\x7f' || key === '\b') this.#text = [...this.#text].slice(0, -1).join('');
    else if (key === '\x17') this.#text = this.#text.trimEnd().slice(0, this.#text.trimEnd().lastIndexOf(' ') + 1);
    else if (RECALL.test(key)) this.#recalled = true;
  }
}
