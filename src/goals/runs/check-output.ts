import { messageOf } from '../../core/errors.ts';
import { LF } from '../../terminal/output/bytes.ts';
import { plainText } from '../../terminal/output/text-page.ts';
import { Pattern } from '../../terminal/pattern.ts';

/** This much of the start of a check's output is kept, and as much of its end. */
const KEPT_BYTES = 2 * 1024 * 1024;

/** What a check prints. The middle of a long output is searched as it passes, and then let go. */
export class CheckOutput {
  /** The start, once the middle has been cut. */
  #head: Buffer | undefined;
  #rest: Buffer[] = [];
  #restBytes = 0;
  #hasMatched = false;
  #failure: string | undefined;

  constructor(private readonly pattern: string | undefined) {}

  add(bytes: Buffer): void {
    this.#rest.push(bytes);
    this.#restBytes += bytes.length;
    if (this.#restBytes > KEPT_BYTES * 3) this.#dropMiddle();
  }

  text(): string {
    return plainText(Buffer.concat(this.#head ? [this.#head, Buffer.from('\n…\n'), ...this.#rest] : this.#rest));
  }

  /** Why the output doesn't pass, or null. `text` is what was kept of it at its end. */
  mismatch(text: string): string | null {
    this.#search(() => text);
    if (this.pattern === undefined || this.#hasMatched) return null;
    return this.#failure ? `could not be judged: ${this.#failure}` : `printed nothing that matches /${this.pattern}/`;
  }

  /** Cuts are made at line ends where there are any, so that `^` and `$` don't match at a cut. */
  #dropMiddle(): void {
    const passing = Buffer.concat(this.#rest);
    this.#search(() => plainText(passing.subarray(0, passing.lastIndexOf(LF) + 1 || undefined)));
    this.#head ??= passing.subarray(0, KEPT_BYTES);
    const end = passing.subarray(-KEPT_BYTES);
    const kept = end.subarray(end.subarray(0, KEPT_BYTES / 2).indexOf(LF) + 1);
    [this.#rest, this.#restBytes] = [[kept], kept.length];
  }

  #search(text: () => string): void {
    if (this.pattern === undefined || this.#hasMatched || this.#failure) return;
    try {
      this.#hasMatched = new Pattern(this.pattern, 'output_matches').test(text());
    } catch (error) {
      this.#failure = messageOf(error);
    }
  }
}
