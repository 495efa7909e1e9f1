// `npm run soak [-- --calls N --kills N --minutes N --seed N]`: works the built program hard, and kills parts of it.
import { prepare } from './prepare.js';
import { runTypeScript } from './run-typescript.js';

await prepare();
await runTypeScript('soak');
