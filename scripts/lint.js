// Runs Biome, the type checker and the import rules side by side, and prints what each one found.
import { exec } from 'node:child_process';
import { join } from 'node:path';
import { install, root } from './prepare.js';

/** The code that runs in a browser has other globals, so it has projects of its own. */
const PROJECTS = ['.', 'src/window/ui', 'src/providers/web/page'];

/** TypeScript 7 checks the types several times as fast. The import rules still need the API of version 6. */
const TSC = 'node node_modules/typescript-native/bin/tsc';

const CHECKS = ['biome check --error-on-warnings', 'depcruise src', ...PROJECTS.map((it) => `${TSC} -p ${it}`)];

await install(root);
const env = { ...process.env, PATH: `${join(root, 'node_modules', '.bin')}:${process.env.PATH}` };
for (const check of CHECKS) {
  exec(check, { cwd: root, env, maxBuffer: Number.POSITIVE_INFINITY }, (error, stdout, stderr) => {
    const name = check.replace(TSC, 'tsc').replace(/ --.*/, '');
    console.log(error ? `× ${name}\n${stdout}${stderr}` : `✓ ${name}`);
    if (error) process.exitCode = 1;
  });
}
