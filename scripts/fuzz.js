// `npm run fuzz [-- --seed N --runs N FILE...]`: a long search by every property test, from a fresh seed.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { prepare, root } from './prepare.js';

function readArguments() {
  try {
    return parseArgs({ options: { seed: { type: 'string' }, runs: { type: 'string' } }, allowPositionals: true });
  } catch (error) {
    console.error(`${error}\nnpm run fuzz -- [--seed N] [--runs N] [FILE...]`);
    return process.exit(2);
  }
}

function propertyTests() {
  return readdirSync(join(root, 'test'), { recursive: true, encoding: 'utf8' })
    .map((name) => join('test', name))
    .filter((file) => file.endsWith('.test.ts') && readFileSync(join(root, file), 'utf8').includes("'fast-check'"));
}

const { values, positionals } = readArguments();
const { seed = String(randomInt(1, 1e9)), runs = '15000' } = values;
const again = `Seed ${seed}. To repeat: ${['npm run fuzz -- --seed', seed, '--runs', runs, ...positionals].join(' ')}`;
await prepare();
console.log(again);
const files = positionals.length > 0 ? positionals : propertyTests();
const { status } = spawnSync(join(root, 'node_modules/.bin/vitest'), ['run', '--testTimeout=0', ...files], {
  cwd: root,
  env: { ...process.env, TILLER_FUZZ_SEED: seed, TILLER_FUZZ_RUNS: runs },
  stdio: 'inherit',
});
console.log(again);
process.exitCode = status ?? 1;
