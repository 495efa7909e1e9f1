import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { locateBrowser } from '../../src/browser/locate.ts';
import { shellQuote } from '../../src/core/shell-quote.ts';
import { ROOT, type Scratch } from '../scratch.ts';

export const PEERS = join(ROOT, 'bench/node_modules');

/** The browser that Tiller finds, kept on loopback whatever flags a peer gives it. Chromium has no sandbox for root. */
export function browserOf(scratch: Scratch): string {
  const file = join(scratch.home, 'peer-browser');
  const flags = `'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost' ${process.getuid?.() === 0 ? '--no-sandbox' : ''}`;
  const browser = shellQuote(locateBrowser(undefined, scratch.env));
  writeFileSync(file, `#!/bin/sh\nexec ${browser} ${flags} "$@"\n`, { mode: 0o755 });
  return file;
}
