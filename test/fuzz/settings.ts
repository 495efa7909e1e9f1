const QUICK_RUNS = 300;

function wholeNumber(variable: string, otherwise: number): number {
  const given = process.env[variable];
  if (given === undefined) return otherwise;
  if (!/^[1-9]\d{0,8}$/.test(given)) throw new Error(`${variable} takes a whole number above 0, not "${given}".`);
  return Number(given);
}

/** fast-check's parameters: one quick search that always repeats, unless `npm run fuzz` asks for another. */
export const fuzzing = {
  seed: wholeNumber('TILLER_FUZZ_SEED', 1),
  numRuns: wholeNumber('TILLER_FUZZ_RUNS', QUICK_RUNS),
};

/** For a property that is dearer or cheaper than most. A long search grows it in proportion. */
export function fuzzingOf(quickRuns: number): typeof fuzzing {
  return { ...fuzzing, numRuns: Math.ceil((quickRuns * fuzzing.numRuns) / QUICK_RUNS) };
}
