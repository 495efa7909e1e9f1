/** Splits a list that is written as words with spaces between, as the program tables do. */
export function listOf(text = ''): string[] {
  return text.split(/\s+/).filter(Boolean);
}

/** A program's arguments, read as most programs read them. */
export class Argv {
  readonly operands: string[] = [];
  /** How many operands came before `--`. Undefined without one. */
  separatorAt: number | undefined;
  readonly #flags: { name: string; value?: string | undefined }[] = [];

  /** `valued` lists the flags that take a value. With `flagsFirst`, the first operand ends the flags. */
  constructor(
    args: readonly string[],
    private readonly valued = '',
    private readonly flagsFirst = false,
  ) {
    this.#read(args);
  }

  /** Takes off leading operands, such as a subcommand, and reads the flags that follow them. */
  shift(count = 1): string {
    const rest = this.operands.splice(0);
    this.separatorAt = undefined;
    this.#read(rest.slice(count));
    return rest.slice(0, count).join(' ');
  }

  /** Whether any of the listed flags is there. A name that ends in `*` matches by its start. */
  has(flags = ''): boolean {
    const matches = (name: string, wanted: string) =>
      wanted.endsWith('*') ? name.startsWith(wanted.slice(0, -1)) : name === wanted;
    return listOf(flags).some((wanted) => this.#flags.some(({ name }) => matches(name, wanted)));
  }

  values(flags = ''): string[] {
    const wanted = listOf(flags);
    return this.#flags.flatMap(({ name, value }) => (wanted.includes(name) && value !== undefined ? [value] : []));
  }

  #read(args: readonly string[]): void {
    const takesValue = listOf(this.valued);
    for (let index = 0; index < args.length; index++) {
      const word = args[index] ?? '';
      const flagsEnded = this.separatorAt !== undefined || (this.flagsFirst && this.operands.length > 0);
      if (flagsEnded || !/^-./s.test(word)) {
        this.operands.push(word);
      } else if (word === '--') {
        this.separatorAt = this.operands.length;
      } else if (takesValue.includes(word)) {
        this.#flags.push({ name: word, value: args[++index] });
      } else if (word.startsWith('--')) {
        const [name = word, ...value] = word.split('=');
        this.#flags.push({ name, value: value.length > 0 ? value.join('=') : undefined });
      } else {
        // Both as a whole, like find's -delete, and as letters, like rm's -rf.
        this.#flags.push({ name: word });
        for (let at = 1; at < word.length; at++) {
          const name = `-${word[at]}`;
          const isValued = takesValue.includes(name);
          this.#flags.push({ name, value: isValued ? word.slice(at + 1) || args[++index] : undefined });
          if (isValued) break;
        }
      }
    }
  }
}
