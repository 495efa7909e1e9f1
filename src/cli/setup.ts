import { TillerError } from '../core/errors.ts';
import { loadBundle } from './bundles.ts';
import type { CliDriver } from './context.ts';
import { print } from './print.ts';

/** The terminal edits the line itself. The end of input is a no. */
async function agrees(plan: string): Promise<boolean> {
  print(`${plan}\nMake these changes? [y/N] `);
  const lines = process.getBuiltinModule('node:readline').createInterface({ input: process.stdin, terminal: false });
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  print('\n');
  return /^y(es)?$/i.test(value.trim());
}

export const setup: CliDriver = async (args, context) => {
  const { dist, config, json } = context;
  const canAsk = !json && [0, 1].every(process.getBuiltinModule('node:tty').isatty);
  const surroundings = { config, dist, env: process.env, agrees: canAsk ? agrees : undefined };
  const { reply, text } = await loadBundle(dist, 'setup').runSetup(args, surroundings);
  if (!reply.ok) throw TillerError.from(reply, text);
  return context.succeed(reply, text);
};
