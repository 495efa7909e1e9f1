import { messageOf } from '../core/errors.ts';
import { LF } from '../terminal/output/bytes.ts';
import { plainText } from '../terminal/output/text-page.ts';
import { Pattern } from '../terminal/pattern.ts';

/** This much of the start of a check's output is kept, and as much of its end. */
const KEPT_BYTES = 2 * 1024 * 1024;

/** What a check prints. The middle of a long output is searched as it passes, and then let go. */
export class CheckOutput {
  readonly #head: Buffer[] = [];
  #tail: Buffer[] = [];
  #headBytes = 0;
  #tailBytes = 0;
  #isCut = false;
  #hasMatched = false;
  #failure: string | undefined;
  #text: string | undefined;

  constructor(private readonly pattern: string | undefined) {}

  add(bytes: Buffer): void {
    if (this.#headBytes < KEPT_BYTES) {
      this.#head.push(bytes);
      this.#headBytes += bytes.length;
      return;
    }
    this.#tail.push(bytes);
    this.#tailBytes += bytes.length;
    if (this.#tailBytes > KEPT_BYTES * 2) this.#dropMiddle();
  }

  /** Call it once the check has ended. */
  text(): string {
    this.#text ??= plainText(Buffer.concat([...this.#head, Buffer.from(this.#isCut ? '\n…\n' : ''), ...this.#tail]));
    return this.#text;
  }

  /** Why the output doesn't pass, or null. */
  mismatch(): string | null {
    this.#search(() => this.text());
    if (this.pattern === undefined || this.#hasMatched) return null;
    return this.#failure ? `could not be judged: ${this.#failure}` : `printed nothing that matches /${this.pattern}/`;
  }

  /** Cuts are made at line ends where there are any, so that `^` and `$` don't match at a cut. */
  #dropMiddle(): void {
    const passing = Buffer.concat(this.#isCut ? this.#tail : [...this.#head, ...this.#tail]);
    this.#search(() => plainText(passing.subarray(0, passing.lastIndexOf(LF) + 1 || undefined)));
    const end = passing.subarray(-KEPT_BYTES);
    const kept = end.subarray(end.subarray(0, KEPT_BYTES / 2).indexOf(LF) + 1);
    [this.#tail, this.#tailBytes, this.#isCut] = [[kept], kept.length, true];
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
