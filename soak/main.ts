import { rmSync } from 'node:fs';
import { availableParallelism, cpus, type } from 'node:os';
import { messageOf } from '../src/core/errors.ts';
import { judgeLevels } from './level.ts';
import { type Options, parseOptions, USAGE } from './options.ts';
import { printReport } from './report.ts';
import { Run } from './run.ts';
import { Soak } from './soak.ts';

/** For a run that found nothing, but didn't come to its end. */
const INCOMPLETE = 2;

function readOptions(): Options {
  try {
    if (process.platform !== 'linux') throw new Error('The soak finds its processes in /proc, and so needs Linux.');
    return parseOptions(process.argv.slice(2));
  } catch (error) {
    console.error(`${messageOf(error)}\n${USAGE}`);
    return process.exit(INCOMPLETE);
  }
}

const run = new Run(readOptions());
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => run.progress.stop(`stopped by ${signal}`));
console.log(`${type()}, ${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
console.log(`Working in ${run.scratch.home}, which is kept if a fault is found.\n`);

const soak = new Soak(run);
await soak.perform();
const ending = await run.progress.ended;
const levels = judgeLevels(soak.samples);
printReport(run, ending, levels, soak.averageLoad);

const hasFailed = run.ledger.faults.length > 0 || levels?.some(({ isLevel }) => !isLevel);
if (!hasFailed) rmSync(run.scratch.home, { recursive: true, force: true });
process.exitCode = hasFailed ? 1 : ending === 'complete' ? 0 : INCOMPLETE;
