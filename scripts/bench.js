// `npm run bench [-- <word>]`: installs the peers, then runs the rows whose name holds the word.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { install, prepare, root } from './prepare.js';

await prepare();
await install(join(root, 'bench'));
const outfile = join(root, 'bench', '.build', 'main.js');
const { build } = await import('esbuild');
await build({
  entryPoints: [join(root, 'bench', 'main.ts')],
  outfile,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});
await import(pathToFileURL(outfile).href);
