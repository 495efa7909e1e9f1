import { Cells, columnsOf } from './cells.ts';

interface Frame {
  text: string;
  /** The next frame hid all of it. */
  covered: boolean;
}

/**
 * One line, which a program may write many times over from its left edge. Where each frame hides the one before, as a
 * progress bar's do, the text is the last frame. Where one would leave remains of another, as the rows of a file with
 * CR line ends do, a terminal shows a mixture that nobody printed, so the frames become separate lines.
 */
export class LineRedraws {
  #cells = new Cells();
  /** Text written from the left edge that isn't in the cells yet. Most lines never need cells, which are slow. */
  #pending = '';
  #pendingColumns = 0;
  #earlier: Frame[] = [];
  #isEdited = false;

  /** `areSeparate` can be known from the start, where a long line of such frames goes on. */
  constructor(public areSeparate = false) {}

  get column(): number {
    return this.#pending ? widthOf(this.#pending) : this.#cells.column;
  }

  get isAtLeftEdge(): boolean {
    return !this.#pending && this.#cells.column === 0;
  }

  /** Whether the line is at least this long, and is still being written at its end. */
  hasGrownTo(length: number): boolean {
    const cells = this.#cells;
    return cells.length === 0 ? this.#pending.length >= length : cells.length >= length && cells.column >= cells.length;
  }

  /** The text that is new to the reader. */
  text(): string {
    if (this.#cells.length > 0) this.#endFrame();
    const last = this.#pending || this.#cells.text();
    if (!this.areSeparate) return last;
    const isRedrawn = ({ text, covered }: Frame, index: number) =>
      covered && looksLikeProgress(text, this.#earlier[index + 1]?.text ?? last);
    const shown = this.#earlier.filter((frame, index) => !isRedrawn(frame, index));
    return [...shown.map(({ text }) => text), last].join('\n');
  }

  markAsSeen(): void {
    this.edit().markAsSeen();
    this.#earlier = [];
  }

  /** A shell's line editor means what it leaves on the screen. */
  markAsPrompt(): void {
    this.#isEdited = true;
  }

  write(text: string): void {
    const cells = this.#cells;
    if (cells.column > 0 || this.#isEdited) {
      this.edit().write(text);
      return;
    }
    this.#pending += text;
    if (cells.length === 0) return;
    this.#pendingColumns += widthOf(text);
    if (this.#pendingColumns >= cells.length) this.#endFrame();
  }

  carriageReturn(screenColumns: number): void {
    this.#endFrame();
    this.#cells.carriageReturn(screenColumns);
  }

  moveTo(column: number): void {
    if (column < this.column) this.#endFrame();
    this.edit().moveTo(column);
  }

  /** The cells, for a program that erases or skips parts of the line, and so knows what it leaves there. */
  edit(): Cells {
    if (this.#pending) this.#cells.write(this.#pending);
    this.#pending = '';
    this.#pendingColumns = 0;
    return this.#cells;
  }

  #endFrame(): void {
    const frame = this.#pending;
    if (frame && this.#cells.length > 0) {
      const text = this.#cells.text();
      const covered = !this.#cells.showsFrom(this.#pendingColumns);
      // Blanks erase, and a line editor without marks moves its cursor by printing the prompt again.
      const isFrame = frame.trim() !== '' && (covered || !(frame.endsWith(' ') && text.startsWith(frame)));
      if (isFrame && text.trim()) this.#earlier.push({ text, covered });
      else if (!this.areSeparate) this.#earlier = [];
      if (isFrame && !covered) {
        this.areSeparate = true;
        this.#cells = new Cells();
      }
    }
    this.edit();
  }
}

function widthOf(text: string): number {
  let columns = 0;
  for (const character of text) columns += columnsOf(character);
  return columns;
}

/** Two frames with the same words, and no separator that would make them rows of a table. */
function looksLikeProgress(frame: string, next: string): boolean {
  const lettersOf = (text: string) => text.replace(/\P{L}/gu, '');
  return !/[,;\t]/.test(frame) && lettersOf(frame) === lettersOf(next);
}
