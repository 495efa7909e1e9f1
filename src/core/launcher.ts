import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { PROGRAM_VARIABLE } from './caller.ts';
import type { ConfigFolder } from './config-folder.ts';
import { makeIgnoredFolder, readText, replaceFile } from './files.ts';
import { shellQuote, unquoteWords } from './shell-quote.ts';

export function launcherOf(config: ConfigFolder): string {
  return join(config.bin, 'tiller');
}

/** Keeps `bin/tiller` leading to this very program. It passes on its own name, so a link to it can be `vobuda`. */
export function keepLauncher(config: ConfigFolder, dist: string): void {
  const path = launcherOf(config);
  const script = `#!/bin/sh
[ -n "$TILLER_CONFIG" ] || export TILLER_CONFIG=${shellQuote(config.path)}
${PROGRAM_VARIABLE}=\${0##*/} exec ${shellQuote(process.execPath)} ${shellQuote(join(dist, 'tiller.cjs'))} "$@"
`;
  if (readText(path) === script) return;
  makeIgnoredFolder(config.bin);
  replaceFile(path, script);
  chmodSync(path, 0o700);
}

/** The Node and the built program that a launcher leads to. */
export function programsOfLauncher(path: string): string[] {
  return unquoteWords(/\} exec (.*) "\$@"$/ms.exec(readText(path) ?? '')?.[1] ?? '');
}
