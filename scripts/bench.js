// `npm run bench [-- <word>]`: installs the peers and the apps, then runs the rows whose name holds the word.
import { join } from 'node:path';
import { install, prepare, root } from './prepare.js';
import { runTypeScript } from './run-typescript.js';

await prepare();
await install(join(root, 'bench'));
await install(join(root, 'test/jobs'));
await runTypeScript('bench');
