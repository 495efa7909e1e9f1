// `npm start -- <arguments>`: the command line, from a checkout. With no arguments it opens the window.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { prepare, root } from './prepare.js';

await prepare();
// npm runs scripts in the package's folder, and commands should act on the caller's.
if (process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
// Its variables would reach every shell that is started, and redirect any npm that is run there.
for (const name of Object.keys(process.env)) if (/^npm_|^INIT_CWD$/.test(name)) delete process.env[name];
process.env.TILLER_PROGRAM = 'npm start --';
if (process.argv.length === 2) process.argv.push('open');
createRequire(import.meta.url)(join(root, 'dist', 'tiller.cjs'));
