import { createHash } from 'node:crypto';

/** Each part of the run has a stream of its own, so that its choices don't depend on how the parts interleave. */
export class Random {
  #drawn = 0;

  constructor(
    private readonly seed: number,
    private readonly stream: string,
  ) {}

  /** From 0 up to 1. */
  fraction(): number {
    return (
      createHash('sha256')
        .update(`${this.seed} ${this.stream} ${this.#drawn++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  below(limit: number): number {
    return Math.floor(this.fraction() * limit);
  }

  pick<Item>(items: readonly Item[]): Item | undefined {
    return items[this.below(items.length)];
  }

  /** Runs one of the choices, each as often as its weight says. */
  async oneOf(...choices: [weight: number, run: () => Promise<unknown>][]): Promise<void> {
    let left = this.fraction() * choices.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, run] of choices) {
      left -= weight;
      if (left < 0) return void (await run());
    }
  }
}
