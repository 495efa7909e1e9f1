import type { WriteStream } from 'node:tty';
import { styleText } from 'node:util';

type Style = 'bold' | 'dim' | 'red' | 'green';

/** The numbered lines that the person reads. */
export class Progress {
  #step = 0;

  constructor(
    private readonly stream: WriteStream,
    private readonly steps: number,
  ) {}

  step(title: string): void {
    this.line(`${this.#paint(`[${++this.#step}/${this.steps}]`, 'dim')} ${this.#paint(title, 'bold')}`);
  }

  detail(text: string, style?: Style): void {
    for (const line of text.trimEnd().split('\n')) this.line(`      ${line}`, style);
  }

  line(text = '', style?: Style): void {
    this.stream.write(`${this.#paint(text, style)}\n`);
  }

  #paint(text: string, style: Style | undefined): string {
    return style && this.stream.isTTY && this.stream.hasColors()
      ? styleText(style, text, { validateStream: false })
      : text;
  }
}
