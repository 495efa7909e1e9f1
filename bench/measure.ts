/** One line of the result table. */
export interface Result {
  work: string;
  tiller: string;
  beside: string;
  outcome: string;
  target: string;
  /** Undefined for a figure that is only reported. */
  met?: boolean;
}

type Trial = () => Promise<unknown> | unknown;

export function median(values: readonly number[]): number {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export async function timed(trial: Trial): Promise<number> {
  const start = performance.now();
  await trial();
  return performance.now() - start;
}

export async function repeat(count: number, trial: Trial): Promise<number[]> {
  const times: number[] = [];
  while (times.length < count) times.push(await timed(trial));
  return times;
}

/** The medians of two measurements that take turns, so that a change in the machine's load falls on both. */
export async function sideBySide(
  rounds: number,
  ours: () => Promise<number>,
  theirs: () => Promise<number>,
): Promise<[number, number]> {
  const times: [number[], number[]] = [[], []];
  // One round of each warms the disk cache, and isn't counted.
  await ours();
  await theirs();
  for (let round = 0; round < rounds; round++) {
    times[0].push(await ours());
    times[1].push(await theirs());
  }
  return [median(times[0]), median(times[1])];
}

export const ms = (time: number) => `${time.toFixed(time < 10 ? 2 : 0)} ms`;

export function faster(work: string, peer: string, [ours, theirs]: [number, number], factor: number): Result {
  const ratio = theirs / ours;
  const target = factor === 1 ? 'no slower' : `${factor}x faster`;
  return {
    work,
    tiller: ms(ours),
    beside: `${peer}, ${ms(theirs)}`,
    outcome: `${ratio.toFixed(2)}x faster`,
    target,
    met: ratio >= factor,
  };
}

export function within(work: string, peer: string, [ours, theirs]: [number, number], factor: number): Result {
  const ratio = ours / theirs;
  const outcome = `${ratio.toFixed(2)}x its time`;
  return {
    work,
    tiller: ms(ours),
    beside: `${peer}, ${ms(theirs)}`,
    outcome,
    target: `at most ${factor}x`,
    met: ratio <= factor,
  };
}

export const size = (bytes: number) =>
  bytes < 1000 ? `${bytes} B` : `${(bytes / 1000).toFixed(bytes < 100_000 ? 1 : 0)} KB`;
