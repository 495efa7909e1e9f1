import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Site } from '../test/support/site.ts';
import { Crew } from './crew.ts';
import { killAsPlanned } from './killer.ts';
import type { Sample } from './level.ts';
import { OrphanWatch, ownerless } from './orphans.ts';
import { describeProgress } from './report.ts';
import type { Run } from './run.ts';
import { takeSample } from './sample.ts';

const LOOK_EVERY_MS = 2000;
const SAY_EVERY_MS = 15_000;
const CALLS_A_SAMPLE = 500;

/** Once the run is over, the lanes have this long to close what they hold and to read everything back. */
const WIND_DOWN_MS = 120_000;

/** One run from its start to its last process's end. What it finds is in the run's ledger. */
export class Soak {
  /** Of the last stretch. */
  readonly samples: Sample[] = [];
  readonly #loads: number[] = [];
  readonly #orphans: OrphanWatch;

  constructor(private readonly run: Run) {
    this.#orphans = new OrphanWatch(run.ledger, (pid) => run.processes.kill(pid));
  }

  get averageLoad(): number {
    return this.#loads.reduce((sum, load) => sum + load, 0) / Math.max(1, this.#loads.length);
  }

  async perform(): Promise<void> {
    const { run } = this;
    const { ledger, progress, options } = run;
    const site = await Site.start('');
    const crew = new Crew(run, site);
    const timers = [
      setInterval(() => this.#look(), LOOK_EVERY_MS),
      setInterval(() => this.#sayProgress(), SAY_EVERY_MS),
      setTimeout(() => progress.stop('stopped at the time limit'), options.minutes * 60_000),
    ];
    try {
      const killing = killAsPlanned(run, crew.callers, crew.lanes, () => void this.#lastStretch(crew));
      const overdue = progress.ended.then(() => sleep(WIND_DOWN_MS, false, { ref: false }));
      const isWoundDown = await Promise.race([Promise.all([crew.work(), killing]).then(() => true), overdue]);
      ledger.check('hang', isWoundDown, () => 'the lanes did not finish');
    } finally {
      for (const timer of timers) clearTimeout(timer);
      progress.stop('failed');
      await this.#tearDown(crew);
      await site.close();
    }
    ledger.settleEffects([...readFileSync(run.effectsFile, 'utf8').split('\n').filter(Boolean), ...site.reports]);
  }

  async #lastStretch(crew: Crew): Promise<void> {
    const { run } = this;
    const { progress } = run;
    await crew.audit();
    run.shrinkBudgets();
    run.say('All is read back. From here on the runtime is left alive.');
    progress.calmFrom = progress.calls;
    while (!progress.isOver) {
      const sample = takeSample(run);
      if (sample) this.samples.push(sample);
      const next = progress.calls + CALLS_A_SAMPLE;
      await progress.until(() => progress.calls >= next);
    }
  }

  #look(): void {
    this.#orphans.look(ownerless(this.run.processes.all(), process.pid), performance.now());
    this.#loads.push(loadavg()[0] ?? 0);
  }

  #sayProgress(): void {
    const { run } = this;
    const now = takeSample(run);
    const holds = now
      ? `${now.memoryMib.toFixed(0)} MiB, ${now.descriptors} descriptors, ${(now.diskMib + now.historyMib).toFixed(1)} MiB on disk`
      : 'no runtime';
    run.say(`${describeProgress(run)}; ${holds}; ${run.ledger.faults.length} faults`);
  }

  async #tearDown(crew: Crew): Promise<void> {
    const { run } = this;
    run.isTornDown = true;
    await Promise.allSettled(crew.callers.map((caller) => caller.close()));
    try {
      this.#checkLog(run.scratch.tiller('log', '1000000'));
      run.scratch.tiller('runtime', 'stop');
    } catch (error) {
      run.ledger.report('hang', `the runtime did not stop: ${error}`);
    }
    // Now nothing has an owner.
    for (let left = run.processes.all(); left.length > 0; left = run.processes.all()) {
      this.#orphans.look(left, performance.now());
      await sleep(200);
    }
  }

  #checkLog(log: string): void {
    const { ledger, progress } = this.run;
    for (const [entry] of log.matchAll(/^\S+ error .*(?:\n .*)*/gm)) ledger.report('unexpected', `logged: ${entry}`);
    const starts = log.match(/ runtime \S+ started: /g)?.length ?? 0;
    ledger.check('unexpected', starts <= progress.kills.runtime + 1, () => `${starts} runtimes were started`);
  }
}
