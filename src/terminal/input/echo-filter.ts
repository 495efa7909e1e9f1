/** How the prompts of shells and REPLs end. A result may follow `=> ` or `-> `. */
const PROMPT = /^.{0,200}?(?:(?<![=-])>|[$#%❯]|\.\.\.:?) /;

/** Takes the echo of typed text out of the lines that follow it, so that what is left is the program's answer. */
export class EchoFilter {
  readonly #typed: Set<string>;
  /** The text whose echo has yet to come, by lines. White space is left out, as editors indent and wrap. */
  readonly #owed: string[];

  constructor(
    text: string,
    /** The line that the text was typed on. An editor that redraws the line repeats it. */
    private readonly prompt: string,
    /** A shell echoes for certain, and may decorate the line on both sides. */
    private readonly isShell: boolean,
  ) {
    this.#owed = text
      .split(/[\r\n]/)
      .map(compact)
      .filter(Boolean);
    this.#typed = new Set(this.#owed);
  }

  /** Takes the finished lines, each once and in order. */
  lines(output: string): string {
    if (this.#typed.size === 0) return output;
    return output.replace(/[^\n]*\n/g, (line) => {
      const echo = this.#echoIn(line);
      if (!echo) return this.#isEchoedAgain(line) ? '' : line;
      if (echo.owed) this.#owed[0] = echo.owed;
      else this.#owed.shift();
      return echo.rest.trim() ? echo.rest : '';
    });
  }

  /** Takes the unfinished line, as often as it changes. */
  partial(line: string): string {
    const isBarePrompt = this.#owed.length > 0 && this.#readings(line).some((it) => !it.trim());
    if (isBarePrompt || this.#isEchoedAgain(line)) return '';
    return this.#echoIn(line)?.rest ?? line;
  }

  #echoIn(line: string): { rest: string; owed: string } | undefined {
    const [owed] = this.#owed;
    if (owed === undefined) return undefined;
    if (this.isShell && compact(line).includes(owed)) return { rest: '', owed: '' };
    for (const reading of this.#readings(line)) {
      const shown = compact(reading);
      if (shown && owed.startsWith(shown)) return { rest: '', owed: owed.slice(shown.length) };
      if (!shown.startsWith(owed)) continue;
      const rest = afterCharacters(reading, owed.length);
      // A program that answers q with "quitting" has echoed nothing.
      if (!/^\w/.test(rest)) return { rest, owed: '' };
    }
    return undefined;
  }

  /** A line that is typed ahead is echoed by the terminal, and again after the prompt of the program that reads it. */
  #isEchoedAgain(line: string): boolean {
    return this.#readings(line).some((it) => it !== line && this.#typed.has(compact(it)));
  }

  /** The line as it is, and without each prompt that it may begin with. */
  #readings(line: string): string[] {
    const { prompt } = this;
    return [line, line.startsWith(prompt) ? line.slice(prompt.length) : line, line.replace(PROMPT, '')];
  }
}

const compact = (text: string) => text.replace(/\s+/g, '');

/** What follows the first `count` characters that aren't white space. */
function afterCharacters(text: string, count: number): string {
  let index = 0;
  for (let left = count; left > 0; index++) if (/\S/.test(text.charAt(index))) left--;
  return text.slice(index);
}
