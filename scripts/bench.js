// `npm run bench [-- <word>]`: installs the peers, then runs the rows whose name holds the word.
import { join } from 'node:path';
import { install, prepare, root } from './prepare.js';
import { runTypeScript } from './run-typescript.js';

await prepare();
await install(join(root, 'bench'));
await runTypeScript('bench');
