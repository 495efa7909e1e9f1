import { CR, LF } from './output/bytes.ts';
import { columnsOf } from './output/cells.ts';
import { type Line, renderLine } from './output/line.ts';
import type { Transcript } from './transcript.ts';

const PROMPT_LINE_BYTES = 4096;

/**
 * A command that runs from a file is started by typing a fixed line. This draws the real command over that line's
 * echo, so that the person and later readers see what ran. It only adds bytes, and erases nothing but that line.
 */
export class EchoLabel {
  readonly #label: string;
  #drawn = false;

  constructor(
    private readonly transcript: Transcript,
    private readonly typedLine: string,
    command: string,
  ) {
    this.#label = command
      .trimEnd()
      .replace(/[^\P{Cc}\t\n]/gu, '?')
      .replaceAll('\n', '\r\n');
  }

  /** Passes output on to the transcript, drawing the label before the line feed that ends the echo. */
  pass(bytes: Buffer): void {
    let passed = 0;
    for (let feed = bytes.indexOf(LF); feed !== -1 && !this.#drawn; feed = bytes.indexOf(LF, feed + 1)) {
      let lineEnd = feed;
      while (lineEnd > passed && bytes[lineEnd - 1] === CR) lineEnd--;
      this.transcript.append(bytes.subarray(passed, lineEnd));
      passed = lineEnd;
      this.#drawOverEcho();
    }
    this.transcript.append(bytes.subarray(passed));
  }

  /** The command is about to start. If its echo wasn't found, the label gets a line of its own. */
  finish(): void {
    if (!this.#drawn) this.transcript.append(Buffer.from(`${this.#label}\r\n`));
  }

  #drawOverEcho(): void {
    const { text, column = 0 } = this.#currentLine();
    const index = text.lastIndexOf(this.typedLine);
    // A right-hand prompt may follow, well apart. Anything nearer is a background job's output, and must stay.
    if (index === -1 || !/^(?: {2}| ?$)/.test(text.slice(index + this.typedLine.length))) return;
    const start = [...text.slice(0, index)].reduce((sum, character) => sum + columnsOf(character), 0);
    if ((start % this.transcript.size.cols) + this.typedLine.length >= this.transcript.size.cols) return;
    const move = column === start ? '' : `\x1b[${Math.abs(column - start)}${column > start ? 'D' : 'C'}`;
    this.transcript.append(Buffer.from(`${move}\x1b[K${this.#label}\r`));
    this.#drawn = true;
  }

  #currentLine(): Line {
    const { log } = this.transcript;
    const bytes = log.read(Math.max(log.start, log.end - PROMPT_LINE_BYTES), log.end);
    for (let from = bytes.lastIndexOf(LF) + 1; ; ) {
      const line = renderLine(bytes, { context: from, from, cols: this.transcript.size.cols, final: false });
      if (!line.finished) return line;
      from = line.end;
    }
  }
}
