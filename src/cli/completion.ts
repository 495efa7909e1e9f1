import { join } from 'node:path';
import type { Catalogue } from '../command/catalogue.ts';
import type * as Completion from './completion/main.ts';
import type { CliDriver } from './context.ts';
import { print } from './print.ts';

/** The first word of the call that a completion script makes at each Tab. */
export const COMPLETE = '__complete';

const load = (dist: string): typeof Completion => require(join(dist, 'completion.cjs'));

export const completion: CliDriver = ({ shell }, { dist, json }) => {
  const script = load(dist).completionScript(String(shell), dist);
  print(json ? `${JSON.stringify({ ok: true, script })}\n` : script);
  return 0;
};

export function complete(words: readonly string[], dist: string, catalogue: Catalogue): number {
  print(load(dist).complete(words, dist, catalogue));
  return 0;
}
