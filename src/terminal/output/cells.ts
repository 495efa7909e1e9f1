import { eastAsianWidth } from 'get-east-asian-width';

/** No real terminal is wider, so a cursor move can't make a line of megabytes out of a few bytes. */
const MAX_PADDING_COLUMN = 1000;
const MAX_SHIFTED_CELLS = 4096;

const ZERO_WIDTH = /^[\p{Mn}\p{Me}\p{Cf}]$/u;

/** Stands in the second cell of a wide character. */
const WIDE_TAIL = '';

export function columnsOf(character: string): number {
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x300) return 1;
  return ZERO_WIDTH.test(character) ? 0 : eastAsianWidth(code);
}

/** One line of a terminal that never wraps, as a program draws and redraws it. */
export class Cells {
  column = 0;
  /** Undefined is a cell that was never written, or was erased. */
  #cells: (string | undefined)[] = [];
  /** Cells before this one were drawn before the reader's cursor, and haven't changed since. */
  #firstNew = 0;

  get length(): number {
    return this.#cells.length;
  }

  /** The text that is new to the reader. */
  text(): string {
    let end = this.#cells.length;
    while (end > 0 && this.#cells[end - 1] === undefined) end--;
    let text = '';
    for (let index = this.#firstNew; index < end; index++) text += this.#cells[index] ?? ' ';
    return text;
  }

  /** Whether anything but blanks stands in this column or beyond it. */
  showsFrom(column: number): boolean {
    for (let index = this.#cells.length - 1; index >= column; index--) if (this.#cells[index]?.trim()) return true;
    return false;
  }

  markAsSeen(): void {
    this.#firstNew = this.column;
  }

  write(text: string): void {
    for (const character of text) {
      const columns = columnsOf(character);
      if (columns === 0 && this.#joinToPrevious(character)) continue;
      this.#put(character);
      if (columns === 2) this.#put(WIDE_TAIL);
    }
  }

  moveTo(column: number): void {
    this.column = Math.max(0, Math.min(column, Math.max(this.#cells.length, MAX_PADDING_COLUMN)));
  }

  /** Readline and zsh force a wrap at the screen's edge with a space and a return, which is no redraw. */
  carriageReturn(screenColumns: number): void {
    const column = this.column;
    const forcedWrap = column > 1 && column % screenColumns === 1 && this.#cells[column - 1] === ' ';
    this.column = forcedWrap ? column - 1 : 0;
  }

  erase(from: number, to: number): void {
    this.#splitAt(from);
    this.#splitAt(to);
    if (to >= this.#cells.length) this.#cells.length = Math.min(from, this.#cells.length);
    else this.#cells.fill(undefined, from, to);
  }

  delete(count: number): void {
    if (this.#cells.length >= MAX_SHIFTED_CELLS) return;
    this.#splitAt(this.column);
    this.#splitAt(this.column + count);
    this.#cells.splice(this.column, count);
  }

  insert(count: number): void {
    if (this.#cells.length + count >= MAX_SHIFTED_CELLS || this.column >= this.#cells.length) return;
    this.#splitAt(this.column);
    this.#cells.splice(this.column, 0, ...new Array<undefined>(count));
  }

  /** An edit whose edge falls inside a wide character erases both its halves. */
  #splitAt(column: number): void {
    if (this.#cells[column] === WIDE_TAIL) this.#cells.fill(undefined, column - 1, column + 1);
  }

  #put(content: string): void {
    const column = this.column++;
    // Writing over half of a wide character blanks its other half.
    if (content !== WIDE_TAIL && this.#cells[column] === WIDE_TAIL) this.#cells[column - 1] = ' ';
    if (this.#cells[column + 1] === WIDE_TAIL) this.#cells[column + 1] = ' ';
    this.#cells[column] = content;
    if (column < this.#firstNew) this.#firstNew = column;
  }

  #joinToPrevious(mark: string): boolean {
    const previous = this.column - (this.#cells[this.column - 1] === WIDE_TAIL ? 2 : 1);
    const content = this.#cells[previous];
    if (content === undefined) return false;
    this.#cells[previous] = content + mark;
    if (previous < this.#firstNew) this.#firstNew = previous;
    return true;
  }
}
