import type { Origin } from '../../core/caller.ts';

const MAX_KEPT_LENGTH = 1024 * 1024;

export const BEGIN_PASTE = '\x1b[200~';
export const END_PASTE = '\x1b[201~';

/** One escape sequence, one control character, or a run of text. */
const TOKEN = /\x1b(?:\[[0-?]*[ -/]*[@-~]|O.|.)?|[\0-\x1f\x7f]|[^\0-\x1f\x7f]+/gs;

/** Keys that bring back an earlier line, or text that was cut. */
const RECALL = /^(?:\x1b[[O]A|[\x10\x12\x19])$/;

const isText = (token: string) => token >= ' ' && token !== '\x7f';

export function holdsText(input: string): boolean {
  return [...input.matchAll(TOKEN)].some(([token]) => isText(token));
}

/** The line that has been typed and not yet entered, as far as keystrokes can tell. */
export class LineDraft {
  text = '';
  #recalled = false;
  /** A key was pressed whose effect only the line editor knows, so the line may differ from `text`. */
  edited = false;
  #pasting = false;
  #author: Origin | undefined;
  /** False when the keys went to a program, which may have acted on them without waiting for Enter. */
  certain = false;

  /** Undefined when the line is empty. A line that the person has touched stays theirs. */
  get author(): Origin | undefined {
    return this.text || this.#recalled ? this.#author : undefined;
  }

  doubt(): void {
    this.certain = false;
  }

  clear(): void {
    this.text = '';
    this.#recalled = false;
    this.edited = false;
  }

  /** What typing this would enter, and what it would leave unsent. */
  preview(input: string): { lines: string[]; unsent: string } {
    const copy = new LineDraft();
    copy.text = this.text;
    copy.#pasting = this.#pasting;
    return { lines: copy.type(input, 'agent', true), unsent: copy.text };
  }

  /** Returns the lines that the input enters. */
  type(input: string, origin: Origin, atPrompt: boolean): string[] {
    if (atPrompt && !this.certain && !this.text) this.clear();
    this.certain = atPrompt;
    const entered: string[] = [];
    for (const [token] of input.matchAll(TOKEN)) {
      if (this.author !== 'person') this.#author = origin;
      if (token === BEGIN_PASTE || token === END_PASTE) {
        this.#pasting = token === BEGIN_PASTE;
      } else if (token === '\x03') {
        this.#pasting = false;
        this.clear();
      } else if (this.#pasting || isText(token)) {
        if (this.text.length < MAX_KEPT_LENGTH) this.text += token === '\r' ? '\n' : token;
      } else if (token === '\r' || token === '\n') {
        entered.push(this.text);
        this.clear();
      } else {
        this.#edit(token);
      }
    }
    return entered;
  }

  #edit(key: string): void {
    if (key === '\x15') this.clear();
    else if (key === '\x7f' || key === '\b') this.text = this.text.replace(/.$/su, '');
    else if (key === '\x17') this.text = this.text.trimEnd().slice(0, this.text.trimEnd().lastIndexOf(' ') + 1);
    else this.edited = true;
    if (RECALL.test(key)) this.#recalled = true;
  }
}
