import { median } from '../bench/measure.ts';

/** One look at what the runtime holds. */
export interface Sample {
  calls: number;
  memoryMib: number;
  descriptors: number;
  /** The config folder and the temporary one, less the history. */
  diskMib: number;
  /** The records of commands, sessions and goals, which are kept on purpose and so grow with the work. */
  historyMib: number;
}

export interface Level {
  what: string;
  before: number;
  after: number;
  allowed: number;
  isLevel: boolean;
}

/** In a shorter stretch the runtime is still warming up, and growth means nothing. */
export const LEAST_CALLS_TO_JUDGE = 10_000;

const HISTORY_BYTES_A_CALL = 400;

/** Compares the medians of the stretch's middle and last thirds. The first is left for warming up. */
export function judgeLevels(samples: readonly Sample[]): Level[] | undefined {
  const [from = 0, to = 0] = [samples[0]?.calls, samples.at(-1)?.calls];
  if (to - from < LEAST_CALLS_TO_JUDGE) return undefined;
  const third = (to - from) / 3;
  const middle = samples.filter(({ calls }) => calls >= from + third && calls < from + 2 * third);
  const last = samples.filter(({ calls }) => calls >= from + 2 * third);
  const judge = (what: string, field: keyof Sample, allowed: number): Level => {
    const [before, after] = [median(middle.map((it) => it[field])), median(last.map((it) => it[field]))];
    return { what, before, after, allowed, isLevel: after - before <= allowed };
  };
  return [
    judge("The runtime's memory, MiB", 'memoryMib', 8),
    judge("The runtime's descriptors", 'descriptors', 8),
    judge('Disk, less the history, MiB', 'diskMib', 2),
    judge('History of commands and goals, MiB', 'historyMib', (third * HISTORY_BYTES_A_CALL) / 2 ** 20),
  ];
}
