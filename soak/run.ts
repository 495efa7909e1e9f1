import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Scratch } from '../bench/scratch.ts';
import { Ledger } from './ledger.ts';
import type { Options } from './options.ts';
import { MarkedProcesses } from './processes.ts';
import { Progress } from './progress.ts';

const FAULTS_SHOWN_OF_A_KIND = 10;
const SHOWN_LENGTH = 900;

/** What every part of one soak shares. */
export class Run {
  readonly scratch = new Scratch();
  readonly config = join(this.scratch.home, '.config/tiller');
  readonly temporary = join(this.scratch.home, 'tmp');
  /** Shell commands append their tokens to this file, which Tiller knows nothing of. */
  readonly effectsFile = join(this.scratch.home, 'effects');
  readonly processes: MarkedProcesses;
  readonly progress: Progress;
  readonly ledger: Ledger = new Ledger((fault, detail) => {
    if (this.ledger.count(fault) <= FAULTS_SHOWN_OF_A_KIND) this.say(`${fault}: ${detail.slice(0, SHOWN_LENGTH)}`);
  });
  /** Until the budgets are made small, no store has a reason to drop anything. */
  storesMayDrop = false;
  isTornDown = false;

  constructor(readonly options: Options) {
    const id = randomUUID();
    Object.assign(this.scratch.env, { SOAK_RUN: id, TMPDIR: this.temporary });
    this.processes = new MarkedProcesses(`SOAK_RUN=${id}`, this.config);
    this.progress = new Progress(options);
    mkdirSync(this.temporary);
    writeFileSync(this.effectsFile, '');
  }

  /** A shell command that leaves a trace outside Tiller each time it runs. */
  effectOf(token: string): string {
    return `echo ${token} >> ~/effects`;
  }

  /** Makes the budgets so small that the stores are full, and so must stop growing. */
  shrinkBudgets(): void {
    this.storesMayDrop = true;
    const settings = { terminal: { totalOutputMiB: 1 }, apps: { evidenceMiB: 1, responsesMiB: 1 } };
    writeFileSync(join(this.config, 'settings.json'), JSON.stringify(settings));
  }

  say(line: string): void {
    console.log(`${this.progress.seconds.toFixed(0).padStart(4)} s  ${line}`);
  }
}
