import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from './prepare.js';

/**
 * Bundles a folder's main.ts into its .build, and runs it in this process.
 * @param {string} folder
 */
export async function runTypeScript(folder) {
  const outfile = join(root, folder, '.build', 'main.js');
  const { build } = await import('esbuild');
  await build({
    entryPoints: [join(root, folder, 'main.ts')],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });
  await import(pathToFileURL(outfile).href);
}
