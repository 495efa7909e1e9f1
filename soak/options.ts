import { parseArgs } from 'node:util';

const DEFAULTS = { calls: 100_000, kills: 200, minutes: 30, seed: 1 };

export type Options = typeof DEFAULTS;

export const USAGE = 'npm run soak -- [--calls N] [--kills N] [--minutes N] [--seed N]';

export function parseOptions(args: string[]): Options {
  const flag = { type: 'string' } as const;
  const { values } = parseArgs({ args, options: { calls: flag, kills: flag, minutes: flag, seed: flag } });
  const read = (name: keyof Options) => {
    const given = values[name];
    if (given === undefined) return DEFAULTS[name];
    if (!(name === 'minutes' ? /^\d+(\.\d+)?$/ : /^\d+$/).test(given))
      throw new Error(`--${name} takes a number, not "${given}".`);
    return Number(given);
  };
  return { calls: read('calls'), kills: read('kills'), minutes: read('minutes'), seed: read('seed') };
}
