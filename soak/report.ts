import { FAULTS, type Fault } from './ledger.ts';
import { LEAST_CALLS_TO_JUDGE, type Level } from './level.ts';
import type { Run } from './run.ts';

const row = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);

function heading(...cells: string[]): void {
  console.log();
  row(...cells);
  row(...cells.map(() => '---'));
}

const figure = (value: number) => value.toLocaleString('en', { maximumFractionDigits: 1 });

export function describeProgress({ progress, options }: Run): string {
  const { calls, allKills, kills } = progress;
  return (
    `${figure(calls)} of ${figure(options.calls)} calls, ${allKills} of ${options.kills} kills ` +
    `(${kills.client} clients, ${kills.host} hosts or their browsers, ${kills.runtime} runtimes)`
  );
}

export function printReport(run: Run, ending: string, levels: Level[] | undefined, load: number): void {
  const { ledger, progress, options } = run;
  console.log(`\nSeed ${options.seed}, ${ending} after ${figure(progress.seconds)} s: ${describeProgress(run)}.`);
  console.log(
    `Kills cut ${figure(progress.cutShort)} calls short. The slowest took ${figure(progress.slowestCallMs / 1000)} s. ` +
      `The load averaged ${figure(load)}.`,
  );
  heading('Fault', 'Count', 'Checks');
  for (const fault of Object.keys(FAULTS) as Fault[])
    row(FAULTS[fault], figure(ledger.count(fault)), figure(ledger.checks[fault]));
  if (!levels) {
    console.log(`\nLevels aren't judged: that takes a last stretch of ${figure(LEAST_CALLS_TO_JUDGE)} calls.`);
    return;
  }
  heading('In the last stretch', 'Middle third', 'Last third', 'May grow by', 'Level');
  for (const { what, before, after, allowed, isLevel } of levels)
    row(what, figure(before), figure(after), figure(allowed), isLevel ? 'yes' : 'NO');
}
